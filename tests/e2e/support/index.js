// The end-to-end harness. A test usually needs only this:
//
//   const ws = await workspace(t, { "recipes/a.yaml": "steps: ...", "in.csv": "id\n1\n" });
//   const { code, json, stderr } = await ws.json("run", "recipes/a.yaml");
//   assert.deepEqual(await ws.query("target.db", "select id from t"), [{ id: 1 }]);

export { mockServer } from "./mock-server.js";
export { needs, root, shared } from "./needs.js";
export { galleyPath, start } from "./process.js";
export { seededRandom } from "./random.js";
export { assertEnded, numbered, overEvents, postedIds, quickly, upTo } from "./recipes.js";
export { jsonLines, workspace } from "./workspace.js";
