// Public conformance sets and real tables, from ../shared.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { needs, shared, workspace } from "../support/index.js";
import { readFiles, runRecipe } from "./support.js";

const data = (...parts) => shared("data", ...parts);

test("every valid document of JSONTestSuite keeps its value", needs(data("json")), async (t) => {
  const names = readdirSync(data("json")).filter((name) => name.startsWith("y_"));
  const texts = names.map((name) => readFileSync(data("json", name), "utf8"));
  const { rows, said } = await runRecipe(await workspace(t, { "in.json": texts }), {
    steps: [
      { id: "texts", "file.read": { path: "in.json" } },
      {
        for: "one",
        in: "=texts",
        do: [
          { id: "parsed", "json.parse": { text: "=one" } },
          { "file.write": { path: "out.jsonl", record: "=[parsed]" } },
        ],
      },
    ],
  });
  assert.equal(rows.length, 95, said);
  assert.deepEqual(
    rows,
    texts.map((text) => [JSON.parse(text)]),
  );
});

test("csv-spectrum gives its expected rows", needs(data("csv")), async (t) => {
  const names = readdirSync(data("csv/csvs"));
  assert.equal(names.length, 11);
  for (const name of names) {
    const expected = readFileSync(data("csv/json", name.replace(".csv", ".json")), "utf8");
    const { rows } = await readFiles(t, {}, { path: data("csv/csvs", name) });
    assert.deepEqual(rows, JSON.parse(expected), name);
  }
});

const loop = (path, step) => ({
  steps: [
    { id: "rows", "file.read": { path } },
    { for: "row", in: "=rows", do: [step] },
  ],
});

test("companies load into a table keyed on CIK", needs(data("real")), async (t) => {
  const ws = await workspace(t, {
    "galley.yaml": { connections: { db: { connector: "sqlite", path: "t.db" } } },
  });
  await ws.query("t.db", "create table companies (cik integer primary key, symbol text)");
  const record = { cik: "=row.CIK", symbol: "=row.Symbol" };
  const upsert = { "db.upsert": { table: "companies", key: "cik", record } };
  const { json, said } = await runRecipe(ws, loop(data("real/companies.csv"), upsert));
  assert.equal(json.records.succeeded, 503, said);
  assert.deepEqual(await ws.query("t.db", "select count(*) n from companies"), [{ n: 500 }]);
  // Alphabet is listed as GOOGL and then as GOOG.
  assert.deepEqual(await ws.query("t.db", "select symbol from companies where cik = 1652044"), [
    { symbol: "GOOG" },
  ]);
});

test("countries become nested JSON with NA and zeros intact", needs(data("real")), async (t) => {
  const record = {
    codes: {
      alpha: '=row["ISO3166-1-Alpha-2"]',
      currency: '=row["ISO4217-currency_numeric_code"]',
    },
    languages: '=row.Languages.split(",")',
  };
  const write = { "file.write": { path: "out.jsonl", record } };
  const { rows } = await runRecipe(await workspace(t), loop(data("real/countries.csv"), write));
  const country = (alpha) => rows.find((row) => row.codes.alpha === alpha);
  assert.equal(rows.length, 249);
  assert.deepEqual(country("NA").languages, ["en-NA", "af", "de", "hz", "naq"]);
  assert.equal(country("AL").codes.currency, "008");
});
