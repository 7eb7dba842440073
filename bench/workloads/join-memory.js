import { data } from "../support/cache.js";
import { joinInGalley } from "../support/join.js";

export const summary = "the peak memory of that join at one and at ten times the input";

/** @param {import("../support/bench.js").Bench} bench */
export async function run(bench) {
  for (const engine of ["sqlite", "duckdb"]) {
    /** @param {number} rows */
    const over = (rows) => async () =>
      joinInGalley(bench, { engine, source: await data("contacts", rows), rows });

    const rows = bench.scaled(150_000);
    const [once, tenfold] = Object.values(
      await bench.race(
        { [`${engine}, once`]: over(rows), [`${engine}, tenfold`]: over(rows * 10) },
        1,
      ),
    );
    const growth = tenfold.peakMiB / once.peakMiB;
    bench.report(`${engine}, growth of the peak`, growth, "×", { atMost: 1.25 });
  }
}
