// Runs a parsed SOQL statement against the org.

import { NUMBER_TYPES, childRelationship } from "./schema.js";
import { malformed } from "./soql.js";
import { formatTime, refuse, widenId } from "./wire.js";

/** @typedef {import("./org.js").Org} Org */
/** @typedef {import("./schema.js").Field} Field */
/** @typedef {import("./soql.js").Statement} Statement */
/** @typedef {import("./table.js").Row} Row */
/** @typedef {import("./table.js").Table} Table */

const OFFSET_MAX = 2000;

/**
 * Resolves a path such as `Account.Owner.Email`.
 * @param {Org} org
 * @param {Table} table
 * @param {string} path
 * @returns {{field: Field, name: string, read: (row: Row | undefined) => any}}
 */
export function column(org, table, path) {
  const [first = "", ...rest] = path.split(".");
  if (rest.length === 0) {
    const field = table.field(first);
    return { field, name: field.name, read: (row) => row?.[field.name] ?? null };
  }
  const { reference, parents } = relationship(org, table, first);
  const inner = column(org, parents, rest.join("."));
  return {
    field: inner.field,
    name: `${reference.relationshipName}.${inner.name}`,
    read: (row) => inner.read(parents.rows.get(row?.[reference.name])),
  };
}

/**
 * @param {Org} org
 * @param {Table} table
 * @param {string} name
 */
function relationship(org, table, name) {
  const reference = table.findRelationship(name);
  if (reference) return { reference, parents: org.table(reference.referenceTo[0]) };
  throw refuse(400, "INVALID_FIELD", `Didn't understand relationship '${name}' in field path.`);
}

/**
 * The rows that a statement selects, in its order.
 * @param {Org} org
 * @param {Table} table
 * @param {Statement} statement
 * @param {(row: Row) => boolean} inScope
 */
export function selectRows(org, table, { where, order, offset = 0, limit = Infinity }, inScope) {
  if (offset > OFFSET_MAX) {
    throw refuse(400, "NUMBER_OUTSIDE_VALID_RANGE", `Maximum SOQL offset allowed is ${OFFSET_MAX}`);
  }
  const passes = where ? predicate(org, table, where) : () => true;
  const rows = [...table.rows.values()].filter((row) => inScope(row) && passes(row));
  // Without ORDER BY the order is undefined: newest first, so that nobody comes to rely on it.
  rows.reverse();
  for (const { path, descending } of [...order].reverse()) {
    const { field, read } = column(org, table, path);
    const sign = descending ? -1 : 1;
    rows.sort((a, b) => sign * compare(comparable(field, read(a)), comparable(field, read(b))));
  }
  return rows.slice(offset, offset + limit);
}

/** @param {Row} row */
export const isLive = (row) => !row.IsDeleted;

/** @type {(a: any, b: any) => number} */
const compare = (a, b) => (a === b ? 0 : a === null || (b !== null && a < b) ? -1 : 1);

/** @param {Field} field */
function literalKind({ type }) {
  if (NUMBER_TYPES.includes(type)) return "number";
  return ["date", "datetime", "boolean"].includes(type) ? type : "string";
}

/** @param {Field} field */
const holdsId = ({ type }) => type === "id" || type === "reference";

/**
 * @param {Field} field
 * @param {any} value
 */
function comparable(field, value) {
  if (typeof value !== "string") return value?.valueOf() ?? null;
  return holdsId(field) || field.caseSensitive ? value : value.toLowerCase();
}

/**
 * @param {Field} field
 * @param {import("./soql.js").Literal} literal
 */
function operand(field, { kind, value, raw }) {
  if (kind === "null" || value === "") return null;
  if (kind !== literalKind(field)) {
    const message = `value of filter criterion for field '${field.name}' must be of type ${field.type} and should ${kind === "string" ? "not " : ""}be enclosed in quotes`;
    throw refuse(400, "INVALID_FIELD", message);
  }
  if (!holdsId(field))
    return comparable(field, kind === "datetime" ? formatTime(Date.parse(value)) : value);
  const id = widenId(value);
  if (id) return id;
  throw refuse(400, "INVALID_QUERY_FILTER_OPERATOR", `invalid ID field: ${raw}`);
}

/** @param {string} pattern */
function likeExpression(pattern) {
  const source = pattern.replace(/\\?./gs, (piece) => {
    if (piece === "%") return ".*";
    return piece === "_" ? "." : piece.slice(-1).replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
  return new RegExp(`^${source}$`, "is");
}

/**
 * @param {Org} org
 * @param {Table} table
 * @param {import("./soql.js").Condition} condition
 * @returns {(row: Row) => boolean}
 */
function predicate(org, table, condition) {
  if ("terms" in condition) {
    const terms = condition.terms.map((term) => predicate(org, table, term));
    if (condition.operator === "AND") return (row) => terms.every((term) => term(row));
    return (row) => terms.some((term) => term(row)) === (condition.operator === "OR");
  }
  const { operator, path, literals, subquery } = condition;
  const { field, read } = column(org, table, path);
  if (!field.filterable) {
    throw refuse(400, "INVALID_FIELD", `field '${field.name}' can not be filtered in a query call`);
  }
  const values = subquery ? subqueryValues(org, subquery) : literals.map((l) => operand(field, l));
  const test = valueTest(operator, values);
  return (row) => test(comparable(field, read(row)));
}

/**
 * @param {Org} org
 * @param {Statement} statement
 */
function subqueryValues(org, statement) {
  const table = org.table(statement.from);
  return selectRows(org, table, statement, isLive).map(
    column(org, table, String(statement.select[0])).read,
  );
}

/**
 * @param {string} operator
 * @param {any[]} values
 * @returns {(value: any) => boolean}
 */
function valueTest(operator, values) {
  if (operator === "LIKE") {
    const expression = likeExpression(String(values[0]));
    return (value) => value !== null && expression.test(value);
  }
  if (["=", "IN", "!=", "<>", "NOT IN"].includes(operator)) {
    const set = new Set(values);
    const wanted = operator === "=" || operator === "IN";
    return (value) => set.has(value) === wanted;
  }
  const signs = ["<", "=", ">"];
  return (value) => value !== null && operator.includes(signs[compare(value, values[0]) + 1] ?? "");
}

/**
 * Makes the function that shapes a row as the REST API returns it.
 * @param {Org} org
 * @param {Table} table
 * @param {Statement["select"]} select
 * @param {string} base The API's path, such as `/services/data/v62.0`.
 * @returns {(row: Row) => Row}
 */
export function projection(org, table, select, base) {
  /** @type {Map<string, (row: Row) => unknown>} */
  const readers = new Map();
  /** @type {Map<string, string[]>} */
  const parentPaths = new Map();
  for (const item of select) {
    if (typeof item !== "string") {
      readers.set(...childReader(org, table, item, base));
      continue;
    }
    const { field, name, read } = column(org, table, item);
    const [first = "", ...rest] = name.split(".");
    if (readers.has(name)) throw malformed(`duplicate field selected: ${name}`);
    if (rest.length > 0)
      parentPaths.set(first, [...(parentPaths.get(first) ?? []), rest.join(".")]);
    readers.set(first, field.type === "address" ? addressReader(table, field) : read);
  }
  for (const [name, paths] of parentPaths) {
    const { reference, parents } = relationship(org, table, name);
    const project = projection(org, parents, paths, base);
    readers.set(name, (row) => {
      const parent = parents.rows.get(row[reference.name]);
      return parent ? project(parent) : null;
    });
  }
  return (row) => {
    /** @type {Row} */
    const record = {
      attributes: { type: table.name, url: `${base}/sobjects/${table.name}/${row.Id}` },
    };
    for (const [name, read] of readers) record[name] = read(row);
    return record;
  };
}

/**
 * @param {Table} table
 * @param {Field} compound
 * @returns {(row: Row) => unknown}
 */
function addressReader(table, compound) {
  const prefixLength = compound.name.length - "Address".length;
  const parts = table.fields.filter((field) => field.compoundFieldName === compound.name);
  const keyOf = (/** @type {string} */ name) =>
    name.charAt(prefixLength).toLowerCase() + name.slice(prefixLength + 1);
  return (row) =>
    parts.some(({ name }) => row[name] != null)
      ? Object.fromEntries(parts.map(({ name }) => [keyOf(name), row[name] ?? null]))
      : null;
}

/**
 * @param {Org} org
 * @param {Table} table
 * @param {Statement} statement
 * @param {string} base
 * @returns {[string, (row: Row) => unknown]}
 */
function childReader(org, table, statement, base) {
  const link = org
    .referencesTo(table)
    .find(
      ({ child }) => childRelationship(child.name).toLowerCase() === statement.from.toLowerCase(),
    );
  if (!link)
    throw refuse(400, "INVALID_TYPE", `Didn't understand relationship '${statement.from}'`);
  const { child, field } = link;
  const project = projection(org, child, statement.select, base);
  const read = (/** @type {Row} */ parent) => {
    const rows = selectRows(
      org,
      child,
      statement,
      (row) => isLive(row) && row[field.name] === parent.Id,
    );
    return rows.length ? org.cursors.open(rows, project, base) : null;
  };
  return [childRelationship(child.name), read];
}
