// `galley jobs`, `jobs show`, `jobs settle` and `retry`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonLines, mockServer, workspace } from "../support/index.js";

const CONFIG = `properties: { place: home }
environments:
  test:
    properties: { place: sandbox }
`;

const PICKY = `name: picky
trigger: { events: {} }
steps:
  - log: Saw \${event.id}
  - if: =event.bad
    then:
      - fail: Refused \${event.id}
  - file.write:
      path: out.jsonl
      record: { id: =event.id, place: =property.place }
`;

function picky(t, events) {
  return workspace(t, {
    "galley.yaml": CONFIG,
    "picky.yaml": PICKY,
    "in.jsonl": jsonLines(events),
  });
}

const RUN = ["run", "picky.yaml", "--events", "in.jsonl"];

test("jobs lists the newest first, and filters", async (t) => {
  const ws = await picky(t, [{ id: 1 }]);
  await ws.run(...RUN);
  await ws.run(...RUN, { env: { GALLEY_ENV: "test" } });
  await ws.write({ "in.jsonl": jsonLines([{ id: 1 }, { id: 2, bad: true }]) });
  await ws.run(...RUN);

  const ids = async (...args) => (await ws.json("jobs", ...args)).json.jobs.map(({ id }) => id);
  assert.deepEqual(await ids(), ["3", "2", "1"]);
  assert.deepEqual(await ids("--env", "test"), ["2"]);
  assert.deepEqual(await ids("--status", "partial"), ["3"]);
  assert.deepEqual(await ids("--before", "3", "--limit", "1"), ["2"]);
  assert.deepEqual(await ids("--recipe", "other"), []);
  assert.match((await ws.run("jobs")).stdout, /3 +picky +default +partial +[-\d]+ [:\d]+ +2 +1 /);
  assert.equal((await ws.json("jobs", "show", "last")).json.id, "3");
  assert.equal((await ws.json("jobs", "show", "last", "--env", "test")).json.id, "2");
});

test("jobs show gives the first records and log lines, or all on request", async (t) => {
  const events = Array.from({ length: 2400 }, (_, i) => ({ id: i + 1, bad: i % 2 === 1 }));
  const ws = await picky(t, events);
  await ws.run(...RUN);

  const { code, stdout } = await ws.run("jobs", "show", "1");
  assert.equal(code, 0);
  assert.match(stdout, /line 4, record 1: Saw 1\n/);
  assert.equal(stdout.match(/^Record \d+ failed/gm).length, 20);
  const all = await ws.run("jobs", "show", "1", "--failed");
  assert.equal(new Set(all.stdout.match(/^Record \d+ failed/gm)).size, 1200);
  assert.equal((await ws.run("jobs", "show", "1", "--log")).stdout.match(/Saw/g).length, 2400);

  const { json } = await ws.json("jobs", "show", "1", "--limit", "1");
  const [{ record, input, error }, ...others] = json.failed_records;
  assert.deepEqual([record, input, error.line, error.message], ["2", events[1], 7, "Refused 2"]);
  assert.deepEqual([others, json.more_failed_records, json.more_log], [[], true, true]);
});

test("failed records as CSV keep their fields and hold no formula", async (t) => {
  const ws = await picky(t, [
    { id: 1, bad: true, note: "=1+1", amount: -5 },
    { id: 2 },
    { id: 3, bad: true, "@tags": ["é"], note: 'say "a;b"\nagain' },
  ]);
  await ws.run(...RUN);
  const { stdout } = await ws.run("jobs", "show", "last", "--failed", "--format", "csv");
  assert.deepEqual(stdout.split("\r\n"), [
    "\ufeffgalley_record,galley_outcome,galley_step,galley_error,id,bad,note,amount,'@tags,galley_input",
    "1,failed,fail,Refused 1,1,true,'=1+1,-5,,",
    '3,failed,fail,Refused 3,3,true,"say ""a;b""\nagain",,"[""é""]",',
    "",
  ]);
});

test("retry runs in the job's environment and gives this attempt's cost apart", async (t) => {
  const ws = await picky(t, [{ id: 1 }, { id: 2, bad: true }]);
  await ws.run(...RUN, "--env", "test", "--no-batch");
  await ws.write({ "picky.yaml": PICKY.replace("=event.bad", "=false") });
  assert.equal((await ws.run("retry", "1")).code, 1, "the job keeps its own recipe");

  const { code, json } = await ws.json("retry", "last", "--latest");
  assert.deepEqual([code, json.status, json.attempts], [0, "succeeded", 3]);
  assert.deepEqual([json.records.succeeded, json.tasks, json.attempt.tasks], [2, 4, 1]);
  assert.deepEqual((await ws.readJsonLines("out.jsonl"))[1], { id: 2, place: "sandbox" });
});

test("retry refuses to move a job to another environment", async (t) => {
  const ws = await picky(t, [{ id: 1, bad: true }]);
  await ws.run(...RUN);
  const { code, stderr } = await ws.run("retry", "1", "--env", "test");
  assert.equal(code, 2);
  assert.match(stderr, /ran in environment default/);
});

test("settle sends again only what was not written", async (t) => {
  let answers = false;
  const server = await mockServer(t, () => (answers ? {} : null));
  const ws = await workspace(t, {
    "send.yaml": `name: send
trigger: { events: {} }
steps:
  - http.send: { url: "${server.url}", record: =event }
`,
    "in.jsonl": jsonLines([{ id: 1 }, { id: 2 }, { id: 3 }]),
  });
  const child = ws.spawn("run", "send.yaml", "--events", "in.jsonl");
  await server.received(1);
  await child.kill();
  answers = true;

  const doubted = await ws.run("retry", "1");
  assert.equal(doubted.code, 1);
  assert.match(doubted.stdout, /3 in doubt[^]*galley jobs settle 1/);
  assert.equal((await ws.run("jobs", "settle", "1", "--record", "9", "--as", "written")).code, 2);

  const one = await ws.json("jobs", "settle", "1", "--record", "2", "--as", "not-written");
  assert.deepEqual([one.code, one.json.records.in_doubt], [1, 2]);
  const rest = await ws.json("jobs", "settle", "last", "--as", "written");
  assert.deepEqual([rest.code, rest.json.records.succeeded], [0, 3]);
  assert.deepEqual(
    server.requests.slice(1).map((request) => request.json),
    [[{ id: 2 }]],
  );
});
