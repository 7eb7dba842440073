// Runs one case batched and with --no-batch, and shrinks a case in which the two differ.

import assert from "node:assert/strict";
import { readdir } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { jsonLines, workspace } from "../../support/index.js";

const SCHEMA = `
  PRAGMA synchronous = OFF;
  CREATE TABLE people (name TEXT COLLATE NOCASE PRIMARY KEY, friend TEXT, n INTEGER CHECK (n <> 7), v TEXT);
  CREATE TABLE accounts (id INTEGER PRIMARY KEY, email TEXT COLLATE NOCASE UNIQUE, v TEXT);
  CREATE TABLE orders (id INTEGER PRIMARY KEY, account INTEGER REFERENCES accounts, v TEXT);
  CREATE TABLE nodes (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES nodes ON DELETE CASCADE, v TEXT);
  CREATE TABLE pairs (name TEXT NOT NULL, odd INTEGER, v TEXT, PRIMARY KEY (name, odd));
  CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE UNIQUE, v TEXT);
  CREATE TABLE notes (id INTEGER PRIMARY KEY, name TEXT, v TEXT);
  INSERT INTO people VALUES ('ann', 'cy', 1, 'old'), ('di', 'bo', 2, 'old');
  INSERT INTO accounts VALUES (1, 'a@x', 'old'), (3, NULL, 'old'), (7, 'c@x', 'old');
  INSERT INTO orders VALUES (2, 1, 'old'), (4, 7, 'old');
  INSERT INTO nodes VALUES (1, NULL, 'old'), (2, 1, 'old'), (7, 2, 'old');
  INSERT INTO users VALUES (1, 'bo', 'old'), (4, 'ann', 'old');`;

/** Everything but the ids of notes, which the database assigns. */
const CONTENTS = `
  SELECT json_array('people', name, friend, n, v) AS row FROM people
  UNION ALL SELECT json_array('accounts', id, email, v) FROM accounts
  UNION ALL SELECT json_array('orders', id, account, v) FROM orders
  UNION ALL SELECT json_array('nodes', id, parent, v) FROM nodes
  UNION ALL SELECT json_array('pairs', name, odd, v) FROM pairs
  UNION ALL SELECT json_array('users', id, name, v) FROM users
  UNION ALL SELECT json_array('notes', name, v) FROM notes
  ORDER BY 1`;

async function readOutputs(ws) {
  const names = ws.exists("out") ? await readdir(ws.path("out")) : [];
  const read = async (name) => [name, await ws.readJsonLines(`out/${name}`)];
  return Object.fromEntries(await Promise.all(names.map(read)));
}

/** Gives the `result` that batching must not change, and the run's whole `summary`. */
async function run({ recipes, records }, ...options) {
  const ws = await workspace(
    { after() {} },
    {
      "galley.yaml": { connections: { target: { connector: "sqlite", path: "target.db" } } },
      "records.jsonl": jsonLines(records),
      ...Object.fromEntries(
        Object.entries(recipes).map(([name, it]) => [`recipes/${name}.yaml`, it]),
      ),
    },
  );
  try {
    await ws.query("target.db", SCHEMA);
    if (recipes.main.trigger) options.push("--events", "records.jsonl");
    const ended = await ws.run("run", "recipes/main.yaml", "--json", ...options, {
      timeout: 30_000,
    });
    if (ended.code !== 0 && ended.code !== 1) return { result: ended };
    const summary = JSON.parse(ended.stdout);
    const result = {
      code: ended.code,
      status: summary.status,
      records: summary.records,
      tasks: summary.tasks_as_written,
      steps: summary.steps
        .filter((it) => it.tasks_as_written > 0)
        .map((it) => `${it.action} ${it.line}: ${it.tasks_as_written}`),
      tables: (await ws.query("target.db", CONTENTS)).map(({ row }) => row),
      outputs: await readOutputs(ws),
    };
    return { result, summary };
  } finally {
    await ws.remove();
  }
}

export async function runBothWays(example) {
  const [batched, single] = await Promise.all([run(example), run(example, "--no-batch")]);
  return { batched, single };
}

export function assertSame({ batched, single }) {
  assert.ok(single.summary, `the job did not end: ${JSON.stringify(single.result)}`);
  assert.deepEqual(batched.result, single.result);
  assert.equal(single.summary.tasks, single.summary.tasks_as_written);
}

export async function differs(example) {
  const { batched, single } = await runBothWays(example);
  if (single.result.code === 2) return false;
  return !single.summary || !isDeepStrictEqual(batched.result, single.result);
}

const OPTIONS = ["else", "report", "collect", "on_error", "when", "padding"];

/** Copies of `part` with one thing taken out, or with one step replaced by those inside it. */
function* simpler(part) {
  if (Array.isArray(part)) {
    for (const [i, item] of [...part.entries()].reverse()) {
      const replaced = (...items) => [...part.slice(0, i), ...items, ...part.slice(i + 1)];
      yield replaced();
      const inner = item.then ?? item.try ?? item.do;
      if (inner) yield replaced(...inner);
      for (const each of simpler(item)) yield replaced(each);
    }
  } else if (part && typeof part === "object") {
    for (const [key, item] of Object.entries(part)) {
      if (OPTIONS.includes(key) && item !== undefined) yield { ...part, [key]: undefined };
      for (const each of simpler(item)) yield { ...part, [key]: each };
    }
  }
}

/** The smallest case found within `tries` that still differs. */
export async function shrink(example, tries = 400) {
  let smallest = { records: example.records, recipes: example.recipes };
  for (let at = 0, sinceGain = 0; tries-- > 0;) {
    const candidates = [...simpler(smallest)];
    if (sinceGain >= candidates.length) break;
    const candidate = candidates[at % candidates.length];
    if (await differs(candidate)) [smallest, sinceGain] = [candidate, 0];
    else [at, sinceGain] = [at + 1, sinceGain + 1];
  }
  return smallest;
}
