// examples/reltio-to-salesforce in a workspace of its own, with its simulators.

import { cp } from "node:fs/promises";
import { join } from "node:path";
import { start as startReltio } from "../../../sim/reltio/index.js";
import { start as startSalesforce } from "../../../sim/salesforce/index.js";
import { root, workspace } from "../support/index.js";

/** The workspace has `count` events in events.jsonl. */
export async function reltioExample(t, count) {
  const [reltio, salesforce] = [await startReltio(), await startSalesforce()];
  t.after(() => Promise.all([reltio.close(), salesforce.close()]));
  await reltio.control("seed", { count });
  const ws = await workspace(t);
  await cp(join(root, "examples/reltio-to-salesforce"), ws.dir, { recursive: true });
  const settings = await ws.read("galley.yaml");
  await ws.write({
    "events.jsonl": await (await fetch(`${reltio.url}/_sim/events`)).text(),
    "galley.yaml": settings.replace(
      /:4101|:4102/g,
      (port) => `:${port === ":4101" ? salesforce.port : reltio.port}`,
    ),
  });
  return { ws, reltio, salesforce };
}
