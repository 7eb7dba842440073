// portal.js: an account's CRM records, their schema and their associations.

import { HubSpotError, invalid, notFound } from "./errors.js";

/**
 * @typedef {object} CrmRecord
 * @property {string} id
 * @property {Record<string, string | null>} properties
 * @property {number} createdAt
 * @property {number} updatedAt
 * @property {number} [archivedAt]
 *
 * @typedef {object} Schema
 * @property {string[]} defaults the properties that a read gives unasked
 * @property {string[]} others
 * @property {string[]} unique
 * @property {string} modified the property that holds the time of the last change
 */

const MODIFIED = "hs_lastmodifieddate";
export const NUMBERS = ["amount", "numberofemployees"];

/** `external_id` and `reltio_id` stand for custom properties with unique values. */
const CUSTOM = ["external_id", "reltio_id"];

/** @type {Record<string, Schema>} */
export const SCHEMAS = {
  contacts: {
    defaults: ["email", "firstname", "lastname"],
    others: ["phone", "company", "jobtitle", "city"],
    unique: ["email", ...CUSTOM],
    modified: "lastmodifieddate",
  },
  companies: {
    defaults: ["name", "domain"],
    others: ["phone", "city", "numberofemployees"],
    unique: CUSTOM,
    modified: MODIFIED,
  },
  deals: {
    defaults: ["dealname", "amount", "dealstage"],
    others: ["pipeline"],
    unique: CUSTOM,
    modified: MODIFIED,
  },
  tickets: {
    defaults: ["subject", "content"],
    others: ["hs_pipeline_stage"],
    unique: CUSTOM,
    modified: MODIFIED,
  },
};

/**
 * A value as HubSpot stores it: text, or null once cleared.
 * @param {string} name
 * @param {unknown} value
 */
function stored(name, value) {
  if (value === "") return null;
  if (typeof value === "object")
    throw invalid(`Invalid input JSON: ${name} must be text, a number or a boolean`);
  const text = String(value);
  if (NUMBERS.includes(name) && Number.isNaN(Number(text))) {
    throw invalid(`Property values were not valid: ${text} was not a valid number for ${name}`);
  }
  if (name !== "email") return text;
  if (!/^[^@\s]+@[^@\s]+$/.test(text))
    throw invalid(`Property values were not valid: Email address ${text} is invalid`);
  return text.toLowerCase();
}

/** The records of one object type. */
export class Table {
  /** @type {Map<string, CrmRecord>} in order of id, archived ones included */
  records = new Map();
  /** @type {Map<string, CrmRecord>} */
  #byUniqueValue = new Map();

  /**
   * @param {Schema} schema
   * @param {() => number} now
   * @param {() => string} nextId
   */
  constructor(schema, now, nextId) {
    this.schema = schema;
    this.writable = [...new Set([...schema.defaults, ...schema.others, ...schema.unique])];
    this.now = now;
    this.nextId = nextId;
  }

  /**
   * @param {string} id
   * @param {string | null} [idProperty]
   */
  find(id, idProperty) {
    if (!idProperty) {
      const record = this.records.get(id);
      return record?.archivedAt === undefined ? record : undefined;
    }
    if (!this.schema.unique.includes(idProperty)) {
      throw invalid(`Unable to perform update/upsert by non-unique property ${idProperty}`);
    }
    return this.#byUniqueValue.get(
      `${idProperty}=${idProperty === "email" ? id.toLowerCase() : id}`,
    );
  }

  /**
   * @param {string} id
   * @param {string | null} [idProperty]
   */
  get(id, idProperty) {
    const record = this.find(id, idProperty);
    if (!record) throw notFound([id]);
    return record;
  }

  /**
   * Checks a write without making it, and gives the values to store. A null is ignored: only "" clears.
   * @param {CrmRecord | undefined} record
   * @param {Record<string, unknown>} sent
   */
  check(record, sent) {
    /** @type {CrmRecord["properties"]} */
    const values = {};
    for (const [name, value] of Object.entries(sent)) {
      if (!this.writable.includes(name)) {
        throw invalid(`Property values were not valid: Property "${name}" does not exist`);
      }
      if (value === null) continue;
      const text = (values[name] = stored(name, value));
      const holder =
        text !== null && this.schema.unique.includes(name) ? this.find(text, name) : undefined;
      if (holder && holder !== record) {
        throw new HubSpotError(409, "CONFLICT", `Record already exists. Existing ID: ${holder.id}`);
      }
    }
    return values;
  }

  /**
   * Updates `record`, or creates one without it.
   * @param {CrmRecord | undefined} record
   * @param {Record<string, unknown>} sent
   */
  write(record, sent) {
    const values = this.check(record, sent);
    const target = record ?? {
      id: this.nextId(),
      properties: {},
      createdAt: this.now(),
      updatedAt: 0,
    };
    this.#uniqueKeys(target).forEach((key) => this.#byUniqueValue.delete(key));
    Object.assign(target.properties, values);
    this.#uniqueKeys(target).forEach((key) => this.#byUniqueValue.set(key, target));
    target.updatedAt = this.now();
    this.records.set(target.id, target);
    return target;
  }

  /** @param {CrmRecord} record */
  archive(record) {
    this.#uniqueKeys(record).forEach((key) => this.#byUniqueValue.delete(key));
    record.archivedAt = this.now();
  }

  /** @param {CrmRecord} record */
  #uniqueKeys({ properties }) {
    return this.schema.unique
      .filter((name) => properties[name])
      .map((name) => `${name}=${String(properties[name])}`);
  }

  /**
   * A record as a read gives it.
   * @param {CrmRecord} record
   * @param {string[]} [names]
   */
  show(record, names) {
    const createdAt = new Date(record.createdAt).toISOString();
    const updatedAt = new Date(record.updatedAt).toISOString();
    const shown = names?.length
      ? names.filter((name) => this.writable.includes(name))
      : this.schema.defaults;
    return {
      id: record.id,
      properties: {
        ...Object.fromEntries(shown.map((name) => [name, record.properties[name] ?? null])),
        createdate: createdAt,
        hs_object_id: record.id,
        [this.schema.modified]: updatedAt,
      },
      createdAt,
      updatedAt,
      archived: record.archivedAt !== undefined,
      archivedAt:
        record.archivedAt === undefined ? undefined : new Date(record.archivedAt).toISOString(),
    };
  }
}

export class Portal {
  /** @type {Map<string, Map<string, Set<number>>>} from `type/id/otherType` to the other ids and their type ids */
  #links = new Map();
  #lastId = 500;

  /** @param {() => number} now */
  constructor(now) {
    const nextId = () => String(++this.#lastId);
    this.tables = new Map(
      Object.entries(SCHEMAS).map(([type, schema]) => [type, new Table(schema, now, nextId)]),
    );
  }

  /** @param {string} type */
  table(type) {
    const table = this.tables.get(type);
    if (!table) throw invalid(`Unable to infer object type from: ${type}`);
    return table;
  }

  /**
   * The records of `toType` that one record is associated with. The caller may change the map.
   * @param {string} type
   * @param {string} id
   * @param {string} toType
   */
  links(type, id, toType) {
    const key = `${type}/${id}/${toType}`;
    /** @type {Map<string, Set<number>>} */
    const links = this.#links.get(key) ?? new Map();
    this.#links.set(key, links);
    return links;
  }
}
