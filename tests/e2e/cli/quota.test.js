import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, firms, upsert } from "../salesforce/org.js";

const LEFT = /[\d,]+ of [\d,]+ daily API requests left/;

test("a vendor's quota shows after a run, in a test, and later in the list", async (t) => {
  const org = await connect(t);
  const [first] = (await org.each(firms(1), upsert())).json.quotas;
  const [second] = (await org.each(firms(1), upsert())).json.quotas;
  assert.equal(first.connection, "crm");
  assert.ok(second.remaining < first.remaining);
  assert.deepEqual((await org.ws.json("connection", "list")).json.quotas, [second]);
  for (const command of [
    ["run", "recipe.yaml"],
    ["connection", "test"],
    ["connection", "list"],
  ])
    assert.match((await org.ws.run(...command)).stdout, LEFT);
});
