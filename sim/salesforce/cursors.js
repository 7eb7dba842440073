// Query results that are handed out a page at a time.

import { refuse } from "./wire.js";

/** @typedef {import("./table.js").Row} Row */
/** @typedef {{rows: Row[], project: (row: Row) => Row, base: string, pageSize: number}} Cursor */

const CURSORS_MAX = 1000;

export class Cursors {
  /** @type {Map<string, Cursor>} */
  #open = new Map();
  #serial = 0;

  /** @param {import("./switches.js").Switches} switches */
  constructor(switches) {
    this.switches = switches;
  }

  /**
   * Gives the first page.
   * @param {Row[]} rows
   * @param {Cursor["project"]} project
   * @param {string} base
   */
  open(rows, project, base, pageSizeHint = Infinity) {
    const cursor = {
      rows,
      project,
      base,
      pageSize: Math.min(pageSizeHint, this.switches.pageSize),
    };
    const id = `0r8Ab${++this.#serial}`;
    if (rows.length > cursor.pageSize) this.#open.set(id, cursor);
    const [oldest = ""] = this.#open.keys();
    if (this.#open.size > CURSORS_MAX) this.#open.delete(oldest);
    return page(id, cursor, 0);
  }

  /** @param {string} locator */
  more(locator) {
    const [id = "", start] = locator.split("-");
    const cursor = this.#open.get(id);
    if (!cursor) throw refuse(400, "INVALID_QUERY_LOCATOR", "invalid query locator");
    return page(id, cursor, Number(start));
  }

  expire() {
    this.#open.clear();
  }
}

/**
 * @param {string} id
 * @param {Cursor} cursor
 * @param {number} start
 */
function page(id, { rows, project, base, pageSize }, start) {
  const end = start + pageSize;
  const done = end >= rows.length;
  return {
    totalSize: rows.length,
    done,
    nextRecordsUrl: done ? undefined : `${base}/query/${id}-${end}`,
    records: rows.slice(start, end).map(project),
  };
}
