// `cache:` on reads and on calls, equal reads in a batch, `galley preview` and `run --profile`.

import assert from "node:assert/strict";
import { readdir, utimes } from "node:fs/promises";
import { test } from "node:test";
import { assertEnded, mockServer, numbered, overEvents, workspace } from "../support/index.js";

const write = (record) => ({ "file.write": { path: "out.jsonl", record } });
const ran = ({ json }, action) => json.steps.filter((s) => s.action === action && s.tasks).length;
const country = (url, cache) => ({
  id: "country",
  "http.request": { url: `${url}/countries/\${event.id % 3}` },
  cache,
});
const named = ({ path }) => ({ json: { name: `Land of ${path.at(-1)}` } });

test("`cache: true` answers repeats within the job, and no further", async (t) => {
  const { url, requests } = await mockServer(t, named);
  const ws = await overEvents(t, numbered(300), [country(url, true), write("=country.body")]);
  const run = await ws.go();
  assertEnded(run, 0, { succeeded: 300 });
  assert.deepEqual([run.json.calls, requests.length], [3, 3]);
  const expected = numbered(300).map(({ id }) => ({ name: `Land of ${id % 3}` }));
  assert.deepEqual(await ws.readJsonLines("out.jsonl"), expected);
  assert.equal((await ws.go()).json.calls, 3);
});

test("a duration keeps answers, encrypted, until they are old or written over", async (t) => {
  const { url } = await mockServer(t, named);
  const ws = await overEvents(t, numbered(9), [country(url, "1h"), write("=country.body")]);
  assert.equal((await ws.go()).json.calls, 3);
  const first = await ws.read("out.jsonl");
  assert.equal((await ws.go()).json.calls, 0);
  assert.equal(await ws.read("out.jsonl"), first);
  for (const file of await readdir(ws.path(".galley"), { withFileTypes: true }))
    if (file.isFile()) assert.doesNotMatch(await ws.read(`.galley/${file.name}`), /Land of/);
  assert.equal((await ws.go("--fresh")).json.calls, 3);

  await ws.write({ "post.yaml": { steps: [{ "http.send": { url, record: { id: 1 } } }] } });
  assertEnded(await ws.json("run", "post.yaml"), 0);
  assert.equal((await ws.go()).json.calls, 3);

  await ws.write({ "r.yaml": (await ws.read("r.yaml")).replace("1h", "1ms") });
  assert.ok((await ws.go()).json.calls >= 3);
});

test("an answer is not reused once the job has written", async (t) => {
  const connections = { db: { connector: "sqlite", path: "data.db" } };
  const steps = [
    { id: "seen", "db.lookup": { table: "t", key: "id", record: { id: 1 } }, cache: "1h" },
    { "db.upsert": { table: "t", key: "id", record: { id: 1, n: "=seen.n + 1" } } },
  ];
  const ws = await overEvents(t, numbered(20), steps, { connections });
  await ws.query(
    "data.db",
    "create table t (id integer primary key, n); insert into t values (1,0)",
  );
  assertEnded(await ws.go(), 0);
  assertEnded(await ws.go("--no-batch"), 0);
  assert.deepEqual(await ws.query("data.db", "select n from t"), [{ n: 40 }]);
});

test("a cached stream is read once, and a failure is not kept", async (t) => {
  let status = 404;
  const { url, requests } = await mockServer(t, ({ path }) =>
    path === "/list" ? { json: numbered(4) } : { status },
  );
  const steps = [
    { id: "all", "http.list": { url: `${url}/list` }, cache: "1h" },
    { for: "row", in: "=all", do: [write("=row")] },
    { "http.request": { url }, cache: "1h" },
  ];
  const ws = await workspace(t, { "r.yaml": { steps } });
  assertEnded(await ws.json("run", "r.yaml"), 1);
  status = 200;
  assertEnded(await ws.json("run", "r.yaml"), 0, { succeeded: 4 });
  const paths = requests.map(({ path }) => path);
  assert.deepEqual(paths, ["/list", "/", "/"]);
});

const TOTAL = {
  inputs: { path: { type: "text" } },
  steps: [
    { id: "rows", "file.read": { path: "=input.path" } },
    { id: "amounts", for: "row", in: "=rows", collect: "=row.n.to_i()" },
    { return: "=amounts.sum()" },
  ],
};
const total = (id, path) => ({ id, call: { recipe: "total.yaml", with: { path } }, cache: true });

test("a cached call reruns only when its inputs, its text or its files change", async (t) => {
  const stages = [total("a", "a.csv"), total("b", "b/*.csv")];
  const ws = await workspace(t, {
    "a.csv": "n\n1\n2\n",
    "b/1.csv": "n\n10\n",
    "total.yaml": TOTAL,
    "r.yaml": { steps: [...stages, write({ sum: "=a + b" })] },
  });
  async function check(changes, stagesRun, sum) {
    await ws.write(changes);
    const run = await ws.json("run", "r.yaml");
    assertEnded(run, 0);
    assert.equal(ran(run, "file.read"), stagesRun);
    assert.deepEqual(await ws.readJsonLines("out.jsonl"), [{ sum }]);
  }
  await check({}, 2, 13);
  await check({ "a.csv": "n\n1\n2\n" }, 0, 13);
  await check({ "a.csv": "n\n1\n3\n" }, 1, 14);
  await check({ "b/2.csv": "n\n20\n" }, 1, 34);
  await check({ "r.yaml": { steps: [...stages, write({ sum: "=b - a" })] } }, 0, 26);
  await check({ "total.yaml": JSON.stringify(TOTAL).replace("sum", "max") }, 2, 17);
});

test("a cached call that lists files sees their sizes and times change", async (t) => {
  const ws = await workspace(t, {
    "in/a.csv": "n\n",
    "list.yaml": { steps: [{ id: "all", "file.list": { path: "in" } }, { return: "=all[0]" }] },
    "r.yaml": { steps: [{ id: "first", call: "list.yaml", cache: true }, write("=first")] },
  });
  async function listAt(seconds) {
    await utimes(ws.path("in/a.csv"), seconds, seconds);
    const run = await ws.json("run", "r.yaml");
    const [{ size, modified }] = await ws.readJsonLines("out.jsonl");
    return [ran(run, "file.list"), size, modified];
  }
  assert.deepEqual(await listAt(1), [1, 2, "1970-01-01T00:00:01Z"]);
  assert.deepEqual(await listAt(1), [0, 2, "1970-01-01T00:00:01Z"]);
  assert.deepEqual(await listAt(2), [1, 2, "1970-01-01T00:00:02Z"]);
  await ws.write({ "in/a.csv": "n\n1\n" });
  assert.deepEqual(await listAt(2), [1, 4, "1970-01-01T00:00:02Z"]);
});

test("`--fresh` runs a cached query again, and keeps the new result", async (t) => {
  const query = { id: "rows", "sql.query": { sql: "SELECT hex(randomblob(16)) AS n" } };
  const ws = await workspace(t, {
    "r.yaml": { steps: [{ ...query, cache: true }, write("=rows[0]")] },
  });
  async function result(...options) {
    assertEnded(await ws.json("run", "r.yaml", ...options), 0);
    return ws.read("out.jsonl");
  }
  const first = await result();
  assert.equal(await result(), first);
  const second = await result("--fresh");
  assert.notEqual(second, first);
  assert.equal(await result(), second);
});

test("importing a table drops what was cached from it", async (t) => {
  const get = { id: "row", "table.get": { table: "rates", key: "EUR" } };
  const ws = await workspace(t, {
    "get.yaml": { steps: [get, { return: "=row" }] },
    "r.yaml": { steps: [{ id: "found", call: "get.yaml", cache: true }, write("=found")] },
  });
  for (const rate of ["1.1", "1.2"]) {
    await ws.write({ "rates.csv": `code,rate\nEUR,${rate}\n` });
    await ws.run("table", "import", "rates", "rates.csv", "--key", "code");
    assertEnded(await ws.json("run", "r.yaml"), 0);
    assert.deepEqual(await ws.readJsonLines("out.jsonl"), [{ code: "EUR", rate }]);
  }
});

test("a stream counts by its records, and a retry keeps the cached result", async (t) => {
  let status = 200;
  const { url } = await mockServer(t, ({ query }) => ({ status: query.n === "4" ? status : 200 }));
  const doubling = { id: "all", for: "row", in: "=input.rows", collect: "=row.n.to_i() * 2" };
  const post = { "http.request": { url, query: { n: "=n" } } };
  const steps = [
    { id: "rows", "file.read": { path: "a.csv" } },
    { id: "doubled", call: { recipe: "f.yaml", with: { rows: "=rows" } }, cache: true },
    { for: "n", in: "=doubled", do: [post, write({ n: "=n" })] },
  ];
  const ws = await workspace(t, {
    "a.csv": "n\n1\n3\n",
    "f.yaml": { inputs: { rows: {} }, steps: [{ log: "working" }, doubling, { return: "=all" }] },
    "r.yaml": { steps },
  });
  assert.equal(ran(await ws.json("run", "r.yaml"), "log"), 1);
  await ws.write({ "a.csv": "n\n1\n2\n" });
  assert.equal(ran(await ws.json("run", "r.yaml"), "log"), 1);

  status = 400;
  assertEnded(await ws.json("run", "r.yaml"), 1, { succeeded: 1, failed: 1 });
  status = 200;
  const retried = await ws.json("retry", "last");
  assertEnded(retried, 0, { succeeded: 2 });
  assert.equal(ran(retried, "log"), 0);
  assert.deepEqual(await ws.readJsonLines("out.jsonl"), [{ n: 2 }, { n: 4 }]);
});

test("a call with a failed record inside is not kept", async (t) => {
  const files = { "a.csv": "n\n1\nx\n", "total.yaml": TOTAL };
  const ws = await workspace(t, { ...files, "r.yaml": { steps: [total("a", "a.csv")] } });
  for (let i = 0; i < 2; i++)
    assertEnded(await ws.json("run", "r.yaml"), 1, { succeeded: 1, failed: 1 });
});

test("`cache:` is refused where it would skip a write or miss one", async (t) => {
  const url = "http://127.0.0.1:1/";
  const post = { "http.request": { method: "POST", url } };
  const ws = await workspace(t, {
    "writes.yaml": { steps: [write({ a: 1 })] },
    "reads.yaml": { steps: [{ "http.request": { url } }] },
  });
  for (const [steps, expected] of [
    [[{ ...post, cache: true }], /only reads can be cached/],
    [[{ call: "writes.yaml", cache: true }], /recipe writes \(`file.write` at writes.yaml:\d+\)/],
    [[{ call: "reads.yaml", cache: true }, post], /could be out of date/],
    [[{ call: "reads.yaml", cache: "soon" }], /how long to reuse/],
  ]) {
    await ws.write({ "r.yaml": { steps } });
    const { code, stdout, stderr } = await ws.run("check", "r.yaml");
    assert.notEqual(code, 0);
    assert.match(stdout + stderr, expected);
  }
});

test("preview shows each step on a cached sample, and writes nothing", async (t) => {
  const { url, requests } = await mockServer(t, named);
  const ws = await overEvents(t, numbered(5000), [
    country(url, false),
    { set: { name: "=country.body.name.upcase()" } },
    { "http.send": { url, record: { id: "=event.id" } } },
    write({ name: "=name" }),
  ]);
  const preview = (...more) => ws.json("preview", "r.yaml", "--events", "events.jsonl", ...more);
  const first = await preview("--sample", 2);
  assertEnded(first, 0);
  const [, read, set, send, file] = first.json.steps;
  const names = (outputs) => outputs.map(({ name }) => name).sort();
  assert.deepEqual(names(read.outputs.map(({ body }) => body)), ["Land of 1", "Land of 2"]);
  assert.deepEqual(names(set.outputs), ["LAND OF 1", "LAND OF 2"]);
  assert.equal(send.writes.length, 2);
  assert.deepEqual(file.writes[0].record, { name: "LAND OF 1" });

  assert.equal((await preview("--sample", 2)).json.calls, 0);
  assert.equal((await preview("--sample", 2, "--fresh")).json.calls, 2);
  const methods = requests.map(({ method }) => method);
  assert.deepEqual(methods, Array(4).fill("GET"));
  assert.equal(ws.exists("out.jsonl"), false);
  assert.deepEqual((await ws.json("jobs")).json.jobs, []);
});

test("--profile times reading, local steps and batches", async (t) => {
  const { url } = await mockServer(t);
  const steps = [{ set: { a: "=event.id * 2" } }, { "http.send": { url, record: "=event" } }];
  const ws = await overEvents(t, numbered(10), steps);
  const { profile } = (await ws.go("--profile")).json;
  const parts = profile.map(({ action, part }) => `${action} ${part}`);
  for (const part of ["trigger reading", "set computing", "http.send batches"])
    assert.ok(parts.includes(part), part);
  assert.equal((await ws.go()).json.profile, undefined);
});
