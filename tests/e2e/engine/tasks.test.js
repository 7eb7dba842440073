// Tasks are counted as task-billed hubs count them, and batching brings calls to the floor.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertEnded,
  mockServer,
  numbered,
  overEvents,
  postedIds,
  upTo,
  workspace,
} from "../support/index.js";

const parse = (text = "1") => ({ "json.parse": { text } });
const write = (record = 1) => ({ "file.write": { path: "out.jsonl", record } });
const set = { set: { n: 1 } };
const log = { log: "here" };
const behindIf = [parse(), { if: "=event.go", then: [set, log, write()] }];

const CASES = [
  ["four actions", 4, [{}], [parse(), set, log, write()]],
  ["four actions of which the third fails", 2, [{}], [parse(), set, parse("{"), write()]],
  ["one action, and three behind a false `if`", 1, [{ go: false }], behindIf],
  ["one action, and three behind a true `if`", 4, [{ go: true }], behindIf],
  [
    "five messages parsed, of which one goes on to two more actions",
    7,
    upTo(5).map((n) => ({ body: `{"n": ${n}}` })),
    [
      { id: "m", ...parse("=event.body") },
      { if: "=m.n == 3", then: [log, write()] },
    ],
  ],
  [
    "10,000 events through three actions",
    30_000,
    numbered(10_000),
    [parse(), set, write("=event")],
  ],
];

for (const [name, tasks, events, steps] of CASES) {
  test(`${name} cost ${tasks}`, async (t) => {
    const ws = await overEvents(t, events, steps);
    const { json: singly } = await ws.go("--no-batch");
    assert.deepEqual([singly.tasks, singly.tasks_as_written], [tasks, tasks]);
    const { json: batched } = await ws.go();
    assert.equal(batched.tasks_as_written, tasks);
    assert.deepEqual(batched.records, singly.records);
    if (events.length === 10_000) assert.equal(batched.tasks, 3 * (10_000 / 2000));
  });
}

test("one action and a `batch: 200` loop of one action over 1,483 items cost 9", async (t) => {
  const api = await mockServer(t);
  const post = { "http.request": { method: "POST", url: api.url, body: "=rows" } };
  const ws = await workspace(t, {
    "in.json": numbered(1483),
    "r.yaml": {
      steps: [
        { id: "all", "file.read": { path: "in.json" } },
        { for: "rows", in: "=all", batch: 200, do: [post] },
      ],
    },
  });
  const { json: singly } = await ws.json("run", "r.yaml", "--no-batch");
  assert.deepEqual([singly.tasks, singly.tasks_as_written, singly.calls], [9, 9, 8]);
  assert.deepEqual(postedIds(api.requests), upTo(1483));
  assert.equal((await ws.json("run", "r.yaml")).json.tasks_as_written, 9);
});

test("a fifth of 100,000 events, sent 200 at a time, take within 5% of 100 calls", async (t) => {
  const api = await mockServer(t);
  const events = upTo(100_000).map((id) => ({ id, type: id % 5 ? "changed" : "created" }));
  const send = { "http.send": { url: api.url, record: { id: "=event.id" }, max_batch: 200 } };
  const ws = await overEvents(t, events, [{ if: '=event.type == "created"', then: [send] }]);
  const result = await ws.go();
  assertEnded(result, 0, { succeeded: 100_000 });
  assert.equal(result.json.calls, api.requests.length);
  assert.ok(api.requests.length <= 105, `${api.requests.length} calls`);
  assert.ok(api.requests.every(({ json }) => json.length <= 200));
  assert.deepEqual(
    postedIds(api.requests),
    upTo(20_000).map((n) => n * 5),
  );
  assert.equal(result.json.tasks_as_written, 20_000);
});

test("batches fill across nested loops and function calls", async (t) => {
  const api = await mockServer(t);
  const events = upTo(500).map((n) => ({ items: upTo(4).map((k) => (n - 1) * 4 + k) }));
  const call = { call: { recipe: "f.yaml", with: { id: "=item" } } };
  const send = { "http.send": { url: api.url, record: { id: "=input.id" }, max_batch: 200 } };
  const ws = await overEvents(t, events, [{ for: "item", in: "=event.items", do: [call] }], {
    files: { "f.yaml": { inputs: { id: {} }, steps: [send] } },
  });
  assertEnded(await ws.go(), 0, { succeeded: 500 });
  assert.deepEqual(postedIds(api.requests), upTo(2000));
  assert.equal(api.requests.length, 10);
});
