// Faults that any simulator can play: an error reply, a lost reply, a delay.

import { Refusal } from "./http.js";

/**
 * A fault applies to the calls that fit all of `name`, `kind`, `method` and `path`.
 * @typedef {object} Fault
 * @property {string} [name] A route's name.
 * @property {string} [kind] A route's kind.
 * @property {string} [method]
 * @property {string} [path] Text that the path and query must contain.
 * @property {number} [skip] How many such calls pass first.
 * @property {number | "always"} [times] How many are hit; 1 unless given.
 * @property {import("./http.js").Reply} [reply] Sent in place of the real reply.
 * @property {boolean} [drop] Closes the connection without a reply.
 * @property {boolean} [cut] Closes the connection halfway through the reply's body.
 * @property {boolean} [hang] Never answers, so that a test can kill the client at this call.
 * @property {boolean} [after] Does the call's work first: the reply alone is lost or replaced.
 * @property {number} [delayMs]
 */

const KEYS = "name kind method path skip times reply drop cut hang after delayMs".split(" ");

export class Faults {
  /** @type {{fault: Fault, seen: number}[]} */
  #armed = [];

  /** @param {Fault} fault */
  add(fault) {
    const unknown = Object.keys(fault).find((key) => !KEYS.includes(key));
    if (unknown) {
      const error = `a fault has no "${unknown}"; use ${KEYS.join(", ")}`;
      throw new Refusal({ status: 400, json: { error } });
    }
    this.#armed.push({ fault, seen: 0 });
  }

  clear() {
    this.#armed = [];
  }

  /**
   * The fault that this call suffers, if any.
   * @param {import("./server.js").Call} call
   */
  take(call) {
    for (const armed of this.#armed) {
      const { name, kind, method, path = "", skip = 0, times = 1 } = armed.fault;
      const fits =
        (name ?? call.name) === call.name &&
        (kind ?? call.kind) === call.kind &&
        (method ?? call.method) === call.method &&
        call.target.includes(path);
      if (!fits) continue;
      armed.seen++;
      if (armed.seen > skip && (times === "always" || armed.seen <= skip + times)) {
        return armed.fault;
      }
    }
    return undefined;
  }
}
