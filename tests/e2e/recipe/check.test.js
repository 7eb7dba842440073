// galley check and galley init: every mistake gets its place, its line and a way out.

import assert from "node:assert/strict";
import { readdir } from "node:fs/promises";
import { test } from "node:test";
import { workspace } from "../support/index.js";

const CONFIG = `connections:
  one: { connector: sqlite, path: one.db }
  two: { connector: sqlite, path: two.db }
properties: { region: eu }
`;

// Each recipe has a ‸ where the error must point.
const MISTAKES = [
  ["‸stps: []", "did you mean `steps`?"],
  ["steps:\n  ‸log: hi", "start each with `- `"],
  ["steps:\n  - ‸lgo: hi", "did you mean `log`?"],
  ["steps:\n  - ‸skip", "`- skip:`"],
  ["steps:\n  - log: a\n    ‸fail: b", "are two steps"],
  ["steps:\n  - if: true\n    then: []\n  - ‸else: []", "without a `- ` of its own"],
  ["steps:\n  - ‸if: true", "needs `then:`"],
  ["steps:\n  - if: ‸job.id > 1\n    then: []", "starts with `=`"],
  ["steps:\n  - ‸file.raed: { path: a.csv }", "did you mean `file.read`?"],
  ["steps:\n  - ‸sqlite.upsert: {}", "did you mean `db.upsert`?"],
  ["steps:\n  - ‸one.upsert: {}", "did you mean `db.upsert`?"],
  ["steps:\n  - file.read: { ‸pth: a.csv }", "did you mean `path`?"],
  ["steps:\n  - ‸file.read: {}", "needs `path:`"],
  ["steps:\n  - file.read:\n    ‸path: a.csv", "indent it"],
  ["steps:\n  - file.read: { path: a.csv, ‸id: rows }", "beside `file.read`"],
  ["steps:\n  - file.read: { path: a, format: ‸cvs }", "csv"],
  ["steps:\n  - file.read: { path: a.csv }\n    retry: ‸0", "from 1 to 100"],
  ["steps:\n  - ‸db.query: { sql: select 1 }", "`connection:` is needed; use one of: one, two"],
  ["steps:\n  - db.query: { sql: select 1 }\n    connection: ‸tow", "did you mean `two`?"],
  ["steps:\n  - ‸http.request: { url: /orders }", "the URL is relative"],
  ["steps:\n  - ‸events: {}", "put it under `trigger:`"],
  ["trigger: { ‸evnts: {} }\nsteps: []", "did you mean `events`?"],
  ["trigger: { events: {}, ‸wen: true }\nsteps: []", "did you mean `when`?"],
  ["trigger: { ‸json.parse: { text: x } }\nsteps: []", "not a trigger"],
  ["steps:\n  - set: { rows: [] }\n  - { for: r, in: ‸rows, do: [] }", "write `=rows`"],
  ["steps:\n  - { for: r, in: [], key: ‸r.id, do: [] }", "write `=r.id`"],
  ["steps:\n  - { for: r, in: [], on_error: ‸stpo, do: [] }", "did you mean `stop`?"],
  ["steps:\n  - { id: ‸my-rows, log: x }", "letters, digits and `_`"],
  ["steps:\n  - set: { total: 1 }\n  - log: Sum ${‸totl}", "did you mean `total`?"],
  ["inputs: { source: {} }\nsteps:\n  - log: =input.‸sorce", "did you mean `source`?"],
  ["steps:\n  - log: =property.‸regoin", "did you mean `region`?"],
  ["inputs: { n: { type: ‸integr } }\nsteps: []", "did you mean `integer`?"],
  ["inputs: { n: { type: integer, default: ‸x } }\nsteps: []", "whole number"],
  ['steps:\n  - log: =‸secret("key")', "connection"],
  ["steps:\n  - call: ‸nowhere", "there is no recipe `nowhere`"],
  ["steps:\n  - fail: Order ‸#${job.id}", "put the value in quotes"],
];

test("each mistake is placed, shown and given a way out", async (t) => {
  const files = MISTAKES.map(([source], i) => [`recipes/p/r${i}.yaml`, source.replace("‸", "")]);
  const ws = await workspace(t, { "galley.yaml": CONFIG, ...Object.fromEntries(files) });
  const { code, json } = await ws.json("check");
  assert.deepEqual([code, json.ok, json.recipes], [2, false, MISTAKES.length]);
  for (const [i, [source, advice]] of MISTAKES.entries()) {
    const found = json.findings.find(({ file }) => file === files[i][0]);
    assert.ok(found?.message.includes(advice), `${source}\ngave: ${found?.message}`);
    const before = source.split("‸")[0].split("\n");
    assert.deepEqual([found.line, found.column], [before.length, before.at(-1).length + 1], source);
    assert.ok(found.excerpt.includes(files[i][1].split("\n")[found.line - 1]), source);
  }
});

test("mistakes in galley.yaml are placed too", async (t) => {
  const ws = await workspace(t);
  for (const [config, expected] of [
    ["conections: {}", /^galley.yaml:1:1: .*did you mean `connections`/],
    ["connections:\n  a: { connector: sqlit }", /^galley.yaml:2:19: .*did you mean `sqlite`/],
    ["connections:\n  a: { connector: sqlite, pth: a }", /^galley.yaml:2:27: .*`path`/],
    ["connections:\n  a: { connector: sqlite }", /^galley.yaml:2:6: .*needs `path:`/],
    ['properties:\n  a: =secret("b")', /^galley.yaml:2:7: .*connection/],
  ]) {
    await ws.write({ "galley.yaml": config });
    const { code, stdout } = await ws.run("check");
    assert.equal(code, 2);
    assert.match(stdout, expected);
  }
});

test("check finds recipes from any folder, needs no variable and makes nothing", async (t) => {
  const ws = await workspace(t, {
    "galley.yaml": 'connections:\n  a:\n    connector: sqlite\n    path: =env("GALLEY_UNSET")\n',
    "compose.yaml": "services: {}",
    "lone.yaml": "\uFEFFname: lone\r\nsteps:\r\n  - log: hi\r\n",
    "recipes/p/a.yaml": "steps:\n  - db.query: { sql: select 1 }",
    "recipes/p/a.test.yaml": "cases: []",
  });
  const before = await readdir(ws.dir);
  const all = await ws.json("check", { cwd: ws.path("recipes/p") });
  assert.deepEqual([all.code, all.json], [0, { ok: true, recipes: 2, findings: [] }]);
  assert.equal((await ws.json("check", "a.yaml", { cwd: ws.path("recipes/p") })).json.ok, true);
  assert.deepEqual(await readdir(ws.dir), before);
});

test("a mistake in a recipe that others call is reported once", async (t) => {
  const ws = await workspace(t, {
    "recipes/a.yaml": "steps: [{ call: shared }]",
    "recipes/shared.yaml": "steps: [{ log: =nothing }]",
  });
  const { json } = await ws.json("check");
  assert.deepEqual(
    json.findings.map(({ file }) => file),
    ["recipes/shared.yaml"],
  );
});

test("a name that two recipes have is not guessed at", async (t) => {
  const ws = await workspace(t, {
    "recipes/a/x.yaml": "steps: []",
    "recipes/b/x.yml": "steps: []",
  });
  assert.match((await ws.run("check", "x")).stdout, /recipes\/a\/x.yaml or recipes\/b\/x.yml/);
  assert.equal((await ws.run("check", "b/x")).code, 0);
});

test("init makes a workspace that checks, and replaces nothing", async (t) => {
  const ws = await workspace(t, { "new/contacts.csv": "mine", "new/.gitignore": "build" });
  const { json } = await ws.json("init", "new");
  assert.deepEqual(json.created, ["recipes/contacts/load-contacts.yaml", "galley.yaml"]);
  assert.equal(await ws.read("new/contacts.csv"), "mine");
  assert.equal(await ws.read("new/.gitignore"), "build\n.galley/\n");
  const checked = await ws.json("check", "--env", "test", { cwd: ws.path("new") });
  assert.deepEqual(checked.json, { ok: true, recipes: 1, findings: [] });

  const again = await ws.run("init", "new");
  assert.equal(again.code, 2);
  assert.match(again.stderr, /is a workspace already/);
});
