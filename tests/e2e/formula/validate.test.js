// The validate step, as a recipe uses it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { workspace } from "../support/index.js";

async function check(t, rules, csv) {
  const loop = {
    for: "row",
    in: "=rows",
    report: { path: "report.jsonl", record: { code: "=error.code", why: "=error.message" } },
    do: [{ validate: { record: "=row", rules } }],
  };
  const steps = [{ id: "rows", "file.read": { path: "in.csv" } }, loop];
  const ws = await workspace(t, { "r.yaml": { steps }, "in.csv": csv });
  const result = await ws.run("run", "r.yaml");
  return {
    ...result,
    rows: ws.exists("report.jsonl") ? await ws.readJsonLines("report.jsonl") : [],
  };
}

test("a record fails with every reason at once, and the others go on", async (t) => {
  const rules = {
    name: "required",
    email: { type: "email" },
    age: { type: "integer", min: 0, max: 130 },
    zip: { pattern: "\\d{5}", max_length: 5 },
    tier: { one_of: ["gold", "silver"] },
    joined: { type: "date", format: "DD/MM/YYYY", min: "2000-01-01" },
  };
  const { code, rows } = await check(
    t,
    rules,
    "Name,E-mail,Age,Zip,Tier,Joined\n" +
      "Ann,ann@example.com,41,02134,gold,03/04/2024\n" +
      " ,ann@,131,021345,tin,31/12/1999\n" +
      "Bo,,,,,\n" +
      "Cy,,4.5,,,31/02/2024\n",
  );
  assert.equal(code, 1);
  assert.deepEqual(
    rows.map((row) => row.code),
    [null, "validation", null, "validation"],
  );
  const reasons = [
    "name is required",
    'email must be an e-mail address, but is "ann@"',
    'age must be at most 130, but is "131"',
    "zip must have at most 5 characters, but has 6",
    'zip must match /\\d{5}/, but is "021345"',
    'tier must be one of ["gold","silver"], but is "tin"',
    'joined must be at least "2000-01-01", but is "31/12/1999"',
  ];
  assert.ok(rows[1].why.endsWith(reasons.join("; ")), rows[1].why);
  assert.match(rows[3].why, /age must be a whole number.*joined must be a date .*not a real date/);
});

test("a misspelt rule or column is never passed over", async (t) => {
  const rule = await check(t, { id: { requierd: true } }, "id\n1\n");
  assert.notEqual(rule.code, 0);
  assert.match(rule.stdout + rule.stderr, /there is no rule `requierd`/);
  const column = await check(t, { idd: { type: "integer" } }, "id\n1\n");
  assert.match(column.rows[0].why, /idd is not a column/);
});
