import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { galleyPath, median } from "../support/bench.js";
import { eventLines, postJson, startHub, startNodeRed } from "../support/servers.js";

export const summary = "time to the first answered webhook, and memory 10 s later, beside Node-RED";

const USER = { name: "bench", password: "only for this run" };

/** @param {import("../support/bench.js").Bench} bench */
export async function run(bench) {
  const [event] = await eventLines(1000);
  const addUser = 'echo "$2" | "$0" user add "$1" --role viewer';
  await bench.measure("sh", ["-c", addUser, galleyPath, USER.name, USER.password]);

  const peers = { Galley: () => startHub(bench), "Node-RED": () => startNodeRed(bench, {}) };
  for (const [name, start] of Object.entries(peers)) {
    const isGalley = name === "Galley";
    const readyMs = [];
    const idleMiB = [];
    for (let round = 0; round < bench.runs; round++) {
      const { origin, server, started } = await start();
      assert.ok(await postJson(`${origin}/w3`, event));
      readyMs.push(performance.now() - started);
      // Hashing a password takes 64 MiB, which must not stay.
      if (isGalley) assert.ok(await postJson(`${origin}/../api/v1/session`, JSON.stringify(USER)));
      await sleep(10_000 * bench.scale);
      idleMiB.push(await server.residentMiB());
      await server.stop();
    }
    const idleMB = (median(idleMiB) * 2 ** 20) / 1e6;
    bench.report(`${name}, ready`, median(readyMs), "ms", isGalley ? { atMost: 200 } : undefined);
    bench.report(`${name}, idle memory`, idleMB, "MB", isGalley ? { atMost: 20 } : undefined);
  }
}
