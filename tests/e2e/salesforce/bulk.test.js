import assert from "node:assert/strict";
import { test } from "node:test";
import { assertSucceeded, connect, firms, range, retry, upsert } from "./org.js";

const create = {
  id: "made",
  "salesforce.create": { object: "Account", record: "=row", api: "bulk" },
  retry,
};

test("writes move to one Bulk job above 10,000 records, and not before", async (t) => {
  const org = await connect(t);
  const small = await org.each(firms(10_000), upsert());
  assert.deepEqual([small.json.calls, org.calls("bulk.create")], [50, 0]);
  const large = await org.each(firms(10_001), upsert());
  assertSucceeded(large);
  assert.deepEqual(
    [large.json.calls, org.calls("bulk.create"), org.stored().length],
    [5, 1, 10_001],
  );
});

test("in a Bulk job null clears, absence keeps, and any text arrives", async (t) => {
  const org = await connect(t);
  await org.seed(
    "Account",
    firms(4).map((row) => ({ ...row, Phone: "1" })),
  );
  const changes = [{ Phone: null }, { Name: 'a, "b"\r\nc' }, { Phone: "" }, { Phone: "#N/A" }];
  assertSucceeded(
    await org.each(
      changes.map((row, i) => ({ Ext__c: `A-${i}`, ...row })),
      upsert({ api: "bulk" }),
    ),
  );
  assert.deepEqual(
    org.stored().map((row) => [row.Name, row.Phone]),
    [
      ["Firm 0", null],
      ['a, "b"\r\nc', "1"],
      ["Firm 2", null],
      ["Firm 3", "#N/A"],
    ],
  );
});

test("shuffled and respelled results reach the right records", async (t) => {
  const org = await connect(t);
  const rule = { object: "Account", field: "Name" };
  org.sim.set({
    bulkEmpty204: true,
    rowErrors: [
      { ...rule, values: ["N2"], code: "FIELD_CUSTOM_VALIDATION_EXCEPTION", message: "Not: this" },
      { ...rule, values: ["N3"], code: "UNABLE_TO_LOCK_ROW", message: "held", times: 1 },
    ],
  });
  // The last differs from the first only in a number, which the results do not spell as we did.
  const rows = range(6, (i) => ({ Name: `N${i % 5}`, AnnualRevenue: 640 + i }));
  await org.each(rows, create, org.save({ id: "=made.id", revenue: "=row.AnnualRevenue" }));
  const revenues = new Map(org.stored().map((row) => [row.Id, row.AnnualRevenue]));
  assert.deepEqual(
    (await org.output()).map(({ id }) => revenues.get(id)),
    [640, 641, 643, 644, 645],
  );
  assert.equal(revenues.size, 5);
  assert.deepEqual(
    (await org.errors()).map((error) => error.message),
    ["Not: this"],
  );

  const numbered = range(3, (i) => ({ Name: "x", Customer_Number__c: 100 + i }));
  assertSucceeded(await org.each(numbered, upsert({ key: "Customer_Number__c", api: "bulk" })));
});

test("every row of a failed job is accounted for", async (t) => {
  const org = await connect(t);
  org.sim.set({ bulkFailsAfter: 3, bulkLosesRows: 1 });
  const { json } = await org.each(firms(5), create);
  assert.deepEqual([json.records.succeeded, json.records.failed, json.records.in_doubt], [2, 2, 1]);
  assert.match((await org.errors()).at(-1).message, /ended as Failed.*the job was cut short/);
});

for (const fault of [
  { name: "bulk.upload" },
  { name: "bulk.close", after: true },
  { name: "bulk.results" },
]) {
  test(`a crash or a lost reply at ${fault.name} creates each record once`, async (t) => {
    const org = await connect(t);
    const rows = range(3, (i) => ({ Name: `N${i}` }));
    await org.crash(await org.prepare(org.loop([create]), rows), fault);
    assertSucceeded(await org.ws.json("retry", "last"));
    assert.equal(org.stored().length, 3);

    org.sim.fault({ ...fault, drop: true });
    assertSucceeded(await org.each(rows, create));
    assert.equal(org.stored().length, 6);
  });
}

test("a quota that runs out while a job is awaited pauses, and the same job is collected", async (t) => {
  const org = await connect(t);
  org.sim.set({ dailyLimit: 5 });
  const { code } = await org.each(
    range(3, (i) => ({ Name: `N${i}` })),
    create,
  );
  assert.deepEqual([code, org.stored().length], [3, 3]);
  org.sim.set({ dailyLimit: 100 });
  assertSucceeded(await org.ws.json("retry", "last"));
  assert.deepEqual([org.stored().length, org.calls("bulk.create")], [3, 1]);
});
