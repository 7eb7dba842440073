import assert from "node:assert/strict";
import { recipe } from "../support/bench.js";
import { data } from "../support/cache.js";
import { execute } from "../support/processes.js";

export const summary = "1.5 million rows through db.upsert, beside the sqlite3 shell's .import";

const SCHEMA = `create table contacts (
  id text primary key, source text, first_name text, last_name text, emails text, phones text,
  street text, city text, state text, zip text, country text, company text, title text,
  birth_date text, updated_at text, notes text)`;

/** @param {import("../support/bench.js").Bench} bench */
export async function run(bench) {
  const source = await data("contacts", bench.scaled(1_500_000));
  await bench.write({
    "galley.yaml": "connections:\n  target: { connector: sqlite, path: galley.db }\n",
  });

  /** @type {(database: string, command: string) => Promise<string>} */
  const sqlite = async (database, command) =>
    (await execute("sqlite3", [bench.path(database), command])).stdout;

  /** @param {string} database */
  async function makeEmpty(database) {
    await bench.clear(database, ".galley");
    await sqlite(database, SCHEMA);
  }

  const { Galley, ".import": shell } = await bench.race({
    async Galley() {
      await makeEmpty("galley.db");
      return bench.galley("run", recipe("upsert"), "--input", `source=${source}`);
    },
    async ".import"() {
      await makeEmpty("shell.db");
      const command = `.import --csv --skip 1 ${JSON.stringify(source)} contacts`;
      return bench.measure("sqlite3", ["shell.db", command]);
    },
  });

  const digest = "select hex(sha3_query('select * from contacts order by id'))";
  const [ours, theirs] = await Promise.all([
    sqlite("galley.db", digest),
    sqlite("shell.db", digest),
  ]);
  assert.equal(ours, theirs, "the two tables differ");
  bench.report("time against .import", Galley.seconds / shell.seconds, "×", { atMost: 1.5 });
}
