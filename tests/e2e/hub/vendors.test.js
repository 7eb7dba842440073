// Salesforce's outbound messages, from the simulator, and HubSpot's webhooks.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { test } from "node:test";
import { credentials, start } from "../../../sim/salesforce/index.js";
import { ORG_ID } from "../../../sim/salesforce/wire.js";
import { eventually, startHub } from "../support/hub.js";
import { workspace } from "../support/index.js";

const TOKEN = "a-long-random-token-for-tests";

async function eventsOf(hub) {
  const { json } = await hub.api("GET", "events?limit=1000");
  return json.events.map(({ event }) => event).reverse();
}

async function serveAccounts(t, inputs, beside) {
  const sim = await start();
  t.after(() => sim.close());
  const { client_id, client_secret } = credentials;
  const crm = { connector: "salesforce", url: sim.url, client_id, client_secret };
  const ws = await workspace(t, {
    "galley.yaml": {
      connections: { crm: { ...crm, org_id: ORG_ID.slice(0, 15), webhook_token: TOKEN } },
    },
    "recipes/plain.yaml": { trigger: { webhook: { public: true } }, steps: [{ log: "plain" }] },
    "recipes/accounts.yaml": {
      trigger: {
        "salesforce.outbound_messages": { object: "Account", fields: ["Name"], ...inputs },
        ...beside,
      },
      steps: [{ log: "=event.Name" }],
    },
  });
  const hub = await startHub(ws);
  const aim = (url) => sim.control("switches", { outboundUrl: url, outboundRepeats: true });
  const add = (...names) =>
    sim.control("records", { object: "Account", records: names.map((Name) => ({ Name })) });
  return { sim, hub, aim, add, endpoint: `${hub.url}/hooks/accounts?token=${TOKEN}` };
}

const message = (id, { org = ORG_ID, object = "Account", prolog = "" } = {}) =>
  `${prolog}<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>
   <o:notifications xmlns:o="http://soap.sforce.com/2005/09/outbound">
   <o:OrganizationId>${org}</o:OrganizationId><o:Notification><o:Id>04lAb0000004jklIAA</o:Id>
   <o:sObject xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:type="${object}"
     xmlns="urn:sobject.enterprise.soap.sforce.com"><Id>${id}</Id><Name>Not so</Name></o:sObject>
   </o:Notification></o:notifications></e:Body></e:Envelope>`;

test("outbound messages are acknowledged, and their repeats dropped", async (t) => {
  const { sim, hub, aim, add, endpoint } = await serveAccounts(t);
  const names = Array.from({ length: 150 }, (_, i) => `A & B ${i}`);
  await aim(endpoint);
  await add(...names);
  const { acknowledged, pending, messages } = await sim.control("outbound", {});
  assert.deepEqual(
    { acknowledged, pending, messages },
    { acknowledged: 150, pending: 0, messages: 4 },
  );
  assert.deepEqual(
    (await eventsOf(hub)).map(({ Name }) => Name),
    names,
  );
});

test("a message needs the token and the org, and only its record's id is believed", async (t) => {
  const { sim, hub, add } = await serveAccounts(t);
  await add("Acme");
  const [{ Id }] = await sim.state({ object: "Account" });
  const post = (body, token = TOKEN) => hub.post(`accounts?token=${token}`, body);

  assert.equal((await post(message(Id), "wrong")).status, 401);
  for (const [body, why] of [
    [message(Id, { org: "00DAb0000009zzz" }), /another org/],
    [message(Id, { object: "Contact" }), /about Account only/],
    [message(Id, { prolog: "<!DOCTYPE Envelope>" }), /DOCTYPE/],
    [message("' OR"), /malformed id/],
    ["{}", /not an outbound message/],
  ]) {
    const { status, json } = await post(body);
    assert.equal(status, 400);
    assert.match(json.error.message, why);
  }
  assert.deepEqual(await eventsOf(hub), []);

  assert.match((await post(message(Id))).text, /<Ack>true<\/Ack>/);
  assert.equal((await eventsOf(hub))[0].Name, "Acme");

  await sim.close();
  assert.equal((await post(message(Id))).status, 503);
});

test("a message that waits on Salesforce does not hold up a webhook", async (t) => {
  const { sim, hub, add } = await serveAccounts(t);
  await add("Acme");
  const [{ Id }] = await sim.state({ object: "Account" });
  sim.fault({ hang: true });
  const reached = sim.nextCall((call) => call.status === undefined);
  hub.post(`accounts?token=${TOKEN}`, message(Id)).catch(() => {});
  await reached;
  assert.equal((await hub.post("plain", {})).json.accepted, 1);
  assert.equal((await hub.api("GET", "jobs")).status, 200);
});

test("backup polling adds only the changes whose message never came", async (t) => {
  const inputs = { backup: true, since: "beginning" };
  const { sim, hub, aim, add, endpoint } = await serveAccounts(t, inputs, { every: "1s" });
  await aim(endpoint);
  await add("Sent");
  await sim.control("outbound", {});
  await aim("");
  await add("Lost");
  const names = async () => (await eventsOf(hub)).map(({ Name }) => Name);
  await eventually(async () => (await names()).includes("Lost"));
  assert.deepEqual(await names(), ["Sent", "Lost"]);
});

test("HubSpot's events need its signature, and a second attempt is a repeat", async (t) => {
  const url = "https://hub.example.com/hooks/hs";
  const ws = await workspace(t, {
    "galley.yaml": {
      connections: { hs: { connector: "hubspot", token: "unused", client_secret: "test-secret" } },
    },
    "recipes/hs.yaml": {
      trigger: { "hubspot.webhook": { public_url: url } },
      steps: [{ log: "=event.objectId" }],
    },
  });
  const hub = await startHub(ws);
  function post(attemptNumber, { signedUrl = `${url}?a=b:c`, time = Date.now() } = {}) {
    const events = [501, 502].map((objectId) => ({ eventId: 9, objectId, attemptNumber }));
    const body = JSON.stringify(events);
    const signer = createHmac("sha256", "test-secret").update(`POST${signedUrl}${body}${time}`);
    return hub.post("hs?a=b%3Ac", body, {
      "X-HubSpot-Signature-v3": signer.digest("base64"),
      "X-HubSpot-Request-Timestamp": time,
    });
  }

  assert.equal((await post(0, { signedUrl: `${hub.url}/hooks/hs?a=b:c` })).status, 401);
  assert.equal((await post(0, { time: Date.now() - 3_600_000 })).status, 401);
  assert.equal((await post(0)).json.accepted, 2);
  assert.equal((await post(1)).json.repeated, 2);
  assert.deepEqual(
    (await eventsOf(hub)).map(({ objectId }) => objectId),
    [501, 502],
  );
});
