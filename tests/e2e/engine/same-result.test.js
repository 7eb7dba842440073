// Batching changes no result: random recipes end the same batched as with --no-batch.
//
// GALLEY_SEEDS=5000 tries that many recipes, and GALLEY_SEED=17 tries only that one.

import assert from "node:assert/strict";
import { test } from "node:test";
import { needs } from "../support/index.js";
import { assertSame, runBothWays, shrink } from "./same-result/compare.js";
import { generate } from "./same-result/generate.js";

const count = Number(process.env.GALLEY_SEEDS ?? 300);
const seeds = process.env.GALLEY_SEED
  ? [Number(process.env.GALLEY_SEED)]
  : Array.from({ length: count }, (_, i) => i + 1);

test("random recipes give the same result batched and singly", needs("sqlite3"), async (t) => {
  let cheaper = 0;
  for (const seed of seeds) {
    const example = generate(seed);
    const runs = await runBothWays(example);
    try {
      assertSame(runs);
    } catch (cause) {
      const smallest = JSON.stringify(await shrink(example));
      throw new Error(`seed ${seed} differs; it shrinks to ${smallest}\n${cause.message}`, {
        cause,
      });
    }
    if (runs.batched.summary.calls < runs.single.summary.calls) cheaper++;
  }
  t.diagnostic(`${cheaper} of ${seeds.length} recipes took fewer calls when batched`);
  if (seeds.length >= 100) assert.ok(cheaper > seeds.length / 2, `only ${cheaper} were batched`);
});

const db = (verb, table, record, id) => ({
  id,
  [`db.${verb}`]: { table, key: Object.keys(record)[0], record },
});

/** Runs `steps` for each event in `records`, and gives the batched run once both have agreed. */
async function runSame(steps, records, functions = {}) {
  const recipes = { main: { trigger: { events: {} }, steps }, ...functions };
  const runs = await runBothWays({ recipes, records });
  assertSame(runs);
  return runs.batched;
}

const save = db("upsert", "people", { name: "=event.name", n: "=event.n" });
const search = db("lookup", "people", { name: "=event.name" }, "found");
const create = db("insert", "people", { name: "=event.name" });
const account = db("upsert", "accounts", { id: "=event.id" });
const order = db("upsert", "orders", { id: "=event.id", account: "=event.id" });
const saveKid = db("upsert", "people", { name: "=event.name + kid" });

// Each has the calls that 60 records should take: one for each step that reaches the database.
const PLAIN = {
  "an upsert, with some records that the table refuses": [1, [save]],
  "an upsert of repeated keys": [
    1,
    [db("upsert", "people", { name: "k${event.n}", v: "=event.name" })],
  ],
  "a search, then a create": [2, [search, { if: "=found == null", then: [create] }]],
  "both sides of a branch": [2, [{ if: "=event.n < 5", then: [save], else: [account] }]],
  "a nested loop": [1, [{ for: "kid", in: ["a", "b", "c"], do: [saveKid] }]],
  "a parent, then its child": [2, [account, order]],
  "a try and its catch": [2, [{ try: [save], catch: [account] }]],
  "a function": [1, [{ call: { recipe: "save", with: { name: "=event.name" } } }]],
};

for (const [name, [calls, steps]] of Object.entries(PLAIN)) {
  test(`${name}: batched in full`, needs("sqlite3"), async () => {
    const records = Array.from({ length: 60 }, (_, i) => ({
      id: 100 + i,
      name: `p${i}`,
      n: i % 10,
    }));
    const called = {
      inputs: { name: {} },
      steps: [db("upsert", "people", { name: "=input.name" })],
    };
    const { summary } = await runSame(steps, records, { save: called });
    assert.ok(summary.tasks_as_written >= 54);
    assert.equal(summary.calls, calls);
  });
}
