import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { start } from "../../../sim/reltio/index.js";
import { root, workspace } from "../support/index.js";

test("one command starts the simulators and prints connections that work", async (t) => {
  const child = spawn(process.execPath, [join(root, "sim/main.js"), "0"]);
  t.after(() => child.kill());
  const [printed] = await once(child.stdout, "data");
  const steps = [
    { "salesforce.create": { object: "Account", record: { Name: "A" } } },
    { "reltio.search": { type: "Individual" } },
    { "hubspot.get": { object: "deals", id: "1" } },
  ];
  const ws = await workspace(t, { "galley.yaml": printed, "recipe.yaml": { steps } });
  const { json } = await ws.json("run", "recipe.yaml");
  assert.deepEqual([json.status, json.calls], ["succeeded", 3]);
});

test("the Reltio simulator posts its events to a subscriber", async (t) => {
  const sim = await start();
  const server = createServer().listen(0, "127.0.0.1");
  t.after(() => Promise.all([sim.close(), server.close(), server.closeAllConnections()]));
  await once(server, "listening");
  await sim.control("subscribe", { url: `http://127.0.0.1:${server.address().port}/events` });
  const posted = once(server, "request");
  await sim.control("seed", { count: 1 });
  const [request, response] = await posted;
  const [body] = await once(request, "data");
  response.end();
  assert.equal(JSON.parse(body).type, "ENTITY_CREATED");
});
