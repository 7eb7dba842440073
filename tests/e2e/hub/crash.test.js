// Webhook load with repeated kill -9.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, startHub } from "../support/hub.js";
import { mockServer, workspace } from "../support/index.js";

const KEYS = 18;
const EVENTS_PER_KEY = 40;
const KILLS = 8;

/**
 * One sender for each key posts its events in order, to the two recipes in turn, and repeats any
 * that got no answer. The hub is killed at even intervals: half the time as an event is
 * acknowledged, and half the time with a write applied but not yet answered.
 */
async function loadAndKill(t, order) {
  const total = KEYS * EVENTS_PER_KEY;
  const writes = [];
  let killsOnWrite = false;
  let kills = 0;
  let serving;

  function restart() {
    kills++;
    serving = serving.then(async (hub) => {
      await hub.kill();
      return startHub(ws);
    });
    return serving;
  }

  const target = await mockServer(t, async ({ json }) => {
    writes.push(...json);
    if (!killsOnWrite) return;
    killsOnWrite = false;
    await restart();
  });

  const recipe = {
    group: "customers",
    trigger: { webhook: { public: true }, key: "=event.body.key", dedupe: "=event.body.id" },
    steps: [
      {
        "http.send": {
          url: target.url,
          key: "key",
          idempotent: true,
          record: {
            id: "=event.body.id",
            key: "=event.body.key",
            n: "=event.body.n",
            stamp: "=uuid()",
          },
        },
      },
    ],
  };
  const ws = await workspace(t, {
    "galley.yaml": { groups: { customers: { order } } },
    "recipes/account.yaml": recipe,
    "recipes/contact.yaml": recipe,
  });
  serving = startHub(ws);

  let acknowledged = 0;
  const interval = total / (KILLS + 1);
  async function sendAll(key) {
    for (let n = 0; n < EVENTS_PER_KEY; n++) {
      await eventually(async () => {
        const hub = await serving;
        const body = { id: `${key}/${n}`, key, n };
        const reply = await hub.post(n % 2 ? "contact" : "account", body).catch(() => null);
        assert.ok(reply === null || reply.status === 200, reply?.text);
        return reply;
      });
      if (++acknowledged % interval !== 0 || acknowledged === total) continue;
      if ((acknowledged / interval) % 2) restart();
      else killsOnWrite = true;
    }
  }
  const keys = Array.from({ length: KEYS }, (_, i) => `k${i}`);
  await Promise.all(keys.map(sendAll));
  await eventually(() => !killsOnWrite && new Set(writes.map(({ id }) => id)).size === total);
  const hub = await serving;
  await hub.idle();
  assert.ok(kills > KILLS / 2);

  // A write that was on the wire goes again with the same stamp, which an idempotent target
  // ignores. An event that ran twice would have two stamps.
  const applied = [...new Map(writes.map((write) => [write.stamp, write])).values()];
  assert.ok(writes.length > total, "no write was cut off by a kill");
  assert.equal(applied.length, total);

  const { jobs } = (await ws.json("jobs", "--limit", 10000)).json;
  assert.deepEqual([...new Set(jobs.map(({ status }) => status))], ["succeeded"]);
  assert.equal(
    jobs.reduce((sum, { records }) => sum + records.succeeded, 0),
    total,
  );
  return { keys, writes };
}

test("every acknowledged event is applied exactly once", async (t) => {
  await loadAndKill(t, "any");
});

test("under order: key they are also in order for each key, across recipes", async (t) => {
  const { keys, writes } = await loadAndKill(t, "key");
  for (const key of keys) {
    const seen = writes.filter((write) => write.key === key).map(({ n }) => n);
    // Even a write that is sent again never follows a later one of its key.
    assert.deepEqual(
      seen.filter((n, i) => n !== seen[i - 1]),
      Array.from({ length: EVENTS_PER_KEY }, (_, n) => n),
      key,
    );
  }
});
