// The example in examples/monthly-sales, and the reuse of its cached stages.

import assert from "node:assert/strict";
import { cp, readdir, utimes } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { copyRecipe, runRecipe } from "../files/support.js";
import { root, upTo, workspace } from "../support/index.js";
import { onBothEngines, writeRows } from "./support.js";

async function example(t) {
  const ws = await workspace(t);
  const filter = (path) => !/\.galley$|\.xlsx$/.test(path);
  await cp(join(root, "examples/monthly-sales"), ws.dir, { recursive: true, filter });
  return ws;
}

async function recordsOf(ws, path) {
  const [header, ...rows] = (await ws.read(path)).trim().split("\n");
  const names = header.split(",");
  return rows.map((row) => Object.fromEntries(row.split(",").map((cell, i) => [names[i], cell])));
}

/** The report, worked out in cents with no SQL. */
async function expectedReport(ws) {
  const regions = new Map((await recordsOf(ws, "stores.csv")).map((s) => [s.store, s.region]));
  const groups = new Map();
  for (const name of await readdir(ws.path("sales"))) {
    for (const { date, store, quantity, price } of await recordsOf(ws, `sales/${name}`)) {
      const key = `${regions.get(store)} Q${Math.ceil(date.slice(5, 7) / 3)}`;
      if (!groups.has(key)) groups.set(key, { stores: new Set(), cents: 0 });
      groups.get(key).stores.add(store);
      groups.get(key).cents += quantity * Math.round(price * 100);
    }
  }
  return [...groups.keys()].sort().map((key) => {
    const [region, quarter] = key.split(" ");
    const { stores, cents } = groups.get(key);
    return { region, quarter, stores: stores.size, revenue: cents / 100 };
  });
}

/** Runs the example, checks its workbook, and gives the inputs of each query that was reused. */
async function report(ws, engine) {
  const run = await ws.run("run", "recipes/report.yaml", "--input", `engine=${engine}`);
  assert.equal(run.code, 0, run.stdout + run.stderr);
  const { rows } = await runRecipe(ws, copyRecipe({ path: "report.xlsx" }));
  assert.deepEqual(rows, await expectedReport(ws));
  return [...run.stderr.matchAll(/reused the cached result of the query over (.*)/g)].map(
    ([, inputs]) => inputs,
  );
}

const edit = async (ws, path, from, to) =>
  ws.write({ [path]: (await ws.read(path)).replace(from, to) });

onBothEngines("twelve files become a report, and only what changed reruns", async (t, engine) => {
  const ws = await example(t);
  assert.equal((await readdir(ws.path("sales"))).length, 12);
  assert.deepEqual(await report(ws, engine), []);
  await utimes(ws.path("stores.csv"), 1, 1);
  assert.deepEqual(await report(ws, engine), ["sales", "stores, quarters"]);
  await edit(ws, "stores.csv", "Kiel,North", "Kiel,South");
  assert.deepEqual(await report(ws, engine), ["sales"]);
  await edit(ws, "recipes/report.yaml", "count(*)", "count(store)");
  assert.deepEqual(await report(ws, engine), ["sales"]);
  await edit(ws, "sales/2025-03.csv", /\n$/, "\n2025-03-31,007,1,0.01\n");
  assert.deepEqual(await report(ws, engine), []);
});

test("a cached result serves only the same parameters, and only while it is young", async (t) => {
  const ws = await workspace(t);
  async function draw(n) {
    const step = { sql: "SELECT :n AS n, hex(randomblob(8)) AS mark", params: { n } };
    const steps = [{ id: "drawn", cache: "1h", "sql.query": step }, writeRows("=drawn")];
    return (await runRecipe(ws, { steps })).rows[0].mark;
  }
  const kept = () => readdir(ws.path(".galley/cache/queries"));
  const first = await draw(1);
  assert.notEqual(await draw(2), first);
  assert.equal(await draw(1), first);
  for (const name of await kept()) await utimes(ws.path(`.galley/cache/queries/${name}`), 1, 1);
  const second = await draw(1);
  assert.notEqual(second, first);

  await ws.write(Object.fromEntries(upTo(2000).map((i) => [`.galley/cache/queries/${i}`, ""])));
  assert.equal(await draw(1), second);
  await draw(3);
  assert.equal((await kept()).length, 2000);
  assert.equal(await draw(1), second);
});
