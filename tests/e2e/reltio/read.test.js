import assert from "node:assert/strict";
import { test } from "node:test";
import { start } from "../../../sim/reltio/index.js";
import { connected } from "../support/vendor.js";

async function seeded(t, count, switches = {}) {
  const hub = await connected(t, start);
  hub.sim.set(switches);
  await hub.sim.control("seed", { count });
  return { ...hub, uris: hub.sim.state().entities.map(({ uri }) => uri) };
}
const urisOf = (result) => result.out.map(({ uri }) => uri).sort();
const readEvent = (more) => ({ "reltio.read_event": { message: "=event", ...more } });

async function published(sim, query) {
  const lines = await (await fetch(`${sim.url}/_sim/events?${query}`)).text();
  return lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

test("matches bulk reads by URI, and tells a merge loser from a deletion", async (t) => {
  const { sim, each, uris } = await seeded(t, 4);
  await each([{}], { "reltio.merge": { winner: uris[0], loser: uris[1] } });
  sim.clearCalls();
  const events = [...uris, "entities/gone"].map((uri) => ({ uri }));
  const { out } = await each(events, { "reltio.get_entity": { uri: "=event.uri" } });
  assert.deepEqual(
    out.map((row) => row.uri ?? row.code),
    [uris[0], uris[0], uris[2], uris[3], "not_found"],
  );
  assert.equal(sim.calls().data, 3);
});

test("looks up by crosswalk, with null for each form of a miss", async (t) => {
  const { sim, each, uris } = await seeded(t, 1);
  for (const crosswalkMiss of ["404", "empty", "unsuccessful"]) {
    sim.set({ crosswalkMiss });
    const { out } = await each([{ id: "org-1" }, { id: "a/b#c" }], {
      "reltio.lookup": { source: "ERP", crosswalk: "=event.id" },
    });
    assert.deepEqual([out[0].uri, out[1]], [uris[0], null]);
  }
});

test("keeps values in a filter as text, and refuses one that would be cut short", async (t) => {
  const { sim, each } = await seeded(t, 2);
  const name = "O'Neil\\ + Co') or exists(uri";
  const type = "configuration/entityTypes/Organization";
  await sim.control("seed", { entities: [{ type, attributes: { Name: [{ value: name }] } }] });
  const search = { filter: "equals(attributes.Name,:name)", params: { name: "=event.name" } };
  const { out } = await each([{ name }, { name: "x".repeat(256) }], { "reltio.search": search });
  assert.deepEqual(
    out[0].map((entity) => entity.attributes.Name[0].value),
    [name],
  );
  assert.match(out[1].message, /silently drops/);
});

test("starts a scan again when an answer is lost, and gives each entity once", async (t) => {
  const { sim, stream, uris } = await seeded(t, 450);
  sim.fault({ name: "entities.scan", skip: 1, drop: true, after: true });
  assert.deepEqual(urisOf(await stream({ "reltio.scan": { type: "Organization" } })), uris);
});

test("polls through a time that fills several pages", async (t) => {
  const { sim, stream } = await seeded(t, 450, { frozenTime: 1_700_000_000_000 });
  sim.set({ frozenTime: null });
  await sim.control("seed", { count: 300 });
  const uris = sim.state().entities.map(({ uri }) => uri);
  assert.deepEqual(urisOf(await stream({ "reltio.changes": {} })), uris);
  assert.deepEqual(
    urisOf(await stream({ "reltio.changes": { since: "2024-01-01" } })),
    uris.slice(450),
  );
});

test("exports every task and part, in each layout and packing, past expiring links", async (t) => {
  const { sim, stream, uris } = await seeded(t, 50, {
    exportTasks: 2,
    exportPartRecords: 10,
    exportUrlUses: 2,
  });
  for (const [exportLayout, exportPacking] of [
    ["array", "gzip"],
    ["lines", "gzip-members"],
    ["lines", "none"],
    ["array", "zip"],
  ]) {
    sim.set({ exportLayout, exportPacking });
    assert.deepEqual(urisOf(await stream({ "reltio.export": {} })), uris);
  }
});

test("resumes the same export, and uses none of one that lacks records", async (t) => {
  const { sim, ws, stream, uris } = await seeded(t, 5, {
    exportStates: ["UNHEARD_OF", "COMPLETED"],
  });
  sim.fault({ name: "export.manifest", reply: { status: 403 } });
  assert.equal((await stream({ "reltio.export": {} })).code, 3);
  assert.equal((await ws.run("retry", "last")).code, 0);
  assert.deepEqual(urisOf({ out: await ws.readJsonLines("out.jsonl") }), uris);
  assert.equal(sim.calls().byName["export.start"], 1);

  sim.set({ exportStates: ["COMPLETED"], exportLostRecords: 1 });
  const short = await stream({ "reltio.export": {} });
  assert.match(short.text, /hold 4 records, but Reltio counted 5/);
  assert.deepEqual(short.out, []);
  sim.set({ exportStates: ["FAILED"] });
  assert.match((await stream({ "reltio.export": {} })).text, /ended as FAILED/);
});

test("reads events in every wrapper, and fetches only those without an entity", async (t) => {
  const { sim, each, uris } = await seeded(t, 2);
  const forms = ["none", "sqs", "sns", "pubsub"].flatMap((wrapper) => [
    `wrapper=${wrapper}`,
    `wrapper=${wrapper}&format=JSON_ZIP_BASE64`,
  ]);
  const thin = ["payload=fields", "payload=deltas", "payload=oversize&wrapper=sns"];
  for (const [queries, calls] of [
    [forms, 0],
    [thin, 1],
  ]) {
    const events = (await Promise.all(queries.map((query) => published(sim, query)))).flat();
    const { out } = await each(events, readEvent());
    assert.deepEqual(
      out.map((row) => row.entity.attributes && row.uri),
      queries.flatMap(() => uris),
    );
    assert.equal(sim.calls().data, calls);
  }
  await each(await published(sim, ""), readEvent({ refetch: true }));
  await each(await published(sim, ""), readEvent({ require_version: true }));
  assert.equal(sim.calls().data, 3);
});

test("understands merges, deletions, old versions, echoes and unknown events", async (t) => {
  const { each, uris } = await seeded(t, 3);
  const [winner, loser, other] = uris;
  await each([{}], { "reltio.merge": { winner, loser } });
  const versioned = (objectVersion) => ({
    type: "ENTITY_CHANGED",
    objectVersion,
    object: { uri: other, attributes: {} },
  });
  const events = [
    { type: "ENTITIES_MERGED", uris: [loser, winner] },
    { type: "ENTITY_LOST_MERGE", object: { uri: loser } },
    { type: "ENTITY_CHANGED", uri: "entities/gone", deltaCollection: { delta: [{ type: "X" }] } },
    {
      body: "H4sIAAAAAAACA6tWKqksSFWyUnL1C/EMiYwPcvX1D3N1UdJRyk/KSk0uUbKqViotygQqSM0rySzJTC3WTzRUqq0FAAd6gpo4AAAA",
    },
    { type: "MATCHES_CHANGED" },
    { body: "not an event" },
    ...[5, 5, 4].map(versioned),
  ];
  const { out } = await each(events, readEvent());
  for (const merge of out.slice(0, 2))
    assert.deepEqual([merge.uri, merge.losers, merge.deleted], [winner, [loser], false]);
  assert.deepEqual([out[2].deleted, out[2].deltas.length], [true, 1]);
  assert.deepEqual([out[3].deleted, out[3].uri], [true, "entities/a1"]);
  assert.equal(out[4].known, false);
  assert.match(out[5].message, /not a Reltio event/);
  assert.deepEqual(
    out.slice(6).map((row) => row.stale),
    [false, false, true],
  );
  assert.deepEqual(
    [out[8].entity.attributes.Name[0].value, out[8].last_source],
    ["Company 3", "ERP"],
  );
});

test("reads events about relations, fetching those that come without one", async (t) => {
  const { sim, each, uris } = await seeded(t, 2);
  const [startObject, endObject] = uris.map((objectURI) => ({ objectURI }));
  const type = "configuration/relationTypes/Subsidiary";
  await sim.control("seed", { relations: [{ type, startObject, endObject }] });
  const [{ uri }] = sim.state().relations;
  const events = [
    (await published(sim, "")).at(-1),
    { type: "RELATIONSHIP_CHANGED", uri },
    { type: "RELATIONSHIP_REMOVED", object: { uri } },
  ];
  const { out } = await each(events, readEvent());
  assert.deepEqual(
    out.map((row) => [row.uri, row.entity, row.relation?.endObject.objectURI, row.deleted]),
    [
      [uri, null, uris[1], false],
      [uri, null, uris[1], false],
      [uri, null, undefined, true],
    ],
  );
  assert.equal(sim.calls().data, 1);
});

test("explain names the steps whose keys differ", async (t) => {
  const { ws } = await connected(t, start);
  const steps = [
    { "reltio.lookup": { source: "CRM", crosswalk: "=event.id" } },
    { "reltio.add_crosswalk": { uri: "=event.uri", source: "CRM", crosswalk: "=event.id" } },
  ];
  await ws.write({ "r.yaml": { trigger: { events: {} }, steps } });
  assert.match((await ws.run("explain", "r.yaml")).stdout, /goes by `crosswalk` and .* by `uri`/);
});

test("formulas pick by operational value, never by position", async (t) => {
  const { sim, each } = await seeded(t, 1);
  const attributes = { Name: [{ value: "Newer" }], Phone: [{ value: { No: [{ value: 1 }] } }] };
  const crosswalks = [
    { type: "CRM", value: "42" },
    { type: "ERP", value: "org-1", dataProvider: false },
  ];
  await sim.control("seed", {
    entities: [{ type: "configuration/entityTypes/Organization", attributes, crosswalks }],
  });
  const [entity] = sim.state().entities;
  assert.equal(entity.attributes.Name[0].value, "Company 1");
  const formula =
    '=[event.attributes.Name.ov(), event.from_reltio(["Phone"]), event.crosswalk("CRM"), {A: 1}.to_reltio()]';
  const { out } = await each([entity], {
    for: "once",
    in: [1],
    do: [{ log: "x" }],
    collect: formula,
  });
  assert.deepEqual(out[0][0], [
    "Newer",
    { Name: "Newer", Phone: [{ No: "1" }] },
    "42",
    { A: [{ value: 1 }] },
  ]);
});
