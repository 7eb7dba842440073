// batch.js: the batch calls on records and associations. Results never come in request order.

import { HubSpotError, invalid, notFound } from "./errors.js";

/**
 * @typedef {import("./portal.js").Table} Table
 * @typedef {import("./portal.js").Portal} Portal
 * @typedef {import("../common/http.js").Reply} Reply
 * @typedef {{id: string, idProperty?: string, objectWriteTraceId?: string, properties?: Record<string, unknown>}} Input
 *
 * @typedef {object} BatchTraps
 * @property {boolean} echoTraceIds whether results repeat `objectWriteTraceId`
 * @property {boolean} perRecordErrors whether update and upsert report a bad record alone, as create does
 * @property {string[]} omitResults inputs with one of these ids are ignored without a word
 */

const INPUTS_MAX = 100;
const ASSOCIATIONS_PAGE = 500;

/**
 * @param {any} request
 * @returns {any[]}
 */
function inputsOf(request) {
  if (!Array.isArray(request?.inputs)) throw invalid("Invalid input JSON: inputs must be a list");
  if (request.inputs.length > INPUTS_MAX)
    throw invalid("Batch size exceeds the limit of 100 inputs");
  return request.inputs;
}

/**
 * @param {number} status
 * @param {object[]} results
 * @param {object[]} errors
 * @returns {Reply}
 */
function complete(status, results, errors) {
  const shuffled = [
    ...results.filter((_, i) => i % 2 === 1),
    ...results.filter((_, i) => i % 2 === 0).reverse(),
  ];
  if (errors.length === 0) return { status, json: { status: "COMPLETE", results: shuffled } };
  return {
    status: 207,
    json: { status: "COMPLETE", results: shuffled, numErrors: errors.length, errors },
  };
}

/** @param {string[]} ids */
const missing = (ids) => (ids.length > 0 ? [notFound(ids).body] : []);

/**
 * @param {Table} table
 * @param {Input[]} inputs
 */
function refuseRepeats(table, inputs) {
  const keys = inputs.map(
    ({ id, idProperty }) =>
      table.find(id, idProperty) ?? (idProperty === "email" ? id.toLowerCase() : id),
  );
  const ids = inputs.filter((_, index) => keys.indexOf(keys[index]) !== index).map(({ id }) => id);
  if (ids.length > 0)
    throw invalid("Duplicate IDs found in batch input. IDs must be unique", { ids });
}

/**
 * @param {Table} table
 * @param {"create" | "update" | "upsert"} verb
 * @param {any} request
 * @param {BatchTraps} traps
 */
export function batchWrite(table, verb, request, traps) {
  /** @type {Input[]} */
  const inputs = inputsOf(request).filter((input) => !traps.omitResults.includes(input.id));
  if (verb !== "create") {
    if (inputs.some(({ id }) => typeof id !== "string"))
      throw invalid("Each input needs an id, as text");
    if (verb === "upsert" && inputs.some(({ idProperty }) => !idProperty))
      throw invalid("An upsert needs idProperty");
    refuseRepeats(table, inputs);
  }
  const plans = inputs.map((input) => ({
    input,
    record: verb === "create" ? undefined : table.find(input.id, input.idProperty),
    sent: {
      ...(verb === "upsert" && { [String(input.idProperty)]: input.id }),
      ...input.properties,
    },
  }));
  const known = plans.filter(({ record }) => record !== undefined || verb !== "update");

  const traced =
    new Set(inputs.flatMap((input) => input.objectWriteTraceId ?? [])).size === inputs.length;
  if (!traced || (verb !== "create" && !traps.perRecordErrors)) {
    for (const { record, sent } of known) table.check(record, sent);
  }

  const results = [];
  /** @type {object[]} */
  const errors = missing(
    plans.filter((plan) => !known.includes(plan)).map(({ input }) => input.id),
  );
  for (const { input, record, sent } of known) {
    try {
      results.push({
        ...table.show(table.write(record, sent), Object.keys(sent)),
        new: verb === "upsert" ? !record : undefined,
        objectWriteTraceId: traps.echoTraceIds ? input.objectWriteTraceId : undefined,
      });
    } catch (error) {
      if (!(error instanceof HubSpotError)) throw error;
      errors.push({ ...error.body, context: { objectWriteTraceId: [input.objectWriteTraceId] } });
    }
  }
  return complete(verb === "create" ? 201 : 200, results, errors);
}

/**
 * @param {Table} table
 * @param {any} request
 */
export function batchRead(table, request) {
  const ids = inputsOf(request).map((input) => String(input.id));
  const found = new Set(ids.flatMap((id) => table.find(id, request.idProperty) ?? []));
  const results = [...found].map((record) => table.show(record, request.properties));
  return complete(200, results, missing(ids.filter((id) => !table.find(id, request.idProperty))));
}

/**
 * @param {Table} table
 * @param {any} request
 * @returns {Reply}
 */
export function batchArchive(table, request) {
  for (const input of inputsOf(request)) {
    const record = table.find(String(input.id));
    if (record) table.archive(record);
  }
  return { status: 204 };
}

/**
 * Serves both `batch/create` and `batch/associate/default`, whose inputs have no `types`.
 * @param {Portal} portal
 * @param {{from: string, to: string}} types
 * @param {any} request
 */
export function batchAssociate(portal, types, request) {
  const results = [];
  const errors = [];
  for (const { from, to, types: labels } of inputsOf(request)) {
    if (!portal.table(types.from).find(from.id) || !portal.table(types.to).find(to.id)) {
      const context = { fromObjectId: [from.id], toObjectId: [to.id] };
      errors.push(
        invalid(`One or more associations are invalid: ${from.id} to ${to.id}`, context).body,
      );
      continue;
    }
    const typeIds = portal.links(types.from, from.id, types.to).get(to.id) ?? new Set([1]);
    for (const label of labels ?? []) typeIds.add(label.associationTypeId);
    portal.links(types.from, from.id, types.to).set(to.id, typeIds);
    portal.links(types.to, to.id, types.from).set(from.id, typeIds);
    results.push(
      labels ? { fromObjectId: Number(from.id), toObjectId: Number(to.id) } : { from, to },
    );
  }
  return complete(200, results, errors);
}

/**
 * @param {Portal} portal
 * @param {{from: string, to: string}} types
 * @param {any} request
 * @returns {Reply}
 */
export function batchDissociate(portal, types, request) {
  for (const { from, to } of inputsOf(request)) {
    for (const { id } of to) {
      portal.links(types.from, from.id, types.to).delete(id);
      portal.links(types.to, id, types.from).delete(from.id);
    }
  }
  return { status: 204 };
}

/**
 * A record with no associations is an error in the reply, not an empty list.
 * @param {Portal} portal
 * @param {{from: string, to: string}} types
 * @param {any} request
 */
export function batchReadAssociations(portal, types, request) {
  const results = [];
  const errors = [];
  for (const { id, after = "0" } of inputsOf(request)) {
    const links = [...portal.links(types.from, id, types.to)];
    const end = Number(after) + ASSOCIATIONS_PAGE;
    if (links.length === 0) {
      errors.push({ ...notFound([]).body, context: { fromObjectId: [id] } });
      continue;
    }
    results.push({
      from: { id },
      to: links.slice(Number(after), end).map(([toId, typeIds]) => ({
        toObjectId: Number(toId),
        associationTypes: [...typeIds].map((typeId) => ({
          category: "HUBSPOT_DEFINED",
          typeId,
          label: null,
        })),
      })),
      paging: end < links.length ? { next: { after: String(end) } } : undefined,
    });
  }
  return complete(200, results, errors);
}
