import assert from "node:assert/strict";
import { readdir } from "node:fs/promises";
import { test } from "node:test";
import { assertEnded, numbered, overEvents, upTo, workspace } from "../support/index.js";

const write = (record) => ({ "file.write": { path: "out.jsonl", record } });

test("a lookup finds rows of a file, and fails only the records it cannot answer", async (t) => {
  const files = { "codes.csv": "Code;Name\n7;Seven\n007;Bond\n7;Seven\nx;One\nx;Other\n" };
  const lookup = { file: "codes.csv", by: "code", key: "=event.k", required: "=event.must" };
  const ws = await overEvents(
    t,
    [{ k: 7 }, { k: "007" }, { k: "x" }, { k: "8" }, {}, { k: "8", must: true }],
    [{ id: "found", "table.lookup": lookup }, write({ name: "=found.name" })],
    { files },
  );
  const result = await ws.go();
  assertEnded(result, 1, { succeeded: 4, failed: 2 });
  const names = (await ws.readJsonLines("out.jsonl")).map(({ name }) => name);
  assert.deepEqual(names, ["Seven", "Bond", null, null]);
  const [rivals, missing] = result.json.failed_records.map(({ error }) => error.message);
  assert.match(rivals, /differing rows with the key "x"/);
  assert.match(missing, /no row with the key "8"/);

  await ws.write({ "codes.csv": "Code;Name\n" });
  assert.match((await ws.run("retry", "last")).stderr, /codes.csv has changed/);
});

test("a lookup opens its file once for many records, and takes a key of two columns", async (t) => {
  const rows = upTo(5000).map((id) => `${id},a,${id * 2}\n${id},b,0\n`);
  const lookup = { file: "rates.csv", by: ["id", "kind"], key: ["=event.id", "a"] };
  const ws = await overEvents(
    t,
    numbered(5000),
    [{ id: "found", "table.lookup": lookup }, write({ rate: "=found.rate.to_i()" })],
    { files: { "rates.csv": `Rates\n\nid,kind,rate\n${rows.join("")}` } },
  );
  const result = await ws.go();
  assertEnded(result, 0, { succeeded: 5000 });
  assert.deepEqual(
    await ws.readJsonLines("out.jsonl"),
    upTo(5000).map((id) => ({ rate: id * 2 })),
  );
  assert.equal(result.stderr.match(/warning: .*rates.csv/g).length, 1, "the title is noted once");
});

test("reads and writes of the same keys give the same table batched and not", async (t) => {
  const events = upTo(120).map((i) => ({ key: `k${i % 17}`, drop: i % 11 === 0 }));
  const at = { table: "counts", key: "=event.key" };
  const steps = [
    { id: "before", "table.get": at },
    {
      if: "=event.drop",
      then: [{ "table.delete": at }],
      else: [{ "table.put": { ...at, value: "=(before ?? 0) + 1" } }],
    },
  ];
  const counts = new Map();
  for (const { key, drop } of events) {
    if (drop) counts.delete(key);
    else counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const expected = [...counts.keys()].sort().map((key) => ({ key, value: counts.get(key) }));
  for (const options of [[], ["--no-batch"]]) {
    const ws = await overEvents(t, events, steps);
    const result = await ws.go(...options);
    assertEnded(result, 0, { succeeded: 120 });
    assert.ok(options.length || result.json.tasks < 40, `${result.json.tasks} tasks`);
    assert.deepEqual((await ws.json("table", "show", "counts")).json.entries, expected);
  }
});

test("a table outlives its job, rests encrypted, and belongs to one environment", async (t) => {
  const put = { table: "People", key: "hidden-key-${event.id}" };
  const value = { name: "hidden-name", team: "=event.id % 1500", lead: "=event.id > 1500" };
  const ws = await overEvents(t, numbered(3000), [{ "table.put": { ...put, value } }], {
    files: { "galley.yaml": { environments: { test: {} } } },
  });
  assertEnded(await ws.go("--dry-run"), 0);
  assert.deepEqual((await ws.json("table", "list")).json.tables, []);
  assert.equal((await ws.go()).json.tasks, 2);
  assert.deepEqual((await ws.json("table", "list")).json.tables, [
    { name: "people", entries: 3000 },
  ]);
  assert.deepEqual((await ws.json("table", "list", "--env", "test")).json.tables, []);
  for (const name of (await readdir(ws.path(".galley"))).filter((it) =>
    it.startsWith("store.db"),
  )) {
    assert.doesNotMatch(await ws.read(`.galley/${name}`, "latin1"), /hidden-/);
  }

  const search = (id, where) => ({ id, "table.search": { table: "people", where } });
  const steps = [
    search("team", { team: "=event.id" }),
    search("leads", { team: "=event.id.to_s()", lead: true }),
    write({ team: '=team.pluck("key")', leads: '=leads.pluck("key")' }),
  ];
  await ws.write({ "r.yaml": { trigger: { events: {} }, steps } });
  const { json } = await ws.go();
  assert.equal(json.steps[0].tasks, 2);
  const found = await ws.readJsonLines("out.jsonl");
  assert.deepEqual(found[6], {
    team: ["hidden-key-1507", "hidden-key-7"],
    leads: ["hidden-key-1507"],
  });
  assert.deepEqual(found[2000], { team: [], leads: [] });
});

test("a record with no key fails alone", async (t) => {
  const put = { table: "t", key: "=event.key", value: 1 };
  const events = [{ key: "a" }, { key: "" }, { key: { a: 1 } }, {}];
  const ws = await overEvents(t, events, [{ "table.put": put }]);
  assertEnded(await ws.go(), 1, { succeeded: 1, failed: 3 });
});

test("galley table import adds or replaces, all or none", async (t) => {
  const ws = await workspace(t, {
    "a.csv": "code,name\nDE,Germany\nFR,France\n",
    "b.csv": "code,name\nIT,Italy\n",
    "clash.csv": "code,name\nES,Spain\nIT,Italy\nIT,Italia\n",
  });
  const load = (...args) => ws.run("table", "import", "countries", "--key", "code", ...args);
  const keys = async () =>
    (await ws.json("table", "show", "countries")).json.entries.map(({ key }) => key);
  await load("a.csv");
  await load("b.csv");
  assert.match((await load("clash.csv")).stderr, /nothing was imported.*the key "IT"/);
  assert.deepEqual(await keys(), ["DE", "FR", "IT"]);
  await load("b.csv", "--replace");
  assert.deepEqual(await keys(), ["IT"]);
  assert.match((await ws.run("table", "show", "other")).stderr, /there is no table other/);
});
