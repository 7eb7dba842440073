// What a test needs from outside the repository, and skipping by name when it is missing.

import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../../..", import.meta.url));

/** A path in ../shared, the public test data kept beside the repository. */
export const shared = (...parts) => resolve(root, "../shared", ...parts);

const onPath = (program) =>
  process.env.PATH.split(delimiter).some((folder) => existsSync(join(folder, program)));

/**
 * Options for `test` that skip it unless every path exists and every program is on the PATH:
 * `test("name", needs(shared("data/csv"), "micromamba"), ...)`. With CI=true it throws instead.
 */
export function needs(...things) {
  const missing = things.filter((it) => !(it.includes("/") ? existsSync(it) : onPath(it)));
  if (missing.length === 0) return {};
  const reason = `needs ${missing.join(" and ")}`;
  if (process.env.CI === "true") throw new Error(`${reason}; with CI=true no test may be skipped`);
  return { skip: reason };
}
