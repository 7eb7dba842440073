// The REST API's routes for jobs, recipes, groups and events, and /metrics.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, startHub } from "../support/hub.js";
import { mockServer, workspace } from "../support/index.js";

/** A hub whose recipe `orders` logs each event and posts it to a target that `handle` answers. */
async function serveOrders(t, handle) {
  const target = await mockServer(t, handle);
  const ws = await workspace(t, {
    "recipes/shop/orders.yaml": {
      trigger: { webhook: { public: true } },
      steps: [
        { log: "got ${event.body.id}" },
        { "http.request": { method: "POST", url: target.url, body: "=event.body" } },
      ],
    },
    "recipes/shop/greet.yaml": { inputs: { who: {} }, steps: [{ log: "hello ${input.who}" }] },
  });
  const hub = await startHub(ws);
  const get = async (path) => (await hub.api("GET", path, undefined, "viewer")).json;
  const run = (...ids) =>
    hub.api("POST", "recipes/orders/run", { events: ids.map((id) => ({ body: { id } })) });
  const reaches = (status) => eventually(async () => (await get("jobs/last")).status === status);
  return { hub, target, get, run, reaches };
}

test("a failed event is found by a value, traced, and retried or skipped", async (t) => {
  const refused = new Set(["B-2", "C-3"]);
  const { hub, target, get, run, reaches } = await serveOrders(t, ({ json }) => ({
    status: refused.has(json.id) ? 422 : 200,
  }));
  assert.equal((await run("A-1", "B-2", "C-3")).status, 202);
  await reaches("partial");
  assert.equal((await get("jobs?status=partial&recipe=orders")).jobs.length, 1);
  assert.deepEqual(await get("jobs?status=succeeded"), { jobs: [], more: false });

  const first = await get("jobs/1/records?limit=1");
  const second = await get(`jobs/1/records?limit=1&after=${first.next}`);
  assert.deepEqual(
    [first.records[0].record, second.records[0].record, second.next],
    ["2", "3", null],
  );
  const { next } = await get("jobs/1/logs?limit=2");
  assert.equal((await get(`jobs/1/logs?after=${next}`)).logs[0].message, "got C-3");

  const { events } = await get("events?value=B-2");
  assert.equal(events.length, 1);
  const trace = await get(`events/${events[0].id}`);
  assert.deepEqual([trace.state, trace.job.id], ["failed", "1"]);
  assert.match(trace.record.error.message, /422/);
  assert.deepEqual(
    trace.logs.map(({ message }) => message),
    ["got B-2"],
  );

  refused.delete("B-2");
  await hub.idle();
  assert.equal((await hub.api("POST", "jobs/1/retry", { record: "2" })).status, 202);
  await eventually(async () => (await get("jobs/1")).records.succeeded === 2);
  await hub.idle();
  assert.equal((await hub.api("POST", "jobs/1/skip")).status, 202);
  await reaches("succeeded");
  assert.equal((await get("jobs/1")).records.skipped, 1);
  assert.equal(target.requests.length, 4);
});

test("a write in doubt is settled, and a running job is paused", async (t) => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const { hub, target, get, run, reaches } = await serveOrders(t, ({ json }, response) => {
    if (json.id !== "cut") return held;
    response.destroy();
    return null;
  });
  await run("cut");
  await eventually(async () => (await get("jobs/last")).records?.in_doubt === 1);
  await hub.idle();
  assert.equal((await hub.api("POST", "jobs/1/settle", { as: "maybe" })).status, 400);
  assert.equal((await hub.api("POST", "jobs/1/settle", { as: "written" })).status, 202);
  await reaches("succeeded");
  assert.equal(target.requests.length, 1);

  await run("a", "b");
  await target.received(2);
  assert.equal((await hub.api("POST", "jobs/2/retry")).status, 409);
  assert.equal((await hub.api("POST", "jobs/2/pause")).status, 202);
  release();
  await reaches("paused");
  await hub.idle();
  await hub.api("POST", "jobs/2/retry");
  await reaches("succeeded");
  assert.equal(target.requests.length, 3);
});

test("recipes are run and groups paused, and /metrics shows it", async (t) => {
  const { hub, target, get, reaches } = await serveOrders(t);
  assert.match((await hub.api("POST", "recipes/greet/run")).json.error.message, /who/);
  await hub.api("POST", "recipes/greet/run", { inputs: { who: "Ada" } });
  await reaches("succeeded");
  assert.equal((await get("jobs/last/logs")).logs[0].message, "hello Ada");
  await hub.idle();

  await hub.api("POST", "groups/shop/pause");
  await hub.post("orders", { id: 1 });
  await eventually(async () => (await get("groups")).groups[0].depth === 1);
  const { text } = await hub.api("GET", "/metrics");
  for (const line of [
    'galley_group_paused{group="shop"} 1',
    'galley_recipe_backlog{recipe="orders"} 1',
    'galley_webhook_events_total{result="accepted"} 1',
    'galley_tasks_total{recipe="greet"} 1',
  ]) {
    assert.ok(text.includes(`\n${line}\n`), `${line} in\n${text}`);
  }
  await hub.api("POST", "groups/shop/resume");
  await target.received(1);

  for (const [status, method, path] of [
    [404, "GET", "jobs/99"],
    [404, "GET", "events/99"],
    [404, "POST", "groups/shoq/pause"],
    [404, "GET", "nothing"],
    [405, "DELETE", "jobs"],
    [400, "GET", "jobs?limit=0"],
    [400, "GET", "jobs?status=good"],
  ]) {
    const reply = await hub.api(method, path);
    assert.deepEqual([reply.status, typeof reply.json.error.message], [status, "string"], path);
  }
});
