import assert from "node:assert/strict";
import { recipe, sha256 } from "../support/bench.js";
import { data, peerProgram, shared } from "../support/cache.js";

export const summary = "a 1 GB CSV file to nested JSON, beside DuckDB and a synced copy";

/** @param {import("../support/bench.js").Bench} bench */
export async function run(bench) {
  const query = shared("peers/duckdb/w1.sql");
  const duckdb = await peerProgram("duckdb");
  const source = await data("contacts", bench.scaled(1_500_000));

  const results = await bench.race({
    async Galley() {
      await bench.clear("galley.jsonl", ".galley");
      return bench.galley("run", recipe("w1"), "--input", `source=${source}`);
    },
    async DuckDB() {
      await bench.clear("duckdb.jsonl");
      const env = { IN: source, OUT: bench.path("duckdb.jsonl") };
      return bench.measure(duckdb, ["-f", query], { env });
    },
    async "synced copy of the output"() {
      await bench.clear();
      const copy = await bench.measure("dd", ["if=duckdb.jsonl", "of=copy", "bs=1M", "conv=fsync"]);
      await bench.clear("copy");
      return copy;
    },
  });
  assert.equal(
    await sha256(bench.path("galley.jsonl")),
    await sha256(bench.path("duckdb.jsonl")),
    "Galley's output differs from DuckDB's",
  );

  const { Galley, DuckDB, "synced copy of the output": copy } = results;
  bench.report("speed against DuckDB", DuckDB.seconds / Galley.seconds, "×", { atLeast: 1.5 });
  bench.report("speed against the synced copy", copy.seconds / Galley.seconds, "×");
  bench.report("peak memory", (Galley.peakMiB * 2 ** 20) / 1e6, "MB", { atMost: 150 });
}
