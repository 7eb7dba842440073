import assert from "node:assert/strict";
import { test } from "node:test";
import { start } from "../../../sim/reltio/index.js";
import { connected, range } from "../support/vendor.js";

const people = (count) => range(count, (i) => ({ id: `p${i}`, attributes: { Name: `N${i}` } }));
const upsert = (more) => ({
  "reltio.upsert_entity": {
    type: "Individual",
    source: "CRM",
    crosswalk: "=event.id",
    attributes: "=event.attributes",
    ...more,
  },
  retry: { attempts: 3, wait: "1ms" },
});
const statuses = (sim) =>
  sim
    .calls()
    .log.filter((c) => c.kind === "data")
    .map((c) => c.status);

test("writes 100 a call with one token, and gives each record its own URI", async (t) => {
  const { sim, each } = await connected(t, start);
  const { out } = await each(people(250), upsert());
  assert.deepEqual([sim.calls().data, sim.calls().auth], [3, 1]);
  const { uri } = sim.state().entities.find((e) => e.crosswalks[0].value === "p7");
  assert.deepEqual(out[7], { source: "CRM", crosswalk: "p7", uri, success: true, error: null });
});

test("finds failures inside a 200, in either shape, and resends only contended records", async (t) => {
  const { sim, each } = await connected(t, start);
  for (const odd of [false, true]) {
    sim.reset();
    sim.set({ reject: { p1: "Name is taken" }, omitResults: ["p2"], contention: { p3: 1 } });
    sim.set({ errorsAsArray: odd, alwaysReturnObjects: odd, uriField: odd ? "URI" : "uri" });
    const { out } = await each([...people(5), { id: "" }], upsert());
    assert.match(out[1].message, /CRM crosswalk p1: Name is taken/);
    assert.equal(out[2].code, "no_result");
    assert.match(out[3].uri, /^entities\//);
    assert.match(out[5].message, /may not be empty/);
    const [first, second] = sim.calls().log.filter((call) => call.kind === "data");
    assert.ok(second.bytes < first.bytes / 4);
    assert.equal(sim.state().entities.length, 3);
  }
});

test("overrides only what is sent, unless told to replace", async (t) => {
  const { sim, each } = await connected(t, start);
  const held = () => sim.state().entities[0].attributes;
  const attributes = { A: 1, B: ["x", "y"], C: { D: true } };
  await each(
    [
      { id: "p", attributes },
      { id: "p", attributes: { A: null } },
    ],
    upsert(),
  );
  assert.deepEqual(Object.keys(held()), ["B", "C"]);
  assert.equal(held().C[0].value.D[0].value, "true");
  await each(
    [{ id: "p", attributes: { E: 1 } }],
    upsert({ replace: true, updated_at: "2024-01-01T05:00:00+05:00" }),
  );
  assert.deepEqual(Object.keys(held()), ["E"]);
  assert.equal(Date.parse(sim.state().entities[0].crosswalks[0].updateDate), Date.UTC(2024, 0));
});

test("shrinks requests after a 413 or a time-out", async (t) => {
  const { sim, each } = await connected(t, start, { concurrency: 1, timeout: "1s" });
  sim.set({ requestBytesMax: 10_000 });
  await each(people(300), upsert());
  assert.equal(sim.state().entities.length, 300);
  assert.equal(statuses(sim).filter((status) => status === 413).length, 1);

  sim.reset();
  sim.fault({ name: "entities.write", hang: true, after: true });
  await each(people(100), upsert());
  assert.equal(sim.state().entities.length, 100);
  const [first, ...later] = sim.calls().log.filter((call) => call.kind === "data");
  assert.ok(later.length >= 2 && later.every((call) => call.bytes < first.bytes * 0.6));
});

test("renews on 401, retries 429 and 502 to 504, never 500, and pauses on 403", async (t) => {
  const { sim, each, ws } = await connected(t, start);
  for (const status of [401, 429, 502, 503, 504, 500]) {
    sim.reset();
    sim.fault({ kind: "data", reply: { status } });
    await each(people(1), upsert());
    assert.deepEqual(statuses(sim), status === 500 ? [500] : [status, 200]);
  }
  sim.fault({ kind: "data", reply: { status: 403 } });
  assert.equal((await each(people(3), upsert())).code, 3);
  assert.equal((await ws.run("retry", "last")).code, 0);
  assert.equal(sim.state().entities.length, 3);
});

test("adds crosswalks without touching values, and not again when the write echoes", async (t) => {
  const { sim, each } = await connected(t, start);
  await sim.control("seed", { count: 100 });
  const events = sim.state().entities.map(({ uri }, i) => ({ uri, id: `sf${i}` }));
  const add = {
    "reltio.add_crosswalk": { uri: "=event.uri", source: "Salesforce", crosswalk: "=event.id" },
  };
  await each(events, add);
  await each(events, add);
  assert.deepEqual(sim.calls().byName, { token: 2, "entities.byUris": 2, "entities.write": 1 });
  const { attributes, crosswalks } = sim.state().entities[3];
  assert.equal(attributes.Name[0].value, "Company 4");
  assert.deepEqual([crosswalks[1].value, crosswalks[1].dataProvider], ["sf3", false]);
});

test("relates, merges and deletes, and refuses an id that could mean everything", async (t) => {
  const { sim, each } = await connected(t, start);
  await sim.control("seed", { count: 3 });
  const [a, b, c] = sim.state().entities.map(({ uri }) => uri);
  const ends = { start: { source: "ERP", crosswalk: "org-1" }, end: c };
  const made = await each([{}], {
    "reltio.upsert_relation": { type: "Subsidiary", source: "ERP", crosswalk: "r", ...ends },
  });
  await each([{}], { "reltio.merge": { winner: b, loser: a } });
  const read = await each(made.out, { "reltio.get_relation": { uri: "=event.uri" } });
  assert.equal(read.out[0].startObject.objectURI, b);

  const uris = ["", "entities/", "?entityType=Organization", "..", c, c].map((uri) => ({ uri }));
  const { out } = await each(uris, { "reltio.delete_entity": { uri: "=event.uri" } });
  assert.deepEqual(
    out.map((row) => row.uri),
    [...Array(4).fill(undefined), c, c],
  );
  assert.deepEqual(
    sim.state().entities.map(({ uri }) => uri),
    [b],
  );
});

test("the deep connection test tries the actions and leaves nothing", async (t) => {
  const { sim, ws } = await connected(t, start);
  const { code, stdout, stderr } = await ws.run("connection", "test", "vendor", "--deep");
  assert.equal(code, 0, stdout + stderr);
  assert.equal(sim.calls().byName["entities.merge"], 1);
  assert.deepEqual([sim.state().entities, sim.state().relations], [[], []]);
});
