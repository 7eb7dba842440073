import assert from "node:assert/strict";
import { test } from "node:test";
import { assertSucceeded, connect, firms, range, refusal, retry, upsert } from "./org.js";

const rule = (values, code, message, times) => ({
  object: "Account",
  field: "Ext__c",
  values,
  code,
  message,
  times,
});

test("of 200, one breaks a rule and three are locked: only those are sent again", async (t) => {
  const org = await connect(t);
  const wrapped =
    "AccountTrigger: System.DmlException: UNABLE_TO_LOCK_ROW, unable to obtain exclusive access";
  org.sim.set({
    rowErrors: [
      rule(["A-7"], "FIELD_CUSTOM_VALIDATION_EXCEPTION", "Firm 7 is under embargo"),
      rule(["A-20", "A-21"], "UNABLE_TO_LOCK_ROW", "unable to obtain exclusive access", 1),
      rule(["A-150"], "CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY", wrapped, 1),
    ],
  });
  const first = await org.each(firms(200), upsert());
  assert.deepEqual([first.code, first.json.calls, org.stored().length], [1, 2, 199]);
  assert.deepEqual(org.sim.state().writes[1].keys, ["A-20", "A-21", "A-150"]);
  const [error, ...others] = await org.errors();
  assert.deepEqual(
    [error.code, error.message, others],
    ["FIELD_CUSTOM_VALIDATION_EXCEPTION", "Firm 7 is under embargo", []],
  );

  org.sim.set({ rowErrors: [] });
  assertSucceeded(await org.ws.json("retry", "last"));
  assert.deepEqual(
    org.sim
      .state()
      .writes.slice(2)
      .map((write) => write.keys),
    [["A-7"]],
  );
  assert.equal(org.stored().length, 200);
});

test("a row that stays locked is given up and reported", async (t) => {
  const org = await connect(t);
  org.sim.set({ rowErrors: [rule(["A-1"], "UNABLE_TO_LOCK_ROW", "held")] });
  const { json } = await org.each(firms(3), upsert());
  assert.deepEqual([json.calls, json.records.failed], [3, 1]);
  assert.equal((await org.errors())[0].code, "UNABLE_TO_LOCK_ROW");
});

test("with on_error: stop, nothing after the failed record stands", async (t) => {
  const org = await connect(t);
  org.sim.set({ rowErrors: [rule(["A-3", "A-6"], "FIELD_CUSTOM_VALIDATION_EXCEPTION", "no")] });
  await org.run(org.loop([upsert()], { on_error: "stop" }), firms(10));
  assert.deepEqual(
    org.stored().map((row) => row.Ext__c),
    ["A-0", "A-1", "A-2"],
  );
});

test("a repeated key goes in a later call, and a key that two rows hold is an error", async (t) => {
  const org = await connect(t);
  const rows = [
    { Ext__c: "k", Name: "old" },
    { Ext__c: "b", Name: "b" },
    { Ext__c: "K", Name: "new" },
  ];
  assertSucceeded(await org.each(rows, upsert()));
  assert.deepEqual(
    org.stored().map((row) => row.Name),
    ["new", "b"],
  );

  await org.seed(
    "Account",
    range(2, () => ({ Legacy_Id__c: "twin" })),
  );
  await org.each([{ Legacy_Id__c: "twin", Name: "x" }], upsert({ key: "Legacy_Id__c" }));
  assert.equal((await org.errors())[0].code, "DUPLICATE_EXTERNAL_ID");
});

test("awkward keys and values arrive as they are, in the field's type", async (t) => {
  const org = await connect(t);
  const record = {
    ext__c: "=row.key",
    NAME: "O'Neil\\",
    AnnualRevenue: "=row.revenue",
    Active__c: "Yes",
    Regions__c: ["EU", "US"],
    Last_Synced__c: "2026-03-01 10:30:00+01:00",
    Phone: null,
  };
  await org.seed("Account", [{ Ext__c: "a/b ü", Phone: "1", Website: "kept" }]);
  const rows = ["a/b ü", "kim@example.inc"].map((key) => ({ key, revenue: "1234567890123456.78" }));
  assertSucceeded(await org.each(rows, upsert({ record })));
  const [first, second] = org.stored();
  assert.deepEqual(
    [
      first.Name,
      `${first.AnnualRevenue}`,
      first.Active__c,
      first.Regions__c,
      first.Last_Synced__c,
      first.Phone,
      first.Website,
      second.Ext__c,
    ],
    [
      "O'Neil\\",
      "1234567890123456.78",
      true,
      "EU;US",
      "2026-03-01T09:30:00.000+0000",
      null,
      "kept",
      "kim@example.inc",
    ],
  );
});

test("a record that would get the whole call refused fails alone", async (t) => {
  const org = await connect(t);
  const [a, b, c, d, e] = firms(5);
  const rows = [
    a,
    { ...b, Phoen: "1" },
    { ...c, AnnualRevenue: "lots" },
    { ...d, NumberOfEmployees: 1.5 },
    e,
  ];
  await org.each(rows, upsert());
  assert.deepEqual(
    org.stored().map((row) => row.Ext__c),
    ["A-0", "A-4"],
  );
  const messages = (await org.errors()).map((error) => error.message).join("\n");
  assert.match(messages, /did you mean Phone\?\n.*AnnualRevenue takes a number.*\n.*deserialize/);
});

test("Accounts are written before the Contacts that name them, and both in batches", async (t) => {
  for (const parent of [{ Account: { Ext__c: "=row.Ext__c" } }, { AccountId: "=account.id" }]) {
    const org = await connect(t);
    const contact = upsert({
      object: "Contact",
      record: { Ext__c: "=row.Ext__c", LastName: "=row.Name", ...parent },
    });
    const result = await org.each(firms(400), { id: "account", ...upsert() }, contact);
    assertSucceeded(result);
    assert.equal(result.json.calls, 4);
    const accounts = new Map(org.stored().map((row) => [row.Ext__c, row.Id]));
    assert.equal(
      org.stored("Contact").filter((row) => row.AccountId === accounts.get(row.Ext__c)).length,
      400,
    );
  }
});

test("search, then create if missing, makes each record once", async (t) => {
  const org = await connect(t);
  await org.seed("Contact", [{ Email: "p0@example.com" }]);
  const result = await org.each(
    range(100, (i) => ({ email: `P${i % 50}@example.com` })),
    {
      id: "known",
      "salesforce.search": { object: "Contact", where: { Email: "=row.email" }, fields: "Id" },
    },
    {
      if: "=!known.found",
      then: [
        {
          "salesforce.create": {
            object: "Contact",
            record: { LastName: "P", Email: "=row.email" },
          },
        },
      ],
    },
  );
  assertSucceeded(result);
  assert.deepEqual([org.stored("Contact").length, org.calls("collection.create")], [50, 1]);
  // First sightings, the repeat of the known Contact, and the repeats that wait for the create.
  assert.ok(org.calls("query") <= 3);
});

test("after a lost reply an upsert is sent again, and a create is not", async (t) => {
  const org = await connect(t);
  org.sim.fault({ name: "collection.upsert", after: true, drop: true });
  assertSucceeded(await org.each(firms(2), upsert()));

  org.sim.fault({ name: "collection.create", after: true, drop: true });
  const create = {
    "salesforce.create": { object: "Account", record: { Name: "=row.Name" } },
    retry,
  };
  const { json } = await org.each(firms(2), create);
  assert.deepEqual([json.records.in_doubt, org.stored().length], [2, 4]);
});

test("a create with a key is looked up after a lost reply", async (t) => {
  for (const after of [true, false]) {
    const org = await connect(t);
    org.sim.fault({ name: "collection.create", after, drop: true });
    const create = {
      "salesforce.create": { object: "Account", key: "Ext__c", record: "=row" },
      retry,
    };
    assertSucceeded(await org.each(firms(3), create));
    assert.deepEqual([org.stored().length, org.calls("collection.create")], [3, after ? 1 : 2]);
  }
});

test("passing faults of the front end are outlasted", async (t) => {
  const replies = [
    ...[406, 420, 502, 503].map((status) => ({ status, body: "<html>busy</html>" })),
    refusal(403, "REQUEST_LIMIT_EXCEEDED", "ConcurrentPerOrgLongTxn Limit exceeded"),
    refusal(400, "UNABLE_TO_LOCK_ROW"),
  ];
  const org = await connect(t);
  replies.forEach((reply) => org.sim.fault({ name: "collection.upsert", reply }));
  org.sim.fault({ name: "collection.upsert", cut: true });
  const result = await org.each(firms(2), { ...upsert(), retry: { ...retry, attempts: 8 } });
  assertSucceeded(result);
  assert.deepEqual([result.json.calls, org.stored().length], [8, 2]);
});

test("update and delete find records by Id or by an external id", async (t) => {
  const org = await connect(t);
  const ids = await org.seed("Account", firms(4));
  const update = {
    object: "Account",
    key: "Ext__c",
    record: { Ext__c: "=row.Ext__c", Phone: "7" },
  };
  const { json } = await org.each(firms(5), { "salesforce.update": update });
  assert.deepEqual([json.calls, (await org.errors())[0].code], [2, "not_found"]);
  assert.deepEqual(
    org.stored().map((row) => row.Phone),
    ["7", "7", "7", "7"],
  );

  const remove = (inputs) => [
    { id: "gone", "salesforce.delete": { object: "Account", id: "=row.id", ...inputs } },
    org.save("=gone"),
  ];
  assertSucceeded(await org.each([{ id: ids[0].slice(0, 15) }, { id: ids[0] }], ...remove()));
  assert.deepEqual(
    (await org.output()).map((row) => row.deleted),
    [true, false],
  );
  assertSucceeded(await org.each([{ id: "a-1" }, { id: "nobody" }], ...remove({ key: "Ext__c" })));
  assert.deepEqual(
    org.stored().map((row) => row.Id),
    ids.slice(2),
  );
});

test("merges share a call, outlive an expired session, and are looked up after a lost reply", async (t) => {
  const org = await connect(t);
  const ids = await org.seed(
    "Account",
    range(6, () => ({ Name: "x", Phone: "1" })),
  );
  const children = await org.seed("Contact", [{ AccountId: ids[1] }]);
  const record = { Name: "A & <B>", Phone: null };
  const merge = {
    id: "merge",
    "salesforce.merge": { object: "Account", id: "=row.id", duplicates: "=row.other", record },
    retry,
  };
  const pair = (i) => ({ id: ids[i], other: ids[i + 1] });

  const expired = "<Fault><faultcode>sf:INVALID_SESSION_ID</faultcode></Fault>";
  org.sim.fault({ name: "merge", reply: { status: 500, body: expired } });
  assertSucceeded(await org.each([pair(0), pair(2)], merge, org.save("=merge")));
  assert.deepEqual((await org.output())[0], { id: ids[0], merged: [ids[1]], moved: children });
  assert.deepEqual([org.calls("merge"), org.calls("token")], [2, 2]);

  org.sim.fault({ name: "merge", after: true, drop: true });
  assertSucceeded(await org.each([pair(4)], merge));
  assert.equal(org.calls("merge"), 3);
  assert.deepEqual(
    org.stored().map((row) => [row.Name, row.Phone]),
    range(3, () => ["A & <B>", null]),
  );
});
