import { setTimeout as sleep } from "node:timers/promises";
import { eventLines, postJson, startHub, startNodeRed, startSink } from "../support/servers.js";

export const summary = "5,000 webhooks forwarded singly, with kill -9 halfway, beside Node-RED";

const CLIENTS = 16;

/** @param {import("../support/bench.js").Bench} bench */
export async function run(bench) {
  const events = (await eventLines(5000)).slice(0, bench.scaled(5000, 2));
  const sink = await startSink(bench, { delayMs: 20 });

  async function untilSinkIsStill() {
    for (let before = -1; ; await sleep(Math.max(1000, 10_000 * bench.scale))) {
      const { requests } = await sink.stats();
      if (requests === before) return;
      before = requests;
    }
  }

  /**
   * Posts each event once, and gives the ids of those that were answered 200.
   * @param {() => ReturnType<typeof startHub>} start
   */
  async function sendAcrossCrash(start) {
    /** @type {string[]} */
    const acknowledged = [];
    const unsent = [...events];
    const half = events.length / 2;
    let peer = start();

    async function client() {
      for (let event; (event = unsent.shift());) {
        const { origin, server } = await peer;
        if (!(await postJson(`${origin}/w4`, event).catch(() => false))) continue;
        if (acknowledged.push(JSON.parse(event).object.uri) !== half) continue;
        peer = server
          .stop()
          .then(start)
          .then((restarted) => sleep(3000, restarted));
      }
    }
    await Promise.all(Array.from({ length: CLIENTS }, client));
    await untilSinkIsStill();
    await (await peer).server.stop();
    return acknowledged;
  }

  const peers = {
    Galley: () => startHub(bench, sink.url),
    "Node-RED": () => startNodeRed(bench, { SINK_URL: sink.url }),
  };
  for (const [name, start] of Object.entries(peers)) {
    await sink.reset();
    const acknowledged = await sendAcrossCrash(start);
    const arrived = new Set(await (await fetch(`${sink.origin}/ids`)).json());
    const lost = acknowledged.filter((id) => !arrived.has(id)).length;
    const goal = name === "Galley" ? { atMost: 0 } : undefined;
    bench.report(`${name}, acknowledged`, acknowledged.length, "events");
    bench.report(`${name}, then lost`, lost, "events", goal);
    bench.report(`${name}, sent twice`, (await sink.stats()).duplicates, "events");
  }
}
