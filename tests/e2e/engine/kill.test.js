// Kills galley at seeded random moments, retries, and compares each target with a clean run's.
// The seed fixes the data and the moments; where in its work a moment falls is up to the machine.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  assertEnded,
  jsonLines,
  mockServer,
  postedIds,
  seededRandom,
  upTo,
  workspace,
} from "../support/index.js";

const KILLS_EACH = 60;
const KILLS_PER_JOB_MAX = 8;
const BATCHES_ON_WIRE = 4;
const RUN = ["run", "r.yaml"];

const overRows = (body, loop, ...later) => ({
  steps: [
    { id: "rows", "file.read": { path: "in.jsonl" } },
    { id: "load", for: "row", in: "=rows", do: body, ...loop },
    ...later,
  ],
});

/** Runs one job to its end through kills, calling `afterKill` after each. Gives the last result. */
async function runThroughKills(ws, random, spanMs, afterKill) {
  let command = RUN;
  for (let kills = 0; ; kills++) {
    const child = ws.spawn("--json", ...command);
    if (kills < KILLS_PER_JOB_MAX) {
      await Promise.race([sleep(random.next() * spanMs), child.done]);
      child.kill();
    }
    const result = await child.done;
    if (!result.signal) return { ...result, json: JSON.parse(result.stdout), kills };
    assert.equal(result.signal, "SIGKILL", result.stderr);
    await afterKill?.();
    if (command === RUN && (await ws.json("jobs")).json.jobs.length) command = ["retry", "last"];
  }
}

/**
 * `prepare(t)` gives a fresh {ws, contents(), afterKill?(), settle?(result)}. Jobs are run until
 * enough kills have landed, and each must leave the contents and counts that a clean run does.
 */
function killTest(name, seed, prepare) {
  test(`kill -9 loses and doubles nothing: ${name}`, async (t) => {
    const random = seededRandom(seed);
    const clean = await prepare(t);
    const startedMs = performance.now();
    const expected = await clean.ws.json(...RUN);
    const spanMs = (performance.now() - startedMs) * 0.6;
    assert.ok(expected.json.records.succeeded > 0, expected.stdout);
    const contents = await clean.contents();

    let kills = 0;
    let jobs = 0;
    for (; kills < KILLS_EACH; jobs++) {
      assert.ok(jobs < 5 * KILLS_EACH, "the jobs end before they can be killed");
      const round = await prepare(t);
      let result = await runThroughKills(round.ws, random, spanMs, round.afterKill);
      kills += result.kills;
      if (result.json.records?.in_doubt && round.settle) result = await round.settle(result);
      const where = `seed ${random.seed}, job ${jobs}`;
      const { total, ...counts } = expected.json.records;
      assertEnded(result, expected.code, counts);
      assert.equal(result.json.records.total, total);
      assert.ok((await round.contents()) === contents, `the target differs (${where})`);
      assert.equal(result.json.tasks_as_written, expected.json.tasks_as_written, where);
      await round.ws.remove();
    }
    t.diagnostic(`${kills} kills in ${jobs} jobs, seed ${random.seed}`);
  });
}

/** Rows with ids from 1 and keys that repeat, padded so that the file has several pages. */
function rows(count, padding) {
  const random = seededRandom(1);
  const text = "x".repeat(padding);
  return jsonLines(upTo(count).map((id) => ({ id, key: random.int(1, count / 2), text })));
}
const MANY = rows(12_000, 100);
const SOME = rows(2000, 400);
const FEW = rows(600, 1500);

killTest("SQLite upserts, lookups and inserts", 11, async (t) => {
  const ws = await workspace(t, {
    "galley.yaml": { connections: { db: { connector: "sqlite", path: "t.db" } } },
    "in.jsonl": MANY,
    "r.yaml": overRows([
      { id: "seen", "db.lookup": { table: "latest", key: "key", record: { key: "=row.key" } } },
      {
        "db.upsert": {
          table: "latest",
          key: "key",
          record: { key: "=row.key", id: "=row.id", times: "=(seen.times ?? 0) + 1" },
        },
      },
      {
        if: "=row.id % 3 == 0",
        then: [{ "db.insert": { table: "thirds", record: { id: "=row.id" } } }],
      },
    ]),
  });
  await ws.query(
    "t.db",
    `create table latest (key integer primary key, id integer, times integer);
     create table thirds (id integer)`,
  );
  const all = "select * from latest union all select 0, id, 0 from thirds order by 1, 2";
  return {
    ws,
    contents: async () => JSON.stringify(await ws.query("t.db", all)),
    settle: async () => {
      const found = await ws.query("t.db", "select id from thirds");
      return settleBy(ws, new Set(found.map(({ id }) => id)));
    },
  };
});

killTest("an output file, a report and a total", 12, async (t) => {
  const ws = await workspace(t, {
    "in.jsonl": MANY,
    "r.yaml": overRows(
      [
        { if: "=row.key % 7 == 0", then: [{ skip: "a seventh" }] },
        {
          for: "n",
          in: [1, 2],
          do: [{ "file.write": { path: "out.jsonl", record: ["=row", "=n"] } }],
        },
      ],
      {
        collect: "=row.key",
        report: { path: "report.csv", record: { id: "=row.id", end: "=outcome" } },
      },
      { "file.write": { path: "total.jsonl", record: ["=load", "=job.loops.load.skipped"] } },
    ),
  });
  const names = ["out.jsonl", "report.csv", "total.jsonl"];
  const seen = new Set();
  return {
    ws,
    afterKill: async () => ws.exists(names[0]) && seen.add(await ws.read(names[0])),
    contents: async () => {
      const texts = await Promise.all(names.map((name) => ws.read(name)));
      assert.ok(
        [...seen].every((text) => text === texts[0]),
        "a partial file was visible",
      );
      return texts.join();
    },
  };
});

killTest("idempotent HTTP, in order for each key", 13, async (t) => {
  const latest = [];
  const api = await mockServer(t, ({ json }) => json.forEach(({ key, id }) => (latest[key] = id)));
  const record = { key: "=row.key", id: "=row.id" };
  const send = { url: api.url, record, key: "key", idempotent: true, max_batch: 10 };
  const ws = await workspace(t, { "in.jsonl": FEW, "r.yaml": overRows([{ "http.send": send }]) });
  let kills = 0;
  return {
    ws,
    afterKill: () => drain(api).then(() => kills++),
    contents: () => {
      const repeats = postedIds(api.requests).length - 600;
      assert.ok(repeats <= kills * BATCHES_ON_WIRE * 10, `${repeats} resent after ${kills} kills`);
      return JSON.stringify(latest);
    },
  };
});

killTest("unsafe HTTP, with the batches on the wire settled by hand", 14, async (t) => {
  const api = await mockServer(t);
  const ws = await workspace(t, {
    "in.jsonl": FEW,
    "r.yaml": overRows([
      { "http.send": { url: api.url, record: { id: "=row.id" }, max_batch: 5 } },
      { "file.write": { path: "out.jsonl", record: "=row.id" } },
    ]),
  });
  return {
    ws,
    contents: async () => JSON.stringify([postedIds(api.requests), await ws.read("out.jsonl")]),
    settle: (result) => {
      const { in_doubt: inDoubt } = result.json.records;
      assert.ok(inDoubt <= result.kills * BATCHES_ON_WIRE * 5, `${inDoubt} in doubt`);
      return settleBy(ws, new Set(postedIds(api.requests)));
    },
  };
});

killTest("a paged API, with a key for each write", 15, async (t) => {
  const written = new Map();
  const api = await mockServer(t, (request) => {
    if (request.method === "POST")
      return void request.json.forEach((r) => written.set(r.once, r.id));
    const start = Number(request.query.offset);
    return { json: upTo(600).slice(start, start + 25) };
  });
  const send = { url: api.url, record: { id: "=id" }, idempotency_field: "once", max_batch: 20 };
  const steps = [
    { id: "ids", "http.list": { url: api.url, paging: "offset" } },
    { for: "id", in: "=ids", do: [{ "http.send": send }] },
  ];
  const ws = await workspace(t, { "r.yaml": { steps } });
  return { ws, contents: () => JSON.stringify([...written.values()].sort()) };
});

killTest("failing records, in nested loops and under `try`", 16, async (t) => {
  const insert = (table, id) => ({ "db.insert": { table, record: { id } } });
  const ws = await workspace(t, {
    "galley.yaml": { connections: { db: { connector: "sqlite", path: "t.db" } } },
    "in.jsonl": SOME,
    "r.yaml": overRows(
      [
        {
          for: "part",
          in: "=parts",
          do: [
            { try: [insert("odd", "=part.id")], catch: [insert("even", "=part.id")] },
            { "file.write": { path: "out.jsonl", record: "=part.id" } },
          ],
        },
      ],
      { for: "parts", batch: 7, report: { path: "report.jsonl", record: "=outcome" } },
    ),
  });
  await ws.query(
    "t.db",
    `create table odd (id integer primary key check (id % 2 = 1));
     create table even (id integer primary key check (id % 500 != 0))`,
  );
  const all = "select 1, id from odd union all select 2, id from even order by 1, 2";
  return {
    ws,
    contents: async () =>
      JSON.stringify([
        await ws.query("t.db", all),
        await ws.read("out.jsonl"),
        await ws.read("report.jsonl"),
      ]),
  };
});

/** Lets the server take in what a dead process had already sent, by a request that follows it. */
async function drain(api) {
  await (await fetch(api.url, { method: "POST", body: "[]" })).text();
}

/** Does as a person would: looks for each record in doubt among `arrived`, and says so. */
async function settleBy(ws, arrived) {
  const { json } = await ws.json("jobs", "show", "last", "--limit", 100_000);
  const doubted = json.failed_records.filter(({ outcome }) => outcome === "in_doubt");
  const written = doubted.filter(({ input }) => arrived.has(input.id));
  const lost = doubted.filter(({ input }) => !arrived.has(input.id));
  const [few, many] = [
    { as: "written", records: written },
    { as: "not-written", records: lost },
  ].sort((a, b) => a.records.length - b.records.length);
  for (const { record } of few.records)
    await ws.json("jobs", "settle", "last", "--as", few.as, "--record", record);
  return ws.json("jobs", "settle", "last", "--as", many.as);
}
