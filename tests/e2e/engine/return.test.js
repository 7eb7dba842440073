// `return` from inside a loop.
import assert from "node:assert/strict";
import { test } from "node:test";
import { workspace } from "../support/index.js";

test("a return inside a loop ends the loop and the function", async (t) => {
  const ws = await workspace(t, {
    "recipes/first-over.yaml": `
inputs: { limit: { type: integer } }
steps:
  - for: n
    in: [1, 5, 9]
    do:
      - file.write: { path: seen.jsonl, record: { n: =n } }
      - if: =n > input.limit
        then: [{ return: =n }]
  - return: none
`,
    "recipes/main.yaml": `
steps:
  - for: limit
    in: [3, 10]
    do:
      - id: found
        call: { recipe: first-over, with: { limit: =limit } }
      - file.write: { path: found.jsonl, record: { found: =found } }
`,
  });
  assert.equal((await ws.run("run", "main")).code, 0);
  assert.deepEqual(await ws.readJsonLines("found.jsonl"), [{ found: 5 }, { found: "none" }]);
  const seen = await ws.readJsonLines("seen.jsonl");
  assert.deepEqual(
    seen.map(({ n }) => n),
    [1, 5, 1, 5, 9],
  );
});
