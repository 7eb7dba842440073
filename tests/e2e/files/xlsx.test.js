// Workbooks: one that LibreOffice saved, the corners of the format, and those that Galley writes.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { workspace } from "../support/index.js";
import { copyRecipe, readFile, runRecipe, writeRecords } from "./support.js";
import { zip } from "./zip.js";

test("a workbook that LibreOffice saved, with a title above its header", async (t) => {
  const book = readFileSync(new URL("libreoffice.xlsx", import.meta.url));
  assert.deepEqual((await readFile(t, "a.xlsx", book)).rows, [
    { Name: "Zoë", Born: "1990-02-28", Seen: "2024-03-01T13:45:10Z", Due: 1.1, Twice: 2.2 },
    { Name: "Ada", Born: null, Seen: "2024-12-31T00:00:00Z", Due: -3, Twice: -6 },
  ]);
});

function workbook(rows, settings = "") {
  const relation = (id, type, part) =>
    `<Relationship Id="${id}" Type="x/${type}" Target="${part}.xml"/>`;
  return zip({
    "xl/_rels/workbook.xml.rels": `<Relationships>${relation("a", "worksheet", "none")}
      ${relation("b", "worksheet", "/xl/data")}${relation("c", "styles", "styles")}
      ${relation("d", "sharedStrings", "texts")}</Relationships>`,
    "xl/workbook.xml": `<workbook>${settings}<sheets><sheet name="Old" state="hidden" r:id="a"/>
      <sheet name="Data" r:id="b"/></sheets></workbook>`,
    "xl/styles.xml": `<styleSheet><numFmt numFmtId="164" formatCode="00000"/>
      <numFmt numFmtId="165" formatCode="[Red]0.0 &quot;days&quot;"/>
      <cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/><xf numFmtId="14"/>
      <xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="20"/></cellXfs></styleSheet>`,
    "xl/texts.xml": `<sst><si><t>v</t></si>
      <si><r><t>a_x000D_</t></r><r><t>b</t></r><rPh><t>sound</t></rPh></si></sst>`,
    "xl/data.xml": `<x:worksheet><x:row r="2"><x:c r="B2" t="s"><x:v>0</x:v></x:c></x:row>
      ${rows.map((cells) => `<row><c/>${cells}</row>`).join("")}</x:worksheet>`,
  });
}

test("cells take the kind that their type and format say", async (t) => {
  const cases = [
    ['<c t="s"><v>1</v></c>', "a\rb"],
    ["<c><v>1.1000000000000001</v></c>", 1.1],
    ["<c><v>0.12345678901234566</v></c>", 0.12345678901234566],
    ['<c s="1"><v>45352</v></c>', "2024-03-01"],
    ['<c s="1"><v>1</v></c>', "1900-01-01"],
    ['<c s="2"><v>2134</v></c>', "02134"],
    ['<c s="3"><v>4</v></c>', 4],
    ['<c s="4"><v>0.75</v></c>', "18:00:00"],
    ['<c t="b"><v>0</v></c>', false],
    ['<c t="e"><f>1/0</f><v>#DIV/0!</v></c>', "#DIV/0!"],
  ];
  const cells = [...cases.map(([cell]) => cell), '<c s="1"/>', "<c><f>1+1</f></c>"];
  const { rows, said } = await readFile(t, "a.xlsx", workbook(cells));
  assert.deepEqual(
    rows,
    cases.map(([, v]) => ({ v })),
  );
  assert.match(said, /row 14: the formula in column B has no saved result/);

  const mac = workbook(['<c s="1"><v>1</v></c>'], '<workbookPr date1904="1"/>');
  assert.deepEqual((await readFile(t, "a.zip", zip({ "m.xlsx": mac }))).rows, [
    { v: "1904-01-02" },
  ]);
});

test("what is not the workbook asked for gets its cause", async (t) => {
  const old = Buffer.from("d0cf11e0a1b11ae1", "hex");
  assert.match((await readFile(t, "a.xls", old)).said, /old or password-protected workbook/);
  assert.match((await readFile(t, "a.xlsx", "a,b\n1,2\n")).said, /set `format: csv`/);
  assert.match((await readFile(t, "a.xlsx", workbook([]), { sheet: "x" })).said, /"Old", "Data"/);
});

test("many pages go to a workbook and come back, with formulas still text", async (t) => {
  const records = Array.from({ length: 6000 }, (_, i) => ({
    id: i - 0.5,
    text: ["=1+1", " <é>\r\n", "_x0041_\u0001", "007"][i % 4],
    flag: [true, false, null][i % 3],
  }));
  const { ws } = await writeRecords(t, records, { path: "o.xlsx" });
  assert.deepEqual((await runRecipe(ws, copyRecipe({ path: "o.xlsx" }))).rows, records);
});

test("steps fill different sheets, and long numbers and times survive", async (t) => {
  const write = (sheet, record) => ({ "file.write": { path: "o.xlsx", sheet, record } });
  const ws = await workspace(t);
  const { rows, said } = await runRecipe(ws, {
    steps: [
      write("Summary", { total: 1 }),
      write("R&D", { id: "=1234567890123456789", at: '="2024-03-01T14:45:10+01:00".to_time()' }),
      ...copyRecipe({ path: "o.xlsx", sheet: "r&d" }).steps,
    ],
  });
  assert.deepEqual(rows, [{ id: "1234567890123456789", at: "2024-03-01T13:45:10Z" }], said);
  const first = await runRecipe(ws, copyRecipe({ path: "o.xlsx" }));
  assert.deepEqual(first.rows, [{ total: 1 }]);
  assert.match(first.said, /only the first of the sheets "Summary", "R&D"/);
});
