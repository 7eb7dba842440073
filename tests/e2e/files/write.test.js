// What file.write puts in each format.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { copyRecipe, runRecipe, writeRecords } from "./support.js";

async function written(t, records, write) {
  const { ws, code, said } = await writeRecords(t, records, write);
  assert.equal(code, 0, said);
  return ws.read(write.path, null);
}

test("CSV has every key of every record, in the order first seen", async (t) => {
  const records = [{ b: 1, a: 'say "hi", ok' }, { a: null, c: [1, { d: true }] }, { b: null }];
  assert.equal(
    String(await written(t, records, { path: "new/out.csv" })),
    'b,a,c\n1,"say ""hi"", ok",\n,,"[1,{""d"":true}]"\n"",,\n',
  );
});

test("`columns` orders the cells, and a record that does not fit fails alone", async (t) => {
  const records = [{ a: 1, b: 2 }, { z: 3 }, { a: 4 }];
  const { ws, json, said } = await writeRecords(t, records, { path: "o.tsv", columns: ["B", "a"] });
  assert.equal(await ws.read("o.tsv"), "B\ta\n2\t1\n\t4\n");
  assert.equal(json.records.failed, 1);
  assert.match(said, /no place in `columns`/);
});

test("formulas stay text in CSV, and ordinary data is left alone", async (t) => {
  const records = [{ "=h": "=1+1", b: "@x", c: "-5", d: -5, e: "+1 (201) 555-0100" }];
  const plain = "=h,b,c,d,e\n=1+1,@x,-5,-5,+1 (201) 555-0100\n";
  const guarded = "'=h,b,c,d,e\n'=1+1,'@x,-5,-5,+1 (201) 555-0100\n";
  assert.equal(String(await written(t, records, { path: "o.csv" })), guarded);
  assert.equal(String(await written(t, records, { path: "o.csv", guard_formulas: false })), plain);
});

test("JSON, text, gzip and the options for Windows", async (t) => {
  const records = [{ a: "é", b: 1 }, { a: "x" }];
  assert.deepEqual(JSON.parse(await written(t, records, { path: "o.json" })), records);
  assert.equal(String(await written(t, ["a", "b\n", 3], { path: "o.txt" })), "a\nb\n3\n");
  const excel = { path: "o.csv.gz", separator: ";", bom: true, crlf: true };
  assert.equal(String(gunzipSync(await written(t, records, excel))), "\uFEFFa;b\r\né;1\r\nx;\r\n");
});

test("a record that the encoding cannot hold fails alone", async (t) => {
  const write = { path: "o.csv", encoding: "windows-1252" };
  const { ws, json } = await writeRecords(t, [{ a: "日本" }, { a: "é" }], write);
  assert.equal(await ws.read("o.csv", "latin1"), "a\né\n");
  assert.equal(json.records.failed, 1);
});

test("many pages of awkward text go to CSV and come back the same", async (t) => {
  const records = Array.from({ length: 20_000 }, (_, i) => ({
    id: String(i),
    text: [' a;"b"\r\n', "", "é,\t", "x".repeat(i % 90)][i % 4],
  }));
  const { ws } = await writeRecords(t, records, { path: "o.csv" });
  assert.deepEqual((await runRecipe(ws, copyRecipe({ path: "o.csv" }))).rows, records);
});
