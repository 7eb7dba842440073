// Files as people save them give the clean file's records, or a message that names the cause.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { workspace } from "../support/index.js";
import { copyRecipe, readFile, runRecipe, writeRecords } from "./support.js";

const CLEAN = 'id,name,city\n007,Zoë,"Paris, TX"\n8,NA,\n';
const ROWS = [
  { id: "007", name: "Zoë", city: "Paris, TX" },
  { id: "8", name: "NA", city: "" },
];

const SAVED = {
  "a byte order mark and CRLF": `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`,
  "CR and no last line end": CLEAN.trim().replaceAll("\n", "\r"),
  semicolons: "id;name;city\n007;Zoë;Paris, TX\n8;NA;\n",
  tabs: "id\tname\tcity\n007\tZoë\tParis, TX\n8\tNA\t\n",
  "Excel's sep line": "sep=|\r\nid|name|city\r\n007|Zoë|Paris, TX\r\n8|NA|\r\n",
  "empty rows": '\nid,name,city\n\n007,Zoë,"Paris, TX"\n  \n8,NA,\n,,\n\n',
  "spaces after separators": 'id, name, city\n007, Zoë, "Paris, TX"\n8, NA, \n',
  "a separator ending each row": CLEAN.replaceAll("\n", ",\n"),
  "a title": `Contacts, March 2024\n\n${CLEAN}`,
  "a padded title": `Contacts,,\n${CLEAN}`,
  "a repeated header": CLEAN.replace("8,", "id,name,city\n8,"),
  "a second file joined on": CLEAN.replace("8,", '\uFEFF"ID","Name","City"\r\n8,'),
  "export details": `Exported:,2024-03-01\nBy:,Ada\n${CLEAN}`,
};

for (const [how, content] of Object.entries(SAVED)) {
  test(`CSV with ${how}`, async (t) => {
    const { code, rows, said } = await readFile(t, "in.csv", content);
    assert.deepEqual({ code, rows }, { code: 0, rows: ROWS }, said);
    assert.equal(/as the header/.test(said), /title|details/.test(how));
  });
}

test("headers match whatever their case and spacing, and a missing one is an error", async (t) => {
  const ws = await workspace(t, { "IN.CSV": " First Name ,E-MAIL\nAda,a@example.com\n" });
  const pick = (record) => ({
    steps: [
      { id: "rows", "file.read": { path: "IN.CSV" } },
      { for: "row", in: "=rows", do: [{ "file.write": { path: "out.jsonl", record } }] },
    ],
  });
  const found = await runRecipe(ws, pick("=[row.first_name, row.email]"));
  assert.deepEqual(found.rows, [["Ada", "a@example.com"]]);
  const missing = await runRecipe(ws, pick("=[row.phone]"));
  assert.equal(missing.code, 1);
  assert.match(missing.said, /phone/);
});

test("odd but sound tables are not mistaken for titles or other separators", async (t) => {
  for (const [content, expected] of [
    ["tags\na|b\nc|d\n", [{ tags: "a|b" }, { tags: "c|d" }]],
    [",name\nx,Ada\n", [{ column_1: "x", name: "Ada" }]],
    ['a,a,b\n 1,12" pipe,"Big" Jim\n', [{ a: " 1", a_2: '12" pipe', b: '"Big" Jim' }]],
    ["item;price\nTea;1,50\n", [{ item: "Tea", price: "1,50" }]],
  ]) {
    assert.deepEqual((await readFile(t, "in.csv", content)).rows, expected);
  }
});

test("a title as wide as the table is passed over, or pointed out if in doubt", async (t) => {
  const clear = await readFile(t, "in.csv", "Report, March 2024\nid,name\n1, Ada\n");
  assert.deepEqual(clear.rows, [{ id: "1", name: " Ada" }]);
  assert.match(clear.said, /took line 2 as the header/);
  for (const content of [
    "Report, March 2024\nname,city\nAda,Paris\n",
    "Report,March\nname,email\nAda,ada@example.com\n",
  ]) {
    const { rows, said } = await readFile(t, "in.csv", content);
    assert.equal(rows.length, 2);
    assert.match(said, /line 2 looks like one too; set `header_line: 2`/);
  }
  const write = { "file.write": { path: "out.jsonl", record: "=[row.city]" } };
  const ws = await workspace(t, { "in.csv": "Report,March\nName,City\nAda,Paris\n" });
  const { said } = await runRecipe(ws, {
    steps: [
      { id: "rows", "file.read": { path: "in.csv" } },
      { for: "row", in: "=rows", do: [write] },
    ],
  });
  assert.match(said, /looks like the header; give its line as `header_line`/);
});

test("a first row that looks like data is pointed out, and true headers are not", async (t) => {
  for (const content of [
    "1,Ada\n2,Bob\n",
    "Ada,ada@example.com\nBob,bob@example.com\n",
    "Ada,2024-03-01T10:00:00Z\nBob,2024-03-02T11:00:00Z\n",
    "1,Ada\n",
  ]) {
    const { said } = await readFile(t, "in.csv", content);
    assert.match(said, /line 1 is taken as the header, but looks like data; set `columns`/);
  }
  for (const [content, options] of [
    ["country,2023,2024\nFrance,1.5,17\n"],
    ["id,1,2\n7,3,4\n"],
    ["name,age\nAda,N/A\nBob,3\n"],
    ["1,Ada\n2,Bob\n", { header: true }],
  ]) {
    const { code, said } = await readFile(t, "in.csv", content, options);
    assert.equal(code, 0);
    assert.doesNotMatch(said, /as the header/);
  }
});

test("a header is known again far down, and rows that only resemble it are kept", async (t) => {
  const part = `a,b\n${"1,b\n".repeat(100)}`;
  assert.equal((await readFile(t, "in.csv", part + part)).rows.length, 200);
  const lone = "word\ntea\nword\n";
  assert.match((await readFile(t, "in.csv", lone)).said, /line 3: it repeats the header/);
  assert.equal((await readFile(t, "in.csv", lone, { header: true })).rows.length, 2);
});

test("a workbook's repeated header is passed over too", async (t) => {
  const header = { id: "id", name: "name", city: "city" };
  const { ws } = await writeRecords(t, [ROWS[0], header, ROWS[0]], { path: "a.xlsx" });
  assert.deepEqual((await runRecipe(ws, copyRecipe({ path: "a.xlsx" }))).rows, [ROWS[0], ROWS[0]]);
});

test("a web page saved as CSV is refused, and markup in cells is not", async (t) => {
  for (const page of ["<!DOCTYPE html>\n<p>Sign in</p>\n", '\uFEFF\n<html lang="en">\n</html>']) {
    const { code, rows, said } = await readFile(t, "in.csv", page);
    assert.deepEqual({ code, rows }, { code: 1, rows: [] });
    assert.match(said, /it is an HTML page.*`format: text`/);
  }
  const { rows } = await readFile(t, "in.csv", "<header>,b\n<html>,2\n");
  assert.deepEqual(rows, [{ "<header>": "<html>", b: "2" }]);
});

test("options settle what cannot be worked out", async (t) => {
  const twoWays = "name;price, EUR\nTea;1,5\n";
  assert.match((await readFile(t, "in.csv", twoWays)).said, /"," or by ";"; set `separator`/);
  for (const [content, options, expected] of [
    [twoWays, { separator: ";" }, { name: "Tea", "price, EUR": "1,5" }],
    ["1,2\n", { header: false }, { column_1: "1", column_2: "2" }],
    ["1, 2\n", { columns: ["a", "b"], trim: true }, { a: "1", b: "2" }],
    ["x,y\na,b\n1,2\n", { header_line: 2 }, { a: "1", b: "2" }],
  ]) {
    assert.deepEqual((await readFile(t, "in.csv", content, options)).rows, [expected]);
  }
});

test("another encoding is one option away, and the error says so", async (t) => {
  for (const [bytes, encoding] of [
    [Buffer.from(CLEAN, "latin1"), "windows-1252"],
    [Buffer.from(`\uFEFF${CLEAN}`, "utf16le"), "utf-16"],
  ]) {
    const refused = await readFile(t, "in.csv", bytes);
    assert.equal(refused.code, 1);
    assert.ok(refused.said.includes(`encoding: ${encoding}`), refused.said);
    assert.deepEqual((await readFile(t, "in.csv", bytes, { encoding })).rows, ROWS);
  }
});

test("a bad record fails alone and says where it is", async (t) => {
  for (const [path, content, message] of [
    ["in.csv", 'a,b\n1,"x\ny"\n2,2,2\n3,z\n', /in.csv, line 4: it has 3 cells but the table has 2/],
    ["in.csv", 'a,b\n1,x\n3,z\n4,"open\n', /in.csv, line 4: a quote opens a cell/],
    ["in.jsonl", '{"a":"1"}\n\n{"a":}\n{"a":"3"}', /in.jsonl, line 3, column 6/],
    ["in.json", '[{"a":"1"},{a:2},{"a":"3"}]', /in.json, element 2/],
    ["in.json", '[{"a":"1"},{"a":"3"},{"a":', /ends at element 3 with no closing \]/],
  ]) {
    const { json, rows, said } = await readFile(t, path, content);
    assert.equal(rows.map((row) => row.a).join(), "1,3");
    assert.equal(json.records.failed, 1);
    assert.match(said, message);
  }
});

test("rows of units and totals are kept and pointed out", async (t) => {
  const { rows, said } = await readFile(t, "in.csv", "item,n\n,kg\nTea,2\nTotal,2\n");
  assert.equal(rows.length, 3);
  assert.match(said, /line 2 looks like a row of units/);
  assert.match(said, /line 4 looks like a row of totals/);
});

test("arrays and lines of JSON are read under either name", async (t) => {
  const lines = ROWS.map((row) => JSON.stringify(row)).join("\r\n");
  assert.deepEqual((await readFile(t, "in.json", lines)).rows, ROWS);
  assert.deepEqual((await readFile(t, "in.jsonl", JSON.stringify(ROWS, null, 2))).rows, ROWS);
});

test("a JSON object and a text are given whole", async (t) => {
  const ws = await workspace(t, { "a.json": { data: [1.5] }, "a.txt": "two\nlines" });
  const { rows } = await runRecipe(ws, {
    steps: [
      { id: "doc", "file.read": { path: "a.json" } },
      { id: "note", "file.read": { path: "a.txt" } },
      { id: "made", "json.generate": { value: "=[doc.data, note]" } },
      { id: "again", "json.parse": { text: "=made" } },
      { "file.write": { path: "out.jsonl", record: "=again" } },
    ],
  });
  assert.deepEqual(rows, [[[1.5], "two\nlines"]]);
});

test("gzip is read, also joined, and refused when cut short", async (t) => {
  const joined = Buffer.concat([gzipSync(CLEAN.slice(0, 20)), gzipSync(CLEAN.slice(20))]);
  assert.deepEqual((await readFile(t, "in.csv.gz", joined)).rows, ROWS);
  assert.match((await readFile(t, "in.csv.gz", joined.subarray(0, -9))).said, /cut short/);
  assert.match((await readFile(t, "in.csv", joined)).said, /compression: gzip/);
});

test("limits on a record's size and nesting refuse it", async (t) => {
  const endless = gzipSync(`a\n"${"x".repeat(65 << 20)}`, { level: 1 });
  assert.match((await readFile(t, "in.csv.gz", endless)).said, /longer than the limit of 64 MiB/);
  const deep = `1\n${"[".repeat(100_000)}\n`;
  assert.match((await readFile(t, "in.jsonl", deep)).said, /nested more than 256 deep/);
});
