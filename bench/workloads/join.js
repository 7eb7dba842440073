import assert from "node:assert/strict";
import { sha256 } from "../support/bench.js";
import { data, peerProgram } from "../support/cache.js";
import { JOIN, joinInGalley } from "../support/join.js";

export const summary = "a join and group-by over the 1 GB file with engine: duckdb, beside DuckDB";

/** @param {import("../support/bench.js").Bench} bench */
export async function run(bench) {
  const duckdb = await peerProgram("duckdb");
  const rows = bench.scaled(1_500_000);
  const source = await data("contacts", rows);
  const script = `CREATE VIEW contacts AS FROM read_csv(getenv('IN'), all_varchar = true);
    CREATE VIEW sources AS FROM read_csv('sources.csv', all_varchar = true, header = true);
    COPY (${JOIN}) TO 'duckdb.jsonl'`;

  const { Galley, DuckDB } = await bench.race({
    Galley: () => joinInGalley(bench, { engine: "duckdb", source, rows }),
    async DuckDB() {
      await bench.clear("duckdb.jsonl");
      return bench.measure(duckdb, ["-c", script], { env: { IN: source } });
    },
  });
  assert.equal(
    await sha256(bench.path("galley.jsonl")),
    await sha256(bench.path("duckdb.jsonl")),
    "Galley's output differs from DuckDB's",
  );
  bench.report("time against DuckDB alone", Galley.seconds / DuckDB.seconds, "×", { atMost: 1.3 });
}
