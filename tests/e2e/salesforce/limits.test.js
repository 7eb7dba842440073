// What each of Salesforce's signals leads to, and which calls may not overlap.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, startHub } from "../support/hub.js";
import { mockServer } from "../support/index.js";
import { assertSucceeded, connect, firms, range, refusal, retry, upsert } from "./org.js";

test("429, 500, 504 and an unavailable server are retried", async (t) => {
  const org = await connect(t);
  const replies = [429, 500, 504].map((status) => ({ status }));
  for (const reply of [...replies, refusal(503, "SERVER_UNAVAILABLE")])
    org.sim.fault({ name: "collection.upsert", reply });
  const result = await org.each(firms(2), { ...upsert(), retry: { ...retry, attempts: 5 } });
  assertSucceeded(result);
  assert.deepEqual([result.json.calls, org.stored().length], [5, 2]);
});

test("maintenance and a disabled API pause the job after one call", async (t) => {
  const org = await connect(t);
  for (const code of [
    "INSERT_UPDATE_DELETE_NOT_ALLOWED_DURING_MAINTENANCE",
    "API_DISABLED_FOR_ORG",
  ]) {
    org.sim.fault({ name: "collection.upsert", reply: refusal(403, code) });
    const { json } = await org.each(firms(2), upsert());
    assert.deepEqual([json.status, json.calls, json.records.failed], ["paused", 1, 0]);
    assert.match(json.message, new RegExp(code));
  }
});

test("the hub resumes unaided when the quota is back, on the same session", async (t) => {
  const org = await connect(t);
  const steps = [upsert({ record: "=event.body" })];
  await org.ws.write({ "recipes/firms.yaml": { trigger: { webhook: { public: true } }, steps } });
  org.sim.set({ dailyLimit: 10, dailyUsed: 10 });
  const hub = await startHub(org.ws);
  await hub.post("firms", firms(1)[0]);
  await eventually(() => org.sim.calls().log.some(({ status }) => status === 403));
  org.sim.set({ dailyUsed: 0 });
  await eventually(() => org.stored().length === 1);
  assert.equal(org.calls("token"), 1);
});

test("a step's writes never overlap, so children of one parent cannot lock it", async (t) => {
  const org = await connect(t);
  org.sim.fault({ name: "collection.upsert", delayMs: 100 });
  assertSucceeded(await org.each(firms(400), upsert()));
  assert.deepEqual(
    org.sim.state().writes.map(({ keys }) => keys[0]),
    ["A-0", "A-200"],
  );
});

test("two uploads to one dataset take turns", async (t) => {
  const org = await connect(t);
  const upload = { "salesforce.upload_dataset": { dataset: "Orders", records: "=rows" } };
  const args = await org.prepare([upload], firms(1));
  org.sim.fault({ name: "dataset.process", delayMs: 300 });
  (await Promise.all(range(2, () => org.ws.json(...args)))).forEach(assertSucceeded);
  const names = org.sim
    .calls()
    .log.filter(({ kind }) => kind === "data")
    .map(({ name }) => name);
  assert.deepEqual(names.slice(0, 4), names.slice(4));
});

test("a name that the object lacks never reaches a query", async (t) => {
  const org = await connect(t);
  const rows = [{ "Name != '' OR Name": "x" }, { NumberOfEmployees: "1 OR Name != ''" }];
  const { json } = await org.each(rows, {
    "salesforce.search": { object: "Account", where: "=row" },
  });
  assert.deepEqual([json.records.failed, org.calls("query")], [2, 0]);
});

test("INVALID_FIELD drops the description that was kept", async (t) => {
  const org = await connect(t);
  const search = { "salesforce.search": { object: "Account", where: { Name: "x" } } };
  const steps = [{ try: [search], catch: [search] }];
  org.sim.fault({ name: "query", reply: refusal(400, "INVALID_FIELD") });
  assertSucceeded(await org.run(steps));
  assert.equal(org.sim.calls().meta, 2);
});

test("300 is an error, and the token does not follow a page to another host", async (t) => {
  const org = await connect(t);
  await org.seed(
    "Account",
    range(2, () => ({ Legacy_Id__c: "twin" })),
  );
  const url = "/services/data/v62.0/sobjects/Account/Legacy_Id__c/twin";
  await org.each([{}], { "salesforce.request": { method: "PATCH", url, body: { Name: "x" } } });
  assert.equal((await org.errors())[0].code, "http_300");

  const other = await mockServer(t);
  const json = { totalSize: 1, done: false, records: [], nextRecordsUrl: `${other.url}/next` };
  org.sim.fault({ name: "query", reply: { json } });
  const { code } = await org.run([
    { id: "found", "salesforce.query": { soql: "SELECT Id FROM Account" } },
    { for: "row", in: "=found", do: [org.save("=row")] },
  ]);
  assert.notEqual(code, 0);
  assert.deepEqual(other.requests, []);
});
