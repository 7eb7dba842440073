// Topics, `call` with `wait: false`, and `wait`.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { eventually, startHub } from "../support/hub.js";
import { assertEnded, mockServer, numbered, overEvents, postedIds } from "../support/index.js";
import { upTo, workspace } from "../support/index.js";

const sendTo = (server, record = "=event") => ({
  "http.send": { url: server.url, record, idempotent: true },
});
const idsAt = (server) => server.requests.flatMap(({ json }) => json.map(({ id }) => id));
const publish = { "topic.publish": { topic: "orders", message: "=event" } };
const reading = (steps, beside) => ({
  trigger: { "topic.messages": { topic: "orders" }, ...beside },
  steps,
});

/** Has a job's writes sent again, as after a crash that came before their results were stored. */
async function resend(ws, server) {
  const first = ws.spawn(...ws.command);
  await server.received(1);
  await first.kill();
  await ws.query(".galley/store.db", "DELETE FROM journal");
  const { json } = await ws.json("retry", "last");
  assert.equal(json.status, "succeeded");
  assert.equal(json.attempt.tasks, 2);
}

const hangsOnce = async (t) => {
  const server = await mockServer(t, () => (server.requests.length === 1 ? null : undefined));
  return server;
};

describe("between recipes", { concurrency: 3 }, () => {
  test("each reader gets every message in order, published with or without a hub", async (t) => {
    const [all, even] = [await mockServer(t), await mockServer(t)];
    const ws = await overEvents(t, numbered(2500), [publish], {
      files: {
        "recipes/all.yaml": reading([sendTo(all)]),
        "recipes/even.yaml": reading([sendTo(even)], { when: "=event.id % 2 == 0" }),
      },
    });
    assert.equal((await ws.go("--dry-run")).code, 0);
    const { json } = await ws.go();
    assert.deepEqual([json.tasks, json.tasks_as_written, json.calls], [2, 2500, 0]);
    const hub = await startHub(ws);
    await ws.write({ "events.jsonl": '{"id": 2501}\n{"id": 2502}\n' });
    await ws.go();
    await eventually(() => idsAt(all).length >= 2502 && idsAt(even).length >= 1251);
    assert.deepEqual(postedIds(all.requests), upTo(2502));
    assert.equal(idsAt(even).length, 1251);
    const { events } = (await hub.api("GET", "events?recipe=all&limit=4")).json;
    assert.deepEqual(
      events.map(({ event }) => event.id),
      [2502, 2501, 2500, 2499],
    );
  });

  test("a resent batch is published once", async (t) => {
    const server = await hangsOnce(t);
    const ws = await overEvents(t, numbered(3), [publish, sendTo(server)]);
    await resend(ws, server);
    const [{ count }] = await ws.query(".galley/store.db", "SELECT count(*) count FROM messages");
    assert.equal(count, 3);
  });

  test("wait: false stores each run once, for a hub that starts later", async (t) => {
    const [server, sink] = [await hangsOnce(t), await mockServer(t)];
    const call = { call: { recipe: "notify", with: { id: "=event.id" }, wait: false } };
    const notify = { inputs: { id: { type: "integer" } }, steps: [sendTo(sink, "=input")] };
    const ws = await overEvents(t, numbered(3), [call, sendTo(server)], {
      files: { "recipes/notify.yaml": notify },
    });
    await resend(ws, server);
    await ws.write({ "events.jsonl": '{"id": "four"}\n' });
    assertEnded(await ws.go(), 1, { failed: 1 });
    assert.equal(sink.requests.length, 0);
    const hub = await startHub(ws);
    await sink.received(3);
    await hub.idle();
    assert.deepEqual(idsAt(sink), [1, 2, 3]);
  });

  test("a stored run that an edit has made unfit holds up no other", async (t) => {
    const sink = await mockServer(t);
    const notify = (type) => ({ inputs: { id: { type } }, steps: [sendTo(sink, "=input")] });
    const call = { call: { recipe: "notify", with: { id: "=event.id" }, wait: false } };
    const ws = await overEvents(t, [{ id: "one" }, { id: 2 }], [call], {
      files: { "recipes/notify.yaml": notify("any") },
    });
    await ws.go();
    await ws.write({ "recipes/notify.yaml": notify("integer") });
    await (await startHub(ws)).waitFor(/event 1: it could not start/);
    await sink.received(1);
    assert.deepEqual(idsAt(sink), [2]);
  });

  test("the records of a batch wait together", async (t) => {
    const sink = await mockServer(t);
    const ws = await overEvents(t, numbered(50), [{ wait: "200ms" }, sendTo(sink)]);
    const result = await ws.go();
    assertEnded(result, 0, { succeeded: 50 });
    assert.equal(sink.requests.length, 1);
    assert.deepEqual(
      result.json.steps.map(({ action, tasks }) => `${action} ${tasks}`),
      ["wait 1", "http.send 1"],
    );
  });

  test("a wait keeps its end through a kill, and a dry run does not wait", async (t) => {
    const ws = await workspace(t, { "r.yaml": { steps: [{ wait: "1h" }] } });
    assert.equal((await ws.run("run", "r.yaml", "--dry-run")).code, 0);
    const first = ws.spawn("run", "r.yaml");
    const [, end] = await first.waitFor(/waiting until (\S+Z)/);
    await first.kill();
    await eventually(() => Date.now() + 3600_000 > Date.parse(end) + 1000);
    const second = ws.spawn("retry", "last");
    assert.equal((await second.waitFor(/waiting until (\S+Z)/))[1], end);
    assert.equal((await second.kill("SIGINT")).code, 3);
  });

  test("in the hub, a waiting record holds back nothing, and outlasts a kill", async (t) => {
    const sink = await mockServer(t);
    const ws = await workspace(t, {
      "recipes/r.yaml": reading([{ wait: "=event.delay" }, sendTo(sink)]),
      "publish.yaml": { trigger: { events: {} }, steps: [publish] },
    });
    const feed = (input) => ws.run("run", "publish.yaml", "--events", "-", { input });
    await feed('{"id": 1, "delay": "1d"}\n{"id": 2, "delay": "3s"}\n{"id": 3, "delay": 0}\n');
    const hub = await startHub(ws, { args: ["--workers", 1] });
    await hub.waitFor(/the job is waiting until/);
    await hub.kill();
    const again = await startHub(ws, { args: ["--workers", 1] });
    await eventually(() => idsAt(sink).includes(2));
    await feed('{"id": 4, "delay": 0}\n');
    await eventually(() => idsAt(sink).includes(4));
    assert.deepEqual(idsAt(sink), [3, 2, 4]);
    assert.equal((await again.api("GET", "jobs/2")).json.status, "paused");
  });

  test("a recipe's test neither waits nor publishes", async (t) => {
    const expect = { writes: { "topic.publish": [{ message: { id: 1 } }] } };
    const ws = await overEvents(t, [], [{ wait: "1d" }, publish], {
      files: { "r.test.yaml": { tests: [{ name: "later", events: numbered(1), expect }] } },
    });
    const { code, stdout, stderr } = await ws.run("test", "r.test.yaml");
    assert.equal(code, 0, stdout + stderr);
    assert.ok(!ws.exists(".galley"));
  });

  test("a wait that cannot be read is an error at load", async (t) => {
    const ws = await workspace(t);
    for (const [wait, expected] of [
      ["soon", /must be a duration/],
      [{ until: "teatime" }, /teatime/],
      [{}, /either a duration or a time/],
      ["9999d", /at most 731 days/],
    ]) {
      await ws.write({ "r.yaml": { steps: [{ wait }] } });
      const { code, stderr } = await ws.run("run", "r.yaml");
      assert.equal(code, 2, stderr);
      assert.match(stderr, expected);
    }
  });
});
