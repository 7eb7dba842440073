// http.send: batches, results for each record, and finding the record that a server refuses.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertEnded,
  mockServer,
  numbered,
  overEvents,
  postedIds,
  quickly,
  upTo,
} from "../support/index.js";

const send = (api, inputs) => ({
  "http.send": { url: api.url, record: "=event", ...inputs },
  retry: quickly(2),
});
const failures = ({ json }) =>
  json.failed_records.map(({ input, error }) => [input.id, error.code, error.message]);

test("four batches are on the wire at once", async (t) => {
  const api = await mockServer(t, () => api.received(4));
  const ws = await overEvents(t, numbered(80), [send(api, { max_batch: 10, wrap: "rows" })]);
  const result = await ws.go();
  assertEnded(result, 0, { succeeded: 80 });
  assert.deepEqual(
    api.requests.map(({ json }) => json.rows.length),
    Array(8).fill(10),
  );
  assert.deepEqual([result.json.tasks, result.json.calls], [8, 8]);
});

test("no body passes `max_bytes`, and a record that cannot fit fails alone", async (t) => {
  const api = await mockServer(t);
  const events = upTo(30).map((id) => ({ id, text: "x".repeat(id === 9 ? 600 : 100) }));
  const result = await (await overEvents(t, events, [send(api, { max_bytes: 500 })])).go();
  assertEnded(result, 1, { succeeded: 29, failed: 1 });
  assert.equal(failures(result)[0][1], "too_large");
  assert.ok(api.requests.every(({ bytes }) => bytes.length <= 500));
});

const bad = ({ id }) => id % 3 === 0;
const REPLIES = {
  "by position": [
    { results: "." },
    (records) => records.map((r) => (bad(r) ? { error: "no" } : { error: null })),
  ],
  "by key": [
    { results: "data.rows", key: "id", result_key: "ref", result_ok: "ok", result_error: "why" },
    (records) => ({
      data: { rows: records.map((r) => ({ ref: `${r.id}`, ok: !bad(r), why: "no" })).reverse() },
    }),
  ],
  "as failures only": [
    { failures: "errors", result_index: "at" },
    (records) => ({ errors: records.flatMap((r, at) => (bad(r) ? [{ at, message: "no" }] : [])) }),
  ],
};

for (const [how, [inputs, answer]] of Object.entries(REPLIES)) {
  test(`results are matched ${how}`, async (t) => {
    const api = await mockServer(t, ({ json }) => ({ json: answer(json) }));
    const result = await (await overEvents(t, numbered(7), [send(api, inputs)])).go();
    assertEnded(result, 1, { succeeded: 5, failed: 2 });
    assert.deepEqual(failures(result), [
      [3, "rejected", "no"],
      [6, "rejected", "no"],
    ]);
    assert.equal(api.requests.length, 1);
  });
}

test("each record gets its own result", async (t) => {
  const api = await mockServer(t, ({ json }) => ({ json: json.map(({ id }) => ({ n: id * 2 })) }));
  const ws = await overEvents(t, numbered(3), [
    { id: "sent", ...send(api, { results: "." }) },
    { "file.write": { path: "out.jsonl", record: "=sent.result.n" } },
  ]);
  assertEnded(await ws.go(), 0, { succeeded: 3 });
  assert.deepEqual(await ws.readJsonLines("out.jsonl"), [2, 4, 6]);
});

test("too few results are not guessed at", async (t) => {
  const api = await mockServer(t, () => ({ json: [{}, {}] }));
  const ws = await overEvents(t, numbered(3), [send(api, { results: "." })]);
  assertEnded(await ws.go(), 1, { in_doubt: 3 });
  assert.equal(api.requests.length, 1);
});

for (const [status, idempotent] of [
  [422, false],
  [500, true],
]) {
  test(`a batch refused with ${status} is halved until the bad record is alone`, async (t) => {
    const isRefused = ({ json }) => json.some(({ id }) => id === 77);
    const api = await mockServer(t, (request) => (isRefused(request) ? { status } : {}));
    const ws = await overEvents(t, numbered(128), [send(api, { max_batch: 128, idempotent })]);
    const result = await ws.go();
    assertEnded(result, 1, { succeeded: 127, failed: 1 });
    assert.deepEqual(failures(result)[0].slice(0, 2), [77, `http_${status}`]);
    const accepted = api.requests.filter((request) => !isRefused(request));
    assert.deepEqual(
      postedIds(accepted),
      upTo(128).filter((id) => id !== 77),
    );
    assert.equal(accepted.length, 7);
  });
}

test("a server that answers nothing but 500 pauses the job", async (t) => {
  const api = await mockServer(t, () => ({ status: 500 }));
  const ws = await overEvents(t, numbered(500), [send(api, { idempotent: true })]);
  assertEnded(await ws.go(), 3);
  assert.ok(api.requests.length < 100, `${api.requests.length} requests`);
});

test("records with one key arrive in order, and never together", async (t) => {
  const api = await mockServer(t);
  const events = upTo(60).map((n) => ({ id: n % 20, n }));
  const ws = await overEvents(t, events, [send(api, { key: "id" })]);
  assertEnded(await ws.go(), 0, { succeeded: 60 });
  assert.deepEqual(
    api.requests.map(({ json }) => json.length),
    [20, 20, 20],
  );
  assert.deepEqual(
    api.requests.flatMap(({ json }) => json.map(({ n }) => n)),
    upTo(60),
  );
});

test("`idempotency_field` gives each record one key for good", async (t) => {
  let status = 504;
  const api = await mockServer(t, () => ({ status }));
  const ws = await overEvents(t, numbered(3), [send(api, { idempotency_field: "once" })]);
  assertEnded(await ws.go(), 3);
  status = 200;
  assertEnded(await ws.json("retry", "last"), 0, { succeeded: 3 });
  assert.deepEqual(api.requests.at(-1).json, api.requests[0].json);
  assert.equal(new Set(api.requests[0].json.map(({ once }) => once)).size, 3);
});

test("`idempotency_header` repeats a batch, but does not vouch for a later one", async (t) => {
  const api = await mockServer(t, () => ({ status: 504 }));
  const ws = await overEvents(t, numbered(3), [send(api, { idempotency_header: "Key" })]);
  assertEnded(await ws.go(), 1, { in_doubt: 3 });
  const keys = api.requests.map(({ headers }) => headers.key);
  assert.deepEqual(keys, [keys[0], keys[0]]);
  assert.match(keys[0], /^[0-9a-f-]{36}$/);
});
