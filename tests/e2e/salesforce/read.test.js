import assert from "node:assert/strict";
import { test } from "node:test";
import { assertSucceeded, connect, firms, range, refusal, retry } from "./org.js";

const querySteps = (org, inputs) => [
  { id: "found", "salesforce.query": inputs, retry },
  { for: "row", in: "=found", do: [org.save("=row")] },
];

async function query(org, soql, inputs) {
  assertSucceeded(await org.run(querySteps(org, { soql, ...inputs })));
  return org.output();
}

test("gets in a loop share a call, and ids that differ only in case stay apart", async (t) => {
  const org = await connect(t);
  const short = ["001Ab00000XyZ12", "001Ab00000xyz12"];
  const long = await org.seed(
    "Account",
    short.map((Id) => ({ Id, Name: Id })),
  );
  const get = {
    id: "got",
    "salesforce.get": { object: "account", id: "=row.id", fields: ["name", "owner.email"] },
  };
  const rows = [...short, ...long, "001Ab00000XyZ13", "junk"].map((id) => ({ id }));
  const { json } = await org.each(rows, get, org.save("=got"));
  const both = long.map((Id, i) => ({
    Id,
    Name: short[i],
    Owner: { Email: "integration@example.com" },
  }));
  assert.deepEqual(await org.output(), [...both, ...both]);
  assert.equal(json.calls, 1);
  assert.deepEqual(
    (await org.errors()).map((error) => error.code),
    ["not_found", "MALFORMED_ID"],
  );
});

test("searches in a loop become one query, with the answers of one each", async (t) => {
  const org = await connect(t);
  const names = ["O'Neil\\", "Anne-Marie", "Ünal", "x' OR Name != '", "a\nb"];
  await org.seed(
    "Contact",
    [...names, "Ünal", "Ünal"].map((LastName, i) => ({ LastName, Title: `${i}` })),
  );
  const rows = [...names, "üNAL", "nobody"].map((name) => ({ name }));
  for (const more of [{}, { Birthdate: null, HasOptedOutOfEmail: "false" }]) {
    const search = {
      object: "Contact",
      where: { LastName: "=row.name", ...more },
      fields: "Title",
      limit: 2,
    };
    const steps = org.loop([
      { id: "s", "salesforce.search": search },
      org.save({ titles: '=s.records.pluck("Title")', more: "=s.more" }),
    ]);
    const expected = [["0"], ["1"], ["2", "5"], ["3"], ["4"], ["2", "5"], []].map((titles) => ({
      titles,
      more: titles.length === 2,
    }));
    for (const [calls, ...flags] of [[1], [7, "--no-batch"]]) {
      assert.equal((await org.run(steps, rows, ...flags)).json.calls, calls);
      assert.deepEqual(await org.output(), expected);
    }
  }
});

test("lookups are cut to fit a URI", async (t) => {
  const org = await connect(t);
  const rows = range(200, (i) => ({ Reltio_Id__c: `${"ü".repeat(30)}${i}` }));
  const ids = await org.seed("Account", rows);
  const get = { object: "Account", key: "Reltio_Id__c", id: "=row.Reltio_Id__c", fields: "Id" };
  const { json } = await org.each(rows, { id: "got", "salesforce.get": get }, org.save("=got"));
  assert.deepEqual(
    await org.output(),
    ids.map((Id) => ({ Id })),
  );
  assert.equal(json.calls, 4);
});

test("an object too wide for a URI is read by ids, then by POST", async (t) => {
  const org = await connect(t);
  await org.seed("Wide__c", [{ Name: "w", Survey_Answer_Number_800__c: "last" }]);
  const fields = range(800, (i) => `Survey_Answer_Number_${i + 1}__c`);
  const [queried] = await query(org, `SELECT ${fields} FROM Wide__c`);
  await org.each(
    [{}],
    { id: "s", "salesforce.search": { object: "Wide__c", where: { Name: "w" } } },
    org.save("=s.first"),
  );
  const [searched] = await org.output();
  assert.deepEqual(
    [queried[fields[799]], searched[fields[799]], org.calls("collection.retrieve")],
    ["last", "last", 2],
  );
});

test("a query binds its values, and gives plain rows with whole child lists", async (t) => {
  const org = await connect(t);
  const [AccountId] = await org.seed("Account", [{ Name: "O'Neil" }, { Name: "other" }]);
  await org.seed(
    "Contact",
    range(3, (i) => ({ AccountId, LastName: `${i}` })),
  );
  org.sim.set({ pageSize: 2 });
  const soql =
    "SELECT Name, (SELECT LastName FROM Contacts ORDER BY LastName) FROM Account WHERE Name IN :names";
  assert.deepEqual(await query(org, soql, { params: { names: ["O'Neil", "') OR Name != ('"] } }), [
    { Name: "O'Neil", Contacts: range(3, (i) => ({ LastName: `${i}` })) },
  ]);
  assert.deepEqual(await query(org, "SELECT COUNT() FROM Contact"), [{ count: 3 }]);
});

test("a recipe that pastes data into SOQL does not load", async (t) => {
  const org = await connect(t);
  const pasted = {
    "salesforce.query": { soql: "SELECT Id FROM Account WHERE Name = '${row.name}'" },
  };
  const { code, stderr } = await org.ws.run(...(await org.prepare(org.loop([pasted]))));
  assert.equal(code, 2);
  assert.match(stderr, /give the value in `params`/);
});

const deaths = [
  refusal(400, "INVALID_QUERY_LOCATOR"),
  refusal(400, "QUERY_TIMEOUT"),
  refusal(400, "OPERATION_TOO_LARGE"),
  refusal(401, "INVALID_SESSION_ID"),
];
for (const reply of deaths) {
  test(`a cursor that dies with ${reply.json[0].errorCode} loses and repeats no row`, async (t) => {
    const org = await connect(t);
    await org.seed("Account", firms(7));
    org.sim.set({ pageSize: 2 });
    const names = range(7, (i) => ({ Name: `Firm ${i}` }));
    const fault = { name: "query.more", skip: 1, times: reply.status === 401 ? 2 : 1, reply };
    org.sim.fault(fault);
    assert.deepEqual(await query(org, "SELECT Name FROM Account"), names);
    org.sim.fault(fault);
    assert.deepEqual(
      await query(org, "SELECT Name FROM Account ORDER BY Name DESC"),
      names.reverse(),
    );
  });
}

test("an error is never taken for the end of the rows", async (t) => {
  const org = await connect(t);
  await org.seed("Account", firms(3));
  org.sim.set({ pageSize: 2 });
  org.sim.fault({ name: "query.more", reply: { status: 414, body: "<h1>Bad Message 414</h1>" } });
  const { code } = await org.run(querySteps(org, { soql: "SELECT Name FROM Account" }));
  assert.notEqual(code, 0);
});

test("a Bulk query gives the rows that REST does, across pages", async (t) => {
  const org = await connect(t);
  const [ParentId] = await org.seed("Account", [{ Name: "parent" }]);
  const awkward = ["a\0b", '"quoted", comma', "line\r\nbreak\n", "Name"];
  await org.seed(
    "Account",
    awkward.map((Name) => ({ Name, ParentId, AnnualRevenue: 1.5, Active__c: true })),
  );
  org.sim.set({ bulkPageSize: 2 });
  const soql =
    "SELECT Name, AnnualRevenue, Active__c, CreatedDate, Parent.Name, Parent.Owner.Email FROM Account";
  const byRest = await query(org, soql);
  assert.deepEqual((await query(org, soql, { api: "bulk" })).reverse(), byRest);
  assert.deepEqual([byRest.length, org.calls("bulk.page")], [5, 3]);

  const headers = { "Sforce-Locator": "null", "Sforce-NumberOfRecords": "2" };
  org.sim.fault({ name: "bulk.page", reply: { headers, body: '"Name"\n"one"\n' } });
  const cut = await org.run(querySteps(org, { soql: "SELECT Name FROM Account", api: "bulk" }));
  assert.match(cut.json.message, /incomplete/);
});

test("a large query moves to Bulk, unless the org has no jobs left", async (t) => {
  const org = await connect(t);
  await org.seed("Account", firms(10_001));
  assert.equal((await query(org, "SELECT Id FROM Account")).length, 10_001);
  assert.deepEqual([org.calls("bulk.page"), org.calls("query.more")], [1, 0]);
  org.sim.set({ bulkQueryJobsMax: 1 });
  assert.equal((await query(org, "SELECT Id FROM Account")).length, 10_001);
  assert.deepEqual([org.calls("bulk.page"), org.calls("query.more")], [1, 5]);
});

test("changes can be read as a step, even of a wide object", async (t) => {
  const org = await connect(t);
  await org.seed("Wide__c", [{ Name: "w" }]);
  const changes = {
    id: "changed",
    "salesforce.changes": { object: "Wide__c", since: "beginning" },
  };
  assertSucceeded(
    await org.run([changes, { for: "row", in: "=changed", do: [org.save({ name: "=row.Name" })] }]),
  );
  assert.deepEqual(await org.output(), [{ name: "w" }]);
});

test("describe and request reach what the other actions do not", async (t) => {
  const org = await connect(t);
  const { json } = await org.each(
    [{}],
    { id: "schema", "salesforce.describe": { object: "lead" } },
    { id: "limits", "salesforce.request": { url: "/services/data/v62.0/limits" } },
    org.save({ name: "=schema.name", max: "=limits.body.DailyApiRequests.Max" }),
  );
  assert.deepEqual(await org.output(), [{ name: "Lead", max: 100_000 }], json.message);
});
