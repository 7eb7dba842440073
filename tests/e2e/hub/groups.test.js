// How the hub gathers events into jobs, keeps their order, and carries on after trouble.
import assert from "node:assert/strict";
import { once } from "node:events";
import { rename } from "node:fs/promises";
import { Agent, request } from "node:http";
import { test } from "node:test";
import { eventually, startHub } from "../support/hub.js";
import { mockServer, upTo, workspace } from "../support/index.js";

/** A target that keeps the ids it takes, and refuses those in `refused`. */
async function target(t) {
  const state = { taken: [], refused: new Set(), status: 200 };
  const server = await mockServer(t, ({ json }) => {
    if (state.status !== 200) return { status: state.status };
    if (json.some(({ id }) => state.refused.has(id))) return { status: 422, json: {} };
    state.taken.push(...json.map(({ id }) => id));
    return { json: {} };
  });
  return Object.assign(state, server);
}

const sending = (api, beside = {}, more = {}) => ({
  ...more,
  trigger: { webhook: { public: true }, ...beside },
  steps: [{ "http.send": { url: api.url, record: "=event.body" }, retry: 1 }],
});

/** Accounts and contacts in one group, which is paused until all `events` are in. */
async function ordered(t, order, events, refused) {
  const api = await target(t);
  api.refused.add(refused);
  const recipe = sending(api, { key: "=event.body.key" }, { group: "crm" });
  const ws = await workspace(t, {
    "galley.yaml": { groups: { crm: { order } } },
    "recipes/a.yaml": recipe,
    "recipes/c.yaml": recipe,
  });
  await ws.json("groups", "pause", "crm");
  const hub = await startHub(ws);
  for (const id of events) await hub.post(id[0], { id, key: id[1] });
  const group = async () => (await ws.json("groups")).json.groups[0];
  assert.deepEqual([(await group()).state, (await group()).depth], ["paused", events.length]);
  await ws.json("groups", "resume", "crm");
  const blocked = (depth) =>
    eventually(async () => {
      const now = await group();
      return now.state === "blocked" && now.depth === depth && now.running === 0 && now;
    });
  return { api, ws, hub, blocked };
}

test("under strict order a failure holds back all behind it until it is retried", async (t) => {
  const { api, ws, blocked } = await ordered(t, "strict", ["a1", "a2", "a3", "c1", "a4"], "a2");
  const { blocked_by: blockers } = await blocked(2);
  assert.deepEqual(api.taken, ["a1"]);

  api.refused.clear();
  assert.equal((await ws.run("retry", blockers[0].job_id)).code, 0);
  await eventually(() => api.taken.length === 5);
  assert.deepEqual(api.taken, ["a1", "a2", "a3", "c1", "a4"]);
});

test("skipping a failed record unblocks a strict group, after a restart too", async (t) => {
  const { api, ws, hub, blocked } = await ordered(t, "strict", ["a1", "a2", "c1"], "a1");
  const { blocked_by: blockers } = await blocked(1);
  hub.kill("SIGKILL");
  await hub.done;
  await startHub(ws);
  const { json } = await ws.json("jobs", "skip", blockers[0].job_id);
  assert.deepEqual([json.records.skipped, json.records.succeeded], [1, 1]);
  await eventually(() => api.taken.length === 2);
  assert.deepEqual(api.taken, ["a2", "c1"]);
});

test("a failure still blocks after a start at which its recipe was missing", async (t) => {
  const { api, ws, hub, blocked } = await ordered(t, "strict", ["a1", "a2", "a3"], "a2");
  await blocked(0);
  hub.kill("SIGKILL");
  await hub.done;
  const file = ws.path("recipes/a.yaml");
  await rename(file, `${file}.away`);
  const without = await startHub(ws);
  await without.post("c", { id: "c0" });
  await eventually(() => api.taken.includes("c0"));
  without.kill("SIGTERM");
  await without.done;

  await rename(`${file}.away`, file);
  await (await startHub(ws)).post("a", { id: "a4" });
  await blocked(1);
  assert.ok(!api.taken.includes("a4"));
});

test("events whose recipe is renamed are reported, and run once it is back", async (t) => {
  const api = await target(t);
  const ws = await workspace(t, { "recipes/a.yaml": sending(api) });
  await ws.json("recipes", "stop", "a");
  const hub = await startHub(ws);
  await hub.post("a", { id: "a1" });
  await rename(ws.path("recipes/a.yaml"), ws.path("recipes/b.yaml"));
  await hub.waitFor(/no recipe of this name is loaded/);
  await rename(ws.path("recipes/b.yaml"), ws.path("recipes/a.yaml"));
  await ws.json("recipes", "start", "a");
  await eventually(() => api.taken.includes("a1"));
});

test("under key order a failure holds back only its key", async (t) => {
  const { api, ws, hub, blocked } = await ordered(t, "key", ["a1", "c1", "a2", "c2"], "a1");
  const { blocked_by: blockers } = await blocked(1);
  assert.deepEqual(api.taken, ["a2", "c2"]);
  const [traced] = (await ws.json("events", "a1")).json.events;
  assert.deepEqual([traced.state, traced.job_id], ["failed", blockers[0].job_id]);

  api.refused.clear();
  await hub.api("POST", `jobs/${blockers[0].job_id}/retry`, {});
  await eventually(() => api.taken.length === 4);
  assert.deepEqual(api.taken.slice(2), ["a1", "c1"]);
});

test("a backlog of 10,000 alternating events in key order takes few calls", async (t) => {
  const api = await target(t);
  const recipe = sending(api, { key: "=event.body.key" }, { group: "crm" });
  recipe.steps[0]["http.send"].max_batch = 200;
  const ws = await workspace(t, {
    "galley.yaml": { groups: { crm: { order: "key" } } },
    "recipes/a.yaml": recipe,
    "recipes/c.yaml": recipe,
  });
  await ws.json("groups", "pause", "crm");
  const hub = await startHub(ws);
  const CLIENTS = 25;
  const agent = new Agent({ keepAlive: true });
  t.after(() => agent.destroy());
  const options = { method: "POST", agent, headers: { "content-type": "application/json" } };
  const postQuickly = async (url, body) => {
    const [reply] = await once(request(url, options).end(JSON.stringify(body)), "response");
    await once(reply.resume(), "end");
  };
  const post = async (client) => {
    for (let key = client; key <= 5000; key += CLIENTS)
      for (const name of ["a", "c"])
        await postQuickly(`${hub.url}/hooks/${name}`, { id: name + key, key });
  };
  await Promise.all(upTo(CLIENTS).map(post));
  await ws.json("groups", "resume", "crm");
  await eventually(() => api.taken.length === 10_000);
  const place = new Map(api.taken.map((id, index) => [id, index]));
  assert.ok(upTo(5000).every((key) => place.get(`a${key}`) < place.get(`c${key}`)));
  assert.equal(api.requests.length, 50);
});

test("rejected, repeated and older events make no job", async (t) => {
  const api = await target(t);
  const beside = {
    when: "=event.body.v > 0",
    key: "=event.body.key",
    version: "=event.body.v",
    dedupe: "=event.body.id",
  };
  const ws = await workspace(t, { "recipes/r.yaml": sending(api, beside) });
  const hub = await startHub(ws);
  for (const [id, v] of [
    ["new", 10],
    ["none", 0],
    ["new", 11],
    ["old", 9],
    ["newer", 12],
  ]) {
    await hub.post("r", { id, v, key: "k" });
    await hub.idle();
  }
  assert.deepEqual(api.taken, ["new", "newer"]);
  assert.equal((await ws.json("jobs")).json.jobs.length, 2);
  assert.match((await ws.json("events", "old")).json.events[0].note, /newer version/);
});

test("a stopped recipe queues its events, and then takes them in full jobs", async (t) => {
  const api = await target(t);
  const ws = await workspace(t, { "recipes/r.yaml": sending(api, { max_batch: 4 }) });
  const hub = await startHub(ws);
  await hub.api("POST", "recipes/r/stop");
  for (const id of upTo(10)) await hub.post("r", { id });
  const [{ state, backlog }] = (await ws.json("recipes")).json.recipes;
  assert.deepEqual([state, backlog, api.taken], ["stopped", 10, []]);
  await ws.json("recipes", "start", "r");
  await eventually(() => api.taken.length === 10);
  assert.deepEqual(
    api.requests.map(({ json }) => json.length),
    [4, 4, 2],
  );
});

test("an edit is picked up, and a broken one leaves the last good version running", async (t) => {
  const [first, second] = [await target(t), await target(t)];
  const ws = await workspace(t, { "recipes/r.yaml": sending(first) });
  const hub = await startHub(ws);
  const shown = async () => (await hub.api("GET", "recipes")).json.recipes[0];

  await ws.write({ "recipes/r.yaml": "steps: [{ lgo: 1 }]" });
  assert.match(await eventually(async () => (await shown()).problem), /lgo/);
  await hub.post("r", { id: 1 });
  await hub.idle();
  await ws.write({ "recipes/r.yaml": sending(second) });
  await eventually(async () => !(await shown()).problem);
  await hub.post("r", { id: 2 });
  await hub.idle();
  assert.deepEqual([first.taken, second.taken], [[1], [2]]);
});

test("a job that an outage has paused resumes by itself, before later events", async (t) => {
  const api = await target(t);
  api.status = 503;
  const ws = await workspace(t, { "recipes/r.yaml": sending(api) });
  const hub = await startHub(ws);
  await hub.post("r", { id: 1 });
  await eventually(
    async () => (await hub.api("GET", "recipes")).json.recipes[0].state === "waiting",
  );
  await hub.post("r", { id: 2 });
  api.status = 200;
  await eventually(() => api.taken.length === 2);
  assert.deepEqual(api.taken, [1, 2]);
});

test("a job that passes its timeout fails", async (t) => {
  const api = await mockServer(t);
  const steps = [{ while: true, max: 100_000, do: [{ "http.request": { url: api.url } }] }];
  const ws = await workspace(t, {
    "recipes/r.yaml": { timeout: "100ms", trigger: { webhook: { public: true } }, steps },
  });
  await (await startHub(ws)).post("r", {});
  const job = await eventually(async () =>
    (await ws.json("jobs")).json.jobs.find(({ status }) => status === "failed"),
  );
  assert.match(job.message, /timeout/);
});
