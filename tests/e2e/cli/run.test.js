// `galley run`: its options, its report, its exit status and Ctrl-C.

import assert from "node:assert/strict";
import { readFile, readdir } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { galleyPath, jsonLines, mockServer, root, start, workspace } from "../support/index.js";

const numbered = (count) => jsonLines(Array.from({ length: count }, (_, i) => ({ id: i + 1 })));

const COPY = `name: copy
inputs:
  tag: { default: none }
trigger: { events: {} }
steps:
  - if: =event.id == 3
    then:
      - fail: Three is unlucky
  - file.write:
      path: out.jsonl
      record: { id: =event.id, tag: =input.tag }
`;

const sending = (url) => `name: send
trigger: { events: {} }
steps:
  - http.send: { url: "${url}", record: =event, max_batch: 10 }
`;

test("the demo loads its rows in a few calls and shows both costs", async (t) => {
  const ws = await workspace(t);
  const demo = join(root, "examples/demo");
  const { code, stdout, stderr } = await start(join(demo, "run"), [galleyPath, ws.path("demo")], {
    env: { GALLEY_ENV: undefined },
  }).done;
  assert.equal(code, 0, stderr);
  assert.match(stdout, /40,000 records: 39,840 succeeded, 160 skipped/);
  assert.match(stdout, /Total +\d\d? +79,681 +\d\d?\n/);
  assert.deepEqual(
    await ws.query("demo/warehouse.db", "select count(*) n, min(zip) zip from contacts"),
    [{ n: 39840, zip: "00003" }],
  );
  const readme = await readFile(join(root, "README.md"), "utf8");
  assert.ok(readme.includes(await ws.read("demo/recipes/load-contacts.yaml")));
});

test("JSON gives the job, its steps and its loops", async (t) => {
  const ws = await workspace(t, { "copy.yaml": COPY, "in.jsonl": numbered(2) });
  const { code, json } = await ws.json(
    "run",
    "copy.yaml",
    "--events=in.jsonl",
    "--input",
    "tag=a=b",
  );
  assert.equal(code, 0);
  assert.deepEqual([json.job_ids, json.status], [["1"], "succeeded"]);
  assert.deepEqual(json.records, { total: 2, succeeded: 2, skipped: 0, failed: 0, in_doubt: 0 });
  assert.deepEqual(
    json.steps.map((step) => [step.line, step.action, step.tasks, step.tasks_as_written]),
    [[9, "file.write", 1, 2]],
  );
  assert.deepEqual(json.loops[0].records, json.records);
  assert.deepEqual((await ws.readJsonLines("out.jsonl"))[1], { id: 2, tag: "a=b" });

  const singly = await ws.json("run", "copy.yaml", "--events", "in.jsonl", "--no-batch");
  assert.deepEqual([singly.json.tasks, singly.json.tasks_as_written], [2, 2]);
});

test("a failed record exits with 1, and is shown with the command that resumes it", async (t) => {
  const ws = await workspace(t, { "copy.yaml": COPY, "in.jsonl": numbered(4) });
  const { code, stdout } = await ws.run("run", "copy.yaml", "--events", "in.jsonl");
  assert.equal(code, 1);
  assert.match(stdout, /4 records: 3 succeeded, 1 failed/);
  assert.match(
    stdout,
    /Record 3 failed in the step at recipe line 8 \(fail\): Three is unlucky\n {2}\{"id":3\}/,
  );
  assert.match(stdout, /galley retry 1\n/);
});

test("a stopped job exits with 1, and a wrong recipe with 2", async (t) => {
  const ws = await workspace(t, {
    "stop.yaml": "name: stop\nsteps:\n  - stop: Enough\n",
    "wrong.yaml": "name: wrong\nsteps:\n  - log: =nothing\n",
  });
  assert.equal((await ws.run("run", "wrong.yaml")).code, 2);
  assert.equal((await ws.run("run", "stop.yaml", "--events", "-")).code, 2);
  assert.ok(!ws.exists(".galley"));
  const { code, json } = await ws.json("run", "stop.yaml");
  assert.deepEqual([code, json.status], [1, "stopped"]);
  assert.match(json.message, /Enough/);
});

test("events from standard input are kept until their job has succeeded", async (t) => {
  const ws = await workspace(t, { "copy.yaml": COPY });
  assert.equal((await ws.run("run", "copy.yaml", "--events", "-", { input: numbered(2) })).code, 0);
  assert.deepEqual(await readdir(ws.path(".galley/events")), []);

  assert.equal((await ws.run("run", "copy.yaml", "--events", "-", { input: numbered(4) })).code, 1);
  await ws.write({ "copy.yaml": COPY.replace("== 3", "== 0") });
  const { code, stderr } = await ws.run("retry", "last", "--latest");
  assert.equal(code, 0, stderr);
  assert.equal((await ws.readJsonLines("out.jsonl")).length, 4);
  assert.deepEqual(await readdir(ws.path(".galley/events")), []);
});

test("a dry run shows its writes and leaves nothing behind", async (t) => {
  const ws = await workspace(t, { "copy.yaml": COPY });
  const args = ["run", "copy.yaml", "--dry-run", "--events", "-"];
  const { stdout } = await ws.run(...args, { input: numbered(2) });
  assert.match(stdout, /line 9: would file.write .*"id":2/);
  const { json } = await ws.json(...args, { input: numbered(2) });
  assert.deepEqual([json.job_ids, json.write_count], [[], 2]);
  assert.deepEqual(json.writes[0].inputs.record, { id: 1, tag: "none" });
  assert.deepEqual(await readdir(ws.dir), ["copy.yaml"]);
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  test(`${signal} pauses the job, and retry sends each remaining record once`, async (t) => {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const server = await mockServer(t, () => released);
    const ws = await workspace(t, { "send.yaml": sending(server.url), "in.jsonl": numbered(1000) });

    const child = ws.spawn("run", "send.yaml", "--events", "in.jsonl");
    await server.received(1);
    child.kill(signal);
    await child.waitFor(/Pausing/);
    release();
    const { code, stdout } = await child.done;
    assert.equal(code, 3);
    assert.match(stdout, /galley retry 1\n/);

    assert.equal((await ws.run("retry", "1")).code, 0);
    const ids = server.requests.flatMap((request) => request.json.map(({ id }) => id));
    assert.deepEqual([ids.length, new Set(ids).size], [1000, 1000]);
  });
}

test("a second Ctrl-C ends the process at once", async (t) => {
  const server = await mockServer(t, () => null);
  const ws = await workspace(t, { "send.yaml": sending(server.url), "in.jsonl": numbered(1) });
  const child = ws.spawn("run", "send.yaml", "--events", "in.jsonl");
  await server.received(1);
  child.kill("SIGINT");
  await child.waitFor(/Pausing/);
  assert.equal((await child.kill("SIGINT")).signal, "SIGINT");
  assert.equal((await ws.json("jobs")).json.jobs[0].status, "paused");
});

test("data cannot put control codes on the terminal", async (t) => {
  const note = "a\u001b[2Jb\u009bc\u202ed\re";
  const ws = await workspace(t, {
    "echo.yaml": `name: echo
trigger: { events: {} }
steps:
  - log: =event.note
  - fail: =event.note
`,
    "in.jsonl": jsonLines([{ note }]),
  });
  for (const line of ["run echo.yaml --events in.jsonl", "jobs show 1", "jobs show 1 --json"]) {
    const { stdout, stderr } = await ws.run(...line.split(" "));
    assert.ok(stdout.includes(String.raw`a\u001b[2Jb\u009bc\u202ed\re`), stdout);
    assert.doesNotMatch((stdout + stderr).replaceAll("\n", ""), /[\p{Cc}\p{Bidi_Control}]/u);
  }
  assert.equal((await ws.json("jobs", "show", "1")).json.failed_records[0].input.note, note);
});
