// The rows of one object, with an index on each field that can serve as a key.

import { NUMBER_TYPES } from "./schema.js";
import { LongNumber, RowFailure, formatTime, refuse, toNumber, widenId } from "./wire.js";

/** @typedef {import("./schema.js").Field} Field */
/** @typedef {Record<string, any>} Row Never changed in place, so a cursor can hold it. */

export class Table {
  /** @type {Map<string, Row>} */
  rows = new Map();
  /** @type {Map<Field, Map<string, Set<string>>>} */
  #indexes = new Map();

  /**
   * @param {import("./schema.js").ObjectSchema} schema
   * @param {import("./switches.js").Switches} switches
   */
  constructor({ name, keyPrefix, fields }, switches) {
    this.name = name;
    this.keyPrefix = keyPrefix;
    this.fields = fields;
    this.switches = switches;
    this.byName = new Map(fields.map((field) => [field.name.toLowerCase(), field]));
    for (const field of fields) {
      if (field.idLookup || field.unique) this.#indexes.set(field, new Map());
    }
  }

  /** @param {Field} field */
  isVisible(field) {
    const hidden = this.switches.hiddenFields;
    return hidden.length === 0 || !hidden.includes(`${this.name}.${field.name}`);
  }

  /** @param {string} name */
  findField(name) {
    const field = this.byName.get(name.toLowerCase());
    return field && this.isVisible(field) ? field : undefined;
  }

  /** @param {string} name */
  field(name) {
    const field = this.findField(name);
    if (field) return field;
    throw refuse(400, "INVALID_FIELD", `No such column '${name}' on sobject of type ${this.name}`);
  }

  /**
   * The reference field behind a relationship name such as `Account`.
   * @param {string} name
   */
  findRelationship(name) {
    return this.fields.find((f) => f.relationshipName?.toLowerCase() === name.toLowerCase());
  }

  /**
   * The row with this id, unless it is deleted.
   * @param {unknown} id
   */
  live(id) {
    const row = this.rows.get(widenId(id) ?? "");
    return row?.IsDeleted ? undefined : row;
  }

  /**
   * The ids of live rows that hold `value` in a key field.
   * @param {Field} field
   * @param {unknown} value
   */
  matching(field, value) {
    return [...(this.#indexes.get(field)?.get(keyText(field, value)) ?? [])];
  }

  /**
   * Stores a row, or with undefined removes it altogether.
   * @param {string} id
   * @param {Row | undefined} row
   */
  put(id, row) {
    const old = this.rows.get(id);
    for (const [field, index] of this.#indexes) {
      if (old?.[field.name] != null) index.get(keyText(field, old[field.name]))?.delete(id);
      if (row?.[field.name] == null || row.IsDeleted) continue;
      const key = keyText(field, row[field.name]);
      index.set(key, (index.get(key) ?? new Set()).add(id));
    }
    if (row) this.rows.set(id, row);
    else this.rows.delete(id);
  }
}

/**
 * Equal for the values that a key field treats as the same.
 * @param {Field} field
 * @param {unknown} value
 */
export function keyText(field, value) {
  const foldsCase = field.type === "email" || (field.unique && !field.caseSensitive);
  return foldsCase ? String(value).toLowerCase() : String(value);
}

/**
 * Turns a JSON value or CSV cell into what the field stores. A value of the wrong type is a
 * malformed request; one that merely breaks the field's rules fails its record.
 * @param {Field} field
 * @param {unknown} value
 */
export function coerce(field, value) {
  if (value === null || value === "") return field.type === "boolean" ? false : null;
  const text = String(value);
  const isScalar = typeof value !== "object" || value instanceof LongNumber;
  const stored = isScalar ? parseTyped(field, text) : undefined;
  if (stored !== undefined) return stored;
  const message = `Cannot deserialize instance of ${field.type} from value ${text} for ${field.name}`;
  throw refuse(400, "JSON_PARSER_ERROR", message);
}

/**
 * @param {Field} field
 * @param {string} text
 */
function parseTyped(field, text) {
  if (field.type === "int") return /^-?\d+$/.test(text) ? toNumber(text) : undefined;
  if (NUMBER_TYPES.includes(field.type)) {
    return /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text) ? toNumber(text) : undefined;
  }
  if (field.type === "boolean") return { true: true, false: false }[text.toLowerCase()];
  if (field.type === "date" || field.type === "datetime") {
    const ms = /^\d{4}-\d\d-\d\d(T|$)/.test(text) ? Date.parse(text) : NaN;
    if (Number.isNaN(ms)) return undefined;
    return field.type === "date" ? text.slice(0, 10) : formatTime(ms);
  }
  if (field.type === "id" || field.type === "reference") {
    const message = `${field.label}: id value of incorrect type: ${text}`;
    return widenId(text) ?? fail("MALFORMED_ID", message, field);
  }
  return checkText(field, text);
}

/**
 * @param {Field} field
 * @param {string} text
 */
function checkText(field, text) {
  if (field.length && text.length > field.length) {
    const message = `${field.label}: data value too large: ${text.slice(0, 40)} (max length=${field.length})`;
    fail("STRING_TOO_LONG", message, field);
  }
  if (field.restrictedPicklist && !field.picklistValues.some(({ value }) => value === text)) {
    const message = `${field.label}: bad value for restricted picklist field: ${text}`;
    fail("INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST", message, field);
  }
  if (field.type !== "email") return text;
  if (/^[^@\s]+@[^@\s]+\.[^@\s]+$/.test(text)) return text.toLowerCase();
  return fail("INVALID_EMAIL_ADDRESS", `${field.label}: invalid email address: ${text}`, field);
}

/**
 * @param {string} code
 * @param {string} message
 * @param {Field} field
 * @returns {never}
 */
export function fail(code, message, field) {
  throw new RowFailure(code, message, [field.name]);
}
