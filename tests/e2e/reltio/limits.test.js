// Reltio's tokens, its export service's refusals, and what a retry may leave out.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { start } from "../../../sim/reltio/index.js";
import { jsonLines, mockServer } from "../support/index.js";
import { connected, range } from "../support/vendor.js";

const upsert = (more) => ({
  "reltio.upsert_entity": { type: "Individual", source: "CRM", crosswalk: "=event.id", ...more },
});
const people = (count) => range(count, (i) => ({ id: `p${i}` }));
const history = (sim) => sim.calls().log.map(({ kind, status }) => `${kind} ${status}`);

test("renews a token before it ends, and takes the same one back", async (t) => {
  const { sim, each } = await connected(t, start, { concurrency: 1 });
  const { token_url, client_id, client_secret } = sim.connection;
  const granted = await fetch(token_url, {
    method: "POST",
    headers: { authorization: `Basic ${btoa(`${client_id}:${client_secret}`)}` },
    body: new URLSearchParams({ grant_type: "client_credentials" }),
  });
  const json = { ...(await granted.json()), expires_in: 1 };
  sim.clearCalls();
  sim.fault({ kind: "auth", reply: { json } });
  sim.fault({ kind: "data", delayMs: 900 });
  assert.equal((await each(people(3), upsert({ max_batch: 1 }))).code, 0);
  assert.deepEqual(history(sim), ["auth 200", "data 200", "auth 200", "data 200", "data 200"]);
});

test("never has one crosswalk in two requests at once", async (t) => {
  const { sim, each } = await connected(t, start);
  sim.fault({ kind: "data", delayMs: 100 });
  const events = ["old", "new"].map((Name) => ({ id: "p", Name }));
  await each(events, upsert({ max_batch: 1, attributes: { Name: "=event.Name" } }));
  assert.equal(sim.state().entities[0].attributes.Name[0].value, "new");
});

test("a failed add_crosswalk is retried although another reached the entity", async (t) => {
  const { sim, ws } = await connected(t, start);
  await sim.control("seed", { count: 1 });
  const [{ uri }] = sim.state().entities;
  const add = { uri, source: "=event.source", crosswalk: "7" };
  await ws.write({
    "r.yaml": { trigger: { events: {} }, steps: [{ "reltio.add_crosswalk": add }] },
    "events.jsonl": jsonLines([{ source: "Salesforce" }, { source: "CRM" }]),
  });
  sim.fault({ name: "entities.write", reply: { status: 400 } });
  assert.equal((await ws.json("run", "r.yaml", "--events", "events.jsonl")).json.records.failed, 1);
  await ws.run("retry", "last");
  assert.equal(sim.state().entities[0].crosswalks.length, 3);
});

test("an export pauses at the tenant's task limit, and is never started twice", async (t) => {
  const { sim, ws, stream } = await connected(t, start);
  await sim.control("seed", { count: 2 });
  sim.set({ exportTasksMax: 0 });
  const { code, text } = await stream({ "reltio.export": {} });
  assert.equal(code, 3);
  assert.match(text, /PERIODIC_TASKS_PER_TENANT_LIMIT_EXCEEDED.*running tasks/);

  sim.set({ exportTasksMax: 5 });
  sim.clearCalls();
  for (const name of ["export.poll", "export.manifest"]) {
    sim.fault({ name, reply: { status: 500 } });
    assert.equal((await ws.run("retry", "last")).code, 3);
  }
  assert.equal((await ws.run("retry", "last")).code, 0);
  assert.equal(sim.calls().byName["export.start"], 1);
  assert.equal((await ws.readJsonLines("out.jsonl")).length, 2);
});

test("an export's bucket keys go only with its start, and are never shown", async (t) => {
  const export_bucket = { s3Bucket: "our-exports", awsSecretKey: "hush-hush-key" };
  const complaint = `cannot write with ${export_bucket.awsSecretKey}`;
  const replies = [
    { status: 400, json: { errorCode: 1, errorMessage: complaint } },
    { json: { taskIds: ["t1"] } },
    { json: { status: "FAILED", error: complaint } },
  ];
  const jobs = await mockServer(t, () => replies.shift());
  const { ws, stream } = await connected(t, start, { jobs_url: jobs.url, export_bucket });
  for (let i = 0; i < 2; i++) {
    const { text } = await stream({ "reltio.export": {} });
    assert.match(text, /cannot write with \*\*\*/);
    assert.doesNotMatch(text + (await ws.run("jobs", "show", "last")).stdout, /hush/);
  }
  assert.deepEqual(
    jobs.requests.map(({ headers }) => headers.awssecretkey),
    ["hush-hush-key", "hush-hush-key", undefined],
  );
});

test("an event that inflates past the limit fails alone", async (t) => {
  const { each } = await connected(t, start);
  const packed = (size) =>
    gzipSync(`{"type":"MATCHES_CHANGED"${" ".repeat(size)}}`).toString("base64");
  const { out } = await each([{ body: packed(70 << 20) }, { body: packed(1000) }], {
    "reltio.read_event": { message: "=event" },
  });
  assert.match(out[0].message, /expands|larger|limit/);
  assert.equal(out[1].type, "MATCHES_CHANGED");
});
