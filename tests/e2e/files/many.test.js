// Folders, patterns and archives read as one dataset; listing, copying, moving and deleting.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { workspace } from "../support/index.js";
import { copyRecipe, readFile, readFiles, runRecipe, writeRecords } from "./support.js";
import { zip } from "./zip.js";

test("twelve monthly files are read as one, by column name and in order", async (t) => {
  const months = Array.from({ length: 12 }, (_, i) => String(i + 1));
  const files = Object.fromEntries(months.map((m) => [`in/m${m}.csv`, `month,total\n${m},9`]));
  Object.assign(files, {
    "in/m7.csv": "TOTAL;Month\n9;7\n",
    "in/README.txt": "",
    "in/~$m.csv": "",
  });
  const { rows, said } = await readFiles(t, files, { path: "in" });
  assert.deepEqual(
    rows,
    months.map((month) => ({ month, total: "9" })),
  );
  assert.match(said, /passed over 1 file of another format, such as in\/README.txt/);
  assert.doesNotMatch(said, /compared with/);
});

test("differing headers are reported, and each record knows where it came from", async (t) => {
  const files = { "a.csv": "id,city\n1,Oslo\n", "b.CSV": "id,zip\n\n2,01\n3\n" };
  const { rows, said } = await readFiles(t, files, { path: "*.csv", origin: true });
  assert.deepEqual(rows, [
    { id: "1", city: "Oslo", zip: null, _file: "a.csv", _line: 2 },
    { id: "2", city: null, zip: "01", _file: "b.CSV", _line: 3 },
  ]);
  assert.match(said, /b.CSV, compared with a.csv, lacks "city", adds "zip"/);
  assert.match(said, /b.CSV, line 4: it has 1 cell/);
});

test("a path's parameters become columns and choose files", async (t) => {
  const files = {
    "s/eu/2024-01.csv": "n\n1\n",
    "s/eu/2024-02.csv": "n\n2\n",
    "s/us/2024-03.csv": "n\n3\n",
    "s/us/old/x.jsonl": '{"n":4}',
  };
  const path = "s/{region}/{year}-{month}.csv";
  const where = { region: ["eu"], month: { from: 2 } };
  assert.deepEqual((await readFiles(t, files, { path, where })).rows, [
    { n: "2", region: "eu", year: "2024", month: "02" },
  ]);
  const deep = await readFiles(t, files, { path: "s/**/{name}.jsonl" });
  assert.deepEqual(deep.rows, [{ n: 4, name: "x" }]);
  assert.match((await readFiles(t, files, { path, where: { n: 1 } })).said, /has no \{n\}/);
  assert.match((await readFiles(t, files, { path: "s/*.xml" })).said, /set `allow_empty: true`/);
  assert.equal((await readFiles(t, files, { path: "s/*.xml", allow_empty: true })).code, 0);
});

test("the data in a zip archive are read, and one can be written", async (t) => {
  const archive = zip({
    "d/2.csv.gz": gzipSync("n\n2\n"),
    "d/1é.csv": "n\n1\n",
    "notes.txt": "hello",
    "__MACOSX/d/1.csv": "\0\0",
  });
  assert.deepEqual((await readFile(t, "a.zip", archive, { origin: true })).rows, [
    { n: "1", _file: "a.zip/d/1é.csv", _line: 2 },
    { n: "2", _file: "a.zip/d/2.csv.gz", _line: 2 },
  ]);
  assert.deepEqual((await readFile(t, "a.zip", archive, { member: "*.gz" })).rows, [{ n: "2" }]);
  assert.match((await readFile(t, "a.zip", archive.subarray(0, 90))).said, /as a zip archive/);

  const { ws } = await writeRecords(t, [{ n: "1" }], { path: "ö.csv.zip" });
  const { rows } = await runRecipe(ws, copyRecipe({ path: "ö.csv.zip", origin: true }));
  assert.deepEqual(rows, [{ n: "1", _file: "ö.csv.zip/ö.csv", _line: 2 }]);
});

test("an archive that expands past the limit is refused before any record", async (t) => {
  const archive = zip({ "big.csv": Buffer.alloc(129 << 20, "1\n") });
  const { json, said } = await readFile(t, "a.zip", archive);
  assert.equal(json.records.total, 0);
  assert.match(said, /expands to more than 200 times its size.*raise `max_expansion`/);
});

test("files are listed, copied, moved and deleted, and never replaced unasked", async (t) => {
  const ws = await workspace(t, { "in/a.csv": "1", "in/b.csv": "22", "done/b.csv": "other" });
  const { rows, json, said } = await runRecipe(ws, {
    steps: [
      { id: "files", "file.list": { path: "in/*.csv" } },
      {
        for: "one",
        in: "=files",
        do: [
          { "file.copy": { from: "=one.path", to: "copies/${one.size}.csv" } },
          { id: "moved", "file.move": { from: "=one.path", to: "done/" } },
          { "file.write": { path: "out.jsonl", record: "=moved.path" } },
        ],
      },
      { "file.delete": { path: "copies/1.csv" } },
    ],
  });
  assert.deepEqual(rows, ["done/a.csv"]);
  assert.equal(json.records.failed, 1);
  assert.match(said, /done\/b.csv is already there and differs/);
  const names = ["in/a.csv", "in/b.csv", "copies/1.csv", "copies/2.csv"];
  assert.deepEqual(
    names.filter((name) => ws.exists(name)),
    ["in/b.csv", "copies/2.csv"],
  );
  assert.equal(await ws.read("done/b.csv"), "other");
});

test("a file that the job wrote and then moved does not come back", async (t) => {
  const { ws } = await runRecipe(await workspace(t), {
    steps: [
      { "file.write": { path: "new.csv", record: { a: 1 } } },
      { "file.move": { from: "new.csv", to: "sent/" } },
    ],
  });
  assert.equal(await ws.read("sent/new.csv"), "a\n1\n");
  assert.equal(ws.exists("new.csv"), false);
});

for (const when of ["before", "after"]) {
  test(`a job that archives its input ${when} its loop can be retried`, async (t) => {
    const ws = await workspace(t, { "in.csv": "part\na\nb\n", "a.txt": "first" });
    const loop = {
      for: "row",
      in: "=rows",
      do: [
        { id: "part", "file.read": { path: "${row.part}.txt" } },
        { "file.write": { path: "out.jsonl", record: "=part" } },
      ],
    };
    const move = { "file.move": { from: "in.csv", to: "archive/" } };
    const rest = when === "before" ? [move, loop] : [loop, move];
    const first = await runRecipe(ws, {
      steps: [{ id: "rows", "file.read": { path: "in.csv" } }, ...rest],
    });
    assert.deepEqual(first.rows, ["first"], first.said);

    await ws.write({ "b.txt": "second", "in.csv": "part\ntomorrow\n" });
    const { code, stderr } = await ws.run("retry", "last");
    assert.equal(code, 0, stderr);
    assert.deepEqual(await ws.readJsonLines("out.jsonl"), ["first", "second"]);
    assert.equal(await ws.read("in.csv"), "part\ntomorrow\n");
  });
}
