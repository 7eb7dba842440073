// Triggers that the hub polls.

import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { rename, utimes } from "node:fs/promises";
import { describe, test } from "node:test";
import { start as hubspot } from "../../../sim/hubspot/index.js";
import { start as reltio } from "../../../sim/reltio/index.js";
import { connect, firms } from "../salesforce/org.js";
import { eventually, startHub } from "../support/hub.js";
import { mockServer, numbered, upTo, workspace } from "../support/index.js";
import { connected, range } from "../support/vendor.js";

/** A recipe that sends `value` of each event to a server, and what has arrived there. */
async function polled(t, trigger, value) {
  const sink = await mockServer(t);
  const steps = [{ "http.send": { url: sink.url, record: { value } } }];
  const got = () => sink.requests.flatMap(({ json }) => json.map((record) => record.value));
  return {
    recipe: { trigger: { ...trigger, every: "100ms" }, steps },
    got,
    gets: (count) => eventually(() => got().length >= count, `${count} events`),
  };
}

/** An API that pages `items` by offset, and fails while `isDown`. */
async function listing(t, items, beside) {
  const api = await mockServer(t, ({ query }) => {
    const from = Number(query.offset ?? 0);
    return api.isDown ? { status: 503 } : { json: items.slice(from, from + 2) };
  });
  const trigger = { "http.list": { url: api.url, paging: "offset" }, retry: 1, ...beside };
  const made = await polled(t, trigger, "=event.id");
  return { api, ws: await workspace(t, { "r.yaml": made.recipe }), ...made };
}

describe("polling", { concurrency: 3 }, () => {
  test("an empty poll makes no job, and a kill or an edit keeps the place", async (t) => {
    const items = [];
    const { api, ws, recipe, got, gets } = await listing(t, items);
    const hub = await startHub(ws);
    await api.received(3);
    assert.deepEqual((await hub.api("GET", "jobs")).json.jobs, []);

    items.push(...numbered(5));
    await gets(5);
    await hub.idle();
    await hub.kill();
    items.push({ id: 6 });
    const again = await startHub(ws);
    await gets(6);
    await ws.write({ "r.yaml": { ...recipe, description: "Edited" } });
    await again.waitFor(/loaded 1 of 1[^]*loaded 1 of 1/);
    items.push({ id: 7 });
    await gets(7);
    assert.deepEqual(got(), upTo(7));
    assert.equal((await again.kill("SIGTERM")).code, 0);
  });

  test("a failing poll is logged and tried again", async (t) => {
    const { api, ws, got, gets } = await listing(t, numbered(1));
    api.isDown = true;
    const hub = await startHub(ws);
    await hub.waitFor(/a poll failed, and is tried again in 1s.*503/);
    api.isDown = false;
    await hub.waitFor(/polling works again/);
    await gets(1);
    assert.deepEqual(got(), [1]);
  });

  test("a full backlog holds polling back and loses nothing", async (t) => {
    const { api, ws, got, gets } = await listing(t, numbered(9), { max_backlog: 2 });
    await ws.run("recipes", "stop", "r");
    const hub = await startHub(ws);
    await hub.waitFor(/polling waits.*max_backlog/);
    assert.ok(api.requests.length < 5);
    await ws.run("recipes", "start", "r");
    await gets(9);
    assert.deepEqual(got(), upTo(9));
  });

  test("salesforce.changes gives each change once", async (t) => {
    const { sim, ws, seed } = await connect(t);
    const changes = { object: "Account", fields: ["Name"], since: "beginning" };
    const { recipe, got, gets } = await polled(t, { "salesforce.changes": changes }, "=event.Name");
    await ws.write({ "r.yaml": recipe });
    await seed("Account", firms(3));
    await startHub(ws);
    await gets(3);
    await sim.nextCall(() => true);
    await seed("Account", [{ Name: "Late" }]);
    await gets(4);
    assert.deepEqual(got(), ["Firm 0", "Firm 1", "Firm 2", "Late"]);
  });

  for (const [name, start, inputs, id, seed] of [
    ["reltio.changes", reltio, {}, "uri", { count: 3 }],
    ["hubspot.changes", hubspot, { object: "contacts" }, "id", { contacts: range(3, () => ({})) }],
  ]) {
    test(`${name} gives each change once`, async (t) => {
      const { sim, ws } = await connected(t, start);
      const { recipe, got, gets } = await polled(t, { [name]: inputs }, `=event.${id}`);
      await ws.write({ "r.yaml": recipe });
      await sim.control("seed", seed);
      await startHub(ws);
      await gets(3);
      await sim.control("seed", seed);
      await gets(6);
      assert.deepEqual([got().length, new Set(got()).size], [6, 6]);
    });
  }

  test("file.new gives new, changed and moved files, but none that is growing", async (t) => {
    const trigger = { "file.new": { path: "in/*.csv", settle: "1s" } };
    const { recipe, got, gets } = await polled(t, trigger, "${event.path} ${event.size}");
    const ws = await workspace(t, {
      "recipes/r.yaml": recipe,
      "in/a.csv": "a",
      "in/growing.csv": "",
      "in/other.txt": "",
      "old.csv": "old",
    });
    let size = 0;
    const writer = setInterval(() => {
      appendFileSync(ws.path("in/growing.csv"), "x");
      size++;
    }, 10);
    await startHub(ws);
    await gets(1).finally(() => clearInterval(writer));
    await utimes(ws.path("old.csv"), 1000, 1000);
    await rename(ws.path("old.csv"), ws.path("in/old.csv"));
    appendFileSync(ws.path("in/a.csv"), "a");
    await gets(4);
    assert.deepEqual(got().sort(), [
      "in/a.csv 1",
      "in/a.csv 2",
      `in/growing.csv ${size}`,
      "in/old.csv 3",
    ]);
  });
});
