// Data and peers, made on first use and kept between runs.

import { existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { execute } from "./processes.js";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const cache = resolve(root, process.env.GALLEY_BENCH_CACHE ?? "build/bench");

const NODE_RED = "node-red@5.0.7";

/** Thrown when a workload lacks something that this machine cannot be expected to have. */
export class Skip extends Error {}

/** A file of ../shared/bench: the generators, the sink and the peers' own flows. */
export function shared(/** @type {string} */ name) {
  const path = resolve(root, "../shared/bench", name);
  if (!existsSync(path)) throw new Skip(`needs ../shared/bench/${name}`);
  return path;
}

/** Skips the workload unless the program is on the PATH. */
export function needProgram(/** @type {string} */ program) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  if (!folders.some((folder) => existsSync(join(folder, program)))) {
    throw new Skip(`needs ${program}`);
  }
}

/**
 * The path of a file of invented records: contacts as CSV, or events as JSON lines.
 * @param {"contacts" | "events"} kind
 * @param {number} count
 */
export async function data(kind, count) {
  const path = join(cache, "data", `${kind}-${count}.${kind === "events" ? "jsonl" : "csv"}`);
  if (!existsSync(path)) {
    const generator = shared("make_data.py");
    console.error(`  generating ${count} ${kind}`);
    await mkdir(dirname(path), { recursive: true });
    const draft = `${path}.${process.pid}`;
    await execute("python3", [generator, kind, String(count), draft]);
    await rename(draft, path);
  }
  return path;
}

/** The path of `duckdb` or of the `node` that peers run on, both from conda-forge. */
export async function peerProgram(/** @type {"duckdb" | "node"} */ name) {
  const prefix = join(cache, "peers/env");
  const path = join(prefix, "bin", name);
  if (!existsSync(path)) {
    needProgram("micromamba");
    console.error("  installing DuckDB and Node from conda-forge");
    const packages = ["duckdb-cli", "nodejs=24"];
    await execute("micromamba", ["create", "-y", "-p", prefix, "-c", "conda-forge", ...packages]);
  }
  return path;
}

/** The path of the script that starts Node-RED. */
export async function nodeRedScript() {
  const prefix = join(cache, "peers/node-red");
  if (!existsSync(join(prefix, "package-lock.json"))) {
    const PATH = `${dirname(await peerProgram("node"))}${delimiter}${process.env.PATH}`;
    console.error(`  installing ${NODE_RED}`);
    await mkdir(prefix, { recursive: true });
    const options = ["--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund"];
    await execute("npm", ["install", ...options, NODE_RED], { env: { PATH } });
  }
  return join(prefix, "node_modules/node-red/red.js");
}
