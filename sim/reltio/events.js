// events.js: the stream of events that a tenant publishes, in each form a broker delivers it.

import { gzipSync } from "node:zlib";
import { badRequest } from "./errors.js";
import { show } from "./tenant.js";

/**
 * @typedef {import("./tenant.js").Stored} Stored
 * @typedef {{body: Record<string, any>, headers: Record<string, string>}} StreamEvent
 *
 * @typedef {object} EventForm
 * @property {string} [payload] `snapshot`, `fields` (no attributes), `deltas` or `oversize`
 * @property {string} [format] `JSON` or `JSON_ZIP_BASE64`
 * @property {string} [wrapper] `none`, `sqs`, `sns` or `pubsub`
 */

/** Older events are dropped, as a broker's retention would drop them. */
const EVENTS_MAX = 100_000;
const DELIVERY_TIMEOUT_MS = 10_000;

/** @type {Record<string, Record<string, string | undefined>>} */
const EVENT_TYPES = {
  entities: {
    created: "ENTITY_CREATED",
    changed: "ENTITY_CHANGED",
    removed: "ENTITY_REMOVED",
    merged: "ENTITIES_MERGED",
    lost: "ENTITY_LOST_MERGE",
    split: "ENTITIES_SPLITTED",
  },
  relations: {
    created: "RELATIONSHIP_CREATED",
    changed: "RELATIONSHIP_CHANGED",
    removed: "RELATIONSHIP_REMOVED",
  },
};

/**
 * The event for a change, if Reltio has one.
 * @param {string} tenantId
 * @param {import("./tenant.js").Change} change
 * @param {Stored} object
 * @param {Stored} [other] the loser of a merge, or what was split off
 * @returns {StreamEvent | undefined}
 */
function makeEvent(tenantId, change, object, other) {
  const type = EVENT_TYPES[object.uri.split("/")[0]][change];
  if (!type) return undefined;
  const headers = {
    tenantId,
    eventType: type,
    sourceObjectUri: object.uri,
    objectVersion: String(object.version),
  };
  // The loser is listed first, to catch a client that takes the first URI for the winner.
  if (other) return { headers, body: { type, uris: [other.uri, object.uri] } };
  if (change === "removed" || change === "lost")
    return { headers, body: { type, object: { uri: object.uri } } };
  return { headers, body: { type, object: show(object) } };
}

/**
 * @param {StreamEvent["body"]} body
 * @param {string} payload
 */
function trim(body, payload) {
  const { type, object } = body;
  if (!object?.attributes || payload === "snapshot") return body;
  if (payload === "oversize") return { type, exceededQueueSizeLimit: true };
  if (payload === "fields") return { type, object: { uri: object.uri, type: object.type } };
  const delta = Object.entries(object.attributes).map(([name, values]) => ({
    type: "ATTRIBUTE_ADDED",
    attributeType: `${object.type}/attributes/${name}`,
    newValue: values.at(-1),
  }));
  return { type, uri: object.uri, deltas: { ovChanged: true, delta } };
}

/**
 * @param {Record<string, string>} headers
 * @param {(value: string) => object} wrap
 */
const mapHeaders = (headers, wrap) =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, wrap(value)]));

/**
 * The text of the message that a consumer would receive.
 * @param {StreamEvent} event
 * @param {EventForm} form
 */
function encodeEvent(
  { body, headers },
  { payload = "snapshot", format = "JSON", wrapper = "none" },
) {
  const json = JSON.stringify(trim(body, payload));
  const text = format === "JSON_ZIP_BASE64" ? gzipSync(json).toString("base64") : json;
  switch (wrapper) {
    case "sqs":
      return JSON.stringify({
        Body: text,
        MessageAttributes: mapHeaders(headers, (value) => ({
          DataType: "String",
          StringValue: value,
        })),
      });
    case "sns":
      return JSON.stringify({
        Type: "Notification",
        Message: text,
        MessageAttributes: mapHeaders(headers, (value) => ({ Type: "String", Value: value })),
      });
    case "pubsub":
      return JSON.stringify({
        message: { data: Buffer.from(text).toString("base64"), attributes: headers },
      });
    default:
      return text;
  }
}

export class EventStream {
  /** @type {StreamEvent[]} */
  #events = [];
  #dropped = 0;
  /** @type {{url: string, form: EventForm, next: number} | undefined} */
  #subscriber;
  #delivering = false;

  /** @param {string} tenantId */
  constructor(tenantId) {
    this.tenantId = tenantId;
  }

  get count() {
    return this.#dropped + this.#events.length;
  }

  /** @type {import("./tenant.js").Listener} */
  publish = (change, object, other) => {
    const event = makeEvent(this.tenantId, change, object, other);
    if (!event) return;
    if (this.#events.length === EVENTS_MAX)
      this.#dropped += this.#events.splice(0, EVENTS_MAX / 10).length;
    this.#events.push(event);
    void this.#deliver();
  };

  /**
   * The messages that follow the first `after` ever published.
   * @param {number} after
   * @param {EventForm} form
   */
  read(after, form) {
    return this.#events
      .slice(Math.max(0, after - this.#dropped))
      .map((event) => encodeEvent(event, form));
  }

  /**
   * Posts each later event to `url`, which must be on this machine. Without a URL, posting ends.
   * @param {string} [url]
   * @param {EventForm} [form]
   */
  subscribe(url, form = {}) {
    if (url !== undefined && !/^http:\/\/(127\.0\.0\.1|localhost):\d+(\/|$)/.test(url)) {
      throw badRequest(
        "Events are posted only to loopback: give a URL like http://127.0.0.1:8080/hooks/reltio",
      );
    }
    this.#subscriber = url === undefined ? undefined : { url, form, next: this.count };
  }

  /** Posts in order. An event that is not accepted is posted again when the next one is published. */
  async #deliver() {
    if (this.#delivering) return;
    this.#delivering = true;
    for (let to = this.#subscriber; to && to.next < this.count; to = this.#subscriber) {
      to.next = Math.max(to.next, this.#dropped);
      if (!(await post(to.url, encodeEvent(this.#events[to.next - this.#dropped], to.form)))) break;
      to.next++;
    }
    this.#delivering = false;
  }
}

/**
 * Whether the subscriber accepted the message.
 * @param {string} url
 * @param {string} body
 */
async function post(url, body) {
  const headers = { "Content-Type": body.startsWith("{") ? "application/json" : "text/plain" };
  const signal = AbortSignal.timeout(DELIVERY_TIMEOUT_MS);
  try {
    const response = await fetch(url, { method: "POST", headers, body, signal, redirect: "error" });
    await response.arrayBuffer();
    return response.ok;
  } catch {
    return false;
  }
}
