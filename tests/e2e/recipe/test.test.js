// `galley test`, and `galley jobs show --as-test`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { mockServer, workspace } from "../support/index.js";

const CONFIG = `connections: { api: { connector: http, url: '=env("NEVER_SET")' } }`;
const RECIPE = `
trigger: { events: {} }
steps:
  - id: price
    http.request: { connection: api, url: "/prices/\${event.id}" }
  - http.send: { connection: api, url: /orders, max_batch: 2, record: { id: =event.id, total: =price.body * 2, at: =now() } }
  - file.write: { path: done.csv, record: { id: =event.id, ref: =uuid() } }
`;
const events = [{ id: 1 }, { id: 2 }, { id: 3 }];
const replies = [{ step: "price", output: { body: 4 } }];

async function tried(t, tests, ...args) {
  const ws = await workspace(t, {
    "galley.yaml": CONFIG,
    "recipes/r.yaml": RECIPE,
    "recipes/r.test.yaml": { tests },
  });
  return { ws, ...(await ws.json("test", ...args)) };
}

test("a test sees writes, outcomes and cost, and touches nothing", async (t) => {
  const refusal = { step: "http.send", when: { record: { id: 2 } }, error: "too dear" };
  const at = "2025-01-01T00:00:00Z";
  const expect = {
    status: "partial",
    errors: [{ record: "2", message: "too dear" }],
    calls: 5,
    tasks_as_written: 7,
    writes: {
      "http.send": [{ record: { id: 1, total: 8, at } }, { record: { id: 3 } }],
      "file.write": [{ record: { id: 1 } }, { record: { id: 3 } }],
    },
  };
  const { ws, code, json } = await tried(t, [{ events, replies: [...replies, refusal], expect }]);
  assert.deepEqual([code, json.tests[0].problems], [0, []]);
  assert.deepEqual([ws.exists("done.csv"), ws.exists(".galley")], [false, false]);
});

test("each way of failing is told, also as JUnit XML", async (t) => {
  const wrong = { "http.send": [{}, { record: { total: 9 } }, {}] };
  const { ws, code, json } = await tried(
    t,
    [
      { name: "a <wrong> write", events, replies, expect: { writes: wrong } },
      { events },
      { events, replies: [{ step: "price", output: { body: "four" } }] },
      { events, replies, expect: { calls: 1 } },
      { events, replies },
    ],
    "--junit",
    "out.xml",
  );
  assert.deepEqual([code, json.passed, json.failed], [1, 1, 4]);
  const told = json.tests.map(({ problems }) => problems.join());
  assert.match(told[0], /writes of http.send, item 2: expected .*"total":9.*got .*"total":8/);
  assert.match(told[1], /http.request at line 5 has no reply for .*prices\/1/);
  assert.match(told[2], /the job is failed: .*cannot work out/);
  assert.match(told[3], /calls: expected 1, got 5/);
  const xml = await ws.read("out.xml");
  assert.match(xml, /<testsuite name="galley" tests="5" failures="4">/);
  assert.match(xml, /name="a &lt;wrong&gt; write"><failure>/);
});

test("a mistake in a test file is located", async (t) => {
  const { code, json } = await tried(t, [{ events, replies: [{ step: "prize" }] }]);
  assert.equal(code, 2);
  assert.match(json.error.message, /r.test.yaml:\d+:\d+: .* has no step `prize`/);
});

test("a real failure becomes a test that shows it without the system", async (t) => {
  const api = await mockServer(t, ({ path }) =>
    path === "/check/2" ? { status: 422, json: {} } : { json: { id: path.slice(-1) } },
  );
  const ws = await workspace(t, {
    "ids.csv": "id\n1\n2\n",
    "recipes/r.yaml": `
steps:
  - { id: rows, file.read: { path: ids.csv } }
  - for: row
    in: =rows
    do:
      - { id: found, http.request: { url: "${api.url}/find/\${row.id}" } }
      - http.request: { url: "${api.url}/check/\${found.body.id}" }
`,
  });
  assert.equal((await ws.run("run", "r")).code, 1);
  const { stdout } = await ws.run("jobs", "show", "last", "--as-test");
  assert.match(stdout, /record 3 of job 1/);
  await ws.write({ "recipes/r.test.yaml": stdout, "ids.csv": "" });
  const requestCount = api.requests.length;
  const { json } = await ws.json("test");
  assert.deepEqual(
    [json.passed, json.tests[0].problems, api.requests.length],
    [1, [], requestCount],
  );
});
