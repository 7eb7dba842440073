// The REST calls that write: one record, and sObject Collections.

import { matchPathKey, tableOf } from "./reads.js";
import { valueOf } from "./org.js";
import { notFound, readBody, refuse, route } from "./wire.js";

/** @typedef {import("../common/http.js").Request} Request */
/** @typedef {import("./org.js").Org} Org */
/** @typedef {import("./org.js").Operation} Operation */
/** @typedef {import("./table.js").Row} Row */
/** @typedef {import("./table.js").Table} Table */

const COLLECTION_MAX = 200;

/**
 * Writes one record; its failure fails the call.
 * @param {Org} org
 * @param {Operation} operation
 * @param {Table} table
 * @param {Row} input
 * @param {import("./schema.js").Field} [key]
 */
export function writeOne(org, operation, table, input, key) {
  const [result] = org.write({ api: "record", operation, items: [{ table, input }], key });
  const error = result?.errors[0];
  if (!error) return /** @type {import("./org.js").Result & {id: string}} */ (result);
  const status = error.statusCode === "ENTITY_IS_DELETED" ? 404 : 400;
  if (error.statusCode === "INVALID_CROSS_REFERENCE_KEY" && !error.fields.length) throw notFound();
  throw refuse(status, error.statusCode, error.message, error.fields);
}

/**
 * The body of a call whose path already gives the field `name`.
 * @param {Request} request
 * @param {string} name
 */
function bodyWithout(request, name) {
  const body = readBody(request);
  if (valueOf(body, name) === undefined) return body;
  throw refuse(
    400,
    "INVALID_FIELD",
    `The ${name} field should not be specified in the sobject data.`,
  );
}

/**
 * @param {Org} org
 * @param {Request} request
 */
function upsertOne(org, request) {
  const table = tableOf(org, request);
  const { key, id } = matchPathKey(table, request);
  if (!id && request.query.get("updateOnly") === "true") throw notFound();
  const input = { ...bodyWithout(request, key.name), [key.name]: request.params.value };
  const json = writeOne(org, "upsert", table, input, key);
  return { status: json.created ? 201 : 200, json };
}

/**
 * @param {Org} org
 * @param {Request} request
 * @param {Operation} operation
 * @param {Row} input
 */
function changeOne(org, request, operation, input) {
  writeOne(org, operation, tableOf(org, request), input);
  return { status: 204 };
}

/** @param {unknown} list */
function checkSize(list) {
  if (!Array.isArray(list) || list.length === 0)
    throw refuse(400, "INVALID_INPUT", "No records given");
  if (list.length > COLLECTION_MAX) {
    const message = `record limit reached. cannot submit more than ${COLLECTION_MAX} records into this call`;
    throw refuse(400, "EXCEEDED_ID_LIMIT", message);
  }
  return list;
}

/**
 * @param {Org} org
 * @param {Request} request
 * @param {Operation} operation
 */
function writeMany(org, request, operation) {
  const { records, allOrNone } = readBody(request);
  const items = checkSize(records).map((input) => ({
    table: org.table(input?.attributes?.type),
    input,
  }));
  const key =
    operation === "upsert" ? tableOf(org, request).field(request.params.key ?? "") : undefined;
  if (key && !key.idLookup) {
    throw refuse(
      400,
      "INVALID_FIELD",
      `Field name provided, ${key.name} is not an External ID or indexed field`,
    );
  }
  const results = org.write({ api: "collection", operation, items, key, allOrNone });
  return { json: key ? results.map((result) => ({ created: false, ...result })) : results };
}

/**
 * @param {Org} org
 * @param {Request} request
 */
function deleteMany(org, request) {
  const ids = checkSize(request.query.get("ids")?.split(","));
  const items = ids.map((Id) => ({
    table: org.tableOfId(Id) ?? org.table("Account"),
    input: { Id },
  }));
  const allOrNone = request.query.get("allOrNone") === "true";
  return { json: org.write({ api: "collection", operation: "delete", items, allOrNone }) };
}

/** @param {Org} org */
export function writeRoutes(org) {
  return [
    route("POST /sobjects/:object", "record.create", (r) => ({
      status: 201,
      json: writeOne(org, "insert", tableOf(org, r), readBody(r)),
    })),
    route("PATCH /sobjects/:object/:id", "record.update", (r) =>
      changeOne(org, r, "update", { ...bodyWithout(r, "Id"), Id: r.params.id }),
    ),
    route("DELETE /sobjects/:object/:id", "record.delete", (r) =>
      changeOne(org, r, "delete", { Id: r.params.id }),
    ),
    route("PATCH /sobjects/:object/:key/:value", "record.upsert", (r) => upsertOne(org, r)),
    route("POST /composite/sobjects", "collection.create", (r) => writeMany(org, r, "insert")),
    route("PATCH /composite/sobjects", "collection.update", (r) => writeMany(org, r, "update")),
    route("PATCH /composite/sobjects/:object/:key", "collection.upsert", (r) =>
      writeMany(org, r, "upsert"),
    ),
    route("DELETE /composite/sobjects", "collection.delete", (r) => deleteMany(org, r)),
  ];
}
