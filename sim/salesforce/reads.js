// The REST calls that read: query, retrieve, describe, updated, deleted and limits.

import { Refusal } from "../common/http.js";
import { childRelationship } from "./schema.js";
import { isLive, projection, selectRows } from "./select.js";
import { parseSoql } from "./soql.js";
import { coerce } from "./table.js";
import { DAY_MS, exactReply, formatTime, notFound, readBody, refuse, route } from "./wire.js";

/** @typedef {import("../common/http.js").Request} Request */
/** @typedef {import("./org.js").Org} Org */
/** @typedef {import("./table.js").Table} Table */

const RETRIEVE_MAX = 2000;
const SCHEMA_MODIFIED = "Sun, 01 Mar 2026 00:00:00 GMT";

/** @param {Request} request */
export const baseOf = (request) => `/services/data/${request.params.version}`;

/**
 * The table that the path names.
 * @param {Org} org
 * @param {Request} request
 */
export function tableOf(org, request) {
  const table = org.tables.get(String(request.params.object).toLowerCase());
  if (!table) throw notFound();
  return table;
}

/**
 * The rows that a path's key field and value name. Several are refused with a 300.
 * @param {Table} table
 * @param {Request} request
 */
export function matchPathKey(table, request) {
  const key = table.findField(request.params.key ?? "");
  // A value that ends like a file name is taken for one.
  if (!key?.idLookup || /\.(inc|json|xml)$/.test(request.params.value ?? "")) throw notFound();
  const ids = table.matching(key, coerce(key, request.params.value));
  if (ids.length <= 1) return { key, id: ids[0] };
  const json = ids.map((id) => `${baseOf(request)}/sobjects/${table.name}/${id}`);
  throw new Refusal({ status: 300, json });
}

/**
 * @param {Org} org
 * @param {Request} request
 * @param {boolean} withDeleted
 */
function query(org, request, withDeleted) {
  const statement = parseSoql(request.query.get("q") ?? "");
  const table = org.table(statement.from);
  const project = projection(org, table, statement.select, baseOf(request));
  const rows = selectRows(org, table, statement, withDeleted ? () => true : isLive);
  if (statement.select.length === 0)
    return { json: { totalSize: rows.length, done: true, records: [] } };
  const hint = /batchSize=(\d+)/.exec(String(request.headers["sforce-query-options"]))?.[1];
  const pageSize = hint ? Math.max(200, Number(hint)) : undefined;
  return exactReply(org.cursors.open(rows, project, baseOf(request), pageSize));
}

/**
 * @param {Org} org
 * @param {Request} request
 * @param {string | undefined} id
 */
export function getRecord(org, request, id) {
  const table = tableOf(org, request);
  const row = table.live(id);
  if (!row) throw notFound();
  const all = () => table.fields.filter((field) => table.isVisible(field)).map(({ name }) => name);
  const asked = request.query.get("fields")?.split(",");
  const fields = asked
    ? [...new Set([...asked.map((name) => table.findField(name)?.name ?? name), "Id"])]
    : all();
  return exactReply(projection(org, table, fields, baseOf(request))(row));
}

/**
 * @param {Org} org
 * @param {Request} request
 * @param {{ids?: string[], fields?: string[]}} asked
 */
function retrieve(org, request, { ids, fields }) {
  const table = tableOf(org, request);
  if (!ids?.length || !fields?.length)
    throw refuse(400, "MISSING_ARGUMENT", "ids and fields are required");
  if (ids.length > RETRIEVE_MAX) throw refuse(400, "EXCEEDED_ID_LIMIT", "record limit reached");
  const project = projection(org, table, fields, baseOf(request));
  return exactReply(ids.map((id) => table.live(id)).map((row) => (row ? project(row) : null)));
}

/** @param {Table} table */
function summary({ name, keyPrefix }) {
  const abilities = { queryable: true, createable: true, updateable: true, deletable: true };
  const mergeable = ["Account", "Contact", "Lead"].includes(name);
  return { name, label: name, keyPrefix, ...abilities, replicateable: true, mergeable };
}

/**
 * @param {Org} org
 * @param {Table} table
 */
function describe(org, table) {
  const childRelationships = org.referencesTo(table).map(({ child, field }) => ({
    childSObject: child.name,
    field: field.name,
    relationshipName: child === table ? null : childRelationship(child.name),
  }));
  const fields = table.fields.filter((field) => table.isVisible(field));
  return { ...summary(table), fields, childRelationships };
}

/**
 * @param {Request} request
 * @param {unknown} json
 */
function unlessUnchanged(request, json) {
  const since = Date.parse(request.headers["if-modified-since"] ?? "");
  if (since >= Date.parse(SCHEMA_MODIFIED)) return { status: 304 };
  return { json, headers: { "Last-Modified": SCHEMA_MODIFIED } };
}

/**
 * The rows stamped within the request's window, whose bounds lose their seconds.
 * @param {Org} org
 * @param {Request} request
 * @param {number} daysKept
 */
function replicate(org, request, daysKept) {
  const minute = (/** @type {number} */ ms) => Math.floor(ms / 60_000) * 60_000;
  const bound = (/** @type {string} */ name) => minute(Date.parse(request.query.get(name) ?? ""));
  const earliest = org.now() - daysKept * DAY_MS;
  if (!(bound("start") < bound("end") && bound("start") >= earliest)) {
    const message = `startDate must be before endDate and no more than ${daysKept} days ago`;
    throw refuse(400, "INVALID_REPLICATION_DATE", message);
  }
  const covered = Math.min(bound("end"), minute(org.now() - org.switches.coveredLagMs));
  const [from, to] = [formatTime(bound("start")), formatTime(covered)];
  const rows = [...tableOf(org, request).rows.values()].filter(
    (row) => row.SystemModstamp >= from && row.SystemModstamp < to,
  );
  return { rows, latestDateCovered: to, earliestDateAvailable: formatTime(earliest) };
}

/**
 * @param {Org} org
 * @param {Request} request
 */
function updated(org, request) {
  const { rows, latestDateCovered } = replicate(org, request, 30);
  return { json: { ids: rows.filter(isLive).map((row) => row.Id), latestDateCovered } };
}

/**
 * @param {Org} org
 * @param {Request} request
 */
function deleted(org, request) {
  const { rows, ...dates } = replicate(org, request, org.switches.deleteLogDays);
  const deletedRecords = rows
    .filter((row) => row.IsDeleted)
    .map((row) => ({ id: row.Id, deletedDate: row.SystemModstamp }));
  return { json: { deletedRecords, ...dates } };
}

/** @param {Org} org */
function limits({ switches: { dailyLimit, dailyUsed } }) {
  return { json: { DailyApiRequests: { Max: dailyLimit, Remaining: dailyLimit - dailyUsed } } };
}

/** @param {Org} org */
export function readRoutes(org) {
  const catalogue = () => ({
    encoding: "UTF-8",
    maxBatchSize: 200,
    sobjects: [...org.tables.values()].map(summary),
  });
  /** @type {(request: Request, name: string) => string[] | undefined} */
  const listIn = (request, name) => request.query.get(name)?.split(",");
  return [
    route("GET /query", "query", (r) => query(org, r, false)),
    route("GET /queryAll", "query", (r) => query(org, r, true)),
    route("GET /query/:locator", "query.more", (r) =>
      exactReply(org.cursors.more(r.params.locator ?? "")),
    ),
    route("GET /limits", "limits", () => limits(org), "meta"),
    route("GET /sobjects", "describe", (r) => unlessUnchanged(r, catalogue()), "meta"),
    route(
      "GET /sobjects/:object/describe",
      "describe",
      (r) => unlessUnchanged(r, describe(org, tableOf(org, r))),
      "meta",
    ),
    route("GET /sobjects/:object/updated", "updated", (r) => updated(org, r)),
    route("GET /sobjects/:object/deleted", "deleted", (r) => deleted(org, r)),
    route("GET /sobjects/:object/:id", "record.get", (r) => getRecord(org, r, r.params.id)),
    route("GET /sobjects/:object/:key/:value", "record.get", (r) =>
      getRecord(org, r, matchPathKey(tableOf(org, r), r).id),
    ),
    route("POST /composite/sobjects/:object", "collection.retrieve", (r) =>
      retrieve(org, r, readBody(r)),
    ),
    route("GET /composite/sobjects/:object", "collection.retrieve", (r) =>
      retrieve(org, r, { ids: listIn(r, "ids"), fields: listIn(r, "fields") }),
    ),
  ];
}
