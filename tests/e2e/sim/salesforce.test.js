// The Salesforce simulator as jsforce, an independent client, sees it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import jsforce from "@jsforce/jsforce-node";
import { credentials, start } from "../../../sim/salesforce/index.js";

async function connect(t) {
  const sim = await start();
  t.after(() => sim.close());
  const { client_id: clientId, client_secret: clientSecret } = credentials;
  const oauth2 = { loginUrl: sim.url, clientId, clientSecret };
  const org = new jsforce.Connection({ oauth2, instanceUrl: sim.url, version: "62.0" });
  await org.authorize({ grant_type: "client_credentials" });
  return { sim, org, accounts: org.sobject("Account") };
}

const numbered = (count) =>
  Array.from({ length: count }, (_, i) => ({ Ext__c: `A-${i}`, Name: `Firm ${i}` }));

test("one record is created, read, updated, upserted and deleted", async (t) => {
  const { org, accounts } = await connect(t);
  const { id } = await accounts.create({ Name: "Acme", Ext__c: "A-1", Phone: "1" });
  await accounts.update({ Id: id.slice(0, 15), Phone: null });
  const upserted = await accounts.upsert({ Ext__c: "a-1", Name: "Acme 2" }, "Ext__c");
  assert.deepEqual([upserted.id, upserted.created], [id, false]);
  const { Name, Phone } = await accounts.retrieve(id);
  assert.deepEqual([Name, Phone], ["Acme 2", null]);
  await accounts.destroy(id);
  await assert.rejects(accounts.destroy(id), { errorCode: "ENTITY_IS_DELETED" });
  assert.equal((await org.query("SELECT Id FROM Account", { scanAll: true })).totalSize, 1);
  assert.equal(org.limitInfo.apiUsage.limit, 100_000);
});

test("collections report each record, and all-or-none undoes the rest", async (t) => {
  const { sim, accounts } = await connect(t);
  const records = [{ Ext__c: "A", Name: "a" }, { Ext__c: "B" }];
  const codes = (results) => results.map((result) => result.errors[0]?.statusCode);
  assert.deepEqual(codes(await accounts.upsert(records, "Ext__c", { allOrNone: true })), [
    "ALL_OR_NONE_OPERATION_ROLLED_BACK",
    "REQUIRED_FIELD_MISSING",
  ]);
  assert.equal(sim.state().counts.Account, 0);
  assert.deepEqual(codes(await accounts.upsert(records, "Ext__c")), [
    undefined,
    "REQUIRED_FIELD_MISSING",
  ]);
  assert.deepEqual(codes(await accounts.upsert([records[0], records[0]], "Ext__c")), [
    "DUPLICATE_VALUE",
    "DUPLICATE_VALUE",
  ]);
  await assert.rejects(accounts.create(numbered(201)), { errorCode: "EXCEEDED_ID_LIMIT" });
  assert.deepEqual([sim.calls().data, sim.calls().auth], [4, 1]);
});

test("queries page, follow relationships and are strict about escapes", async (t) => {
  const { sim, org } = await connect(t);
  const [AccountId] = await sim.control("records", { object: "Account", records: numbered(2450) });
  await org.sobject("Contact").create({ LastName: "O'Neil\\", Account: { Ext__c: "A-0" } });
  const all = await org.query("SELECT Id FROM Account", { autoFetch: true });
  assert.equal(new Set(all.records.map((record) => record.Id)).size, 2450);

  const [contact] = await org
    .sobject("Contact")
    .find({ "Account.Name": { $like: "firm%" } }, ["AccountId", "Account.Name"]);
  assert.deepEqual([contact.AccountId, contact.Account.Name], [AccountId, "Firm 0"]);
  const parents = await org.query(
    `SELECT (SELECT LastName FROM Contacts) FROM Account WHERE Id = '${AccountId}'`,
  );
  assert.equal(parents.records[0].Contacts.records[0].LastName, "O'Neil\\");

  const count = (literal) => org.query(`SELECT COUNT() FROM Contact WHERE LastName = ${literal}`);
  assert.equal((await count("'O\\'Neil\\\\'")).totalSize, 1);
  for (const literal of ["'O''Neil'", "'Anne\\-Marie'"]) {
    await assert.rejects(async () => count(literal), { errorCode: "MALFORMED_QUERY" });
  }
});

test("describe, updated and deleted", async (t) => {
  const { sim, accounts } = await connect(t);
  const key = (await accounts.describe()).fields.find((field) => field.name === "Reltio_Id__c");
  assert.ok(key.externalId && key.unique);
  const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000);
  const records = [false, true].map((IsDeleted) => ({ IsDeleted, SystemModstamp: minutesAgo(5) }));
  const [kept, gone] = await sim.control("records", { object: "Account", records });
  assert.deepEqual((await accounts.updated(minutesAgo(10), minutesAgo(0))).ids, [kept]);
  assert.equal((await accounts.deleted(minutesAgo(10), minutesAgo(0))).deletedRecords[0].id, gone);
});

test("bulk jobs load and read back awkward text", async (t) => {
  const { sim, org } = await connect(t);
  sim.set({ pollsInProgress: 1 });
  org.bulk2.pollInterval = 1;
  const input = [...numbered(4), { Ext__c: "Q", Name: 'a, "b"\nc' }, { Ext__c: "N", Name: null }];
  const job = { object: "Account", operation: "upsert", externalIdFieldName: "Ext__c", input };
  const { successfulResults, failedResults } = await org.bulk2.loadAndWaitForResults(job);
  assert.equal(successfulResults.length, 5);
  assert.match(failedResults[0].sf__Error, /^REQUIRED_FIELD_MISSING:.*:Name --$/);

  const names = [];
  const stream = await org.bulk2.query("SELECT Name FROM Account ORDER BY Ext__c");
  await once(
    stream.on("record", (record) => names.push(record.Name)),
    "end",
  );
  assert.deepEqual(
    names,
    input.slice(0, 5).map((record) => record.Name),
  );
});

test("a merge keeps the master and moves the children", async (t) => {
  const { sim, org } = await connect(t);
  const [Id, duplicate] = await sim.control("records", { object: "Account", records: numbered(2) });
  const children = await sim.control("records", {
    object: "Contact",
    records: [{ AccountId: duplicate }],
  });
  const request = {
    masterRecord: { type: "Account", Id, Name: "A & B" },
    recordToMergeIds: [duplicate],
  };
  const [merged, repeated] = await org.soap.merge([request, request]);
  assert.deepEqual(
    [merged.success, merged.mergedRecordIds, merged.updatedRelatedIds],
    [true, [duplicate], children],
  );
  assert.equal(repeated.errors[0].statusCode, "ENTITY_IS_DELETED");
  assert.deepEqual(
    sim.state({ object: "Account" }).map((row) => row.Name),
    ["A & B"],
  );
});

test("reusing a rotated refresh token revokes the live one", async (t) => {
  const { sim, org } = await connect(t);
  sim.set({ rotateRefreshTokens: true });
  const { refresh_token: next } = await org.oauth2.refreshToken(credentials.refresh_token);
  for (const token of [credentials.refresh_token, next]) {
    await assert.rejects(org.oauth2.refreshToken(token), { name: "invalid_grant" });
  }
});

test("a spent quota refuses calls", async (t) => {
  const { sim, accounts } = await connect(t);
  sim.set({ dailyLimit: 1 });
  await accounts.create({ Name: "a" });
  await assert.rejects(accounts.create({ Name: "b" }), { errorCode: "REQUEST_LIMIT_EXCEEDED" });
});

test("dataset parts are joined in order, then gunzipped", async (t) => {
  const { sim, org } = await connect(t);
  const headers = org.sobject("InsightsExternalData");
  const { id } = await headers.create({
    EdgemartAlias: "Orders",
    Format: "Csv",
    Operation: "Overwrite",
    Action: "None",
  });
  const bytes = gzipSync('Key,Note\n1,"a\nb"\n2,c\n');
  for (const [PartNumber, part] of [
    [2, bytes.subarray(20)],
    [1, bytes.subarray(0, 20)],
  ]) {
    await org
      .sobject("InsightsExternalDataPart")
      .create({ InsightsExternalDataId: id, PartNumber, DataFile: part.toString("base64") });
  }
  await headers.update({ Id: id, Action: "Process" });
  assert.equal((await headers.retrieve(id)).Status, "Completed");
  assert.deepEqual(sim.state().datasets.Orders.rows, [
    ["1", "a\nb"],
    ["2", "c"],
  ]);
});

test("an outbound message comes back until it gets the Ack body", async (t) => {
  const { sim, accounts } = await connect(t);
  const messages = [];
  const ack =
    "<Envelope><Body><notificationsResponse><Ack>true</Ack></notificationsResponse></Body></Envelope>";
  const receiver = createServer(async (request, response) => {
    response.setHeader("Connection", "close");
    response.end(messages.push(await text(request)) > 1 ? ack : "ok");
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  t.after(() => receiver.close());
  sim.set({ outboundUrl: `http://127.0.0.1:${receiver.address().port}/hook` });
  await accounts.create({ Name: "A & B" });
  await sim.control("outbound");
  assert.deepEqual(await sim.control("outbound"), {
    messages: 2,
    acknowledged: 1,
    dropped: 0,
    pending: 0,
  });
  assert.equal(messages[1], messages[0]);
  assert.match(messages[0], /<sf:Name>A &amp; B<\/sf:Name>/);
});
