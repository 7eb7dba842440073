// The servers that workloads share. All listen on loopback and end with their workload.

import { copyFile, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { nodeRedScript, peerProgram, shared } from "./cache.js";
import { freePort, waitUntil } from "./processes.js";

/** @typedef {import("./bench.js").Bench} Bench */
/** @typedef {{requests: number, records: number, unique: number, duplicates: number}} SinkStats */

/** @param {string} url */
export async function post(url) {
  const reply = await fetch(url, { method: "POST" });
  await reply.arrayBuffer();
  return reply.ok;
}

/**
 * A server that counts the records posted to `url`.
 * @param {Bench} bench
 */
export async function startSink(bench, { delayMs = 0 } = {}) {
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const env = { DELAY_MS: String(delayMs) };
  bench.serve(process.execPath, [shared("sink.js"), String(port)], { env });
  const reset = () => post(`${origin}/reset`);
  await waitUntil("the sink", reset);
  return {
    origin,
    url: `${origin}/records`,
    reset,
    /** @returns {Promise<SinkStats>} */
    stats: async () => (await fetch(`${origin}/stats`)).json(),
  };
}

/**
 * Node-RED with the flows /w1 to /w4, which read IN, OUT and SINK_URL from `env`.
 * @param {Bench} bench
 * @param {Record<string, string>} env
 */
export async function startNodeRed(bench, env) {
  const settings = shared("peers/node-red/settings.js");
  const home = bench.path("node-red");
  await mkdir(home, { recursive: true });
  await copyFile(shared("peers/node-red/flows.json"), join(home, "flows.json"));

  const args = [await nodeRedScript(), "--no-telemetry", "-s", settings, "-u", home, "flows.json"];
  const port = await freePort();
  const server = bench.serve(await peerProgram("node"), args, {
    env: { ...env, PORT: String(port) },
  });
  const origin = `http://127.0.0.1:${port}`;
  await waitUntil("Node-RED", () => post(`${origin}/w3`));
  return { origin, server };
}
