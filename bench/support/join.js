// The join and group-by that the SQL workloads share.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { recipe } from "./bench.js";
import { peerProgram } from "./cache.js";

const SOURCES = "source,kind\nSAP,ERP\nSalesforce,CRM\n";

export const JOIN = `SELECT kind, state, count(*) AS contacts, count(DISTINCT company) AS companies,
  max(updated_at) AS latest FROM contacts LEFT JOIN sources USING (source)
  GROUP BY kind, state ORDER BY kind NULLS FIRST, state`;

/**
 * Leaves the rows in galley.jsonl, and checks that they count all of the `rows` in `source`.
 * @param {import("./bench.js").Bench} bench
 * @param {{engine: string, source: string, rows: number}} run
 */
export async function joinInGalley(bench, { engine, source, rows }) {
  process.env.GALLEY_DUCKDB = await peerProgram("duckdb");
  await bench.write({ "sources.csv": SOURCES });
  await bench.clear("galley.jsonl", ".galley");
  const inputs = Object.entries({ engine, source, sql: JOIN });
  const options = inputs.flatMap(([name, value]) => ["--input", `${name}=${value}`]);
  const result = await bench.galley("run", recipe("join"), ...options);
  const lines = (await readFile(bench.path("galley.jsonl"), "utf8")).trim().split("\n");
  assert.equal(
    lines.reduce((sum, line) => sum + JSON.parse(line).contacts, 0),
    rows,
  );
  return result;
}
