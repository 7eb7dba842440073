// Times `galley usage` over a year of history, written straight into the store.

import assert from "node:assert/strict";
import { recipe } from "../support/bench.js";

export const summary = "galley usage over a million jobs in a year, beside summing the jobs in SQL";

const STORE = ".galley/store.db";
const FIRST_DAY = Date.UTC(2025, 0, 1) / 86_400_000;
const DAYS = 365;
const RECIPES = 50;
const ENVIRONMENTS = 3;
const STEPS = 3;
const FAILS_EVERY = 97;

/** Each step of job `i` costs 1 task, 1 + i % 7 as written, and 2 calls. */
const fill = (/** @type {number} */ jobs) => `PRAGMA synchronous = OFF; BEGIN;
  DELETE FROM usage; DELETE FROM usage_jobs;
  INSERT INTO jobs (recipe, project, environment, status, created_us, ended_us, attempts, holder,
      lease_until_us, tasks, tasks_as_written, calls)
    SELECT 'recipe' || (i % ${RECIPES}), 'project' || (i % 5), 'env' || (i % ${ENVIRONMENTS}),
      iif(i % ${FAILS_EVERY}, 'succeeded', 'failed'), time_us, time_us, 1, 0, 0,
      ${STEPS}, ${STEPS} * (1 + i % 7), ${STEPS} * 2
    FROM (SELECT value AS i, (${FIRST_DAY} + value * ${DAYS} / ${jobs}) * 86400000000 AS time_us
      FROM generate_series(0, ${jobs - 1}));
  CREATE TEMP TABLE days AS
    SELECT ended_us / 86400000000 AS day, environment, project, recipe, status, count(*) AS jobs,
      sum(tasks_as_written) / ${STEPS} AS as_written
    FROM jobs WHERE environment LIKE 'env%' GROUP BY 1, 2, 3, 4, 5;
  INSERT INTO usage_jobs SELECT day, environment, project, recipe, status, jobs FROM days;
  INSERT INTO usage (day, environment, project, recipe, step, action, connector, connection, line,
      tasks, tasks_as_written, calls, setup_calls)
    SELECT day, environment, project, recipe, value, 'http.request', 'http', 'api', value,
      sum(jobs), sum(as_written), 2 * sum(jobs), 0
    FROM days, generate_series(1, ${STEPS}) GROUP BY 1, 2, 3, 4, 5;
  COMMIT;`;

const SUM_JOBS = `SELECT sum(tasks), sum(tasks_as_written), sum(calls), sum(status = 'failed')
  FROM jobs WHERE environment LIKE 'env%' GROUP BY environment, project, recipe`;

/** What the jobs from number `first` on add up to. */
function totalOf(/** @type {number} */ first, /** @type {number} */ jobs) {
  const total = { tasks: 0, tasks_as_written: 0, calls: 0, jobs_succeeded: 0, jobs_failed: 0 };
  for (let i = first; i < jobs; i++) {
    total.tasks += STEPS;
    total.tasks_as_written += STEPS * (1 + (i % 7));
    total.calls += STEPS * 2;
    total[i % FAILS_EVERY ? "jobs_succeeded" : "jobs_failed"]++;
  }
  return total;
}

/** @param {import("../support/bench.js").Bench} bench */
export async function run(bench) {
  const pairs = RECIPES * ENVIRONMENTS;
  const jobs = Math.max(bench.scaled(1_000_000), DAYS);
  await bench.galley("run", recipe("trivial")); // Makes the store.
  await bench.measure("sqlite3", [STORE, fill(jobs)]);
  await bench.clear();

  /** Reports on `period`, whose first job is number `first`. */
  async function usage(/** @type {string} */ period, /** @type {number} */ first) {
    const result = await bench.galley("usage", "--period", period);
    assert.deepEqual(result.json.total, totalOf(first, jobs));
    assert.equal(result.json.rows.length, Math.min(pairs, jobs - first));
    return result;
  }

  const times = await bench.race({
    "Galley, the year": () => usage("2025", 0),
    "Galley, a month": () => usage("2025-12", Math.ceil((jobs * (DAYS - 31)) / DAYS)),
    "sqlite3, summing the jobs": () => bench.measure("sqlite3", [STORE, SUM_JOBS]),
  });
  const { seconds } = times["Galley, the year"];
  bench.report("speed against summing", times["sqlite3, summing the jobs"].seconds / seconds, "×");
  bench.report("time for the year", seconds, "s", { atMost: 0.2 });
}
