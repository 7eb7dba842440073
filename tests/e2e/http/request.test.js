// http.request, and the client beneath every web connector: bodies, retries, limits and TLS.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import {
  assertEnded,
  mockServer,
  needs,
  numbered,
  overEvents,
  quickly,
  start,
  workspace,
} from "../support/index.js";

const keep = (record) => ({ "file.write": { path: "out.jsonl", record } });

test("sends its query, headers and body, and gives the reply", async (t) => {
  const api = await mockServer(t, () => ({
    status: 201,
    headers: { "Content-Type": "application/json", "Content-Encoding": "gzip", "X-N": ["a", "b"] },
    body: gzipSync('{"big": 12345678901234567890.10}'),
  }));
  const request = {
    method: "post",
    url: `${api.url}/é f`,
    query: { q: "a&b=c", tag: [1, 2], none: null },
    headers: { "X-Id": "=event.id" },
    body: { id: "=event.id" },
  };
  const ws = await overEvents(t, numbered(1), [
    { id: "reply", "http.request": request },
    keep(["=reply.status", '=reply.headers["x-n"]', "=reply.body.big"]),
    { "http.request": { method: "PUT", url: api.url, form: { a: "1 + 1" } } },
  ]);
  assertEnded(await ws.go(), 0, { succeeded: 1 });
  const [first, second] = api.requests;
  assert.equal(`${first.method} ${first.url}`, "POST /%C3%A9%20f?q=a%26b%3Dc&tag=1&tag=2");
  assert.equal(first.headers["x-id"], "1");
  assert.equal(first.headers["content-type"], "application/json");
  assert.deepEqual(first.json, { id: 1 });
  assert.equal(second.body, "a=1%20%2B%201");
  assert.equal(await ws.read("out.jsonl"), '[201,"a, b",12345678901234567890.10]\n');
});

test("a refusal fails its record alone, unless its status is accepted", async (t) => {
  const statuses = { "/1": 200, "/2": 404, "/3": 422, "/4": 500 };
  const api = await mockServer(t, ({ path }) => ({ status: statuses[path], body: "because" }));
  const request = { url: `${api.url}/\${event.id}`, accept_status: [404] };
  const ws = await overEvents(t, numbered(4), [{ "http.request": request, retry: quickly(2) }]);
  const result = await ws.go();
  assertEnded(result, 1, { succeeded: 2, failed: 2 });
  const errors = result.json.failed_records.map(({ error }) => error);
  assert.deepEqual(
    errors.map(({ code }) => code),
    ["http_422", "http_500"],
  );
  assert.match(errors[0].message, /GET http:.*\/3 answered 422: because/);
  assert.equal(result.json.calls, 5);
});

test("a header's value cannot start another header", async (t) => {
  const api = await mockServer(t);
  const ws = await overEvents(
    t,
    [{ name: "Ada\r\nX-Admin: 1" }, { name: "Bob" }],
    [{ "http.request": { url: api.url, headers: { "X-Name": "=event.name" } } }],
  );
  const result = await ws.go();
  assertEnded(result, 1, { succeeded: 1, failed: 1 });
  assert.match(result.json.failed_records[0].error.message, /X-Name must be text without line/);
  assert.deepEqual(
    api.requests.map(({ headers }) => headers["x-name"]),
    ["Bob"],
  );
});

test("what was turned away is retried, and every attempt is a call", async (t) => {
  const statuses = [429, 503, 200];
  const api = await mockServer(t, () => ({ status: statuses.shift() }));
  const ws = await overEvents(t, numbered(1), [
    { "http.request": { method: "POST", url: api.url }, retry: quickly(3) },
  ]);
  const result = await ws.go();
  assertEnded(result, 0, { succeeded: 1 });
  assert.deepEqual([result.json.tasks, result.json.calls], [1, 3]);
});

test("a long Retry-After, in seconds or as a date, pauses the job", async (t) => {
  for (const wait of ["3600", new Date(Date.now() + 3_600_000).toUTCString()]) {
    const api = await mockServer(t, () => ({ status: 429, headers: { "Retry-After": wait } }));
    const ws = await overEvents(t, numbered(1), [{ "http.request": { url: api.url } }]);
    const result = await ws.go();
    assertEnded(result, 3);
    assert.match(result.json.message, /asks us to wait 3\d\d\d s/);
    assert.equal(api.requests.length, 1);
  }
});

test("a POST whose kept-alive connection dies is in doubt, and not sent again", async (t) => {
  const api = await mockServer(t, (request, response) => {
    if (request.json.id !== 2) return {};
    response.destroy();
    return null;
  });
  const ws = await overEvents(t, numbered(2), [
    { "http.request": { method: "POST", url: api.url, body: "=event" } },
  ]);
  assertEnded(await ws.go(), 1, { succeeded: 1, in_doubt: 1 });
  assert.deepEqual(
    api.requests.map(({ json }) => json.id),
    [1, 2],
  );
});

test("an idempotency key makes a POST repeatable, and outlasts the process", async (t) => {
  let status = 502;
  const api = await mockServer(t, () => ({ status }));
  const request = { method: "POST", url: api.url, idempotency_header: "Idempotency-Key" };
  const ws = await overEvents(t, numbered(2), [{ "http.request": request, retry: quickly(2) }]);
  assertEnded(await ws.go(), 3);
  status = 200;
  assertEnded(await ws.json("retry", "last"), 0, { succeeded: 2 });
  const [a, b, c, d] = api.requests.map(({ headers }) => headers["idempotency-key"]);
  assert.match(a, /^[0-9a-f-]{36}$/);
  assert.deepEqual([b, c], [a, a]);
  assert.notEqual(d, a);
});

test("`concurrency` bounds the requests on the wire and the sockets", async (t) => {
  const sockets = new Set();
  let waiting = [];
  const api = await mockServer(t, (request, response) => {
    sockets.add(response.socket);
    // Nobody is answered until three wait, so fewer at once would never end.
    if (waiting.push(response) === 3) {
      waiting.forEach((each) => each.end());
      waiting = [];
    }
    return null;
  });
  const connections = { api: { connector: "http", url: api.url, concurrency: 3 } };
  const ws = await overEvents(t, numbered(30), [{ "http.request": { url: "/${event.id}" } }], {
    connections,
  });
  assertEnded(await ws.go(), 0, { succeeded: 30 });
  assert.equal(sockets.size, 3);
});

const SALESFORCE_CROWDED = JSON.stringify([
  { errorCode: "REQUEST_LIMIT_EXCEEDED", message: "ConcurrentPerOrgLongTxn Limit exceeded" },
]);

for (const [connector, status, refusal] of [
  ["http", 429],
  ["http", 503],
  ["salesforce", 403, SALESFORCE_CROWDED],
]) {
  test(`after ${status} from ${connector} fewer requests go at once, and then more again`, async (t) => {
    const waiting = [];
    const crowds = [];
    let open = 0;
    const api = await mockServer(t, (request, response) => {
      const number = api.requests.length;
      // The first four are refused together. Near the end, nobody is answered until three wait.
      if (number <= 4 || (number > 60 && number <= 63)) {
        if (waiting.push(response) === (number <= 4 ? 4 : 3))
          for (const each of waiting.splice(0))
            each.writeHead(number <= 4 ? status : 200).end(number <= 4 ? refusal : "");
        return null;
      }
      crowds.push(++open);
      setTimeout(() => (open--, response.end()), number < 20 ? 10 : 0);
      return null;
    });
    const login = await mockServer(t, () => ({
      json: { access_token: "a", instance_url: api.url },
    }));
    const signIn = { url: login.url, client_id: "id", client_secret: "secret", concurrency: 4 };
    const connections = {
      api: { connector, url: api.url, ...(connector === "salesforce" && signIn) },
    };
    const step = {
      [`${connector}.request`]: { url: "/${event.id}" },
      retry: { attempts: 2, wait: "50ms" },
    };
    const ws = await overEvents(t, numbered(70), [step], { connections });
    assertEnded(await ws.go(), 0, { succeeded: 70 });
    assert.ok(Math.max(...crowds.slice(0, 15)) <= 2, `${crowds}`);
  });
}

test("`rate_limit` holds requests back, and Ctrl-C ends the wait", async (t) => {
  const api = await mockServer(t);
  const connections = { api: { connector: "http", url: api.url, rate_limit: "1/h" } };
  const ws = await overEvents(t, numbered(5), [{ "http.request": { url: "/${event.id}" } }], {
    connections,
  });
  const run = ws.spawn(...ws.command);
  await api.received(1);
  assert.equal((await run.kill("SIGINT")).code, 3);
  assert.equal(api.requests.length, 1);
});

test("TLS is verified, against `ca_file` if there is one", needs("openssl"), async (t) => {
  const keys = await workspace(t);
  const make =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert " +
    "-subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  assert.equal((await start("openssl", make.split(" "), { cwd: keys.dir }).done).code, 0);
  const tls = { key: await keys.read("key"), cert: await keys.read("cert") };
  const api = await mockServer(t, undefined, { tls });
  const connection = { connector: "http", url: api.url };
  const ws = await overEvents(t, numbered(1), [{ "http.request": { url: "/" } }], {
    connections: { api: connection },
    files: { "ca.pem": tls.cert },
  });
  const refused = await ws.go();
  assertEnded(refused, 3);
  assert.match(refused.json.message, /certificate.*ca_file/);
  assert.equal(api.requests.length, 0);

  await ws.write({ "galley.yaml": { connections: { api: { ...connection, ca_file: "ca.pem" } } } });
  assertEnded(await ws.json("retry", "last"), 0, { succeeded: 1 });
});

test("what is inserted into a URL stays a value", async (t) => {
  const api = await mockServer(t);
  const url = `${api.url}/u/\${event.v}/x?q=\${event.v}&r=\${event.v.encode_url()}`;
  const events = [{ v: "AT&T #1?+5%" }, { v: "a/b" }, { v: "../admin" }];
  const ws = await overEvents(t, events, [{ "http.request": { url } }]);
  const ended = await ws.go("--no-batch");
  assertEnded(ended, 1, { succeeded: 2, failed: 1 });
  assert.match(ended.json.failed_records[0].error.message, /would leave the URL's path/);
  assert.deepEqual(
    api.requests.map(({ path, query }) => [decodeURIComponent(path), query]),
    events.slice(0, 2).map(({ v }) => [`/u/${v}/x`, { q: v, r: v }]),
  );
});

test("a body without a method is refused, not sent as a GET", async (t) => {
  const api = await mockServer(t);
  const ws = await overEvents(t, numbered(1), [
    { "http.request": { url: api.url, body: "=event" } },
  ]);
  const ended = await ws.go();
  assertEnded(ended, 1, { failed: 1 });
  assert.match(ended.json.failed_records[0].error.message, /needs a `method`/);
  assert.equal(api.requests.length, 0);
});

test("a reply is read in the charset that it names", async (t) => {
  const api = await mockServer(t, () => ({
    headers: { "Content-Type": "application/json; charset=ISO-8859-1" },
    body: Buffer.from('"Zürich"', "latin1"),
  }));
  const steps = [{ id: "reply", "http.request": { url: api.url } }, keep("=reply.body")];
  const ws = await overEvents(t, numbered(1), steps);
  assertEnded(await ws.go(), 0, { succeeded: 1 });
  assert.deepEqual(await ws.readJsonLines("out.jsonl"), ["Zürich"]);
});
