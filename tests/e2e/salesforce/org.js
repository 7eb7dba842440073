// A simulated org, and a workspace connected to it.

import assert from "node:assert/strict";
import { credentials, start } from "../../../sim/salesforce/index.js";
import { jsonLines, workspace } from "../support/index.js";

export const range = (count, make = (i) => i) => Array.from({ length: count }, (_, i) => make(i));

export const firms = (count) => range(count, (i) => ({ Ext__c: `A-${i}`, Name: `Firm ${i}` }));

/** Waits are cut short, since the tests make calls fail on purpose. */
export const retry = { attempts: 3, wait: "1ms" };

export const upsert = (inputs) => ({
  "salesforce.upsert": { object: "Account", key: "Ext__c", record: "=row", ...inputs },
  retry,
});

export async function connect(t, settings) {
  const sim = await start();
  t.after(() => sim.close());
  const { client_id, client_secret } = credentials;
  const crm = { connector: "salesforce", url: sim.url, client_id, client_secret, ...settings };
  const ws = await workspace(t, { "galley.yaml": { connections: { crm } } });

  /** Gives the arguments that run `steps`, which can read `rows` as the stream of that name. */
  async function prepare(steps, rows = []) {
    const read = { id: "rows", "file.read": { path: "in.jsonl" } };
    await ws.write({ "in.jsonl": jsonLines(rows), "recipe.yaml": { steps: [read, ...steps] } });
    return ["run", "recipe.yaml"];
  }
  const loop = (steps, options) => [{ for: "row", in: "=rows", do: steps, ...options }];
  const save = (record) => ({ "file.write": { path: "out.jsonl", record } });
  const run = async (steps, rows, ...flags) => ws.json(...(await prepare(steps, rows)), ...flags);

  return {
    sim,
    ws,
    prepare,
    loop,
    save,
    run,
    each: (rows, ...steps) => run(loop(steps), rows),
    output: () => (ws.exists("out.jsonl") ? ws.readJsonLines("out.jsonl") : []),
    seed: (object, records) => sim.control("records", { object, records }),
    stored: (object = "Account") => sim.state({ object }),
    calls: (name) => sim.calls().byName[name] ?? 0,

    /** The errors of the last job's unresolved records. */
    async errors() {
      const { json } = await ws.json("jobs", "show", "last");
      return json.failed_records.map((failure) => failure.error);
    },

    /** Starts a run, and kills it when it reaches the call that `fault` names. */
    async crash(args, fault) {
      sim.fault({ ...fault, hang: true });
      const reached = sim.nextCall((call) => call.status === undefined);
      const child = ws.spawn(...args);
      await Promise.race([reached, child.done.then(({ stderr }) => assert.fail(stderr))]);
      await child.kill();
    },
  };
}

export function assertSucceeded({ code, json, stderr }) {
  assert.equal(code, 0, `${stderr}${JSON.stringify(json)}`);
}

export const refusal = (status, errorCode, message = errorCode) => ({
  status,
  json: [{ errorCode, message }],
});
