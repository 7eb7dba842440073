// What happens to failed records and paused jobs, and what `galley retry` makes of them.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertEnded,
  jsonLines,
  mockServer,
  numbered,
  overEvents,
  postedIds,
  quickly,
  upTo,
  workspace,
} from "../support/index.js";

/** A server that fails the records for which its `refuses` holds, and keeps the rest in `kept`. */
async function target(t, refuses = () => false) {
  const api = await mockServer(t, ({ json }) => {
    if (api.outage) return { status: api.outage };
    api.kept.push(...json.filter((record) => !api.refuses(record)));
    return { json: json.map((record) => ({ error: api.refuses(record) ? "refused" : null })) };
  });
  api.refuses = refuses;
  api.kept = [];
  api.ids = () => api.kept.map(({ id }) => id).sort((a, b) => a - b);
  api.mend = () => Object.assign(api, { refuses: () => false, outage: 0 });
  api.step = (inputs) => ({
    "http.send": { url: api.url, record: "=event", results: ".", ...inputs },
    retry: quickly(2),
  });
  return api;
}

/** A workspace whose r.yaml has `loop` over the lines of in.jsonl, each called `event`. */
function overFile(t, records, loop, ...later) {
  const read = { id: "rows", "file.read": { path: "in.jsonl" } };
  return workspace(t, {
    "in.jsonl": jsonLines(records),
    "r.yaml": { steps: [read, { id: "load", for: "event", in: "=rows", ...loop }, ...later] },
  });
}

test("a failed record is set aside, and a retry resumes it at the failed step", async (t) => {
  const [first, second, third] = [
    await target(t),
    await target(t, ({ id }) => id % 100 === 7),
    await target(t),
  ];
  const ws = await overEvents(t, numbered(300), [first.step(), second.step(), third.step()]);
  const result = await ws.go();
  assertEnded(result, 1, { succeeded: 297, failed: 3 });
  assert.equal(result.json.status, "partial");
  assert.deepEqual(
    result.json.failed_records.map(({ input }) => input.id),
    [7, 107, 207],
  );

  assertEnded(await ws.json("retry", "last"), 1, { succeeded: 297, failed: 3 });
  second.mend();
  const retried = await ws.json("retry", "last");
  assertEnded(retried, 0, { succeeded: 300 });
  for (const api of [first, second, third]) assert.deepEqual(api.ids(), upTo(300));
  assert.equal(retried.json.attempt.calls, 2);
  assert.equal(retried.json.tasks_as_written, 900);
});

test("a retry sees the reads, times and ids of the first attempt", async (t) => {
  const counter = await mockServer(t, () => ({ json: counter.requests.length }));
  const api = await target(t, () => true);
  const ws = await overEvents(t, numbered(1), [
    { id: "read", "http.request": { url: counter.url } },
    { set: { made: ["=uuid()", "=now()"] } },
    api.step({ record: { read: "=read.body", made: "=made" } }),
  ]);
  assertEnded(await ws.go(), 1, { failed: 1 });
  api.mend();
  assertEnded(await ws.json("retry", "last"), 0, { succeeded: 1 });
  assert.equal(api.requests[1].body, api.requests[0].body);
  assert.equal(counter.requests.length, 1);
});

test("only the failed items of a record's loop are sent again", async (t) => {
  const api = await target(t, ({ id }) => id === 4);
  const ws = await overEvents(
    t,
    [{ ids: [1, 2] }, { ids: [3, 4, 5] }],
    [{ for: "id", in: "=event.ids", do: [api.step({ record: { id: "=id" } })] }],
  );
  assertEnded(await ws.go(), 1, { succeeded: 1, failed: 1 });
  api.mend();
  assertEnded(await ws.json("retry", "last"), 0, { succeeded: 2 });
  assert.deepEqual(api.ids(), upTo(5));
});

test("after `fail:` in a `catch`, a retry resumes at the caught step", async (t) => {
  const [before, api] = [await target(t), await target(t, ({ id }) => id === 2)];
  const ws = await overEvents(t, numbered(3), [
    { try: [before.step(), api.step()], catch: [{ fail: "caught ${error.code}" }] },
  ]);
  const result = await ws.go();
  assert.match(result.json.failed_records[0].error.message, /caught rejected/);
  api.mend();
  assertEnded(await ws.json("retry", "last"), 0, { succeeded: 3 });
  assert.deepEqual([before.ids(), api.ids()], [upTo(3), upTo(3)]);
});

for (const where of ["the same job", "a later job"]) {
  test(`a record whose key was written since, by ${where}, is left unless forced`, async (t) => {
    const api = await target(t, ({ version }) => version === "old");
    const [old, fresh] = ["old", "new"].map((version) => ({ id: 1, version }));
    const events = where === "the same job" ? [old, fresh] : [old];
    const ws = await overEvents(t, events, [api.step({ key: "id", idempotent: true })]);
    const { id } = (await ws.go()).json;
    if (events.length === 1) {
      await ws.write({ "later.jsonl": jsonLines([fresh]) });
      assertEnded(await ws.json("run", "r.yaml", "--events", "later.jsonl"), 0);
    }
    api.mend();
    const left = await ws.json("retry", id);
    assert.deepEqual(
      left.json.failed_records.map(({ superseded }) => superseded),
      [true],
    );
    assert.deepEqual(api.kept, [fresh]);
    assertEnded(await ws.json("retry", id, "--force"), 0, { succeeded: events.length });
    assert.deepEqual(api.kept, [fresh, old]);
  });
}

test("a key that only looks the same supersedes nothing", async (t) => {
  let refuses = true;
  const api = await target(t, ({ old }) => old && refuses);
  const pairs = [
    ["007", "7"],
    ["-5", "5"],
    ["ab", "AB"],
  ];
  const events = pairs.flatMap(([id, other]) => [{ id, old: true }, { id: other }]);
  const ws = await overEvents(t, events, [api.step({ key: "id" })]);
  assertEnded(await ws.go(), 1, { succeeded: 3, failed: 3 });
  refuses = false;
  assertEnded(await ws.json("retry", "last"), 0, { succeeded: 6, skipped: 0 });
});

test("a job keeps its recipe; --latest takes one whose finished steps are the same", async (t) => {
  const [first, second] = [await target(t), await target(t, ({ id, fixed }) => id === 2 && !fixed)];
  const ws = await overEvents(t, numbered(3), [first.step(), second.step()]);
  const edit = (...steps) => ws.write({ "r.yaml": { trigger: { events: {} }, steps } });
  const fixed = { record: { id: "=event.id", fixed: true } };
  assertEnded(await ws.go(), 1, { succeeded: 2, failed: 1 });

  await edit(first.step(fixed), second.step(fixed));
  const refused = await ws.json("retry", "last", "--latest");
  assertEnded(refused, 2);
  assert.match(refused.json.error.message, /changed/);

  await edit(first.step(), second.step(fixed));
  assertEnded(await ws.json("retry", "last"), 1, { succeeded: 2, failed: 1 });
  assertEnded(await ws.json("retry", "last", "--latest"), 0, { succeeded: 3 });
  assert.deepEqual([first.ids(), second.ids()], [upTo(3), upTo(3)]);
});

test("a retry is refused once the input file has changed", async (t) => {
  const api = await target(t);
  api.outage = 503;
  const ws = await overFile(t, numbered(5), { do: [api.step()] });
  assertEnded(await ws.json("run", "r.yaml"), 3);
  api.mend();
  await ws.write({ "in.jsonl": jsonLines(numbered(5).reverse()) });
  const refused = await ws.json("retry", "last");
  assertEnded(refused, 2);
  assert.match(refused.json.error.message, /in\.jsonl.*changed/);
  assert.deepEqual(api.kept, []);
});

test("a connection's error pauses the job past any `catch`; a retry uses today's", async (t) => {
  const api = await target(t);
  api.outage = 401;
  const settings = (token) => ({ api: { connector: "http", url: api.url, token } });
  const steps = [{ try: [api.step({ url: "/" })], catch: [{ skip: "caught" }] }];
  const ws = await overEvents(t, numbered(2000), steps, { connections: settings("old") });
  const paused = await ws.run(...ws.command);
  assert.equal(paused.code, 3);
  assert.match(paused.stdout + paused.stderr, /401[^]*galley retry 1/);
  assert.ok(api.requests.length <= 4, `${api.requests.length} requests`);

  api.mend();
  await ws.write({ "galley.yaml": { connections: settings("new") } });
  assertEnded(await ws.json("retry", "last"), 0, { succeeded: 2000 });
  assert.deepEqual(api.ids(), upTo(2000));
  assert.equal(api.requests.at(-1).headers.authorization, "Bearer new");
});

test("1,000 failures before any success pause the job", async (t) => {
  const api = await target(t, () => true);
  const ws = await overEvents(t, numbered(20_000), [api.step()]);
  const paused = await ws.go();
  assertEnded(paused, 3);
  const { failed } = paused.json.records;
  assert.ok(failed >= 1000 && failed <= 2000, `${failed} failed`);
  api.mend();
  assertEnded(await ws.json("retry", "last"), 0, { succeeded: 20_000 });
  assert.deepEqual(api.ids(), upTo(20_000));
});

test("with `on_error: stop`, no later record's write stands", async (t) => {
  const api = await target(t, ({ id }) => id === 6);
  const ws = await overFile(t, numbered(10), { on_error: "stop", do: [api.step()] });
  assertEnded(await ws.json("run", "r.yaml"), 1, { succeeded: 5, failed: 1 });
  assert.deepEqual(api.ids(), upTo(5));
  api.mend();
  assertEnded(await ws.json("retry", "last"), 0, { succeeded: 10 });
  assert.deepEqual(api.kept, numbered(10));
});

test("with `on_error: stop`, a database keeps the good prefix of a batch", async (t) => {
  const insert = { "db.insert": { table: "t", record: { id: "=event.id" } } };
  const ws = await overFile(t, numbered(500), { on_error: "stop", do: [insert] });
  await ws.write({ "galley.yaml": { connections: { db: { connector: "sqlite", path: "t.db" } } } });
  await ws.query("t.db", "create table t (id integer primary key check (id != 301))");
  const result = await ws.json("run", "r.yaml");
  assertEnded(result, 1, { succeeded: 300, failed: 1 });
  assert.deepEqual(await ws.query("t.db", "select * from t"), numbered(300));
  assert.ok(result.json.calls < 10, `${result.json.calls} calls`);
});

test("Ctrl-C lets the batches on the wire finish, and the job resumes", async (t) => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const api = await mockServer(t, () => released);
  const send = { "http.send": { url: api.url, record: "=event", max_batch: 10 } };
  const ws = await overEvents(t, numbered(2000), [send]);
  const run = ws.spawn("--json", ...ws.command);
  await api.received(4);
  const ended = run.kill("SIGINT");
  release();
  const { code, stdout } = await ended;
  assert.equal(code, 3);
  assert.equal(JSON.parse(stdout).records.in_doubt, 0);
  assert.ok(api.requests.length < 200);
  assertEnded(await ws.json("retry", "last"), 0, { succeeded: 2000 });
  assert.deepEqual(postedIds(api.requests), upTo(2000));
});

test("a retry completes the output file and the report, in input order", async (t) => {
  const api = await target(t, ({ id }) => id === 2);
  const ws = await overFile(t, numbered(4), {
    do: [
      { if: "=event.id == 3", then: [{ skip: "not wanted" }] },
      api.step(),
      { "file.write": { path: "out.csv", record: "=event" } },
    ],
    report: { path: "report.csv", record: { id: "=event.id", end: "=outcome" } },
  });
  const report = (second) => `id,end\n1,succeeded\n2,${second}\n3,skipped\n4,succeeded\n`;
  assertEnded(await ws.json("run", "r.yaml"), 1, { succeeded: 2, skipped: 1, failed: 1 });
  assert.equal(await ws.read("out.csv"), "id\n1\n4\n");
  assert.equal(await ws.read("report.csv"), report("failed"));
  api.mend();
  assertEnded(await ws.json("retry", "last"), 0, { succeeded: 3, skipped: 1 });
  assert.equal(await ws.read("out.csv"), "id\n1\n2\n4\n");
  assert.equal(await ws.read("report.csv"), report("succeeded"));
});

test("steps after a loop run despite its failures, and a retry does not repeat them", async (t) => {
  const [api, notice] = [await target(t, ({ id }) => id === 2), await target(t)];
  const after = notice.step({ record: { failed: "=job.loops.load.failed" } });
  const ws = await overFile(t, numbered(3), { do: [api.step()] }, after);
  assertEnded(await ws.json("run", "r.yaml"), 1, { succeeded: 2, failed: 1 });
  api.mend();
  assertEnded(await ws.json("retry", "last"), 0, { succeeded: 3 });
  assert.deepEqual(notice.kept, [{ failed: 1 }]);
});
