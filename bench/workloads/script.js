import assert from "node:assert/strict";
import { recipe } from "../support/bench.js";
import { data } from "../support/cache.js";
import { execute } from "../support/processes.js";

export const summary = "a simple JavaScript step over contacts, at one and at ten times the input";

/** @param {import("../support/bench.js").Bench} bench */
export async function run(bench) {
  /** @param {number} rows */
  async function convert(rows) {
    const source = await data("contacts", rows);
    await bench.clear("galley.jsonl", ".galley");
    const result = await bench.galley("run", recipe("script"), "--input", `source=${source}`);
    const { stdout } = await execute("grep", ["-c", '"emails":\\[', bench.path("galley.jsonl")]);
    assert.equal(parseInt(stdout, 10), rows);
    return result;
  }

  const rows = bench.scaled(50_000);
  const { once, tenfold } = await bench.race({
    once: () => convert(rows),
    tenfold: () => convert(rows * 10),
  });
  bench.report("records a second", (rows * 10) / tenfold.seconds, "/s", { atLeast: 50_000 });
  bench.report("growth of the peak", tenfold.peakMiB / once.peakMiB, "×", { atMost: 1.25 });
}
