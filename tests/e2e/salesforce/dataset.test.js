import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { assertSucceeded, connect, range, retry } from "./org.js";

const upload = (inputs) => [
  { "salesforce.upload_dataset": { dataset: "Orders", records: "=rows", ...inputs }, retry },
];
const dataset = (org) => org.sim.state().datasets.Orders;
const uploadCalls = (org) =>
  ["header", "part", "process"].map((name) => org.calls(`dataset.${name}`));

/** Text that gzip cannot shrink below 9 MB, so that it takes two parts. */
const noise = () =>
  range(400, (i) => ({
    Text: createHash("shake128", { outputLength: 22_500 }).update(`${i}`).digest("base64"),
  }));

test("one header, one part and one PATCH, with metadata made from the rows", async (t) => {
  const org = await connect(t);
  const rows = [
    { "Order no.": "007", Total: 12, Placed: "2026-03-01", Note: 'a, "b"\nc' },
    { Total: 0.125, "Order no.": "008", Late: true },
  ];
  assertSucceeded(await org.run(upload({ columns: { Placed: "date", Late: "text" } }), rows));
  assert.deepEqual(uploadCalls(org), [1, 1, 1]);
  assert.deepEqual(
    dataset(org).fields.map(({ name, type, scale }) => [name, type, scale].join(" ").trim()),
    ["Order_no Text", "Total Numeric 3", "Placed Date", "Note Text", "Late Text"],
  );
  assert.deepEqual(dataset(org).rows, [
    ["007", "12", "2026-03-01", 'a, "b"\nc', ""],
    ["008", "0.125", "", "", "true"],
  ]);
});

test("append, upsert and delete; of a repeated key only the last row is sent", async (t) => {
  const org = await connect(t);
  const send = async (operation, key, ...pairs) => {
    assertSucceeded(
      await org.run(
        upload({ operation, key }),
        pairs.map(([K, V]) => ({ K, V })),
      ),
    );
    return dataset(org).rows.join(" ");
  };
  assert.equal(await send("overwrite", "K", [1, "a"], [2, "b"]), "1,a 2,b");
  assert.equal(await send("upsert", "K", [2, "old\n"], [3, "c"], [2, "new"]), "1,a 3,c 2,new");
  assert.equal(await send("delete", "K", [1, "a"]), "3,c 2,new");
  assert.equal(await send("append", undefined, ["4", "d"]), "3,c 2,new 4,d");
});

test("a bad row is named before any call", async (t) => {
  const org = await connect(t);
  const { code, json } = await org.run(upload({ columns: { Total: "number" } }), [
    { Total: "1" },
    { Total: "1,5" },
  ]);
  assert.deepEqual([code, org.sim.calls().data], [1, 0]);
  assert.match(json.message, /record 2: Total is "1,5"/);
});

test("an upload that is accepted and later rejected fails with the reason", async (t) => {
  const org = await connect(t);
  org.sim.set({ datasetFailure: "Something went wrong in the digest", pollsInProgress: 1 });
  const { code, json } = await org.run(upload(), [{ A: 1 }]);
  assert.deepEqual([code, org.calls("dataset.status")], [1, 2]);
  assert.match(json.message, /ended as Failed: Something went wrong in the digest/);
});

test("after a crash the upload goes on at the next part", async (t) => {
  const org = await connect(t);
  const rows = noise();
  await org.crash(await org.prepare(upload(), rows), { name: "dataset.part", after: true });
  assertSucceeded(await org.ws.json("retry", "last"));
  assert.deepEqual(uploadCalls(org), [1, 2, 1]);
  assert.deepEqual(
    dataset(org).rows,
    rows.map((row) => [row.Text]),
  );
});

test("lost replies neither repeat a part nor append twice", async (t) => {
  const org = await connect(t);
  for (const name of ["dataset.part", "dataset.process"])
    org.sim.fault({ name, after: true, drop: true });
  assertSucceeded(await org.run(upload({ operation: "append" }), [{ A: 1 }]));
  assert.deepEqual([uploadCalls(org), dataset(org).rowCount], [[1, 1, 1], 1]);
});

test("the 51st upload of a day pauses before it starts", async (t) => {
  const org = await connect(t);
  const { code, json } = await org.each(
    range(51, (n) => ({ n })),
    ...upload({ records: ["=row"] }),
  );
  assert.deepEqual([code, json.records.failed, uploadCalls(org)], [3, 0, [50, 50, 50]]);
  assert.match(json.message, /has had its 50 uploads/);
});

test("uploads that others have used up pause the job too", async (t) => {
  const org = await connect(t);
  org.sim.set({ datasetJobsMax: 0 });
  assert.equal((await org.run(upload(), [{ A: 1 }])).code, 3);
  org.sim.set({ datasetJobsMax: 50 });
  assertSucceeded(await org.ws.json("retry", "last"));
  assert.equal(dataset(org).rowCount, 1);
});

test("a retry of a rejected upload is a new upload", async (t) => {
  const org = await connect(t);
  org.sim.set({ datasetFailure: "No room" });
  assert.equal((await org.run(upload(), [{ A: 1 }])).code, 1);
  org.sim.set({ datasetFailure: "" });
  assertSucceeded(await org.ws.json("retry", "last"));
  assert.deepEqual([uploadCalls(org), dataset(org).rowCount], [[2, 2, 2], 1]);
});
