// search.js: search pages and scan cursors over an index that can lag behind writes.

import { badRequest } from "./errors.js";
import { compileFilter } from "./filter.js";
import { show } from "./tenant.js";

/**
 * @typedef {import("./tenant.js").Collection} Collection
 * @typedef {Record<string, any>} Query the parameters of a search, from its URL or its body
 */

const PAGE_MAX = 200;
const RESULTS_MAX = 10_000;
const SCAN_PAGE_MAX = 1000;
const CURSORS_MAX = 1000;

/**
 * @param {string | null | undefined} options comma-separated
 * @param {string} name
 */
export const hasOption = (options, name) => (options ?? "").split(",").includes(name);

/** @param {Query} query */
export const viewOf = (query) => ({
  select: query.select,
  ovOnly: hasOption(query.options, "ovOnly"),
});

export class Index {
  /** @type {Map<string, {uris: string[], offset: number, query: Query}>} */
  #cursors = new Map();
  #serial = 0;

  /**
   * @param {Collection} collection
   * @param {{indexLagMs: number, truncateFilters: boolean}} settings
   */
  constructor(collection, settings) {
    this.collection = collection;
    this.settings = settings;
  }

  /** @param {Query} query */
  matches(query) {
    const test = compileFilter(query.filter, this.settings.truncateFilters);
    const ovOnly = hasOption(query.options, "searchByOv");
    const indexedUntil = this.collection.now() - this.settings.indexLagMs;
    return [...this.collection.objects.values()].filter(
      (object) => object.updatedTime <= indexedUntil && test(show(object, { ovOnly })),
    );
  }

  /** @param {Query} query */
  search(query) {
    const offset = Number(query.offset ?? 0);
    const end = offset + Math.min(Number(query.max ?? 50), PAGE_MAX);
    if (end > RESULTS_MAX) throw badRequest("Offset plus max must not exceed 10000");
    const found = this.matches(query);
    /** @type {unknown} */
    const sort = query.sort;
    if (sort === "updatedTime" || sort === "createdTime") found.sort((a, b) => a[sort] - b[sort]);
    if (sort === "uri") found.sort((a, b) => (a.uri < b.uri ? -1 : 1));
    if (query.order === "desc") found.reverse();
    return found.slice(offset, end).map((object) => show(object, viewOf(query)));
  }

  /**
   * A cursor works once. The scan is over at the first answer without objects, which still has a cursor.
   * @param {Query} query
   * @param {string} [cursor]
   */
  scan(query, cursor) {
    if (cursor === undefined && !query.filter)
      throw badRequest("The first call of a scan needs a filter");
    const state =
      cursor === undefined
        ? { uris: this.matches(query).map(({ uri }) => uri), offset: 0, query }
        : this.#cursors.get(cursor);
    if (!state) throw badRequest("The cursor has expired or was already used");
    this.#cursors.delete(cursor ?? "");
    if (this.#cursors.size >= CURSORS_MAX) this.#cursors.delete([...this.#cursors.keys()][0]);

    const max = Math.min(Number(query.max ?? 100), SCAN_PAGE_MAX);
    const objects = [];
    while (objects.length < max && state.offset < state.uris.length) {
      const object = this.collection.objects.get(state.uris[state.offset++]);
      if (object) objects.push(show(object, viewOf(state.query)));
    }
    const value = `cursor${String(++this.#serial)}`;
    this.#cursors.set(value, state);
    return { cursor: { value }, objects: objects.length > 0 ? objects : undefined };
  }
}
