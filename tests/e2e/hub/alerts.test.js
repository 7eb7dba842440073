// Alerts: each kind of trouble, each way of telling, and one alert for one outage.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, startHub } from "../support/hub.js";
import { mockServer, quickly, workspace } from "../support/index.js";
import { mailConnection, mailServer } from "../support/mail-server.js";

const onWebhook = (steps, more) => ({ trigger: { webhook: { public: true } }, steps, ...more });
const problemsOf = (alert) => alert.problems.map(({ kind, subject }) => `${kind} ${subject}`);

test("an outage that pauses several recipes is one alert, also across a restart", async (t) => {
  let status = 401;
  const api = await mockServer(t, () => ({ status }));
  const pager = await mockServer(t);
  const call = onWebhook([{ "http.request": { url: "/" }, retry: quickly(1) }], { group: "g" });
  const ws = await workspace(t, {
    "galley.yaml": {
      connections: { crm: { connector: "http", url: api.url } },
      groups: { g: { order: "any" } },
      alerts: [{ webhook: pager.url, gather: 0, calm: "1500ms", resolved: true }],
    },
    "recipes/a.yaml": call,
    "recipes/b.yaml": call,
  });
  let hub = await startHub(ws);
  await Promise.all(["a", "b", "a"].map((name) => hub.post(name, {})));
  await hub.waitFor(/sent an alert/);
  await hub.kill("SIGTERM");
  const before = api.requests.length;
  hub = await startHub(ws);
  await api.received(before + 2);
  status = 200;
  await hub.waitFor(/sent an alert/);

  const alerts = pager.requests.map(({ json }) => json);
  assert.deepEqual(alerts.map(problemsOf), [["broken_connection crm"], ["broken_connection crm"]]);
  assert.deepEqual(
    alerts.map(({ problems }) => problems[0].resolved),
    [false, true],
  );
  assert.match(alerts[0].text, /the connection crm is broken: .*401/);
});

test("a failure and the group it blocks come by e-mail and recipe as one alert", async (t) => {
  const mail = await mailServer(t);
  const ws = await workspace(t, {
    "galley.yaml": {
      connections: { mail: mailConnection(mail) },
      groups: { ordered: { order: "strict" } },
      alerts: [
        { email: "ops@example.com", gather: "400ms" },
        { recipe: "page", on: "blocked_group", gather: 0 },
        { email: "others@example.com", projects: "other", gather: 0 },
      ],
    },
    "recipes/orders.yaml": onWebhook([{ fail: "no ${event.body.card}" }], { group: "ordered" }),
    "recipes/page.yaml": { inputs: { alert: {} }, steps: [{ log: "paged: ${input.alert.title}" }] },
  });
  const hub = await startHub(ws);
  await hub.post("orders", { card: "4111" });
  await hub.waitFor(/paged: Galley \(default\): the group ordered is blocked/);
  await eventually(() => mail.messages.length);

  const [{ to, headers, leaves }, ...others] = mail.messages;
  assert.deepEqual([to, others], [["ops@example.com"], []]);
  assert.match(headers.subject, /, and 1 more$/);
  const text = leaves[0].bytes.toString();
  assert.match(text, /a job of orders failed: in job 1, records failed: 1/);
  assert.match(text, /the group ordered is blocked/);
  assert.doesNotMatch(text, /4111/);
});

test("a budget and a quiet trigger alert, and an alert that is refused is sent again", async (t) => {
  const pager = await mockServer(t, () => ({ status: pager.requests.length === 1 ? 500 : 200 }));
  const ws = await workspace(t, {
    "galley.yaml": {
      budgets: [{ name: "licence", tasks: 10, per: "month", warn_at: "10%" }],
      alerts: [{ webhook: `${pager.url}/hush`, quiet_for: "1ms", recipes: ["silent"], gather: 0 }],
    },
    "recipes/silent.yaml": onWebhook([]),
    "recipes/unwatched.yaml": onWebhook([]),
    "recipes/spend.yaml": { steps: [{ log: "one task" }] },
  });
  await ws.run("run", "spend");
  const hub = await startHub(ws);
  await hub.waitFor(/sent an alert/);
  assert.deepEqual(problemsOf(pager.requests[1].json), ["budget licence", "quiet_trigger silent"]);
  assert.match(hub.output.stderr, /cannot send an alert.* answered 500/);
  assert.doesNotMatch(hub.output.stderr, /hush/);
});

test("a job that cannot start for a missing secret is an alert, and runs once that is set", async (t) => {
  const [api, pager] = [await mockServer(t), await mockServer(t)];
  const ws = await workspace(t, {
    "galley.yaml": {
      connections: { crm: { connector: "http", url: api.url, token: '=secret("crm_token")' } },
      alerts: [{ webhook: pager.url, gather: 0 }],
    },
    "recipes/a.yaml": onWebhook([{ "http.request": { url: "/" } }]),
  });
  await (await startHub(ws)).post("a", {});
  await pager.received(1);
  assert.deepEqual(problemsOf(pager.requests[0].json), ["broken_connection a"]);
  assert.match(pager.requests[0].json.text, /crm_token/);
  await ws.run("secret", "set", "crm_token", { input: "sesame" });
  await api.received(1);
});
