// What every command shares: help, mistakes on the command line, and JSON errors.

import assert from "node:assert/strict";
import { readdir } from "node:fs/promises";
import { test } from "node:test";
import { workspace } from "../support/index.js";

test("every command is listed, and its help names its options", async (t) => {
  const ws = await workspace(t);
  const overview = await ws.run("--help");
  const { commands } = (await ws.json("--help")).json;
  assert.ok(commands.some(({ name }) => name === "jobs show"));

  for (const { name, summary, options } of commands) {
    assert.ok(overview.stdout.includes(summary), name);
    const { code, stdout } = await ws.run(...name.split(" "), "--help");
    assert.equal(code, 0, name);
    for (const { usage } of [...options, { usage: "--json" }, { usage: "--env NAME" }]) {
      assert.ok(stdout.includes(usage), `${name} ${usage}`);
    }
  }
  assert.equal((await ws.run("help", "run")).stdout, (await ws.run("run", "-h")).stdout);
});

test("--version", async (t) => {
  const ws = await workspace(t);
  const { version } = (await ws.json("--version")).json;
  assert.match(version, /^\d+\.\d+\.\d+$/);
  assert.equal((await ws.run("jobs", "--version")).stdout, `galley ${version}\n`);
});

test("a wrong command line exits with 2 and says what to do, in text and in JSON", async (t) => {
  const ws = await workspace(t);
  for (const [line, message] of [
    ["rnu a.yaml", /did you mean run\?/],
    ["jobs shwo 1", /did you mean jobs show\?/],
    ["run a.yaml --dryrun", /did you mean --dry-run\?/],
    ["run", /RECIPE is missing/],
    ["run a.yaml b.yaml", /did not expect "b.yaml"/],
    ["run a.yaml --events", /--events needs a value/],
    ["run a.yaml --events --no-batch", /--events needs a value/],
    ["run a.yaml --no-batch=no", /takes no value/],
    ["run a.yaml --input name", /takes NAME=VALUE/],
    ["run a.yaml --input a=1 --input a=2", /given twice/],
    ["jobs --limit many", /whole number/],
    ["jobs settle 1", /needs --as written\|not-written/],
    ["jobs settle 1 --as maybe", /takes written\|not-written/],
    ["jobs show 1 --format csv", /with --failed/],
    ["jobs show first", /not a job's id/],
  ]) {
    const { code, json, stderr } = await ws.json(...line.split(" "));
    assert.equal(code, 2, line);
    assert.match(json.error.message, message);
    assert.match(stderr, message);
  }
});

test("commands that find no job leave the folder untouched", async (t) => {
  const ws = await workspace(t);
  assert.deepEqual((await ws.json("jobs")).json, { jobs: [], more: false });
  for (const line of ["jobs show last", "retry 7", "jobs settle last --as written"]) {
    const { code, json } = await ws.json(...line.split(" "));
    assert.deepEqual([code, json.error.code], [2, "not_found"], line);
  }
  assert.deepEqual(await readdir(ws.dir), []);
});
