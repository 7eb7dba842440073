import assert from "node:assert/strict";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { start as startReltio } from "../../../sim/reltio/index.js";
import { start as startSalesforce } from "../../../sim/salesforce/index.js";
import { credentials } from "../../../sim/salesforce/switches.js";
import { root, workspace } from "../support/index.js";

test("the cost of 10,000 Reltio events written to Salesforce", async (t) => {
  const [reltio, salesforce] = [await startReltio(), await startSalesforce()];
  t.after(() => Promise.all([reltio.close(), salesforce.close()]));
  await reltio.control("seed", { count: 10_000 });
  const events = await (await fetch(`${reltio.url}/_sim/events`)).text();
  const ws = await workspace(t, { "events.jsonl": events });
  for (const name of ["galley.yaml", "recipes"]) {
    await cp(join(root, "examples/reltio-to-salesforce", name), ws.path(name), { recursive: true });
  }
  const settings = await ws.read("galley.yaml");
  await ws.write({
    "galley.yaml": settings.replace(
      /:4101|:4102/g,
      (port) => `:${port === ":4101" ? salesforce.port : reltio.port}`,
    ),
  });

  async function run(recipe, count, ...args) {
    salesforce.reset();
    reltio.clearCalls();
    await ws.write({ "some.jsonl": `${events.split("\n", count).join("\n")}\n` });
    const { json, stderr } = await ws.json(
      "run",
      `recipes/${recipe}.yaml`,
      "--events",
      "some.jsonl",
      ...args,
    );
    assert.equal(json.records.succeeded, count, stderr);
    assert.equal(json.calls, reltio.calls().data + salesforce.calls().data);
    const names = new Set(salesforce.state({ object: "Account" }).map((account) => account.Name));
    assert.ok(names.size === count && names.has(`Company ${count}`));
    return json;
  }

  // One at a time the cost is in proportion, so a hundredth of the file shows it.
  const single = await run("per-record", 100, "--no-batch");
  assert.deepEqual([single.tasks, single.calls], [300, 200]);
  const batched = await run("per-record", 10_000);
  assert.equal(batched.tasks_as_written, 30_000);
  assert.ok(batched.calls <= 155, `${batched.calls} calls`);
  const lean = await run("read-event", 10_000);
  assert.equal(lean.calls, 50);
  assert.ok(lean.tasks < 60, `${lean.tasks} tasks`);
});

test("writing the Account's id back to Reltio stays batched", async (t) => {
  const [reltio, salesforce] = [await startReltio(), await startSalesforce()];
  t.after(() => Promise.all([reltio.close(), salesforce.close()]));
  await reltio.control("seed", { count: 400 });
  const { client_id, client_secret } = credentials;
  const crm = { connector: "salesforce", url: salesforce.url, client_id, client_secret };
  const record = { Reltio_Id__c: "=change.uri", Name: "=change.entity.from_reltio().Name" };
  const steps = [
    { id: "change", "reltio.read_event": { message: "=event" } },
    { id: "account", "salesforce.upsert": { object: "Account", key: "Reltio_Id__c", record } },
    {
      "reltio.add_crosswalk": {
        uri: "=change.uri",
        source: "Salesforce",
        crosswalk: "=account.id",
      },
    },
  ];
  const ws = await workspace(t, {
    "galley.yaml": { connections: { crm, mdm: reltio.connection } },
    "recipe.yaml": { trigger: { events: {} }, steps },
    "events.jsonl": await (await fetch(`${reltio.url}/_sim/events`)).text(),
  });
  const { json } = await ws.json("run", "recipe.yaml", "--events", "events.jsonl");
  assert.deepEqual([json.records.succeeded, json.calls], [400, 2 + 4 + 4]);
  const ids = new Map(
    salesforce.state({ object: "Account" }).map((row) => [row.Reltio_Id__c, row.Id]),
  );
  assert.ok(
    reltio.state().entities.every(({ uri, crosswalks }) => crosswalks[1].value === ids.get(uri)),
  );
});
