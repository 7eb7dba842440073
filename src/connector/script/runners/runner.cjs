// Runs a JavaScript script for one record after another. worker.h describes the protocol.

const fs = require("node:fs");
const vm = require("node:vm");

const NEWLINE = 10;

const DEFINES_MAIN =
  /^(async\s+)?function\s+main\b|^(const|let|var)\s+main\b|^(module\.)?exports(\.main)?\s*=/m;

// Only a line that matches this can hold a number that JSON.parse would change or respell.
const MAY_CHANGE =
  /(?:^|[:,[])(?=[-\d])(?:-0|-?(?:[\d.]{16,}|\d+\.\d*0|[\d.]+[eE][+-]?\d+|0\.0{6}\d+))(?:[,\]}]|$)/;
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

// Digits pass through JSON.parse and JSON.stringify as a string that starts with this.
const MARK = `number${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}([^"]*)"`, "g");

/** A fraction with more digits than a double holds. Arithmetic on it gives a plain number. */
class LongNumber extends Number {
  #digits;

  constructor(/** @type {string} */ digits) {
    super(digits);
    this.#digits = digits;
  }

  toString() {
    return this.#digits;
  }
}

/** @type {Map<string, string>} How the record spelt its numbers, by field and value: 1.50. */
const spellings = new Map();

const significant = (/** @type {string} */ digits) =>
  digits.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");

/**
 * @param {string} key
 * @param {unknown} item
 */
function revive(key, item) {
  if (typeof item !== "string" || !item.startsWith(MARK)) return item;
  const digits = item.slice(MARK.length);
  const number = Number(digits);
  if (/^-?\d+$/.test(digits) && !Number.isSafeInteger(number)) return BigInt(digits);
  if (significant(String(number)) !== significant(digits)) return new LongNumber(digits);
  const place = `${key}:${number}`;
  const isAmbiguous = (spellings.get(place) ?? digits) !== digits;
  spellings.set(place, isAmbiguous ? String(number) : digits);
  return number;
}

function decode(/** @type {string} */ line) {
  if (spellings.size > 0) spellings.clear();
  if (!MAY_CHANGE.test(line)) return JSON.parse(line);
  const marked = line.replace(TOKEN, (token) => (token[0] === '"' ? token : `"${MARK}${token}"`));
  return JSON.parse(marked, revive);
}

/**
 * @param {string} key
 * @param {unknown} item
 */
function replace(key, item) {
  if (typeof item === "string") return item;
  if (typeof item === "number") {
    if (!Number.isFinite(item))
      throw new RangeError(`${key ? `\`${key}\` in ` : ""}the result is ${item}`);
    const digits = spellings.size > 0 && spellings.get(`${key}:${item}`);
    return digits ? MARK + digits : item;
  }
  if (typeof item === "bigint" || item instanceof LongNumber) return MARK + item.toString();
  if (item instanceof Map) return Object.fromEntries(item);
  return item instanceof Set ? [...item] : item;
}

const encode = (/** @type {unknown} */ result) =>
  (JSON.stringify(result, replace) ?? "null").replace(MARKED, "$1");

function describe(/** @type {any} */ thrown) {
  const line = /(?:^|[( ])galley-script:(\d+)/m.exec(thrown?.stack ?? "")?.[1];
  const isPlain = typeof thrown === "object" && !(thrown instanceof Error);
  const message = isPlain ? require("node:util").inspect(thrown) : String(thrown);
  return `!${JSON.stringify({ line, message })}`;
}

/** @returns {(input: unknown) => unknown} */
function load(/** @type {string} */ code) {
  const options = { filename: "galley-script", lineOffset: -1 };
  if (!DEFINES_MAIN.test(code))
    return vm.runInThisContext(
      `(require) => ${/\bawait\b/.test(code) ? "async " : ""}(input) => {\n${code}\n}`,
      options,
    )(require);
  const own = { exports: {} };
  const found = 'typeof main === "function" ? main : module.exports.main ?? module.exports';
  const define = `(require, module, exports) => {\n${code.replace(/^#!/, "//")}\nreturn ${found}}`;
  return vm.runInThisContext(define, options)(require, own, own.exports);
}

/** Decodes each line on its own, so that one accent does not slow the ASCII lines around it. */
function* requests() {
  const room = Buffer.alloc(1 << 16);
  /** @type {Buffer[]} */
  const begun = [];
  for (let count; (count = fs.readSync(0, room)) > 0;) {
    const bytes = room.subarray(0, count);
    let from = 0;
    for (let to; (to = bytes.indexOf(NEWLINE, from)) >= 0; from = to + 1) {
      if (begun.length === 0) yield bytes.toString("utf8", from, to);
      else yield Buffer.concat([...begun.splice(0), bytes.subarray(from, to)]).toString();
    }
    if (from < count) begun.push(Buffer.from(bytes.subarray(from)));
  }
}

async function serve() {
  Object.defineProperty(process, "stdout", { get: () => process.stderr });
  let replies = 0;
  const reply = (/** @type {string} */ line) => fs.writeSync(1, `${replies++} ${line}\n`);
  reply("=null");

  let main;
  for (const line of requests()) {
    try {
      let result = null;
      if (main) result = main(decode(line));
      else main = load(JSON.parse(line));
      reply(`=${encode(result instanceof Promise ? await result : result)}`);
    } catch (thrown) {
      reply(describe(thrown));
    }
  }
}

serve();
