// search.js: the search call, with its caps on filters, page size and depth.

import { invalid } from "./errors.js";

/**
 * @typedef {import("./portal.js").Table} Table
 * @typedef {import("./portal.js").CrmRecord} CrmRecord
 * @typedef {{propertyName: string, operator: string, value?: string, highValue?: string, values?: string[]}} Filter
 */

const PAGE_MAX = 200;
const RESULTS_MAX = 10_000;
const GROUPS_MAX = 5;
const GROUP_FILTERS_MAX = 6;
const FILTERS_MAX = 18;
const IN_VALUES_MAX = 100;

/**
 * @param {string} a
 * @param {unknown} other
 */
function compare(a, other) {
  const difference = Number(a) - Number(other);
  if (!Number.isNaN(difference)) return difference;
  const [left, right] = [a.toLowerCase(), String(other).toLowerCase()];
  return left < right ? -1 : Number(left > right);
}

/** @type {Record<string, (value: string, filter: Filter) => boolean>} */
const TESTS = {
  EQ: (value, filter) => value.toLowerCase() === String(filter.value).toLowerCase(),
  LT: (value, filter) => compare(value, filter.value) < 0,
  LTE: (value, filter) => compare(value, filter.value) <= 0,
  GT: (value, filter) => compare(value, filter.value) > 0,
  GTE: (value, filter) => compare(value, filter.value) >= 0,
  BETWEEN: (value, filter) =>
    compare(value, filter.value) >= 0 && compare(value, filter.highValue) <= 0,
  // The stored side is lower-cased and the list is not, so a list with capitals finds nothing.
  IN: (value, filter) => (filter.values ?? []).includes(value.toLowerCase()),
  HAS_PROPERTY: () => true,
  CONTAINS_TOKEN: (value, filter) =>
    value.toLowerCase().split(/\W+/).includes(String(filter.value).toLowerCase()),
};

/** @type {Record<string, string | undefined>} */
const NEGATIONS = {
  NEQ: "EQ",
  NOT_IN: "IN",
  NOT_HAS_PROPERTY: "HAS_PROPERTY",
  NOT_CONTAINS_TOKEN: "CONTAINS_TOKEN",
};

/**
 * @param {Table} table
 * @param {string} name
 * @returns {(record: CrmRecord) => string | null}
 */
function reader(table, name) {
  if (name === "hs_object_id") return (record) => record.id;
  if (name === "createdate") return (record) => String(record.createdAt);
  if (name === table.schema.modified) return (record) => String(record.updatedAt);
  // Contacts have this property too, but it stays empty.
  if (name === "hs_lastmodifieddate") return () => null;
  if (!table.writable.includes(name))
    throw invalid(`There was a problem with the request: no property ${name}`);
  return (record) => record.properties[name] ?? null;
}

/**
 * @param {Table} table
 * @param {Filter} filter
 * @returns {(record: CrmRecord) => boolean}
 */
function compileFilter(table, filter) {
  const negated = NEGATIONS[filter.operator];
  const operator = negated ?? filter.operator;
  if (!Object.hasOwn(TESTS, operator))
    throw invalid(`Invalid input JSON: unknown operator ${filter.operator}`);
  if ((filter.values?.length ?? 0) > IN_VALUES_MAX)
    throw invalid("Too many values in a filter: the limit is 100");
  const read = reader(table, filter.propertyName);
  return (record) => {
    const value = read(record);
    return (value !== null && TESTS[operator](value, filter)) !== Boolean(negated);
  };
}

/**
 * @param {Table} table
 * @param {any} request
 * @param {number} indexedUntil records changed after this time are not found yet
 */
export function search(table, request, indexedUntil) {
  const { filterGroups = [], sorts = [], properties, limit = 10 } = request;
  const offset = Number(request.after ?? 0);
  /** @type {Filter[][]} */
  const groups = filterGroups.map((/** @type {any} */ group) => group.filters);
  const crowded = groups.some((filters) => filters.length > GROUP_FILTERS_MAX);
  if (crowded || groups.length > GROUPS_MAX || groups.flat().length > FILTERS_MAX)
    throw invalid("Too many filters");
  if (sorts.length > 1) throw invalid("Only one sort is allowed");
  if (limit > PAGE_MAX) throw invalid("The limit may be at most 200");
  if (offset + limit > RESULTS_MAX)
    throw invalid("There was a problem with the request: over 10,000 results");

  const tests = groups.map((filters) => filters.map((filter) => compileFilter(table, filter)));
  const found = [...table.records.values()].filter(
    (record) =>
      record.archivedAt === undefined &&
      record.updatedAt <= indexedUntil &&
      (tests.length === 0 || tests.some((group) => group.every((test) => test(record)))),
  );
  if (sorts.length > 0) {
    const read = reader(table, sorts[0].propertyName);
    const sign = sorts[0].direction === "DESCENDING" ? -1 : 1;
    // Ties come newest first, to catch a client that expects them in order of id.
    found.reverse().sort((a, b) => sign * compare(read(a) ?? "", read(b) ?? ""));
  }
  return {
    total: found.length,
    results: found.slice(offset, offset + limit).map((record) => table.show(record, properties)),
    paging: offset + limit < found.length ? { next: { after: String(offset + limit) } } : undefined,
  };
}
