// What a workload is given: a scratch workspace, ways to measure, and a place for its figures.

import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { cache, root } from "./cache.js";
import { Server, execute, measure } from "./processes.js";

/** @typedef {import("./processes.js").Measurement} Measurement */
/** @typedef {import("./processes.js").Options} Options */
/** @typedef {{atLeast?: number, atMost?: number}} Goal */

export const galleyPath = resolve(root, process.env.GALLEY_BIN ?? "build/galley");

/** The path of a recipe in bench/recipes. */
export const recipe = (/** @type {string} */ name) => join(root, "bench/recipes", `${name}.yaml`);

/** @param {string} path */
export async function sha256(path) {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) hash.update(chunk);
  return hash.digest("hex");
}

/** @param {number[]} numbers */
export function median(numbers) {
  const sorted = [...numbers].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** @param {number} number */
const rounded = (number) => (number >= 100 ? Math.round(number) : Number(number.toPrecision(3)));

export class Bench {
  /** @type {({name: string, value: number, unit: string, met?: boolean} & Goal)[]} */
  figures = [];
  /** @type {Server[]} */
  #servers = [];

  /**
   * @param {string} dir
   * @param {{scale: number, runs: number}} settings
   */
  constructor(dir, { scale, runs }) {
    this.dir = dir;
    this.scale = scale;
    this.runs = runs;
  }

  /** The scratch folder is in the cache, not /tmp, which may be memory and so make syncs free. */
  static async open(/** @type {{scale: number, runs: number}} */ settings) {
    await mkdir(cache, { recursive: true });
    const bench = new Bench(await mkdtemp(join(cache, "scratch-")), settings);
    await bench.write({ "galley.yaml": "connections: {}\n" });
    return bench;
  }

  async close() {
    await Promise.all(this.#servers.map((server) => server.stop()));
    await rm(this.dir, { recursive: true, force: true });
  }

  /** A full-size count under --scale, as a multiple of `unit`. */
  scaled(/** @type {number} */ count, unit = 1) {
    return Math.max(1, Math.round((count * this.scale) / unit)) * unit;
  }

  path(/** @type {string} */ name) {
    return join(this.dir, name);
  }

  /** @param {Record<string, string>} files */
  async write(files) {
    for (const [name, content] of Object.entries(files)) {
      await mkdir(dirname(this.path(name)), { recursive: true });
      await writeFile(this.path(name), content);
    }
  }

  /** Removes files and flushes the disk, so that no run pays for the one before it. */
  async clear(/** @type {string[]} */ ...names) {
    for (const name of names) await rm(this.path(name), { recursive: true, force: true });
    await execute("sync", ["--file-system", this.dir]);
  }

  /**
   * Runs a program in the scratch folder.
   * @param {string} program
   * @param {string[]} args
   * @param {Options} [options]
   */
  measure(program, args, options) {
    return measure(program, args, { cwd: this.dir, ...options });
  }

  /** Runs galley there with --json, which must succeed. */
  async galley(/** @type {string[]} */ ...args) {
    const run = await this.measure(galleyPath, [...args, "--json"], { env: { GALLEY_ENV: "" } });
    return { ...run, json: JSON.parse(run.stdout) };
  }

  /**
   * Starts a server there, which ends with the workload at the latest.
   * @param {string} program
   * @param {string[]} args
   * @param {Options} [options]
   */
  serve(program, args, options) {
    const server = new Server(program, args, { cwd: this.dir, ...options });
    this.#servers.push(server);
    return server;
  }

  /**
   * Runs the contenders in turn, so that all meet the same noise, and reports for each its median
   * time and its highest peak of memory.
   * @template {string} Name
   * @param {Record<Name, () => Promise<Measurement>>} contenders
   */
  async race(contenders, runs = this.runs) {
    const names = /** @type {Name[]} */ (Object.keys(contenders));
    const samples = names.map(() => /** @type {Measurement[]} */ ([]));
    for (let run = 0; run < runs; run++) {
      for (const [i, name] of names.entries()) samples[i].push(await contenders[name]());
    }

    const results = /** @type {Record<Name, Measurement>} */ ({});
    for (const [i, name] of names.entries()) {
      const seconds = median(samples[i].map((sample) => sample.seconds));
      const peakMiB = Math.max(...samples[i].map((sample) => sample.peakMiB));
      results[name] = { seconds, peakMiB };
      this.figures.push({ name: `${name}, time`, value: seconds, unit: "s" });
      this.figures.push({ name: `${name}, peak memory`, value: peakMiB, unit: "MiB" });
      const memory = `${Math.round(peakMiB)} MiB`.padStart(10);
      console.log(`  ${name.padEnd(40)}${`${rounded(seconds)} s`.padStart(12)}${memory}`);
    }
    return results;
  }

  /**
   * Records a figure. Its goal is judged only at full size.
   * @param {string} name
   * @param {number} value
   * @param {string} unit
   * @param {Goal} [goal]
   */
  report(name, value, unit, goal) {
    const { atLeast = -Infinity, atMost = Infinity } = goal ?? {};
    const met = goal && this.scale === 1 ? value >= atLeast && value <= atMost : undefined;
    this.figures.push({ name, value, unit, ...goal, met });

    const bound = goal?.atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`;
    const verdict = met === undefined ? "" : met ? ": met" : ": MISSED";
    const figure = `${rounded(value)} ${unit}`.padStart(12);
    console.log(`  ${name.padEnd(40)}${figure}${goal ? `   goal ${bound}${verdict}` : ""}`);
  }
}
