// main.js: starts the Salesforce, Reltio and HubSpot simulators on loopback until interrupted.
//
//   node sim/main.js [FIRST_PORT] > galley.yaml
//
// They take three ports from FIRST_PORT (4101 unless given), or any free ones if it is 0.

import { start as startHubSpot } from "./hubspot/index.js";
import { start as startReltio } from "./reltio/index.js";
import { start as startSalesforce } from "./salesforce/index.js";
import { credentials } from "./salesforce/switches.js";

const firstPort = Number(process.argv[2] ?? 4101);
if (!Number.isInteger(firstPort) || firstPort < 0 || firstPort > 65533) {
  console.error("usage: node sim/main.js [FIRST_PORT]");
  process.exit(2);
}

/** @param {Error} error */
function giveUp(error) {
  console.error(`${error.message}; choose other ports with: node sim/main.js FIRST_PORT`);
  return process.exit(1);
}

const portAt = (/** @type {number} */ offset) => ({ port: firstPort && firstPort + offset });
const [salesforce, reltio, hubspot] = await Promise.all([
  startSalesforce(portAt(0)),
  startReltio(portAt(1)),
  startHubSpot(portAt(2)),
]).catch(giveUp);

const { client_id, client_secret } = credentials;
const connections = {
  crm: { connector: "salesforce", url: salesforce.url, client_id, client_secret },
  mdm: reltio.connection,
  marketing: hubspot.connection,
};
const lines = Object.entries(connections).flatMap(([name, settings]) => [
  `  ${name}:`,
  ...Object.entries(settings).map(([key, value]) => `    ${key}: ${value}`),
]);
console.log(["connections:", ...lines].join("\n"));
console.error("The simulators are running; put the connections in galley.yaml. Ctrl-C ends them.");
