import assert from "node:assert/strict";
import { test } from "node:test";
import { start, workspace } from "../support/index.js";
import { CONTRACT, each, range, write } from "./contract.js";

async function open(t, schema) {
  const connections = { db: { connector: "sqlite", path: "t.db", timeout: "50ms" } };
  const ws = await workspace(t, { "galley.yaml": { connections } });
  const sql = async (statements) =>
    (await ws.query("t.db", statements)).map((row) =>
      Object.values(row)
        .map((cell) => cell ?? "NULL")
        .join("|"),
    );
  if (schema) await sql(schema);
  return { ws, sql };
}

for (const [name, check] of Object.entries(CONTRACT))
  test(`sqlite: ${name}`, (t) => check(t, open, { serial: "integer" }));

const raise = (how) => `create table t (id int primary key, n int);
  create trigger check_n after insert on t when new.n is null
  begin select raise(${how}, 'no n'); end;`;

for (const [name, schema] of Object.entries({
  "ON CONFLICT ROLLBACK":
    "create table t (id int primary key, n int not null on conflict rollback)",
  "RAISE(ROLLBACK)": raise("rollback"),
  "RAISE(FAIL)": raise("fail"),
  "a deferred foreign key": `create table p (id int primary key); insert into p values (1);
    create table t (id int primary key, n int, m int as (coalesce(n, 9))
      references p deferrable initially deferred)`,
}))
  test(`sqlite: a row that trips ${name} fails alone`, async (t) => {
    const db = await open(t, schema);
    const rows = range(10, (id) => ({ id, n: id % 4 ? 1 : null }));
    const { records } = await each(db, rows, [write("insert", "t")]);
    assert.deepEqual([records.succeeded, records.failed], [8, 2]);
    assert.deepEqual(await db.sql("select group_concat(id) from t"), ["1,2,3,5,6,7,9,10"]);
  });

test("sqlite: a locked, damaged or missing file pauses the job", async (t) => {
  const db = await open(t, "");
  const load = () => each(db, [{ id: 1 }], [write("upsert", "t")]);
  assert.match((await load()).message, /there is no file/);
  assert.ok(!db.ws.exists("t.db"));

  await db.ws.write({ "t.db": "not a database, but long enough to be read as one" });
  assert.match((await load()).message, /not a database/);

  await db.ws.write({ "t.db": "" });
  await db.sql("create table t (id int primary key)");
  const holder = start("sqlite3", [db.ws.path("t.db")], { input: null });
  t.after(() => holder.kill());
  holder.stdin.write("begin immediate; select 'held';\n");
  await holder.waitFor(/held/);
  const locked = await load();
  assert.deepEqual([locked.code, locked.records.failed], [3, 0]);
  assert.match(locked.message, /another program is using it/);
  await holder.kill();
  assert.equal((await db.ws.run("retry", "last")).code, 0);
  assert.deepEqual(await db.sql("select id from t"), ["1"]);
});
