import assert from "node:assert/strict";
import { test } from "node:test";
import { runRecipe } from "../files/support.js";
import { jsonLines, mockServer, numbered, upTo, workspace } from "../support/index.js";
import { needsDuckdb, onBothEngines, query, runQuery, writeRows } from "./support.js";

function assertRows({ code, rows, said }, expected) {
  assert.equal(code, 0, said);
  assert.deepEqual(rows, expected);
}

function assertRefused({ code, said }, reason) {
  assert.equal(code, 1, said);
  assert.match(said, reason);
}

onBothEngines("files, streams, lists and results are joined", async (t, engine) => {
  const files = {
    "orders.csv": "id,customer,amount\n1,007,0.10\n2,007,0.20\n2,007,0.20\n3,8,5\n4,8,\n",
    "people.jsonl": jsonLines([
      { id: "007", name: "Zoë", vip: true },
      { id: "8", name: "Al" },
    ]),
  };
  const distinct = {
    engine,
    files: { orders: "orders.csv" },
    types: { orders: { amount: "number" } },
    sql: "SELECT DISTINCT * FROM orders",
  };
  const before = [
    { id: "people", "file.read": { path: "people.jsonl" } },
    { id: "orders", "sql.query": distinct },
  ];
  const sql = `SELECT customer, upper(name) AS name, vip, sum(amount) AS total, count(*) / 4 AS part,
      avg(amount) AS mean, rank() OVER (ORDER BY sum(amount) DESC) AS place, 1 / 0 AS never
    FROM orders JOIN people ON people.id = customer
    WHERE customer IN (SELECT value FROM wanted) GROUP BY customer, name, vip ORDER BY vip;`;
  const inputs = { people: "=people", orders: "=orders", wanted: ["007", "8"] };
  const both = { part: 0.5, never: null };
  assertRows(await query(t, files, { engine, inputs, sql }, before), [
    { customer: "8", name: "AL", vip: null, total: 5, mean: 5, place: 1, ...both },
    { customer: "007", name: "ZOË", vip: true, total: 0.3, mean: 0.15, place: 2, ...both },
  ]);
});

onBothEngines("text stays text and numbers keep their value", async (t, engine) => {
  const lines = [
    '{"n":-99999999999999999999.5,"id":9007199254740993,"t":"","j":{"a":[1.50]},"b":false}',
    '{"n":9.000000000000000001,"id":1,"t":"1e3 \\"q\\",\\r\\n","j":null,"b":null}',
    '{"n":12345678901234567890.123,"id":-5,"t":"2024-01-02","j":[],"b":true}',
  ];
  const files = { "in.jsonl": [lines[2], lines[0], lines[1]].join("\n") };
  const step = { engine, files: { t: "in.jsonl" }, sql: "SELECT * FROM t ORDER BY n" };
  const { ws, code, said } = await query(t, files, step);
  assert.equal(code, 0, said);
  assert.equal(await ws.read("out.jsonl"), `${lines.join("\n")}\n`);
});

onBothEngines("sums are exact, also in a moving window", async (t, engine) => {
  const files = {
    "in.csv": `i,x\n${upTo(30000)
      .map((i) => `${i},1000000.01\n`)
      .join("")}`,
  };
  const sql = `SELECT * FROM (SELECT i, sum(x * 3) OVER (ORDER BY i) AS so_far,
    sum(x) OVER (ORDER BY i ROWS 2 PRECEDING) AS three FROM t) WHERE i = 30000`;
  const types = { t: { i: "number", x: "number" } };
  assertRows(await query(t, files, { engine, files: { t: "in.csv" }, types, sql }), [
    { i: 30000, so_far: 90000000900, three: 3000000.03 },
  ]);
});

onBothEngines("a file gives the rows that file.read gives", async (t, engine) => {
  const saved = {
    "plain.csv": 'id,name\n01,"A, ""B"""\n02,\n',
    "excel.csv": '\ufeffid;name\r\n01;"A, ""B"""\r\n;\r\n\r\n02;\r\n',
    "titled.csv": 'Staff list\n\nid,name\n01,"A, ""B"""\n02,\n',
    "spaces.csv": 'id,name\n01,"A, ""B"""\n  \n02,\n',
    "lines.jsonl": '{"id":"01","name":"A, \\"B\\""}\n\n{"name":"","id":"02"}\n',
  };
  const ws = await workspace(t, saved);
  for (const path of Object.keys(saved)) {
    assertRows(await runQuery(ws, { engine, files: { t: path }, sql: "SELECT * FROM t" }), [
      { id: "01", name: 'A, "B"' },
      { id: "02", name: "" },
    ]);
  }
});

onBothEngines("a bad row or cell is named", async (t, engine) => {
  const ws = await workspace(t, { "a.csv": "id,x\n1,2\n2,n/a\n", "b.csv": "id,x\n1,2\n2,3\n4\n" });
  const sql = "SELECT * FROM t";
  const typed = (types) => runQuery(ws, { engine, files: { t: "a.csv" }, types, sql });
  assertRefused(
    await typed({ t: { x: "number" } }),
    /input t: record 2: x is "n\/a", which is not/,
  );
  assertRefused(await typed({ t: { idd: "text" } }), /no such column; did you mean id\?/);
  assertRefused(
    await runQuery(ws, { engine, files: { t: "b.csv" }, sql }),
    /b.csv, line 4: it has/,
  );
  const untyped = { engine, files: { t: "a.csv" }, sql: "SELECT sum(x) FROM t" };
  assertRefused(await runQuery(ws, untyped), /"n\/a" is not a number|text until `types`/);
});

onBothEngines("parameters are values, never SQL", async (t, engine) => {
  const odd = "it's\n.print x\n'; -- :n / \\";
  const sql = "SELECT :odd AS odd, :n + 1 AS n, ':n / 2' AS quoted, :none AS none -- :gone";
  const ws = await workspace(t);
  assertRows(await runQuery(ws, { engine, sql, params: { odd, n: 1.5, none: null } }), [
    { odd, n: 2.5, quoted: ":n / 2", none: null },
  ]);
  assertRefused(await runQuery(ws, { engine, sql: "SELECT :a" }), /`params`/);
});

test("a value may not be pasted into a statement", async (t) => {
  const ws = await workspace(t, {
    "galley.yaml": { connections: { db: { connector: "sqlite", path: "a.db" } } },
  });
  for (const action of ["sql.query", "db.query"]) {
    const steps = [{ [action]: { sql: "SELECT '${input.a}'" } }];
    await ws.write({ "r.yaml": { inputs: { a: {} }, steps } });
    const { code, stderr } = await ws.run("run", "r.yaml");
    assert.equal(code, 2);
    assert.match(stderr, /could change the query/);
  }
});

onBothEngines("a statement reaches only its inputs", async (t, engine) => {
  const server = await mockServer(t, () => ({ body: "a\n1\n" }));
  const ws = await workspace(t, { "t.csv": "a,b\n1,2\n", "other.csv": "word\nprivate\n" });
  for (const sql of [
    `ATTACH '${ws.path("made.db")}' AS other`,
    `VACUUM INTO '${ws.path("made.db")}'`,
    `COPY t TO '${ws.path("made.db")}'`,
    `SELECT * FROM read_csv('${ws.path("other.csv")}')`,
    "SELECT * FROM read_text('../../../../other.csv')",
    `SELECT * FROM read_csv('${server.url}/a.csv')`,
    "SELECT load_extension('none')",
    "SELECT getenv('PATH')",
    "DELETE FROM t RETURNING *",
    "SELECT 1; SELECT 2",
  ]) {
    const result = await runQuery(ws, { engine, files: { t: "t.csv" }, sql });
    assertRefused(result, /one SELECT|SQLite: |DuckDB: /);
    assert.doesNotMatch(result.said, /private/);
  }
  assert.ok(!ws.exists("made.db"));
  assert.equal(server.requests.length, 0);
});

onBothEngines("a statement without end is stopped", async (t, engine) => {
  const ws = await workspace(t);
  const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT";
  const counting = { engine, sql: `${endless} count(*) FROM n`, timeout: "200ms" };
  assertRefused(await runQuery(ws, counting), /ran out of time/);
  const listing = { engine, sql: `${endless} i FROM n`, max_rows: 50 };
  assertRefused(await runQuery(ws, listing), /more than 50 rows/);
});

onBothEngines("an empty result keeps its columns, and a repeated name", async (t, engine) => {
  const sql = "SELECT a, a, b FROM t WHERE a = 'x'";
  const before = [{ id: "none", "sql.query": { engine, files: { t: "t.csv" }, sql } }];
  const step = {
    engine,
    inputs: { none: "=none", empty: [] },
    types: { empty: { c: "text" } },
    sql: "SELECT count(a_1) AS n, sum(b) AS total, count(c) AS m FROM none, empty",
  };
  assertRows(await query(t, { "t.csv": "a,b\n1,2\n" }, step, before), [
    { n: 0, total: null, m: 0 },
  ]);
});

test("a retry reads a large result again without running the query", async (t) => {
  let isDown = true;
  const server = await mockServer(t, () => ({ status: isDown ? 400 : 200 }));
  const ws = await workspace(t, { "in.jsonl": jsonLines(numbered(20000)) });
  const sql = "SELECT id, hex(randomblob(8)) AS mark FROM t ORDER BY id DESC";
  const first = await runRecipe(ws, {
    steps: [
      { id: "rows", "sql.query": { files: { t: "in.jsonl" }, sql } },
      writeRows("=rows"),
      { "http.request": { method: "POST", url: server.url } },
      { for: "r", in: "=rows", do: [{ "file.write": { path: "again.jsonl", record: "=r" } }] },
    ],
  });
  assert.equal(first.code, 1, first.said);
  isDown = false;
  assert.equal((await ws.run("retry", "last")).code, 0);
  assert.equal((await ws.readJsonLines("again.jsonl")).length, 20000);
  assert.equal(await ws.read("again.jsonl"), await ws.read("out.jsonl"));
});

onBothEngines("a stream from an outside system is fetched once", async (t, engine) => {
  const server = await mockServer(t, () => ({ json: numbered(3) }));
  const before = [{ id: "listed", "http.list": { url: server.url } }];
  const step = { engine, inputs: { t: "=listed" }, sql: "SELECT sum(id) AS total FROM t" };
  assertRows(await query(t, {}, step, before), [{ total: 6 }]);
  assert.equal(server.requests.length, 1);
});

test("DuckDB writes and reads Parquet", needsDuckdb, async (t) => {
  const ws = await workspace(t);
  const sql = `SELECT '007' AS id, 1234567890123456789.25 AS n, [1, 2] AS list, DATE '2024-02-29' AS day,
    TIMESTAMPTZ '2024-01-02 03:04:05+01' AS moment, '\\xFFa'::BLOB AS bytes`;
  const written = await runQuery(ws, { engine: "duckdb", sql, to_parquet: "out/a.parquet" });
  assert.equal(written.code, 0, written.said);
  const read = { files: { t: "out/*.parquet" }, sql: "SELECT * FROM t" };
  assertRefused(await runQuery(ws, read), /Parquet needs `engine: duckdb`/);
  await ws.write({ "out.jsonl": "" });
  await runQuery(ws, { engine: "duckdb", ...read });
  assert.equal(
    await ws.read("out.jsonl"),
    '{"id":"007","n":1234567890123456789.25,"list":[1,2],"day":"2024-02-29",' +
      '"moment":"2024-01-02T02:04:05Z","bytes":"/2E="}\n',
  );
});

test("without DuckDB the job pauses and says what to install", async (t) => {
  const steps = [{ "sql.query": { engine: "duckdb", sql: "SELECT 1" } }];
  const ws = await workspace(t, { "r.yaml": { steps } });
  const { code, stdout, stderr } = await ws.run("run", "r.yaml", {
    env: { GALLEY_DUCKDB: ws.path("absent") },
  });
  assert.equal(code, 3);
  assert.match(stdout + stderr, /needs the duckdb program/);
});

onBothEngines("a repeated header is not a row", async (t, engine) => {
  for (const again of ["id,name", "\uFEFFID,Name"]) {
    const files = { "a.csv": `id,name\n1,Ada\n${again}\n2,Bob\n` };
    const step = { engine, files: { a: "a.csv" }, sql: "SELECT count(*) AS n FROM a" };
    const { rows, said } = await query(t, files, step);
    assert.deepEqual(rows, [{ n: 2 }], said);
  }
});
