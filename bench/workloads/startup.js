import assert from "node:assert/strict";
import { recipe } from "../support/bench.js";

export const summary = "a recipe of one step, beside an empty Node program";

/** @param {import("../support/bench.js").Bench} bench */
export async function run(bench) {
  async function runTrivial() {
    const result = await bench.galley("run", recipe("trivial"));
    assert.equal(result.json.tasks, 1);
    return result;
  }

  const { Galley, Node } = await bench.race(
    {
      async "Galley, making its store"() {
        await bench.clear(".galley");
        return runTrivial();
      },
      Galley: runTrivial,
      Node: () => bench.measure(process.execPath, ["-e", ""]),
    },
    bench.runs * 7,
  );
  bench.report("speed against Node", Node.seconds / Galley.seconds, "×");
  bench.report("time", Galley.seconds * 1000, "ms", { atMost: 50 });
}
