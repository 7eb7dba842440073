// Which hosts a URL may reach. Every address here is one of the test's own servers on loopback.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertEnded, mockServer, overEvents, workspace } from "../support/index.js";

const get = (url, more) => ({ "http.request": { url }, ...more });
const codes = ({ json }) => json.failed_records.map(({ error }) => error.code);

test("a host from the recipe, its inputs or its properties is trusted", async (t) => {
  const api = await mockServer(t);
  const steps = [
    get(`${api.url}/\${row.body}`),
    get("http://127.0.0.1:${input.port}?q=${row.body}"),
    get("${property.base}/${row.body}"),
    get('=property.base + "/users/" + row.status.to_s()'),
    { set: { base: "=property.base" } },
    get("${base}/${row.status}"),
    { call: { recipe: "f.yaml", with: { base: "=base", id: "=row.status" } } },
    { for: "each", in: [api.url], do: [get("=each")] },
  ];
  const ws = await workspace(t, {
    "galley.yaml": { properties: { base: api.url } },
    "r.yaml": {
      inputs: { port: { default: api.port } },
      steps: [{ id: "row", "json.parse": { text: '{"body": "x", "status": 1}' } }, ...steps],
    },
    "f.yaml": { inputs: { base: {}, id: {} }, steps: [get("${input.base}/${input.id}")] },
  });
  assertEnded(await ws.json("run", "r.yaml"), 0);
  assert.equal(api.requests.length, 7);
});

test("a host from data cannot be a private one", async (t) => {
  const api = await mockServer(t);
  const event = { url: api.url, named: `http://localhost:${api.port}/`, port: api.port };
  const ways = [
    [get("=event.url")],
    [get("=event.named")],
    [get("http://127.0.0.1:${event.port}/path")],
    [get('="http://127.0.0.1:" + event.port.to_s() + "/path"')],
    [{ set: { to: "none" } }, { set: { to: "=event.url" } }, get("${to}/path")],
    [{ call: { recipe: "f.yaml", with: { to: "=event.url" } } }],
    [{ "http.send": { url: "=event.url", record: 1 } }],
    [
      { id: "all", "http.list": { url: "=event.url" } },
      { for: "x", in: "=all", do: [{ log: "=x" }] },
    ],
  ];
  const files = { "f.yaml": { inputs: { to: {} }, steps: [get("=input.to")] } };
  for (const steps of ways) {
    const result = await (await overEvents(t, [event], steps, { files })).go();
    assert.deepEqual(codes(result), ["forbidden_host"], JSON.stringify([steps, result.json]));
  }
  assert.equal(api.requests.length, 0);
});

test("`allow_private` lets it be", async (t) => {
  const api = await mockServer(t);
  const ws = await overEvents(
    t,
    [api].map(({ url }) => ({ url })),
    [get("=event.url", { connection: "lan" })],
    {
      connections: { lan: { connector: "http", allow_private: true } },
    },
  );
  assertEnded(await ws.go(), 0, { succeeded: 1 });
  assert.equal(api.requests.length, 1);
});

test("a URL from data cannot leave its connection's hosts, even by a redirect", async (t) => {
  const other = await mockServer(t);
  const sibling = await mockServer(t);
  const api = await mockServer(t, ({ query }) =>
    query.to ? { status: 307, headers: { location: query.to } } : {},
  );
  const urls = [
    `${api.url}/?to=/here`,
    sibling.url,
    other.url,
    `${api.url}/?to=${other.url}`,
    `${api.url}@127.0.0.1:${other.port}/`,
  ];
  const connections = { api: { connector: "http", url: api.url, token: "t", hosts: sibling.url } };
  const ws = await overEvents(
    t,
    urls.map((url) => ({ url })),
    [get("=event.url", { connection: "api" })],
    { connections },
  );
  const result = await ws.go();
  assertEnded(result, 1, { succeeded: 2, failed: 3 });
  assert.deepEqual(codes(result), Array(3).fill("forbidden_host"));
  assert.equal(sibling.requests[0].headers.authorization, "Bearer t");
  assert.equal(other.requests.length, 0);
});

test("a body is not redirected to another host, and a loop of redirects ends", async (t) => {
  const other = await mockServer(t);
  const api = await mockServer(t, ({ method }) => ({
    status: 307,
    headers: { location: method === "GET" ? "/again" : other.url },
  }));
  const ws = await overEvents(
    t,
    [{ method: "POST" }, { method: "GET" }],
    [{ "http.request": { method: "=event.method", url: api.url } }],
  );
  const result = await ws.go();
  assertEnded(result, 1, { failed: 2 });
  const [post, read] = result.json.failed_records.map(({ error }) => error.message);
  assert.match(post, /answered 307, pointing to/);
  assert.match(read, /more than 10 redirects/);
  assert.equal(other.requests.length, 0);
});
