// The HTTP server under every simulator. It binds to loopback, routes, limits bodies, counts
// calls, plays faults, and serves the control routes:
//
//   GET    /_sim/calls      {total, data, auth, meta, byName, log}
//   DELETE /_sim/calls      sets the counts to zero
//   GET    /_sim/state      what the simulator holds
//   POST   /_sim/reset      back to the state at start
//   POST   /_sim/faults     arms a fault or a list of them (see faults.js); DELETE disarms all
//   GET    /_sim/switches   the vendor's limits and traps; POST changes the ones it names

import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { Faults } from "./faults.js";
import { Refusal, makeRouter, readJson } from "./http.js";

/** @typedef {import("./http.js").Request} Request */
/** @typedef {import("./http.js").Reply} Reply */
/** @typedef {import("./http.js").Route} Route */

/**
 * One life of a simulator; a reset makes a new one.
 * @typedef {object} Service
 * @property {Route[]} routes Those under `/_sim/` are the simulator's own controls, not counted.
 * @property {(query: URLSearchParams) => unknown} state
 * @property {Record<string, any>} [switches] Changed in place by `POST /_sim/switches`.
 * @property {Reply} [notFound]
 * @property {Reply} [tooLarge]
 * @property {() => void} [close]
 */

/**
 * @typedef {object} Call
 * @property {string} name
 * @property {string} kind
 * @property {string} method
 * @property {string} target
 * @property {number} bytes The size of the request's body.
 * @property {number} [status] Absent while there has been no reply.
 */

/**
 * A running simulator. Its methods do in process what the control routes do over HTTP.
 * @typedef {Awaited<ReturnType<typeof serve>>} Simulator
 */

const BODY_BYTES_MAX = 64 * 1024 * 1024;
const HEADER_BYTES_MAX = 256 * 1024; // Above any vendor's limit, so that the vendor's own shows.
const LOG_LENGTH_MAX = 50_000;

/** @param {string} error */
const badControl = (error) => ({ status: 400, json: { error } });

/** @param {Request} request */
export const readControl = (request) => readJson(request, badControl);

function noCalls() {
  const byName = /** @type {Record<string, number>} */ ({});
  return { total: 0, data: 0, auth: 0, meta: 0, byName, log: /** @type {Call[]} */ ([]) };
}

class Host {
  calls = noCalls();
  faults = new Faults();
  /** @type {Set<(call: Call) => void>} */
  watchers = new Set();
  origin = "";

  /**
   * @param {() => Service} create
   * @param {number} bodyBytesMax
   */
  constructor(create, bodyBytesMax) {
    this.create = create;
    this.bodyBytesMax = bodyBytesMax;
    this.service = create();
    this.findRoute = makeRouter([...this.controlRoutes(), ...this.service.routes]);
  }

  reset() {
    this.service.close?.();
    this.service = this.create();
    this.findRoute = makeRouter([...this.controlRoutes(), ...this.service.routes]);
    this.calls = noCalls();
    this.faults.clear();
  }

  /** @param {Record<string, unknown>} changes */
  setSwitches(changes) {
    const switches = this.service.switches ?? {};
    const unknown = Object.keys(changes).find((key) => !(key in switches));
    if (unknown) {
      const known = Object.keys(switches).join(", ");
      throw new Refusal(badControl(`there is no switch "${unknown}"; use ${known}`));
    }
    return Object.assign(switches, changes);
  }

  /** @returns {Route[]} */
  controlRoutes() {
    /** @type {[string, string, (request: Request) => unknown][]} */
    const controls = [
      ["GET", "calls", () => this.calls],
      ["DELETE", "calls", () => (this.calls = noCalls())],
      ["GET", "state", (request) => this.service.state(request.query)],
      ["POST", "reset", () => this.reset()],
      ["POST", "faults", (r) => [readControl(r)].flat().forEach((f) => this.faults.add(f))],
      ["DELETE", "faults", () => this.faults.clear()],
      ["GET", "switches", () => this.service.switches],
      ["POST", "switches", (request) => this.setSwitches(readControl(request))],
    ];
    return controls.map(([method, name, run]) => ({
      method,
      name,
      path: `/_sim/${name}`,
      handle: (request) => ({ json: run(request) ?? {} }),
    }));
  }

  /**
   * @param {Request} request
   * @param {Route | undefined} route
   */
  count({ method, target, body }, route) {
    const { name = "unknown", kind = "data" } = route ?? {};
    /** @type {Call} */
    const call = { name, kind, method, target, bytes: body.length };
    this.calls.total++;
    this.calls[kind]++;
    this.calls.byName[name] = (this.calls.byName[name] ?? 0) + 1;
    if (this.calls.log.length < LOG_LENGTH_MAX) this.calls.log.push(call);
    return call;
  }

  /**
   * @param {import("node:http").IncomingMessage} incoming
   * @param {import("node:http").ServerResponse} response
   */
  async answer(incoming, response) {
    const { method = "GET", url: target = "/", headers } = incoming;
    const body = await readBody(incoming, this.bodyBytesMax);
    const [path = "", ...search] = target.split("?");
    const { route, params = {} } = this.findRoute(method, path) ?? {};
    const query = new URLSearchParams(search.join("?"));
    const { origin, service } = this;
    const request = { method, origin, target, path, query, params, headers, body: body ?? EMPTY };
    const run = async () => {
      if (!body) return service.tooLarge ?? { status: 413, body: "Request body too large" };
      if (!route) return service.notFound ?? { status: 404, body: "Not found" };
      return route.handle(request);
    };
    if (path.startsWith("/_sim/")) return send(response, await run());

    const call = this.count(request, route);
    const fault = this.faults.take(call) ?? {};
    const replaced = fault.reply || fault.drop || fault.hang;
    if (fault.delayMs && !fault.after) await sleep(fault.delayMs);
    const real = !replaced || fault.after ? await run().catch(replyFor) : {};
    if (fault.delayMs && fault.after) await sleep(fault.delayMs);
    const reply = fault.reply ?? real;
    if (fault.drop) {
      response.destroy();
    } else if (!fault.hang) {
      call.status = reply.status ?? 200;
      send(response, reply, fault.cut);
    }
    for (const watcher of this.watchers) watcher(call);
  }
}

const EMPTY = Buffer.alloc(0);

/**
 * The whole body, or undefined if it is over the limit.
 * @param {import("node:http").IncomingMessage} incoming
 * @param {number} bytesMax
 */
async function readBody(incoming, bytesMax) {
  const chunks = [];
  let bytes = 0;
  for await (const chunk of incoming) {
    bytes += chunk.length;
    if (bytes <= bytesMax) chunks.push(chunk);
  }
  if (bytes > bytesMax) return undefined;
  const body = Buffer.concat(chunks);
  const gzipped = incoming.headers["content-encoding"] === "gzip" && bytes > 0;
  return gzipped ? gunzipSync(body, { maxOutputLength: bytesMax }) : body;
}

/**
 * @param {unknown} error
 * @returns {Reply}
 */
function replyFor(error) {
  if (error instanceof Refusal) return error.reply;
  return { status: 500, body: `The simulator failed: ${/** @type {Error} */ (error).stack}` };
}

/**
 * @param {import("node:http").ServerResponse} response
 * @param {Reply} reply
 */
function send(response, { status = 200, headers, json, body = "" }, cut = false) {
  const payload = json === undefined ? body : JSON.stringify(json);
  const bytes = typeof payload === "string" ? Buffer.from(payload) : payload;
  if (json !== undefined) response.setHeader("Content-Type", "application/json;charset=UTF-8");
  if (status !== 204 && status !== 304) response.setHeader("Content-Length", bytes.length);
  response.writeHead(status, headers);
  if (cut) response.write(bytes.subarray(0, bytes.length >> 1), () => response.destroy());
  else response.end(bytes);
}

/**
 * Starts a simulator on loopback. Port 0, the default, takes any free port.
 * @param {{create: () => Service, port?: number, bodyBytesMax?: number}} options
 */
export async function serve({ create, port = 0, bodyBytesMax = BODY_BYTES_MAX }) {
  const host = new Host(create, bodyBytesMax);
  const server = createServer({ maxHeaderSize: HEADER_BYTES_MAX }, (incoming, response) => {
    host.answer(incoming, response).catch((error) => send(response, replyFor(error)));
  });
  server.keepAliveTimeout = 0; // An idle connection that closes would be a fault nobody asked for.
  await once(server.listen(port, "127.0.0.1"), "listening");
  const address = /** @type {import("node:net").AddressInfo} */ (server.address());
  host.origin = `http://127.0.0.1:${address.port}`;

  return {
    url: host.origin,
    port: address.port,
    calls: () => host.calls,
    clearCalls: () => void (host.calls = noCalls()),
    /** @type {(query?: Record<string, string>) => any} */
    state: (query) => host.service.state(new URLSearchParams(query)),
    reset: () => host.reset(),
    /** @param {import("./faults.js").Fault} fault */
    fault: (fault) => host.faults.add(fault),
    clearFaults: () => host.faults.clear(),
    /** @param {Record<string, unknown>} changes */
    set: (changes) => host.setSwitches(changes),

    /**
     * Resolves once a later call that passes `test` has been handled.
     * @param {(call: Call) => boolean} test
     * @returns {Promise<Call>}
     */
    nextCall: (test) =>
      new Promise((resolve) => {
        host.watchers.add(function watcher(call) {
          if (!test(call)) return;
          host.watchers.delete(watcher);
          resolve(call);
        });
      }),

    /**
     * Posts to one of the simulator's own control routes, `/_sim/NAME`.
     * @param {string} name
     * @param {unknown} [json]
     * @returns {Promise<any>}
     */
    async control(name, json = {}) {
      const body = JSON.stringify(json);
      const response = await fetch(`${host.origin}/_sim/${name}`, { method: "POST", body });
      if (!response.ok) throw new Error(`/_sim/${name}: ${await response.text()}`);
      return response.json();
    },

    async close() {
      host.service.close?.();
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}
