import assert from "node:assert/strict";
import { test } from "node:test";
import { OAUTH_APP } from "../../../sim/hubspot/gate.js";
import { start } from "../../../sim/hubspot/index.js";
import { connected, range } from "../support/vendor.js";

const account = (t, settings) =>
  connected(t, start, { rate_limit: "1000/s", search_rate_limit: "1000/s", ...settings });
const people = (count) => range(count, (i) => ({ external_id: `x${i}`, email: `P${i}@a.test` }));
const upsert = (key = "external_id") => ({
  "hubspot.upsert": { object: "contacts", key, record: "=event" },
  retry: { attempts: 3, wait: "1ms" },
});
const create = { "hubspot.create": { object: "contacts", record: "=event" } };

test("matches shuffled results, with or without trace ids, 100 a call", async (t) => {
  const { sim, each } = await account(t);
  for (const [action, echoTraceIds] of [
    [upsert(), true],
    [upsert("email"), false],
    [create, false],
  ]) {
    sim.reset();
    sim.set({ echoTraceIds });
    const { out } = await each(people(250), action);
    assert.deepEqual(
      out.map((row) => row.properties.external_id),
      range(250, (i) => `x${i}`),
    );
    assert.equal(sim.calls().data, 3);
  }
});

test("one bad record fails alone, whether HubSpot answers 207 or refuses the batch", async (t) => {
  const { sim, each } = await account(t);
  for (const perRecordErrors of [true, false]) {
    sim.reset();
    sim.set({ perRecordErrors, omitResults: ["x5"] });
    const events = people(20);
    events[2].email = "nonsense";
    events[3].lastnme = "Berg";
    const { out } = await each(events, upsert());
    assert.equal(out[2].code, "VALIDATION_ERROR");
    assert.match(out[3].message, /did you mean `lastname`/);
    assert.equal(out[5].code, "no_result");
    assert.equal(sim.state().contacts.length, 17);
  }
});

test("two writes to one record keep their order, null clears, and a key must be unique", async (t) => {
  const { sim, each } = await account(t);
  await each(
    [
      { email: "A@a.test", city: "Oslo", phone: "1" },
      { email: "a@A.test", city: null },
    ],
    upsert("email"),
  );
  assert.deepEqual(
    sim.state().contacts.map(({ properties }) => [properties.city, properties.phone]),
    [[null, "1"]],
  );
  assert.ok(sim.calls().log.every((call) => call.status === 200));
  assert.match((await each([{ email: "a@a.test" }], create)).out[0].message, /Existing ID: 501/);
  assert.match((await each(people(1), upsert("hs_object_id"))).out[0].message, /cannot be the key/);
});

test("replays an upsert whose reply is lost, but never a create", async (t) => {
  const { sim, each } = await account(t);
  sim.fault({ kind: "data", drop: true, after: true });
  assert.equal((await each(people(2), upsert())).json.records.succeeded, 2);
  sim.fault({ kind: "data", drop: true, after: true });
  assert.equal((await each([{ city: "a" }, { city: "b" }], create)).json.records.in_doubt, 2);
  assert.deepEqual([sim.state().contacts.length, sim.calls().data], [4, 3]);
});

test("gets, searches, updates, links and deletes in one call each", async (t) => {
  const { sim, each, stream } = await account(t);
  const { contacts, companies } = await sim.control("seed", {
    contacts: range(3, (i) => ({ city: `City${i}` })),
    companies: [{}],
  });
  const events = [...contacts, "9"].map((id, i) => ({ id, city: `CITY${i}` }));
  const own = { object: "contacts", id: "=event.id" };
  const outputs = async (action, inputs) =>
    (await each(events, { [`hubspot.${action}`]: inputs })).out;
  const pair = { ...own, to_object: "companies" };

  assert.deepEqual(
    (await outputs("get", own)).map((row) => row && row.id),
    [...contacts, null],
  );
  const found = await outputs("search", { object: "contacts", where: { city: "=event.city" } });
  assert.deepEqual(
    found.map((list) => list.map(({ id }) => id)),
    [...contacts.map((id) => [id]), []],
  );
  assert.equal(
    (await outputs("update", { ...own, record: { phone: 1 } }))[3].code,
    "OBJECT_NOT_FOUND",
  );
  assert.equal(
    (await outputs("associate", { ...pair, to_id: companies[0] }))[3].code,
    "VALIDATION_ERROR",
  );
  assert.deepEqual(
    (await outputs("associations", pair)).map((list) => list.length),
    [1, 1, 1, 0],
  );
  await outputs("dissociate", { ...pair, to_id: companies[0] });
  assert.deepEqual((await outputs("associations", pair)).flat(), []);
  await outputs("delete", own);
  assert.equal(
    (await stream({ "hubspot.list": { object: "contacts", archived: true } })).out.length,
    3,
  );
  assert.equal(sim.calls().data, 9);
});

test("polls past 10,000 results that share one time", async (t) => {
  const { sim, stream } = await account(t);
  sim.set({ searchesPerSecond: 1000, frozenTime: 1_700_000_000_000 });
  await sim.control("seed", { contacts: range(10_050, () => ({})) });
  sim.set({ frozenTime: null });
  await sim.control("seed", { contacts: range(250, () => ({})) });
  const { out } = await stream({ "hubspot.changes": { object: "contacts" } });
  assert.deepEqual([out.length, new Set(out.map(({ id }) => id)).size], [10_300, 10_300]);
});

test("waits out a short limit, and pauses on the daily quota without losing a record", async (t) => {
  const { sim, ws, each } = await account(t, { concurrency: 1 });
  sim.set({ windowLimit: 1, windowMs: 100, dailyLimit: 3 });
  assert.equal((await each(people(300), upsert())).code, 3);
  assert.equal(sim.state().contacts.length, 200);
  sim.set({ dailyLimit: 100, windowLimit: 100 });
  assert.equal((await ws.run("retry", "last")).code, 0);
  assert.equal(sim.state().contacts.length, 300);
});

test("waits for a lock, and pauses for a long move or a missing scope", async (t) => {
  const { sim, each } = await account(t);
  sim.fault({ kind: "data", reply: { status: 423 } });
  assert.equal((await each(people(1), upsert())).out[0].new, true);
  sim.fault({ kind: "data", reply: { status: 477, headers: { "Retry-After": "86400" } } });
  assert.equal((await each(people(1), upsert())).code, 3);
  sim.set({ forbidden: ["contacts"] });
  assert.match((await each(people(1), upsert())).text, /required scopes/);
});

test("keeps a rotated refresh token between runs", async (t) => {
  const { sim, each } = await account(t, { token: undefined, ...OAUTH_APP });
  sim.set({ rotateRefreshTokens: true });
  await each(people(1), upsert());
  assert.equal((await each(people(2), upsert())).code, 0);
  assert.deepEqual([sim.calls().auth, sim.state().contacts.length], [2, 2]);
});

test("the deep connection test tries the actions and leaves nothing", async (t) => {
  const { sim, ws } = await account(t);
  const { code, stdout, stderr } = await ws.run("connection", "test", "vendor", "--deep");
  assert.equal(code, 0, stdout + stderr);
  const { contacts, companies } = sim.state();
  assert.deepEqual(
    [...contacts, ...companies].map((record) => record.archived),
    [true, true],
  );
});
