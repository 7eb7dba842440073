import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { median } from "../support/bench.js";
import { freePort } from "../support/processes.js";
import { eventLines, postJson, startHub, startNodeRed } from "../support/servers.js";

export const summary = "a lone webhook, from its sending to its target, beside Node-RED";

/** Long enough for one event's work to be over before the next. */
const GAP_MS = 50;

/** @param {import("../support/bench.js").Bench} bench */
export async function run(bench) {
  const events = (await eventLines(1000)).slice(0, bench.scaled(100));

  // The target is in this process, so that one clock sees both ends.
  const arrivals = new EventEmitter();
  const target = createServer((request, response) => {
    request.resume().on("end", () => {
      arrivals.emit("arrival", performance.now());
      response.writeHead(200, { "content-type": "application/json" }).end("{}");
    });
  });
  const port = await freePort();
  await once(target.listen(port, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${port}/records`;

  const peers = {
    Galley: () => startHub(bench, url),
    "Node-RED": () => startNodeRed(bench, { SINK_URL: url }),
  };
  for (const [name, start] of Object.entries(peers)) {
    const { origin, server } = await start();
    const times = [];
    for (const event of events) {
      await sleep(GAP_MS);
      const arrival = once(arrivals, "arrival", { signal: AbortSignal.timeout(10_000) });
      const sent = performance.now();
      assert.ok(await postJson(`${origin}/w4`, event));
      times.push((await arrival)[0] - sent);
    }
    await server.stop();
    const goal = name === "Galley" ? { atMost: 20 } : undefined;
    bench.report(`${name}, median`, median(times), "ms", goal);
    bench.report(`${name}, slowest`, Math.max(...times), "ms");
  }
  target.close();
}
