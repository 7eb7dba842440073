// `galley usage` and budgets, on the command line and in the hub.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, startHub } from "../support/hub.js";
import {
  assertEnded,
  jsonLines,
  mockServer,
  numbered,
  postedIds,
  upTo,
  workspace,
} from "../support/index.js";

const FILES = {
  "galley.yaml": {
    connections: { db: { connector: "sqlite", path: "target.db" } },
    environments: { test: {}, prod: {} },
  },
  "recipes/shop/load.yaml": `trigger: { events: {} }
steps:
  - db.upsert: { table: t, key: id, create: true, record: =event }
  - log: done
`,
  "recipes/ops/bad.yaml": { steps: [{ fail: "no" }] },
  "events.jsonl": jsonLines(numbered(10)),
};

const load = (ws, ...options) => ws.json("run", "load", "--events", "events.jsonl", ...options);

test("usage sums jobs by any column and period, in each format", async (t) => {
  const ws = await workspace(t, FILES);
  const usage = async (...options) => (await ws.json("usage", ...options)).json;
  assert.deepEqual((await usage()).rows, []);

  const { json: old } = await load(ws, "--env", "prod");
  const moved = ["usage", "usage_jobs"].map((table) => `update ${table} set day = 19782;`);
  await ws.query(".galley/store.db", moved.join(""));
  const { json: job } = await load(ws, "--env", "test");
  await ws.run("run", "bad");

  const sums = ({ tasks, tasks_as_written, calls }) => ({ tasks, tasks_as_written, calls });
  const none = { tasks: 0, tasks_as_written: 0, calls: 0 };
  const ended = (succeeded, failed) => ({ jobs_succeeded: succeeded, jobs_failed: failed });
  assert.deepEqual((await usage("--period", "2d")).rows, [
    { environment: "default", project: "ops", recipe: "bad", ...none, ...ended(0, 1) },
    { environment: "test", project: "shop", recipe: "load", ...sums(job), ...ended(1, 0) },
  ]);
  assert.deepEqual((await usage("--period", "2024", "--by", "month,day")).rows, [
    { month: "2024-02", day: "2024-02-29", ...sums(old), ...ended(1, 0) },
  ]);
  assert.deepEqual((await usage("--from", "2024-03", "--to", "2024-12-31")).rows, []);
  assert.deepEqual((await usage("--period", "all", "--env", "prod")).total, {
    ...sums(old),
    ...ended(1, 0),
  });

  const steps = await usage("--period", "all", "--by", "step", "--by", "connector");
  assert.deepEqual(
    steps.rows.map((row) => [row.line, row.action, row.connector, row.tasks_as_written]),
    [
      [3, "db.upsert", "sqlite", 20],
      [4, "log", "", 20],
    ],
  );
  assert.equal(steps.total.jobs_succeeded, 2);

  const csv = await ws.run("usage", "--period", "2024-02-29", "--by", "recipe", "--format", "csv");
  assert.equal(
    csv.stdout,
    `recipe,tasks,tasks_as_written,calls,jobs_succeeded,jobs_failed\nload,${old.tasks},20,${old.calls},1,0\n`,
  );
  assert.match((await ws.run("usage", "--period", "all")).stdout, /Total\s+\d+\s+40\s+\d+\s+2\s+1/);
  assert.match((await usage("--by", "recipy")).error.message, /did you mean `recipe`/);
  assert.match((await usage("--period", "2023-02-29")).error.message, /not a period/);
});

test("usage takes in other hubs, each store once, and names one that is missing", async (t) => {
  const prod = await workspace(t, FILES);
  await load(prod, "--env", "prod");
  const hub = await startHub(prod, { args: ["--env", "prod"] });
  const other = { url: hub.url, token: '=secret("token")' };
  const dev = await workspace(t, FILES);
  await dev.write({
    "galley.yaml": { ...FILES["galley.yaml"], hubs: { prod: other, again: other } },
  });
  await dev.run("secret", "set", "token", { input: await hub.token("viewer") });
  await load(dev, "--env", "test");

  const { code, json } = await dev.json("usage", "--period", "2d", "--by", "environment");
  assert.equal(code, 0, JSON.stringify(json));
  assert.deepEqual(
    json.rows.map((row) => [row.environment, row.tasks_as_written]),
    [
      ["prod", 20],
      ["test", 20],
    ],
  );
  assert.deepEqual(
    json.hubs.map(({ state }) => state),
    ["counted", "already counted"],
  );
  const merged = (await dev.json("usage", "--period", "2d", "--by", "step")).json;
  assert.deepEqual(
    merged.rows.map((row) => row.tasks_as_written),
    [20, 20],
  );
  assert.equal(merged.total.jobs_succeeded, 2);
  assert.match((await hub.api("GET", "usage.csv?period=2d&by=project")).text, /^shop,\d+,20,/m);

  await dev.run("secret", "set", "token", { input: "not-the-token" });
  const partial = await dev.json("usage", "--period", "2d");
  assert.deepEqual([partial.code, partial.json.complete], [1, false]);
  assert.match(partial.stderr, /The hub prod is missing.*401/);
  assert.doesNotMatch(partial.stdout + partial.stderr, /not-the-token/);
  assert.equal((await dev.run("usage", "--local")).code, 0);
});

test("a poll's calls count, though it makes no job", async (t) => {
  const api = await mockServer(t, () => ({ json: [] }));
  const ws = await workspace(t, {
    "galley.yaml": { connections: { api: { connector: "http", url: api.url } } },
    "recipes/poll.yaml": { trigger: { "http.list": { url: "/", paging: "offset" } }, steps: [] },
  });
  const hub = await startHub(ws);
  const total = async () => (await hub.api("GET", "usage?period=2d")).json.total;
  await eventually(async () => (await total()).calls > 0);
  const { tasks, jobs_succeeded: jobs } = await total();
  assert.deepEqual([tasks, jobs], [0, 0]);
});

test("check locates a mistake in a budget or an alert", async (t) => {
  const ws = await workspace(t);
  for (const [section, column, message] of [
    ["budgets:\n- { tasks: lots, per: day }", 12, /whole number, or a share/],
    ["budgets:\n- { tasks: 5, per: week }", 20, /hour, day, month/],
    ["budgets:\n- { tasks: 5, calls: 5, per: day }", 3, /either `tasks` or `calls`/],
    ["budgets:\n- { calls: 5, per: day, connection: crm }", 37, /no connection `crm`/],
    ["budgets:\n- { calls: 5, per: day, warn_at: 80 }", 34, /such as `80%`/],
    ["budgets:\n- { calls: 50, per: day, pause_at: { high: 50% } }", 36, /would pause before/],
    ["alerts:\n- { on: failed_jobs, recipe: x }", 9, /did you mean `failed_job`/],
    ["alerts:\n- { on: budget }", 3, /exactly one of/],
    ["alerts:\n- { email: al@example.com }", 12, /no email connection/],
    ["\nretention: 30", 12, /with its unit/],
  ]) {
    await ws.write({ "galley.yaml": section });
    const { code, json } = await ws.json("check");
    assert.deepEqual(
      [code, json.findings[0].line, json.findings[0].column],
      [2, 2, column],
      section,
    );
    assert.match(json.findings[0].message, message);
  }
});

test("a run pauses at its budget, and a retry finishes it once that is raised", async (t) => {
  const api = await mockServer(t);
  const config = (calls) => ({
    "galley.yaml": {
      connections: { api: { connector: "http", url: api.url } },
      budgets: [
        { calls, per: "month", connection: "api" },
        { tasks: 10, per: "month", recipe: "r" },
      ],
    },
  });
  const ws = await workspace(t, {
    ...config("0.4% of 1,000"),
    "recipes/r.yaml": {
      trigger: { events: {} },
      steps: [{ "http.request": { method: "POST", url: "/", body: ["=event"] } }],
    },
    "events.jsonl": jsonLines(numbered(10)),
  });
  const command = ["run", "r", "--events", "events.jsonl"];
  const paused = await ws.json(...command);
  assertEnded(paused, 3);
  assert.match(paused.json.message, /"4 calls per month on api" has used 4 of 4/);
  assert.equal(api.requests.length, 4);
  assert.match((await ws.run("budgets")).stdout, /on api\s+4\s+4\s+spent/);

  await ws.write(config(12));
  const resumed = await ws.json("retry", "last");
  assertEnded(resumed, 0, { succeeded: 10 });
  assert.match(resumed.stderr, /Warning: .* has used 10 of 12/);
  assert.deepEqual(postedIds(api.requests), upTo(10));

  const refused = await ws.run(...command);
  assert.equal(refused.code, 3);
  assert.match(refused.stderr, /10 tasks per month for recipe r.*Nothing ran/);
  assert.equal((await ws.run(...command, "--dry-run")).code, 0);
});

test("the hub holds low priority back first, and resumes it by itself", async (t) => {
  const api = await mockServer(t);
  const config = (calls) => ({
    "galley.yaml": {
      groups: { low: { priority: "low" }, high: { priority: "high" } },
      budgets: [{ calls, per: "month", pause_at: { low: "50%" } }],
    },
  });
  const recipe = (group) => ({
    group,
    trigger: { webhook: { public: true } },
    steps: [{ "http.request": { url: `${api.url}/${group}` } }],
  });
  const ws = await workspace(t, {
    ...config(4),
    "recipes/low.yaml": recipe("low"),
    "recipes/high.yaml": recipe("high"),
  });
  const hub = await startHub(ws);
  for (const name of ["low", "high"]) {
    await hub.post(name, {});
    await hub.idle();
  }
  await hub.post("low", {});
  await hub.post("high", {});
  await hub.waitFor(/has used 3 of 4|has used 2 of 4; work of low priority waits/);
  await api.received(3);
  const [budget] = (await hub.api("GET", "budgets")).json.budgets;
  assert.deepEqual([budget.state, budget.paused], ["pausing", ["low"]]);
  assert.deepEqual(
    api.requests.map(({ path }) => path),
    ["/low", "/high", "/high"],
  );

  await ws.write(config(100));
  await api.received(4);
  assert.equal(api.requests[3].path, "/low");
});
