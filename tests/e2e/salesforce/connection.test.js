import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { test } from "node:test";
import { credentials, start } from "../../../sim/salesforce/index.js";
import { assertSucceeded, connect, firms, range, refusal, upsert } from "./org.js";

const { refresh_token, username } = credentials;

test("signs in by JWT, and uses the API version it is given", async (t) => {
  const keys = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const private_key = keys.privateKey.export({ type: "pkcs8", format: "pem" });
  const org = await connect(t, {
    client_secret: undefined,
    private_key,
    username,
    api_version: 60,
  });
  org.sim.set({ jwtPublicKey: keys.publicKey.export({ type: "spki", format: "pem" }) });
  assertSucceeded(await org.each(firms(1), upsert()));
  assert.match(org.sim.calls().log.at(-1).target, /^\/services\/data\/v60\.0\//);
});

test("calls go to the instance that the token names", async (t) => {
  const org = await connect(t);
  const instance = await start();
  t.after(() => instance.close());
  const body = new URLSearchParams({ grant_type: "client_credentials", ...credentials });
  const json = await (
    await fetch(`${instance.url}/services/oauth2/token`, { method: "POST", body })
  ).json();
  org.sim.fault({ name: "token", reply: { json } });
  assertSucceeded(await org.each(firms(1), upsert()));
  assert.deepEqual([instance.state().counts.Account, org.sim.calls().total], [1, 1]);
});

test("an expired session costs one new token and one replay", async (t) => {
  const org = await connect(t, { refresh_token });
  org.sim.fault({ name: "collection.upsert", reply: refusal(401, "INVALID_SESSION_ID") });
  org.sim.fault({
    name: "token",
    reply: {
      status: 400,
      json: {
        error: "invalid_grant",
        error_description: "token request is already being processed",
      },
    },
  });
  assertSucceeded(await org.each(firms(1), upsert()));
  assert.deepEqual([org.calls("token"), org.calls("collection.upsert")], [3, 2]);
});

test("processes that share a rotating refresh token never present a dead one", async (t) => {
  const org = await connect(t, { refresh_token });
  org.sim.set({ rotateRefreshTokens: true, refreshMs: 10 });
  const args = await org.prepare(org.loop([upsert()]), firms(1));
  assertSucceeded(await org.ws.json(...args));
  (await Promise.all(range(8, () => org.ws.json(...args)))).forEach(assertSucceeded);
  assert.deepEqual(
    org.sim.calls().log.filter((call) => call.status >= 400),
    [],
  );
});

test("a dead refresh token pauses the job and asks for a new one", async (t) => {
  const org = await connect(t, { refresh_token: "revoked" });
  const { code, json } = await org.each(firms(1), upsert());
  assert.deepEqual([code, json.records.failed, org.calls("token")], [3, 0, 1]);
  assert.match(json.message, /authorise the connected app again/);
});

test("401 for ever gives one refresh, then a pause", async (t) => {
  const org = await connect(t);
  org.sim.set({ rejectSessions: true });
  const { code, json } = await org.each(firms(1), upsert());
  assert.deepEqual([code, org.calls("token")], [3, 2]);
  assert.match(json.message, /not valid for use with the REST API/);
});

test("a spent quota pauses the job and loses nothing", async (t) => {
  const org = await connect(t);
  org.sim.set({ dailyLimit: 3, limitHeader: "per-app" });
  const create = { "salesforce.create": { object: "Account", record: { Name: "=row.Name" } } };
  const { code, json } = await org.each(firms(1000), create);
  assert.deepEqual(
    [code, json.records.failed, json.records.in_doubt, org.stored().length],
    [3, 0, 0, 400],
  );
  assert.match(json.message, /daily API quota is spent/);
  assert.deepEqual([org.calls("token"), org.calls("collection.create")], [1, 3]);

  org.sim.set({ dailyUsed: 0, dailyLimit: 100, limitHeader: "absent" });
  assertSucceeded(await org.ws.json("retry", "last"));
  assert.deepEqual(
    org.stored().map((row) => row.Name),
    firms(1000).map((row) => row.Name),
  );
});

test("quota_percent leaves the rest of the quota to others", async (t) => {
  const org = await connect(t, { quota_percent: 80 });
  org.sim.set({ dailyLimit: 100, dailyUsed: 77 });
  const { code, json } = await org.each(firms(1000), upsert());
  assert.deepEqual([code, org.stored().length], [3, 400]);
  assert.match(json.message, /used 81 of its 100 daily API calls/);
});
