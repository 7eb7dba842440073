// filter.js: Reltio's filter language, compiled to a test of one object.

import { badRequest } from "./errors.js";

/** Reltio drops whatever follows this many characters, and says nothing. */
const FILTER_CHARS_MAX = 256;

/** @typedef {(object: Record<string, any>) => boolean} Test */

/**
 * @param {string} a
 * @param {string} b
 */
function compare(a, b) {
  const difference = Number(a) - Number(b);
  if (!Number.isNaN(difference)) return difference;
  return a < b ? -1 : Number(a > b);
}

/** @type {Record<string, (value: string, operands: string[]) => boolean>} */
const CONDITIONS = {
  equals: (value, [other]) => value.toLowerCase() === other.toLowerCase(),
  equalsCaseSensitive: (value, [other]) => value === other,
  startsWith: (value, [prefix]) => value.toLowerCase().startsWith(prefix.toLowerCase()),
  contains: (value, [part]) => value.toLowerCase().includes(part.toLowerCase().replaceAll("*", "")),
  in: (value, [list]) => list.toLowerCase().split(",").includes(value.toLowerCase()),
  gt: (value, [bound]) => compare(value, bound) > 0,
  gte: (value, [bound]) => compare(value, bound) >= 0,
  lt: (value, [bound]) => compare(value, bound) < 0,
  lte: (value, [bound]) => compare(value, bound) <= 0,
  range: (value, [low, high]) => compare(value, low) >= 0 && compare(value, high) <= 0,
};

/**
 * Every value under a path such as `attributes.Phone.Number`, whether it survives or not.
 * @param {Record<string, any>} object
 * @param {string} path
 * @returns {string[]}
 */
function valuesAt(object, path) {
  const [head, ...names] = path.split(".");
  /** @type {any[]} */
  let found = [object[head]].flat();
  for (const name of names) {
    found = found.flatMap((item) => item?.[name] ?? []);
    if (head === "attributes") found = found.map((item) => item.value);
  }
  return found.filter((value) => value !== undefined).map(String);
}

class Parser {
  /** @param {string} text */
  constructor(text) {
    this.tokens = Array.from(
      text.matchAll(/'(?:[^'\\]|\\.)*'|[(),]|[^\s(),']+|'/gs),
      ([token]) => token,
    );
  }

  /** @param {string} token */
  accept(token) {
    return this.tokens[0]?.toLowerCase() === token && this.tokens.shift() !== undefined;
  }

  /** @param {string} token */
  expect(token) {
    if (!this.accept(token)) throw badRequest(`Invalid filter: expected ${token}`);
  }

  word() {
    const token = this.tokens.shift();
    if (token === undefined || /^[(),']$/.test(token))
      throw badRequest("Invalid filter: expected a name or a value");
    return token.startsWith("'") ? token.slice(1, -1).replace(/\\(.)/gs, "$1") : token;
  }

  /** @returns {Test} */
  either() {
    const tests = [this.both()];
    while (this.accept("or")) tests.push(this.both());
    return (object) => tests.some((test) => test(object));
  }

  /** @returns {Test} */
  both() {
    const tests = [this.condition()];
    while (this.accept("and")) tests.push(this.condition());
    return (object) => tests.every((test) => test(object));
  }

  /** @returns {Test} */
  condition() {
    if (this.accept("not")) {
      const test = this.condition();
      return (object) => !test(object);
    }
    if (this.accept("(")) {
      const test = this.either();
      this.expect(")");
      return test;
    }
    const name = this.word();
    this.expect("(");
    const path = this.word();
    /** @type {string[]} */
    const operands = [];
    while (this.accept(",")) operands.push(this.word());
    this.expect(")");
    if (name === "exists") return (object) => valuesAt(object, path).length > 0;
    if (name === "missing") return (object) => valuesAt(object, path).length === 0;
    if (!Object.hasOwn(CONDITIONS, name) || operands.length !== (name === "range" ? 2 : 1)) {
      throw badRequest(`Invalid filter: unknown condition ${name}, or the wrong number of values`);
    }
    return (object) => valuesAt(object, path).some((value) => CONDITIONS[name](value, operands));
  }
}

/**
 * @param {string} text
 * @returns {Test}
 */
function parse(text) {
  const parser = new Parser(text);
  const test = parser.either();
  if (parser.tokens.length > 0) throw badRequest(`Invalid filter: unexpected ${parser.tokens[0]}`);
  return test;
}

/**
 * @param {string | null | undefined} text
 * @param {boolean} truncates whether a long filter keeps only the conditions that fit
 * @returns {Test}
 */
export function compileFilter(text, truncates) {
  if (!text) return () => true;
  if (!truncates || text.length <= FILTER_CHARS_MAX) return parse(text);
  const kept = text.slice(0, FILTER_CHARS_MAX);
  return parse(kept.slice(0, kept.lastIndexOf(")") + 1));
}
