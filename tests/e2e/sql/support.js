// Runs a query through a recipe that writes its rows as JSON lines, on either engine.

import { join } from "node:path";
import { test } from "node:test";
import { runRecipe } from "../files/support.js";
import { needs, root, workspace } from "../support/index.js";

process.env.GALLEY_DUCKDB ||= join(root, "build/duckdb/bin/duckdb");

export const needsDuckdb = needs(process.env.GALLEY_DUCKDB);

/** One test for each engine, with the same expectations. */
export function onBothEngines(name, body) {
  test(`${name} (sqlite)`, (t) => body(t, "sqlite"));
  test(`${name} (duckdb)`, needsDuckdb, (t) => body(t, "duckdb"));
}

export const writeRows = (rows) => ({
  for: "row",
  in: rows,
  do: [{ "file.write": { path: "out.jsonl", record: "=row" } }],
});

export const runQuery = (ws, query, before = []) =>
  runRecipe(ws, { steps: [...before, { id: "result", "sql.query": query }, writeRows("=result")] });

export const query = async (t, files, step, before) =>
  runQuery(await workspace(t, files), step, before);
