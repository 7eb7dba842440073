// HubSpot's short limits and tokens, and what a retry may leave out.

import assert from "node:assert/strict";
import { test } from "node:test";
import { OAUTH_APP } from "../../../sim/hubspot/gate.js";
import { start } from "../../../sim/hubspot/index.js";
import { jsonLines } from "../support/index.js";
import { connected, range } from "../support/vendor.js";

const account = (t, settings) => connected(t, start, { rate_limit: "1000/s", ...settings });
const statuses = (sim) =>
  sim
    .calls()
    .log.filter(({ kind }) => kind === "data")
    .map(({ status }) => status);
const upsert = { "hubspot.upsert": { object: "contacts", key: "email", record: "=event" } };
const retry = { attempts: 8, wait: "1ms" };

/** Runs the steps over the events as one job, without catching failures. */
async function run(ws, events, ...steps) {
  await ws.write({ "r.yaml": { trigger: { events: {} }, steps }, "in.jsonl": jsonLines(events) });
  return (await ws.json("run", "r.yaml", "--events", "in.jsonl")).json;
}

test("searches have a limiter of their own, and wait out the per-second limit", async (t) => {
  const search = { object: "contacts", where: { city: "=event.city", phone: "1" } };
  const cities = range(3, (i) => ({ city: `C${i}` }));
  const paced = await account(t, { search_rate_limit: "1/s" });
  const eager = await account(t, { search_rate_limit: "1000/s" });
  // Two attempts 1 ms apart would both be refused, were the second not held for a second.
  const action = { "hubspot.search": search, retry: { attempts: 2, wait: "1ms" } };
  for (const { sim } of [paced, eager]) sim.set({ searchesPerSecond: 2 });
  for (const { out } of await Promise.all([paced, eager].map(({ each }) => each(cities, action))))
    assert.deepEqual(out, [[], [], []]);
  assert.ok(statuses(eager.sim).includes(429));
  assert.deepEqual(statuses(paced.sim), [200, 200, 200]);
});

test("waits out a short Retry-After, and outlasts the gateway's faults", async (t) => {
  const { sim, each } = await account(t);
  const faults = [502, 503, 504, 521, 523, 524];
  for (const status of faults) sim.fault({ kind: "data", reply: { status } });
  assert.equal((await each([{ email: "a@a.test" }], { ...upsert, retry })).out[0].new, true);
  assert.deepEqual(statuses(sim), [...faults, 200]);

  // Reading the schema fills a window of one second, so a write that comes sooner is refused.
  sim.reset();
  sim.set({ windowLimit: 1, windowMs: 1000 });
  sim.fault({ kind: "data", reply: { status: 503, headers: { "Retry-After": "1" } } });
  await each([{ email: "a@a.test" }], { ...upsert, retry });
  assert.deepEqual(statuses(sim), [503, 200]);
});

test("renews a token by expires_in, without waiting for a 401", async (t) => {
  const { sim, each } = await account(t, { token: undefined, ...OAUTH_APP });
  sim.set({ tokenSeconds: 1 });
  sim.fault({ kind: "meta", after: true, delayMs: 1000 });
  await each([{ email: "a@a.test" }], upsert);
  assert.deepEqual([sim.calls().auth, statuses(sim)], [2, [200]]);
});

test("a later write supersedes a failed one, in any spelling of the address", async (t) => {
  const { sim, ws } = await account(t);
  sim.fault({ kind: "data", reply: { status: 400 } });
  const events = [
    { email: "Mira@a.test", city: "old" },
    { email: "mira@A.test", city: "new" },
  ];
  assert.equal((await run(ws, events, upsert)).records.failed, 1);
  await ws.run("retry", "last");
  assert.equal(sim.state().contacts[0].properties.city, "new");
});

test("contacts without an address never supersede one another", async (t) => {
  const { sim, ws } = await account(t);
  const create = { "hubspot.create": { object: "contacts", record: "=event" } };
  sim.fault({ kind: "data", times: 2, reply: { status: 400 } });
  const events = ["Oslo", "Lima"].map((city) => ({ email: "", city }));
  assert.equal((await run(ws, events, create)).records.failed, 1);
  await ws.run("retry", "last");
  assert.equal(sim.state().contacts.length, 2);
});

test("a retry does not make a link that was ended since", async (t) => {
  const { sim, ws, each } = await account(t);
  const { contacts, companies } = await sim.control("seed", { contacts: [{}], companies: [{}] });
  const from = { object: "contacts", id: contacts[0], to_object: "companies" };
  const pair = { ...from, to_id: companies[0] };
  sim.fault({ kind: "data", reply: { status: 400 } });
  const { records } = await run(ws, [{ linked: true }, { linked: false }], {
    if: "=event.linked",
    then: [{ "hubspot.associate": pair }],
    else: [{ "hubspot.dissociate": pair }],
  });
  assert.equal(records.failed, 1);
  await ws.run("retry", "last");
  assert.deepEqual((await each([{}], { "hubspot.associations": from })).out, [[]]);
});

test("explain names the steps whose keys differ", async (t) => {
  const { ws } = await account(t);
  async function explain(...steps) {
    await ws.write({ "r.yaml": { trigger: { events: {} }, steps } });
    return (await ws.run("explain", "r.yaml")).stdout;
  }
  const get = (more) => ({ "hubspot.get": { object: "contact", id: "=event.email", ...more } });
  const create = { "hubspot.create": { object: "contacts", record: { email: "=event.email" } } };
  assert.match(await explain(get({ key: "email" }), create), /hubspot.create is batched/);
  assert.match(await explain(get(), create), /goes by `id` and .* by `email`/);
  const search = { "hubspot.search": { object: "contacts", where: "=event" } };
  assert.match(await explain(search, upsert), /goes by no key and .* by `email`/);
});
