// Salesforce's spelling of ids, times, numbers and errors.

import { Refusal } from "../common/http.js";

/** @typedef {import("../common/http.js").Request} Request */
/** @typedef {import("../common/http.js").Reply} Reply */
/** @typedef {import("../common/http.js").Route} Route */

export const ORG_ID = "00DAb0000001abcMAA";
export const USER_ID = "005Ab0000002defIAA";
export const DAY_MS = 86_400_000;

const BASE62 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/**
 * The 18-character form of an id, or undefined if the text is not one.
 * @param {unknown} id
 */
export function widenId(id) {
  if (typeof id !== "string" || !/^[0-9A-Za-z]{15}([0-5A-Z]{3})?$/.test(id)) return undefined;
  let wide = id.slice(0, 15);
  for (const start of [0, 5, 10]) {
    let bits = 0;
    for (let i = 0; i < 5; i++) if (/[A-Z]/.test(id.charAt(start + i))) bits += 1 << i;
    wide += "ABCDEFGHIJKLMNOPQRSTUVWXYZ012345".charAt(bits);
  }
  return wide.startsWith(id) ? wide : undefined;
}

/**
 * Consecutive serials give ids that differ only in letter case, as in a real org.
 * @param {string} prefix
 * @param {number} serial
 */
export function makeId(prefix, serial) {
  let digits = "";
  for (let rest = serial; rest > 0; rest = Math.floor(rest / 62)) {
    digits = BASE62.charAt(rest % 62) + digits;
  }
  return /** @type {string} */ (widenId(`${prefix}Ab${digits.padStart(10, "0")}`));
}

/** @param {number} ms */
export const formatTime = (ms) => new Date(ms).toISOString().replace("Z", "+0000");

/** A number with more digits than a double holds. */
export class LongNumber {
  /** @param {string} digits */
  constructor(digits) {
    this.$digits = digits;
  }
  valueOf() {
    return Number(this.$digits);
  }
  toString() {
    return this.$digits;
  }
}

/** @param {string} text */
export const toNumber = (text) => (text.length > 15 ? new LongNumber(text) : Number(text));

/**
 * The request's JSON body, with long numbers kept exact.
 * @param {Request} request
 * @returns {any}
 */
export function readBody(request) {
  const text = request.body.toString();
  try {
    if (!/:\s*-?[\d.]{16}/.test(text)) return JSON.parse(text) ?? {};
    const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]{15,}/g, (token) =>
      token.startsWith('"') ? token : `{"$digits":"${token}"}`,
    );
    return JSON.parse(marked, (_, value) => (value?.$digits ? toNumber(value.$digits) : value));
  } catch (error) {
    throw refuse(400, "JSON_PARSER_ERROR", /** @type {Error} */ (error).message);
  }
}

/**
 * A JSON reply that may hold long numbers.
 * @param {unknown} json
 * @returns {Reply}
 */
export function exactReply(json) {
  const body = JSON.stringify(json).replace(/\{"\$digits":"([^"]+)"\}/g, "$1");
  return { body, headers: { "Content-Type": "application/json;charset=UTF-8" } };
}

/**
 * An error that fails the whole call.
 * @param {number} status
 * @param {string} errorCode
 * @param {string} message
 * @param {string[]} [fields]
 */
export function refuse(status, errorCode, message, fields) {
  return new Refusal({ status, json: [{ message, errorCode, fields }] });
}

export const notFound = () => refuse(404, "NOT_FOUND", "The requested resource does not exist");

/**
 * The code and message of an error made by `refuse`; anything else is thrown on.
 * @param {unknown} error
 * @returns {{errorCode: string, message: string}}
 */
export function reasonOf(error) {
  if (!(error instanceof Refusal)) throw error;
  return /** @type {any} */ (error.reply.json)[0];
}

/** An error that fails one record. */
export class RowFailure extends Error {
  /**
   * @param {string} statusCode
   * @param {string} message
   * @param {string[]} [fields]
   */
  constructor(statusCode, message, fields = []) {
    super(message);
    this.detail = { statusCode, message, fields };
  }
}

/**
 * A route of the REST API.
 * @param {string} line A method and a path below `/services/data/vNN.N`.
 * @param {string} name
 * @param {Route["handle"]} handle
 * @param {Route["kind"]} [kind]
 * @returns {Route}
 */
export function route(line, name, handle, kind) {
  const [method = "", path] = line.split(" ");
  return { method, path: `/services/data/:version${path}`, name, handle, kind };
}
