// Requests, replies and routes: the vocabulary in which a simulator is written.

/**
 * @typedef {object} Request
 * @property {string} method
 * @property {string} origin The simulator's own address, such as `http://127.0.0.1:4101`.
 * @property {string} target The path and query as they were sent.
 * @property {string} path Still percent-encoded.
 * @property {URLSearchParams} query
 * @property {Record<string, string>} params The route's `:name` parts, decoded.
 * @property {import("node:http").IncomingHttpHeaders} headers
 * @property {Buffer} body Already gunzipped if it was sent that way.
 */

/**
 * @typedef {object} Reply
 * @property {number} [status] 200 unless given.
 * @property {Record<string, string>} [headers]
 * @property {unknown} [json] A body to send as JSON.
 * @property {string | Buffer} [body] A body to send as it is.
 */

/**
 * @typedef {object} Route
 * @property {string} method `*` stands for any.
 * @property {string} path `:name` matches one segment and a last `*` the rest, as `params.rest`.
 * @property {string} name What the call is counted as, and how a fault selects it.
 * @property {"data" | "auth" | "meta"} [kind] `data` unless given; `meta` is for schema calls.
 * @property {(request: Request) => Reply | Promise<Reply>} handle
 */

/** Thrown from any depth of a handler to answer with `reply`. */
export class Refusal extends Error {
  /** @param {Reply} reply */
  constructor(reply) {
    super(`refused with status ${reply.status}`);
    this.reply = reply;
  }
}

/**
 * The request's body as JSON.
 * @param {Request} request
 * @param {(message: string) => Reply} malformed The vendor's answer to a body that is not JSON.
 * @returns {any}
 */
export function readJson(request, malformed) {
  try {
    return JSON.parse(request.body.toString());
  } catch (error) {
    throw new Refusal(malformed(/** @type {Error} */ (error).message));
  }
}

/** @param {Request} request */
export function readForm(request) {
  return new URLSearchParams(request.body.toString());
}

/** @param {Request} request */
export function bearerToken(request) {
  return /^Bearer (.+)$/i.exec(request.headers.authorization ?? "")?.[1];
}

/**
 * The user and password of a Basic header, if there is one.
 * @param {Request} request
 */
export function basicCredentials(request) {
  const encoded = /^Basic (.+)$/i.exec(request.headers.authorization ?? "")?.[1];
  if (!encoded) return undefined;
  const [user = "", ...rest] = Buffer.from(encoded, "base64").toString().split(":");
  return { user, password: rest.join(":") };
}

/**
 * Makes a function that finds the first route to fit a request. A trailing slash is ignored.
 * @param {Route[]} routes
 */
export function makeRouter(routes) {
  const compiled = routes.map((route) => {
    const source = route.path
      .replace(/[.+?()[\]{}|^$\\]/g, "\\$&")
      .replace(/:(\w+)/g, "(?<$1>[^/]+)")
      .replace(/\*$/, "(?<rest>.*?)");
    return { route, pattern: new RegExp(`^${source}/?$`) };
  });
  return (/** @type {string} */ method, /** @type {string} */ path) => {
    for (const { route, pattern } of compiled) {
      const match = (route.method === method || route.method === "*") && pattern.exec(path);
      if (!match) continue;
      const parts = Object.entries(match.groups ?? {});
      return { route, params: Object.fromEntries(parts.map(([k, v]) => [k, decodePart(v)])) };
    }
    return undefined;
  };
}

/** @param {string} part */
function decodePart(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    throw new Refusal({ status: 400, body: `Bad percent-encoding in "${part}"` });
  }
}
