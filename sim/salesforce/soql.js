// Parses the SOQL that integrations use: fields, parent paths, child subqueries, COUNT(), WHERE,
// ORDER BY, LIMIT and OFFSET. It is as strict as Salesforce about string escapes.

import { refuse } from "./wire.js";

/**
 * @typedef {{kind: "string" | "number" | "date" | "datetime" | "boolean" | "null", value: any, raw: string}} Literal
 * @typedef {{operator: "AND" | "OR" | "NOT", terms: Condition[]}} Junction
 * @typedef {{operator: string, path: string, literals: Literal[], subquery?: Statement}} Comparison
 * @typedef {Junction | Comparison} Condition
 */

/**
 * @typedef {object} Statement
 * @property {(string | Statement)[]} select Empty for `COUNT()`.
 * @property {string} from
 * @property {Condition} [where]
 * @property {{path: string, descending: boolean}[]} order
 * @property {number} [limit]
 * @property {number} [offset]
 */

const STATEMENT_LENGTH_MAX = 100_000;
const STRING_LENGTH_MAX = 4000;
const TOKEN = /\s*('[^'\\]*(?:\\.[^'\\]*)*'|[+-]?\d[\w:.+-]*|[A-Za-z][\w.]*|[<>!]=|<>|[=<>(),])/sy;
/** @type {Record<string, string>} */
const ESCAPES = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f", '"': '"', "'": "'", "\\": "\\" };

/** @param {string} message */
export const malformed = (message) => refuse(400, "MALFORMED_QUERY", message);

/** @param {string} text */
export function parseSoql(text) {
  if (text.length > STATEMENT_LENGTH_MAX) {
    throw malformed(`SOQL statements can not be longer than ${STATEMENT_LENGTH_MAX} characters`);
  }
  const parser = new Parser(tokenize(text.trim()));
  const statement = parser.statement();
  if (parser.peek()) throw parser.unexpected();
  return statement;
}

/** @param {string} text */
function tokenize(text) {
  const tokens = [];
  for (let at = 0; at < text.length; at = TOKEN.lastIndex) {
    TOKEN.lastIndex = at;
    const token = TOKEN.exec(text)?.[1];
    if (!token) throw malformed(`unexpected token: '${text.slice(at, at + 20).trim()}'`);
    tokens.push(token);
  }
  return tokens;
}

/**
 * @param {string} body A string literal without its quotes.
 * @param {boolean} isPattern
 */
function unescape(body, isPattern) {
  if (/[\r\n]/.test(body)) throw malformed("mismatched character: line break in a string");
  const text = body.replace(/\\(u[0-9a-f]{4}|.)/gis, (sequence, /** @type {string} */ code) => {
    if (code.length > 1) return String.fromCharCode(parseInt(code.slice(1), 16));
    if (isPattern && "_%\\".includes(code)) return sequence;
    const character = ESCAPES[code.toLowerCase()];
    if (character) return character;
    throw malformed(`Invalid string literal '${body}'. Illegal character sequence '${sequence}'`);
  });
  if (text.length > STRING_LENGTH_MAX) throw malformed("string literal is over 4000 characters");
  return text;
}

class Parser {
  #at = 0;

  /** @param {string[]} tokens */
  constructor(tokens) {
    this.tokens = tokens;
  }

  peek() {
    return this.tokens[this.#at] ?? "";
  }

  unexpected() {
    return malformed(`unexpected token: '${this.peek() || "<EOF>"}'`);
  }

  /** @param {string} word */
  accept(word) {
    const found = this.peek().toUpperCase() === word;
    if (found) this.#at++;
    return found;
  }

  /** @param {string} word */
  expect(word) {
    if (!this.accept(word)) throw this.unexpected();
  }

  /** @param {RegExp} pattern */
  take(pattern) {
    const token = this.peek();
    if (!pattern.test(token)) throw this.unexpected();
    this.#at++;
    return token;
  }

  name() {
    return this.take(/^(?!(from|where|select)$)[a-z]/i);
  }

  /**
   * @template T
   * @param {() => T} item
   */
  list(item, separator = ",") {
    const items = [item()];
    while (this.accept(separator)) items.push(item());
    return items;
  }

  /**
   * Parses what stands between an opening bracket, already read, and its closing one.
   * @template T
   * @param {() => T} inside
   */
  closed(inside) {
    const result = inside();
    this.expect(")");
    return result;
  }

  /** @returns {Statement} */
  statement() {
    this.expect("SELECT");
    /** @type {Statement["select"]} */
    let select = [];
    if (this.accept("COUNT")) ["(", ")"].forEach((word) => this.expect(word));
    else
      select = this.list(() =>
        this.accept("(") ? this.closed(() => this.statement()) : this.name(),
      );
    this.expect("FROM");
    const from = this.name();
    const where = this.accept("WHERE") ? this.condition() : undefined;
    const order = this.accept("ORDER") && this.accept("BY") ? this.list(() => this.ordering()) : [];
    const limit = this.accept("LIMIT") ? Number(this.take(/^\d+$/)) : undefined;
    const offset = this.accept("OFFSET") ? Number(this.take(/^\d+$/)) : undefined;
    return { select, from, where, order, limit, offset };
  }

  ordering() {
    const path = this.name();
    return { path, descending: !this.accept("ASC") && this.accept("DESC") };
  }

  /**
   * As in Salesforce, AND and OR cannot be mixed without brackets.
   * @returns {Condition}
   */
  condition() {
    const first = this.term();
    const operator = this.accept("AND") ? "AND" : this.accept("OR") ? "OR" : undefined;
    return operator
      ? { operator, terms: [first, ...this.list(() => this.term(), operator)] }
      : first;
  }

  /** @returns {Condition} */
  term() {
    if (this.accept("NOT")) return { operator: "NOT", terms: [this.term()] };
    if (this.accept("(")) return this.closed(() => this.condition());
    const path = this.name();
    const negated = this.accept("NOT");
    if (!negated && this.peek().toUpperCase() !== "IN") {
      const operator = this.take(/^([<>!]=|<>|[=<>]|like)$/i).toUpperCase();
      return { operator, path, literals: [this.literal(operator === "LIKE")] };
    }
    ["IN", "("].forEach((word) => this.expect(word));
    const operator = negated ? "NOT IN" : "IN";
    if (this.peek().toUpperCase() === "SELECT") {
      return { operator, path, literals: [], subquery: this.closed(() => this.statement()) };
    }
    return { operator, path, literals: this.closed(() => this.list(() => this.literal(false))) };
  }

  /**
   * @param {boolean} isPattern
   * @returns {Literal}
   */
  literal(isPattern) {
    const raw = this.take(/^(['\d+-]|(true|false|null)$)/i);
    const word = raw.toLowerCase();
    if (raw.startsWith("'"))
      return { kind: "string", value: unescape(raw.slice(1, -1), isPattern), raw };
    if (word === "null") return { kind: "null", value: null, raw };
    if (word === "true" || word === "false")
      return { kind: "boolean", value: word === "true", raw };
    if (/^[+-]?\d+(\.\d+)?$/.test(raw)) return { kind: "number", value: Number(raw), raw };
    if (/^\d{4}-\d\d-\d\d$/.test(raw)) return { kind: "date", value: raw, raw };
    if (/^\d{4}-\d\d-\d\dT[\d:.]{8,12}(Z|[+-]\d\d:?\d\d)$/.test(raw) && Date.parse(raw) >= 0) {
      return { kind: "datetime", value: raw, raw };
    }
    throw malformed(`unexpected token: '${raw}'`);
  }
}
