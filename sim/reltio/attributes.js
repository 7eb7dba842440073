// attributes.js: what each crosswalk contributes to an object, and which values survive.

import { badRequest } from "./errors.js";

/**
 * @typedef {{value: string | Attributes, [extra: string]: unknown}} AttributeValue
 * @typedef {{[name: string]: AttributeValue[]}} Attributes
 *
 * @typedef {object} Crosswalk
 * @property {string} id
 * @property {string} type
 * @property {string} value
 * @property {string} [sourceTable]
 * @property {boolean} dataProvider
 * @property {string} updateDate
 * @property {string} [deleteDate]
 * @property {number} writeOrder breaks ties between equal update dates
 * @property {Attributes} attributes the values that this source gave
 */

/** Real tenants nest two or three levels. */
const NESTING_MAX = 16;

/**
 * Checks the attributes of a request. Scalars become text, and a null value leaves an empty list.
 * @param {any} sent
 * @param {number} [depth]
 * @returns {Attributes}
 */
export function readAttributes(sent, depth = 0) {
  if (depth > NESTING_MAX) throw badRequest("Attributes are nested too deeply");
  return Object.fromEntries(
    Object.entries(sent ?? {}).map(([name, values]) => {
      if (!Array.isArray(values) || !values.every(isAttributeValue)) {
        throw badRequest(`Attribute ${name} must be an array of objects with a value`);
      }
      const kept = values
        .filter((item) => item.value !== null)
        .map((item) => readValue(item, depth));
      return [name, kept];
    }),
  );
}

/** @param {any} item */
function isAttributeValue(item) {
  if (item === null || typeof item !== "object" || Array.isArray(item.value)) return false;
  return "value" in item || "refEntity" in item;
}

/**
 * @param {any} item
 * @param {number} depth
 * @returns {AttributeValue}
 */
function readValue(item, depth) {
  const { value = {} } = item;
  return {
    ...item,
    value: typeof value === "object" ? readAttributes(value, depth + 1) : String(value),
  };
}

/**
 * The attributes as a read gives them. The source with the latest `updateDate` wins each one, and the
 * losing values come first, to catch a client that picks by position.
 * @param {{uri: string, type: string, crosswalks: Crosswalk[]}} object
 * @param {boolean} ovOnly
 * @returns {Attributes}
 */
export function survive(object, ovOnly) {
  const newestFirst = object.crosswalks
    .filter((crosswalk) => !crosswalk.deleteDate)
    .sort(
      (a, b) => Date.parse(b.updateDate) - Date.parse(a.updateDate) || b.writeOrder - a.writeOrder,
    );
  /** @type {Attributes} */
  const result = {};
  for (const crosswalk of newestFirst) {
    for (const [name, values] of Object.entries(crosswalk.attributes)) {
      const ov = !Object.hasOwn(result, name);
      if (values.length === 0 || (ovOnly && !ov)) continue;
      const shown = values.map((item, index) => ({
        ...mark(item, ov),
        type: `${object.type}/attributes/${name}`,
        uri: valueUri(object.uri, name, crosswalk, index),
      }));
      result[name] = ov ? shown : [...shown, ...result[name]];
    }
  }
  return result;
}

/**
 * @param {AttributeValue} item
 * @param {boolean} ov
 * @returns {AttributeValue}
 */
function mark(item, ov) {
  if (typeof item.value === "string") return { ...item, ov };
  const inner = Object.entries(item.value).map(([name, values]) => [
    name,
    values.map((v) => mark(v, true)),
  ]);
  return { ...item, ov, value: Object.fromEntries(inner) };
}

/**
 * @param {string} objectUri
 * @param {string} name
 * @param {Crosswalk} crosswalk
 * @param {number} index
 */
const valueUri = (objectUri, name, crosswalk, index) =>
  `${objectUri}/attributes/${name}/${crosswalk.id}v${index}`;

/**
 * A crosswalk as a read gives it.
 * @param {string} objectUri
 * @param {Crosswalk} crosswalk
 */
export function showCrosswalk(objectUri, crosswalk) {
  const { id, type, value, sourceTable, updateDate, deleteDate, dataProvider } = crosswalk;
  return {
    uri: `${objectUri}/crosswalks/${id}`,
    type,
    value,
    sourceTable,
    updateDate,
    deleteDate,
    dataProvider: dataProvider ? undefined : false,
    attributes: Object.entries(crosswalk.attributes).flatMap(([name, values]) =>
      values.map((_, index) => valueUri(objectUri, name, crosswalk, index)),
    ),
  };
}
