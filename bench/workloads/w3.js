import assert from "node:assert/strict";
import { median } from "../support/bench.js";
import { needProgram } from "../support/cache.js";
import { execute } from "../support/processes.js";
import { eventLines, startHub, startNodeRed } from "../support/servers.js";

export const summary = "webhooks from 64 connections, durable before each answer, beside Node-RED";

const SCRIPT = `wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.body = io.open("event.json"):read("*a")
function done(summary, latency)
  local e = summary.errors
  print(string.format('{"requests": %d, "seconds": %f, "errors": %d, "p99Ms": %f}',
    summary.requests, summary.duration / 1e6, e.connect + e.read + e.write + e.status + e.timeout,
    latency:percentile(99) / 1e3))
end
`;

/** @typedef {{requests: number, seconds: number, p99Ms: number, peakMiB: number}} Load */

/** @param {import("../support/bench.js").Bench} bench */
export async function run(bench) {
  needProgram("wrk");
  const [event] = await eventLines(1000);
  await bench.write({ "event.json": event, "post.lua": SCRIPT });

  /**
   * @param {Awaited<ReturnType<typeof startHub>>} peer
   * @returns {Promise<Load>}
   */
  async function load({ origin, server }) {
    const args = ["-t1", "-c64", `-d${bench.scaled(8)}s`, "--timeout", "8s", "-s", "post.lua"];
    const { stdout } = await execute("wrk", [...args, `${origin}/w3`], { cwd: bench.dir });
    const peakMiB = await server.peakMiB();
    await server.stop();
    const result = JSON.parse(stdout.slice(stdout.indexOf("{")));
    assert.equal(result.errors, 0, stdout);
    return { ...result, peakMiB };
  }

  /** @type {Record<string, Load[]>} */
  const loads = { Galley: [], "Node-RED": [] };
  for (let round = 0; round < bench.runs; round++) {
    await bench.clear(".galley");
    const result = await load(await startHub(bench));
    const { json } = await bench.galley("events", "--limit", "1");
    assert.ok(Number(json.events[0].id) >= result.requests, "kill -9 lost answered events");
    loads.Galley.push(result);
    await bench.clear(".galley");
    loads["Node-RED"].push(await load(await startNodeRed(bench, {})));
  }

  const [galley, nodeRed] = Object.entries(loads).map(([name, runs]) => {
    const rate = median(runs.map(({ requests, seconds }) => requests / seconds));
    bench.report(`${name}, requests`, rate, "/s");
    bench.report(`${name}, 99th percentile`, median(runs.map(({ p99Ms }) => p99Ms)), "ms");
    bench.report(`${name}, peak memory`, Math.max(...runs.map(({ peakMiB }) => peakMiB)), "MiB");
    return rate;
  });
  bench.report("speed against Node-RED", galley / nodeRed, "×", { atLeast: 2 });
}
