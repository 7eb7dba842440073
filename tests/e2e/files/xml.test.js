// XML files, and CSV and XML text in hand.

import assert from "node:assert/strict";
import { test } from "node:test";
import { workspace } from "../support/index.js";
import { copyRecipe, readFile, runRecipe, writeRecords } from "./support.js";

const ORDERS = `\uFEFF<?xml version="1.0"?>\r
<!DOCTYPE export [<!ENTITY co "Acme">]>
<export xmlns:s="urn:shop"><made>today</made><s:orders>
  <!-- two orders -->
  <s:order id="007"><by>&co; &amp; <![CDATA[<Sons>]]></by><item>a</item><item>b</item></s:order>
  <s:order id="8"><by/><item unit="kg">c</item></s:order>
</s:orders></export>`;

test("elements at any depth are records", async (t) => {
  const { rows } = await readFile(t, "a.xml", ORDERS, { element: "order", lists: "item" });
  assert.deepEqual(rows, [
    { "@id": "007", by: "Acme & <Sons>", item: ["a", "b"] },
    { "@id": "8", by: "", item: [{ "@unit": "kg", "#text": "c" }] },
  ]);
});

test("what is ambiguous, broken or reaches outside gets its cause", async (t) => {
  for (const [content, message] of [
    [ORDERS, /both <made> and <s:orders>; set `element`/],
    ["<a><b><c/><c/></b></a>", /for one from each <c>, set `element`/],
    ["<a>\n<b>R&D</b></a>", /a.xml: line 2, column \d+: invalid XML.*&amp;/],
    ["<a><b>1</b>", /cut short/],
    ['<!DOCTYPE a [<!ENTITY x SYSTEM "recipe.yaml">]><a><b>&x;</b></a>', /external entity/],
    ["<a>".repeat(200), /nested more than 128 deep/],
  ]) {
    assert.match((await readFile(t, "a.xml", content)).said, message);
  }
});

test("another encoding is one option away", async (t) => {
  const xml = Buffer.from('<?xml version="1.0" encoding="cp1252"?><a><b>é</b></a>', "latin1");
  assert.match((await readFile(t, "a.xml", xml)).said, /`encoding: windows-1252`/);
  assert.deepEqual((await readFile(t, "a.xml", xml, { encoding: "cp1252" })).rows, ["é"]);
});

test("many pages go to XML and come back; a control character fails alone", async (t) => {
  const records = Array.from({ length: 8000 }, (_, i) => ({
    "@id": `"${i}"\n`,
    note: " <a> & é\r\n",
    tags: { tag: ["x", "y"] },
  }));
  const { ws, json } = await writeRecords(t, [...records, { a: "\u0001" }], { path: "o.xml" });
  assert.equal(json.records.failed, 1);
  assert.deepEqual((await runRecipe(ws, copyRecipe({ path: "o.xml" }))).rows, records);
});

test("CSV and XML in hand are parsed and generated", async (t) => {
  const { rows, said } = await runRecipe(await workspace(t), {
    steps: [
      { id: "table", "csv.parse": { text: 'id;First Name\n07;"a;b"' } },
      { id: "as_csv", "csv.generate": { records: "=table" } },
      { id: "as_xml", "xml.generate": { root: "people", value: { person: "=table" } } },
      { id: "again", "xml.parse": { text: "=as_xml", lists: "person" } },
      { "file.write": { path: "out.jsonl", record: "=[as_csv, as_xml, again]" } },
    ],
  });
  const xml = "<people><person><id>07</id><First_Name>a;b</First_Name></person></people>";
  const parsed = { people: { person: [{ id: "07", First_Name: "a;b" }] } };
  assert.deepEqual(rows, [['id,First Name\n07,"a;b"\n', xml, parsed]], said);
});
