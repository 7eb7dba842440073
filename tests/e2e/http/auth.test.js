// Credentials: how they are sent and renewed, and where they never go.

import assert from "node:assert/strict";
import { generateKeyPairSync, verify } from "node:crypto";
import { test } from "node:test";
import { assertEnded, mockServer, numbered, overEvents } from "../support/index.js";

const GET = [{ "http.request": { url: "/${event.id}" } }];
const formOf = (request) => Object.fromEntries(new URLSearchParams(request.body));

function connected(t, api, settings, { count = 1, steps = GET } = {}) {
  const connections = { api: { connector: "http", url: api.url, ...settings } };
  return overEvents(t, numbered(count), steps, { connections });
}

const KINDS = [
  [
    { username: "ada", password: "s3cret" },
    (r) => r.headers.authorization,
    "Basic YWRhOnMzY3JldA==",
  ],
  [{ token: "s3cret" }, (r) => r.headers.authorization, "Bearer s3cret"],
  [{ api_key: "s3cret" }, (r) => r.headers["x-api-key"], "s3cret"],
  [{ api_key: "s3cret", api_key_header: "Key" }, (r) => r.headers.key, "s3cret"],
  [{ api_key: "s3cret", api_key_parameter: "key" }, (r) => r.query.key, "s3cret"],
];

for (const [settings, find, expected] of KINDS) {
  test(`${Object.keys(settings)}: sent to its host alone, and never shown`, async (t) => {
    const other = await mockServer(t);
    const api = await mockServer(t, (request) =>
      request.path === "/1"
        ? { status: 302, headers: { location: `${other.url}/moved` } }
        : { status: 400, json: { url: request.url, headers: request.headers } },
    );
    const ws = await connected(t, api, settings, { count: 2 });
    const result = await ws.go();
    assertEnded(result, 1, { succeeded: 1, failed: 1 });
    assert.deepEqual(api.requests.map(find), [expected, expected]);
    assert.deepEqual(other.requests.map(find), [undefined]);
    assert.match(result.json.failed_records[0].error.message, /\*\*\*/);
    assert.doesNotMatch(result.stdout + result.stderr, /s3cret|YWRhOnMzY3JldA/);
  });
}

test("of many requests refused with one token, one renews it and all replay", async (t) => {
  let issued = 0;
  let served = 0;
  const auth = await mockServer(t, () => ({ json: { access_token: `token${++issued}` } }));
  const api = await mockServer(t, ({ headers }) => {
    if (headers.authorization !== `Bearer token${served < 10 ? 1 : 2}`) return { status: 401 };
    served++;
  });
  const client = { client_id: "me", client_secret: "a&b", scope: "read write" };
  const ws = await connected(t, api, { token_url: auth.url, ...client }, { count: 40 });
  const result = await ws.go();
  assertEnded(result, 0, { succeeded: 40 });
  assert.deepEqual(formOf(auth.requests[0]), { grant_type: "client_credentials", ...client });
  assert.deepEqual([issued, result.json.setup_calls], [2, 2]);
  assert.equal(result.json.calls, api.requests.length);
});

test("a fresh token that is refused too pauses the job", async (t) => {
  const auth = await mockServer(t, () => ({ json: { access_token: "useless" } }));
  const api = await mockServer(t, () => ({ status: 401 }));
  const ws = await connected(t, api, { token_url: auth.url, client_id: "me" });
  assertEnded(await ws.go(), 3);
  assert.deepEqual([auth.requests.length, api.requests.length], [2, 2]);
});

test("a refusal to sign in pauses the job with its reason", async (t) => {
  const auth = await mockServer(t, ({ body }) => ({
    status: 400,
    json: { error: "invalid_client", error_description: body },
  }));
  const settings = { token_url: auth.url, client_id: "me", client_secret: "s3cret/+" };
  const result = await (await connected(t, auth, settings)).go();
  assertEnded(result, 3);
  assert.match(result.json.message, /cannot sign in.*invalid_client/);
  assert.doesNotMatch(result.stdout + result.stderr, /s3cret/);
});

test("processes that run at once never present a rotated refresh token", async (t) => {
  let live = 0;
  const auth = await mockServer(t, (request) =>
    formOf(request).refresh_token === `refresh${live}`
      ? { json: { access_token: "access", refresh_token: `refresh${++live}` } }
      : { status: 400, json: { error: "invalid_grant" } },
  );
  const settings = { token_url: auth.url, client_id: "me", refresh_token: "refresh0" };
  const ws = await connected(t, await mockServer(t), settings);
  assertEnded(await ws.go(), 0, { succeeded: 1 });
  for (const result of await Promise.all([ws.go(), ws.go(), ws.go()]))
    assertEnded(result, 0, { succeeded: 1 });
  assert.deepEqual([live, auth.requests.length], [4, 4]);
});

test("the JWT bearer grant is signed with RS256", async (t) => {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const auth = await mockServer(t, () => ({ json: { access_token: "access" } }));
  const ws = await connected(t, await mockServer(t), {
    token_url: auth.url,
    client_id: "me",
    subject: "ada",
    private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
  });
  assertEnded(await ws.go(), 0, { succeeded: 1 });
  const [header, claims, signature] = formOf(auth.requests[0]).assertion.split(".");
  const signed = Buffer.from(`${header}.${claims}`);
  assert.ok(verify("sha256", signed, publicKey, Buffer.from(signature, "base64url")));
  const { iss, sub, aud } = JSON.parse(Buffer.from(claims, "base64url"));
  assert.deepEqual([iss, sub, aud], ["me", "ada", auth.url]);
});
