// CSV as Bulk API 2.0 and CRM Analytics read and write it.

const CELL = /"([^"]*(?:""[^"]*)*)"(,|$)|([^",]*)(,|$)/y;

/** Cuts text that arrives in pieces into rows, holding no more than one unfinished row. */
export class CsvReader {
  #rest = "";

  /** @param {(cells: string[] | undefined, line: string) => void} onRow No cells: bad quoting. */
  constructor(onRow, lineEnding = "\n") {
    this.onRow = onRow;
    this.lineEnding = lineEnding;
  }

  /** @param {string} piece */
  push(piece) {
    const text = this.#rest + piece;
    let start = 0;
    let quote = text.indexOf('"');
    let quoted = false;
    for (let end = -1; (end = text.indexOf(this.lineEnding, end + 1)) >= 0;) {
      for (; quote >= 0 && quote < end; quote = text.indexOf('"', quote + 1)) quoted = !quoted;
      if (quoted) continue;
      this.#emit(text.slice(start, end));
      start = end + this.lineEnding.length;
    }
    this.#rest = text.slice(start);
  }

  end() {
    this.#emit(this.#rest);
  }

  /** @param {string} line */
  #emit(line) {
    if (line) this.onRow(line.includes('"') ? splitQuoted(line) : line.split(","), line);
  }
}

/** @param {string} line */
function splitQuoted(line) {
  const cells = [];
  CELL.lastIndex = 0;
  for (let match; (match = CELL.exec(line));) {
    cells.push(match[1]?.replaceAll('""', '"') ?? match[3] ?? "");
    if (!match[2] && !match[4]) return cells;
  }
  return undefined;
}

/** @param {unknown[][]} rows */
export function writeCsv(rows) {
  const quote = (/** @type {unknown} */ cell) => `"${String(cell ?? "").replaceAll('"', '""')}"`;
  return rows.map((cells) => `${cells.map(quote).join(",")}\n`).join("");
}
