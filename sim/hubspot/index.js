// index.js: a simulated HubSpot account.
//
// Its own control routes:
//   POST /_sim/seed    {contacts: [properties…], companies: …} creates records and answers their ids
//   POST /_sim/expire  ends the OAuth access tokens

import { readJson } from "../common/http.js";
import { readControl, serve } from "../common/server.js";
import * as batch from "./batch.js";
import { HubSpotError, invalid } from "./errors.js";
import { Gate, PRIVATE_APP_TOKEN } from "./gate.js";
import { NUMBERS, Portal } from "./portal.js";
import { search } from "./search.js";

/**
 * @typedef {import("../common/http.js").Request} Request
 * @typedef {import("../common/http.js").Route} Route
 * @typedef {import("./portal.js").Table} Table
 * @typedef {ReturnType<typeof defaultSwitches>} Switches
 * @typedef {[method: string, path: string, name: string,
 *   handle: (table: Table, request: Request) => import("../common/http.js").Reply]} TableRoute
 */

const LIST_PAGE_MAX = 100;

/** docs/simulators.md says what each does. */
function defaultSwitches() {
  return {
    windowLimit: 100,
    windowMs: 10_000,
    searchesPerSecond: 5,
    dailyLimit: 250_000,
    dailyUsed: 0,
    tokenSeconds: 1800,
    rotateRefreshTokens: false,
    /** @type {string[]} */
    forbidden: [],
    /** @type {number | null} */
    frozenTime: null,
    indexLagMs: 0,
    echoTraceIds: true,
    perRecordErrors: false,
    /** @type {string[]} */
    omitResults: [],
  };
}

/** @param {Request} request */
const bodyOf = (request) =>
  readJson(request, (message) => invalid(`Invalid input JSON: ${message}`).reply);

/** @param {Request} request */
const namesOf = (request) =>
  request.query.getAll("properties").flatMap((names) => names.split(","));

/**
 * @param {Table} table
 * @param {Request} request
 */
function list(table, request) {
  const limit = Number(request.query.get("limit") ?? 10);
  if (limit > LIST_PAGE_MAX)
    throw invalid("You can only request at most 100 objects in one request");
  const archived = request.query.get("archived") === "true";
  const from = Number(request.query.get("after") ?? 0);
  const found = [...table.records.values()].filter(
    (record) => Number(record.id) >= from && (record.archivedAt !== undefined) === archived,
  );
  const results = found.slice(0, limit).map((record) => table.show(record, namesOf(request)));
  return {
    json: {
      results,
      paging: found.length > limit ? { next: { after: found[limit].id } } : undefined,
    },
  };
}

/**
 * @param {Table} table
 * @param {import("./portal.js").CrmRecord | undefined} record
 * @param {Request} request
 */
function writeOne(table, record, request) {
  const { properties = {} } = bodyOf(request);
  return {
    status: record ? 200 : 201,
    json: table.show(table.write(record, properties), Object.keys(properties)),
  };
}

/**
 * @param {Switches} switches
 * @param {() => number} now
 * @returns {TableRoute[]}
 */
function objectRoutes(switches, now) {
  /** @type {(table: Table, request: Request) => import("./portal.js").CrmRecord} */
  const recordOf = (table, { params, query }) => table.get(params.id, query.get("idProperty"));
  return [
    ["GET", "", "list", list],
    ["POST", "", "create", (table, r) => writeOne(table, undefined, r)],
    [
      "POST",
      "/search",
      "search",
      (table, r) => ({ json: search(table, bodyOf(r), now() - switches.indexLagMs) }),
    ],
    [
      "POST",
      "/batch/create",
      "batch.create",
      (table, r) => batch.batchWrite(table, "create", bodyOf(r), switches),
    ],
    [
      "POST",
      "/batch/update",
      "batch.update",
      (table, r) => batch.batchWrite(table, "update", bodyOf(r), switches),
    ],
    [
      "POST",
      "/batch/upsert",
      "batch.upsert",
      (table, r) => batch.batchWrite(table, "upsert", bodyOf(r), switches),
    ],
    ["POST", "/batch/read", "batch.read", (table, r) => batch.batchRead(table, bodyOf(r))],
    ["POST", "/batch/archive", "batch.archive", (table, r) => batch.batchArchive(table, bodyOf(r))],
    ["GET", "/:id", "get", (table, r) => ({ json: table.show(recordOf(table, r), namesOf(r)) })],
    ["PATCH", "/:id", "update", (table, r) => writeOne(table, recordOf(table, r), r)],
    ["DELETE", "/:id", "archive", (table, r) => batch.batchArchive(table, { inputs: [r.params] })],
  ];
}

/**
 * @param {Portal} portal
 * @returns {TableRoute[]}
 */
function associationRoutes(portal) {
  /** @type {[string, string, typeof batch.batchAssociate][]} */
  const calls = [
    ["associate/default", "create", batch.batchAssociate],
    ["create", "create", batch.batchAssociate],
    ["archive", "archive", batch.batchDissociate],
    ["read", "read", batch.batchReadAssociations],
  ];
  return calls.map(([path, name, run]) => [
    "POST",
    `/:to/batch/${path}`,
    `associations.${name}`,
    (_, request) =>
      run(portal, { from: request.params.type, to: request.params.to }, bodyOf(request)),
  ]);
}

/** @param {Table} table */
function describe({ writable, schema }) {
  // The real schema does not call `email` unique, though it acts so.
  const isUnique = (/** @type {string} */ name) => name !== "email" && schema.unique.includes(name);
  return {
    json: {
      results: writable.map((name) => ({
        name,
        type: NUMBERS.includes(name) ? "number" : "string",
        hasUniqueValue: isUnique(name),
      })),
    },
  };
}

/**
 * @param {Portal} portal
 * @param {Record<string, Record<string, unknown>[]>} wanted
 */
function seed(portal, wanted) {
  const ids = Object.entries(wanted).map(([type, records]) => [
    type,
    records.map((properties) => portal.table(type).write(undefined, properties).id),
  ]);
  return { json: Object.fromEntries(ids) };
}

/** @returns {import("../common/server.js").Service} */
function create() {
  const switches = defaultSwitches();
  const now = () => switches.frozenTime ?? Date.now();
  const portal = new Portal(now);
  const gate = new Gate(switches);

  /** @type {(prefix: string) => (route: TableRoute) => Route} */
  const under =
    (prefix) =>
    ([method, path, name, handle]) => ({
      method,
      path: `${prefix}/:type${path}`,
      name,
      kind: name === "properties" ? "meta" : "data",
      handle(request) {
        const headers = gate.admit(request, name === "search");
        return { ...handle(portal.table(request.params.type), request), headers };
      },
    });
  const expire = () => {
    gate.accessTokens.clear();
    return { json: {} };
  };
  /** @param {Table} table */
  const showAll = (table) =>
    [...table.records.values()].map((record) => table.show(record, table.writable));

  return {
    switches,
    routes: [
      {
        method: "POST",
        path: "/oauth/:version/token",
        name: "token",
        kind: "auth",
        handle: (r) => gate.grant(r),
      },
      {
        method: "POST",
        path: "/_sim/seed",
        name: "seed",
        handle: (r) => seed(portal, readControl(r)),
      },
      { method: "POST", path: "/_sim/expire", name: "expire", handle: expire },
      under("/crm/v3/properties")(["GET", "", "properties", describe]),
      ...objectRoutes(switches, now).map(under("/crm/v3/objects")),
      ...associationRoutes(portal).map(under("/crm/v4/associations")),
    ],
    state: () =>
      Object.fromEntries([...portal.tables].map(([type, table]) => [type, showAll(table)])),
    notFound: new HubSpotError(404, "OBJECT_NOT_FOUND", "resource not found").reply,
  };
}

/**
 * Starts the simulator. `connection` is its entry for galley.yaml.
 * @param {{port?: number}} [options]
 */
export async function start({ port } = {}) {
  const simulator = await serve({ create, port });
  return {
    ...simulator,
    connection: { connector: "hubspot", url: simulator.url, token: PRIVATE_APP_TOKEN },
  };
}
