import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { credentials, start } from "../../sim/salesforce/index.js";
import { recipe } from "../support/bench.js";

export const summary = "3 million rows of 50 columns to the CRM Analytics simulator, as one upload";

const COLUMNS = 50;
const ROWS_PER_PIECE = 1000;

/** The same invented orders every time. */
function* orders(/** @type {number} */ rows) {
  const traits = Array.from({ length: COLUMNS - 3 }, (_, i) => `Trait ${i + 1}`);
  const words = Array.from({ length: 4096 }, (_, i) => (i * 7919).toString(36));
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 0x7fffffff);
  yield `Key,Total,Placed,${traits.join()}\n`;
  for (let first = 0; first < rows; first += ROWS_PER_PIECE) {
    let piece = "";
    for (let row = first; row < first + ROWS_PER_PIECE; row++) {
      const cells = traits.map((_, i) => words[random() % (2 << (i % 12))]);
      piece += `K${row},${(random() % 100_000) / 100},2026-03-${10 + (row % 20)},${cells.join()}\n`;
    }
    yield piece;
  }
}

/** @param {import("../support/bench.js").Bench} bench */
export async function run(bench) {
  const rows = bench.scaled(3_000_000, ROWS_PER_PIECE);
  await writeFile(bench.path("orders.csv"), orders(rows));
  const sim = await start();
  try {
    const { client_id, client_secret } = credentials;
    const crm = { connector: "salesforce", url: sim.url, client_id, client_secret };
    await bench.write({ "galley.yaml": JSON.stringify({ connections: { crm } }) });
    // One run: the figure is memory, and the time is mostly the simulator's checking of each row.
    const { galley } = await bench.race(
      { galley: () => bench.galley("run", recipe("dataset")) },
      1,
    );

    const { byName } = sim.calls();
    assert.deepEqual([byName["dataset.header"], byName["dataset.process"]], [1, 1]);
    const { rowCount, fields } = sim.state().datasets.Orders;
    assert.deepEqual([rowCount, fields.length], [rows, COLUMNS]);
    bench.report("parts", byName["dataset.part"], "calls");
    bench.report("peak memory", (galley.peakMiB * 2 ** 20) / 1e6, "MB", { atMost: 150 });
  } finally {
    await sim.close();
  }
}
