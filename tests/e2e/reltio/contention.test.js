// In a file of its own, so that its minute of waiting passes beside other tests.
import assert from "node:assert/strict";
import { test } from "node:test";
import { start } from "../../../sim/reltio/index.js";
import { workspace } from "../support/index.js";

test("a write outlasts the minute for which Reltio retries a contended entity", async (t) => {
  const sim = await start();
  t.after(() => sim.close());
  const entity = {
    type: "Individual",
    source: "CRM",
    crosswalk: "1",
    attributes: { FirstName: "Mira" },
  };
  const ws = await workspace(t, {
    "galley.yaml": { connections: { mdm: sim.connection } },
    "r.yaml": { steps: [{ "reltio.upsert_entity": entity, retry: 1 }] },
  });
  sim.fault({ kind: "data", method: "POST", delayMs: 62_000 });
  const { json } = await ws.json("run", "r.yaml", { timeout: 180_000 });
  assert.deepEqual([json.status, json.calls], ["succeeded", 1]);
  assert.ok(json.steps[0].time_ms > 60_000, "the simulator held the write back");
});
