import assert from "node:assert/strict";
import { recipe } from "../support/bench.js";
import { data } from "../support/cache.js";
import { waitUntil } from "../support/processes.js";
import { post, startNodeRed, startSink } from "../support/servers.js";

export const summary = "100,000 events, a fifth of them posted in batches of 200, beside Node-RED";

/** @param {import("../support/bench.js").Bench} bench */
export async function run(bench) {
  // Node-RED's flow sends only full batches, so the events must fill its last one.
  const count = bench.scaled(100_000, 1000);
  const passing = count / 5;
  const events = await data("events", count);
  const sink = await startSink(bench);
  let calls = 0;

  async function checkSink() {
    const { records, unique, requests } = await sink.stats();
    assert.deepEqual({ records, unique }, { records: passing, unique: passing });
    await sink.reset();
    return requests;
  }

  // Galley's time is that of its whole process; Node-RED's starts once it is up.
  const { Galley, "Node-RED": nodeRed } = await bench.race({
    async Galley() {
      await bench.clear(".galley");
      const args = ["run", recipe("w2"), "--events", events, "--input", `url=${sink.url}`];
      const result = await bench.galley(...args);
      calls = Math.max(calls, await checkSink());
      return result;
    },
    async "Node-RED"() {
      const { origin, server } = await startNodeRed(bench, { IN: events, SINK_URL: sink.url });
      const started = performance.now();
      await post(`${origin}/w2`);
      await waitUntil("Node-RED's records", async () => (await sink.stats()).records >= passing);
      const seconds = (performance.now() - started) / 1000;
      const peakMiB = await server.peakMiB();
      await server.stop();
      await checkSink();
      return { seconds, peakMiB };
    },
  });

  bench.report("speed against Node-RED", nodeRed.seconds / Galley.seconds, "×", { atLeast: 10 });
  bench.report("calls against the fewest possible", calls / (passing / 200), "×", { atMost: 1.05 });
}
