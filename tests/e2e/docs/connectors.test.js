// galley connector, and the pages made from the declarations. examples.test.js loads the examples
// on those pages, which are all the declared ones.

import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { root, workspace } from "../support/index.js";
import { isCheckable } from "./fragments.js";

test("the connector pages are current", async (t) => {
  const ws = await workspace(t);
  const { files } = (await ws.json("connector", "docs", "docs/connectors")).json;
  assert.deepEqual(
    await readdir(join(root, "docs/connectors")),
    await readdir(ws.path("docs/connectors")),
  );
  for (const file of files) {
    const isCurrent = (await readFile(join(root, file), "utf8")) === (await ws.read(file));
    assert.ok(isCurrent, `${file} is out of date; run make docs`);
  }
});

test("every action has a summary, help for its inputs, and no example that goes unchecked", async (t) => {
  const ws = await workspace(t);
  const { connectors } = (await ws.json("connector", "list")).json;
  for (const { name, summary, example, inputs } of connectors.flatMap((each) => each.actions)) {
    assert.ok(summary && inputs.every(({ help }) => help), name);
    assert.ok(example === null || isCheckable(example), `the example of ${name}`);
  }
});

test("connector show takes a connector, a prefix or an action", async (t) => {
  const ws = await workspace(t);
  assert.match((await ws.run("connector", "list")).stdout, /^sqlite +\w/m);
  assert.match((await ws.run("connector", "show", "sqlite")).stdout, /path \(text, required/);
  assert.equal((await ws.json("connector", "show", "db")).json.prefix, "db");
  const { inputs } = (await ws.json("connector", "show", "db.upsert")).json;
  assert.equal(inputs.find(({ name }) => name === "table").batch_wide, true);
  const wrong = await ws.run("connector", "show", "sqlit");
  assert.equal(wrong.code, 2);
  assert.match(wrong.stderr, /did you mean `sqlite`/);
});
