import assert from "node:assert/strict";
import { postgresProgram, startPostgres } from "../../tests/e2e/db/servers.js";
import { recipe } from "../support/bench.js";
import { data } from "../support/cache.js";

export const summary = "1.5 million rows into PostgreSQL, beside psql's \\copy and the same merge";

const COLUMNS = `source first_name last_name emails phones street city state zip country company
  title birth_date updated_at notes`.split(/\s+/);

const SCHEMA = `drop table if exists contacts;
  create table contacts (id text primary key, ${COLUMNS.map((name) => `${name} text`)})`;

const MERGE = `insert into contacts select * from staged on conflict (id)
  do update set ${COLUMNS.map((name) => `${name} = excluded.${name}`)}`;

const DIGEST = "select count(*), sum(hashtextextended(contacts::text, 0)) from contacts";

/** @param {import("../support/bench.js").Bench} bench */
export async function run(bench) {
  const source = await data("contacts", bench.scaled(1_500_000));
  const server = await startPostgres({ durable: true });
  /** @type {Set<string>} */
  const digests = new Set();

  /** @param {() => Promise<import("../support/bench.js").Measurement>} load */
  const intoEmptyTable = (load) => async () => {
    await server.sql("postgres", SCHEMA);
    await server.sql("postgres", "checkpoint");
    await bench.clear(".galley");
    const measured = await load();
    digests.add(String(await server.sql("postgres", DIGEST)));
    return measured;
  };

  try {
    await bench.write({
      "galley.yaml": `connections:\n  target: { connector: postgres, url: "${server.url()}" }\n`,
    });
    const commands = [
      "create temporary table staged (like contacts)",
      `\\copy staged from '${source}' (format csv, header, null 'no nulls')`,
      MERGE,
    ].flatMap((command) => ["-c", command]);
    const { Galley, psql } = await bench.race({
      Galley: intoEmptyTable(() =>
        bench.galley("run", recipe("upsert"), "--input", `source=${source}`),
      ),
      psql: intoEmptyTable(() =>
        bench.measure(postgresProgram("psql"), ["-X1", ...commands, server.url()]),
      ),
    });
    assert.equal(digests.size, 1, "the two tables differ");
    bench.report("time against \\copy and merge", Galley.seconds / psql.seconds, "×", {
      atMost: 2,
    });
  } finally {
    await server.stop();
  }
}
