import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { test } from "node:test";
import { eventually, send, startHub } from "../support/hub.js";
import { mockServer, workspace } from "../support/index.js";

const TOKEN = "a-long-token-for-tests";
const SECRET = "a-signing-secret";
const hmac = (key, message, encoding = "hex") =>
  createHmac("sha256", key).update(message).digest(encoding);

/** A recipe that answers with its event. */
const echo = (webhook) => ({
  trigger: { webhook: { respond: true, ...webhook } },
  steps: [{ return: "=event" }],
});

test("an event has its body parsed, its headers in lower case, and its query", async (t) => {
  const hub = await startHub(await workspace(t, { "recipes/echo.yaml": echo({ public: true }) }));
  const bodyOf = async (body, type) =>
    (await hub.post("echo", body, type && { "content-type": type })).json.body;

  const headers = { "X-Source": "shop", Cookie: "a=b", Authorization: "Bearer x" };
  const { status, json } = await hub.post("echo?a=1&b=x+y&a=2&c=100%", { id: 7 }, headers);
  assert.equal(status, 200);
  assert.deepEqual(json.body, { id: 7 });
  assert.deepEqual(json.query, { a: ["1", "2"], b: "x y", c: "100%" });
  assert.equal(json.headers["x-source"], "shop");
  assert.deepEqual([json.headers.cookie, json.headers.authorization], [undefined, undefined]);

  const exact = await hub.post("echo", '{"n":12345678901234567890.10}');
  assert.match(exact.text, /"n":12345678901234567890\.10/);
  assert.deepEqual(await bodyOf(new URLSearchParams("who=Zoë&t=a&t=b")), {
    who: "Zoë",
    t: ["a", "b"],
  });
  assert.deepEqual(await bodyOf('{"a":1}', "application/x-www-form-urlencoded"), { a: 1 });
  assert.deepEqual(await bodyOf("[1]", "application/vnd.api+json; charset=utf-8"), [1]);
  assert.equal(await bodyOf("<a/>", "text/xml"), "<a/>");
  assert.equal(await bodyOf(Buffer.from([0xff, 0]), "image/png"), "/wA=");
  assert.equal(await bodyOf(""), null);

  const form = new FormData();
  form.append("note", "two\r\nlines");
  form.append("upload", new Blob(["id\n1\n"], { type: "text/csv" }), "a;b.csv");
  assert.deepEqual(await bodyOf(form), {
    note: "two\r\nlines",
    upload: { filename: "a;b.csv", content_type: "text/csv", content: "id\n1\n" },
  });

  const broken = await hub.post("echo", '{"id":', { "content-type": "application/json" });
  assert.equal(broken.status, 400);
  assert.match(broken.json.error.message, /not JSON.*line 1/);
  assert.equal((await hub.post("nobody", {})).status, 404);
  assert.equal((await send(`${hub.url}/hooks/echo`, { method: "GET" })).status, 405);
});

test("a webhook that is neither public nor guarded is refused at load", async (t) => {
  const ws = await workspace(t, { "recipes/open.yaml": echo({}) });
  const { code, stdout, stderr } = await ws.run("check");
  assert.notEqual(code, 0);
  assert.match(stdout + stderr, /open\.yaml:3:.*anyone could post.*`public: true`/);
  const hub = await startHub(ws);
  assert.equal((await hub.post("open", {})).status, 404);
});

test("a sender needs the connection's token or signature, which is not kept", async (t) => {
  const key = Buffer.from("standard key");
  const connections = {
    token: { token: TOKEN },
    signed: { secret: SECRET },
    stripe: { secret: SECRET, scheme: "stripe" },
    standard: { secret: `whsec_${key.toString("base64")}`, scheme: "standard" },
    empty: { token: "" },
  };
  const files = { "galley.yaml": { connections } };
  for (const name of Object.keys(connections)) {
    connections[name].connector = "webhook";
    files[`recipes/${name}.yaml`] = echo({ connection: name });
  }
  const hub = await startHub(await workspace(t, files));

  const body = '{"id":1}';
  const now = Math.floor(Date.now() / 1000);
  const stripe = (time) => ({
    "stripe-signature": `t=${time},v1=00,v1=${hmac(SECRET, `${time}.${body}`)}`,
  });
  const standard = (id) => ({
    "webhook-id": id,
    "webhook-timestamp": now,
    "webhook-signature": `v1,AAAA v1,${hmac(key, `m1.${now}.${body}`, "base64")}`,
  });
  const cases = [
    [200, "token", { authorization: `Bearer ${TOKEN}` }],
    [200, "token", { authorization: `Basic ${btoa(`any:${TOKEN}`)}` }],
    [200, "token", { "x-webhook-token": TOKEN }],
    [200, `token?token=${TOKEN}`, { "x-original-uri": `/hooks/token?token=${TOKEN}` }],
    [401, "token", {}],
    [401, "token?token=", { authorization: `Bearer ${TOKEN}x` }],
    [200, "signed", { "x-hub-signature-256": `sha256=${hmac(SECRET, body)}` }],
    [200, "signed", { "x-hub-signature-256": hmac(SECRET, body, "base64") }],
    [401, "signed", { "x-hub-signature-256": hmac(SECRET, `${body} `) }],
    [401, "signed", { authorization: `Bearer ${SECRET}` }],
    [200, "stripe", stripe(now)],
    [401, "stripe", stripe(now - 3600)],
    [200, "standard", standard("m1")],
    [401, "standard", standard("m2")],
    [503, "empty?token=", {}],
  ];
  for (const [expected, path, headers] of cases) {
    const { status, text } = await hub.post(path, body, headers);
    assert.equal(status, expected, `${path} ${JSON.stringify(headers)}: ${text}`);
    if (status === 200) assert.doesNotMatch(text, /token|signature|authorization/);
  }
  const { json } = await hub.api("GET", "events");
  assert.equal(json.events.length, cases.filter(([status]) => status === 200).length);
  assert.doesNotMatch(hub.output.stderr, new RegExp(`${TOKEN}|${SECRET}`));
});

test("repeats and rejected events are acknowledged, and a full backlog gets 429", async (t) => {
  const ws = await workspace(t, {
    "recipes/orders.yaml": {
      trigger: {
        webhook: { public: true },
        dedupe: "=event.body.id",
        when: "=event.body.total > 0",
        max_backlog: 2,
      },
      steps: [{ log: "=event.body.id" }],
    },
  });
  const hub = await startHub(ws);
  const post = (id, total = 1) => hub.post("orders", { id, total });
  await hub.api("POST", "recipes/orders/stop");

  assert.deepEqual((await post(1)).json, { accepted: 1, repeated: 0, rejected: 0, event: "1" });
  assert.deepEqual((await post(1)).json, { accepted: 0, repeated: 1, rejected: 0, event: null });
  assert.deepEqual((await post(2, 0)).json, { accepted: 0, repeated: 0, rejected: 1, event: null });
  assert.equal((await post(2, "many")).status, 422);
  assert.equal((await post(2)).status, 200);
  await eventually(async () => (await hub.api("GET", "recipes")).json.recipes[0].backlog === 2);
  const full = await post(3);
  assert.deepEqual([full.status, full.headers.get("retry-after")], [429, "5"]);

  await hub.api("POST", "recipes/orders/start");
  await hub.idle();
  assert.equal((await post(3)).json.accepted, 1);
});

test("respond: true gives each caller its own result, its failure, or 202 in time", async (t) => {
  const steps = [
    { if: "=event.body.n < 0", then: [{ fail: "no negative numbers" }] },
    { return: { double: "=event.body.n * 2" } },
  ];
  const webhook = { public: true, respond: true };
  const ws = await workspace(t, {
    "recipes/double.yaml": { trigger: { webhook }, steps },
    "recipes/hasty.yaml": { trigger: { webhook: { ...webhook, respond_within: "50ms" } }, steps },
  });
  const hub = await startHub(ws);
  const numbers = Array.from({ length: 40 }, (_, i) => i - 1);
  const [failed, ...rest] = await Promise.all(numbers.map((n) => hub.post("double", { n })));
  assert.equal(failed.status, 422);
  assert.match(failed.json.error.message, /no negative numbers/);
  assert.deepEqual(
    rest.map(({ json }) => json.double),
    numbers.slice(1).map((n) => n * 2),
  );

  await hub.api("POST", "recipes/hasty/stop");
  const late = await hub.post("hasty", { n: 1 });
  assert.equal(late.status, 202);
  await hub.api("POST", "recipes/hasty/start");
  await hub.idle();
  assert.equal((await hub.api("GET", `events/${late.json.event}`)).json.state, "done");
});

for (const signal of ["SIGTERM", "SIGINT"]) {
  test(`${signal} answers the request under way, and then ends the hub`, async (t) => {
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const target = await mockServer(t, () => held);
    const ws = await workspace(t, {
      "recipes/slow.yaml": {
        trigger: { webhook: { public: true, respond: true } },
        steps: [{ id: "reply", "http.request": { url: target.url } }, { return: "=reply.body" }],
      },
    });
    const hub = await startHub(ws);
    const answer = hub.post("slow", {});
    await target.received(1);
    const ended = hub.kill(signal);
    await eventually(() =>
      hub.post("nobody", {}).then(
        ({ status }) => status === 503,
        () => true,
      ),
    );
    release({ json: { done: true } });
    assert.deepEqual((await answer).json, { done: true });
    assert.equal((await ended).code, 0);
  });
}
