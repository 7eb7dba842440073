// How values reach a called recipe, a query and a trigger.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertEnded, overEvents, workspace } from "../support/index.js";

test("a value under `with` is read as its input's type, or fails the record", async (t) => {
  const sum = {
    inputs: { a: { type: "integer" }, b: { default: 5 } },
    steps: [{ return: "=input.a + input.b" }],
  };
  const ws = await overEvents(
    t,
    [{ a: "1", b: "2" }, { a: 1 }, { a: "x" }, { b: 1 }],
    [
      { id: "sum", call: { recipe: "sum", with: { a: "=event.a", b: "=event.b" } } },
      { "file.write": { path: "out.jsonl", record: "=sum" } },
    ],
    { files: { "sum.yaml": sum } },
  );
  const ended = await ws.go();
  assertEnded(ended, 1, { succeeded: 2, failed: 2 });
  assert.deepEqual(await ws.readJsonLines("out.jsonl"), [3, 6]);
  const [junk, missing] = ended.json.failed_records.map(({ error }) => error.message);
  assert.match(junk, /^r.yaml:\d+:\d+: .*`a` must be a whole number, but it is text/);
  assert.match(missing, /`a` is null/);
});

test("data cannot be pasted into SQL", async (t) => {
  const ws = await overEvents(t, [], [{ "db.query": { sql: "select '${event.name}'" } }], {
    connections: { main: { connector: "sqlite", path: "main.db" } },
  });
  const { code, json } = await ws.go();
  assert.equal(code, 2);
  assert.match(json.error.message, /give the value in `params`/);
});

test("a recipe that needs events says so when it gets none", async (t) => {
  const ws = await overEvents(t, [], [{ log: "=event" }]);
  const { code, stderr } = await ws.run("run", "r.yaml");
  assert.equal(code, 2);
  assert.match(stderr, /--events FILE/);
});

test("each of several loops is named in the report", async (t) => {
  const inner = { id: "lines", for: "n", in: [1, 2], do: [{ log: "=n" }] };
  const ws = await overEvents(t, [{}], [inner]);
  const { stdout } = await ws.run(...ws.command);
  assert.match(stdout, /The trigger at line \d+ had 1 record: 1 succeeded/);
  assert.match(stdout, /The loop at line \d+ \(lines\) had 2 records: 2 succeeded/);
});

test("a job that wrote over its own input can be retried", async (t) => {
  const recipe = (n) => ({
    steps: [
      { id: "rows", "file.read": { path: "n.csv" } },
      { for: "row", in: "=rows", do: [{ "file.write": { path: "n.csv", record: { n } } }] },
    ],
  });
  const ws = await workspace(t, { "n.csv": "n\n1\nx\n3\n", "r.yaml": recipe("=row.n.to_i() * 2") });
  assertEnded(await ws.json("run", "r.yaml"), 1, { succeeded: 2, failed: 1 });
  assert.equal(await ws.read("n.csv"), "n\n2\n6\n");
  await ws.write({ "r.yaml": recipe("=row.n") });
  assertEnded(await ws.json("retry", "last", "--latest"), 0, { succeeded: 3 });
  assert.equal(await ws.read("n.csv"), "n\n2\nx\n6\n");
});

test("a job whose records all fail leaves the old output alone", async (t) => {
  const write = { "file.write": { path: "out.csv", record: { n: "=event.n.to_i()" } } };
  const ws = await overEvents(t, [{ n: "x" }], [write], { files: { "out.csv": "n\n1\n" } });
  assertEnded(await ws.go(), 1, { failed: 1 });
  assert.equal(await ws.read("out.csv"), "n\n1\n");
});
