// Reads files the way a user would: through a recipe that copies each record to JSON lines.

import { workspace } from "../support/index.js";

export const copyRecipe = (read, write = { path: "out.jsonl" }) => ({
  steps: [
    { id: "rows", "file.read": read },
    { for: "row", in: "=rows", do: [{ "file.write": { record: "=row", ...write } }] },
  ],
});

/** Runs `recipe`. `said` is all that the user is told, with the errors of failed records. */
export async function runRecipe(ws, recipe) {
  await ws.write({ "recipe.yaml": recipe });
  const { code, json, stdout, stderr } = await ws.json("run", "recipe.yaml");
  const failed = code === 0 ? "" : (await ws.run("jobs", "show", "last")).stdout;
  const rows = ws.exists("out.jsonl") ? await ws.readJsonLines("out.jsonl") : [];
  return { ws, code, json, rows, said: stdout + stderr + failed };
}

export async function readFiles(t, files, read) {
  return runRecipe(await workspace(t, files), copyRecipe(read));
}

export const readFile = (t, path, content, options = {}) =>
  readFiles(t, { [path]: content }, { path, ...options });

/** Writes `records` with these inputs to file.write. */
export async function writeRecords(t, records, write) {
  const ws = await workspace(t, { "in.json": JSON.stringify(records) });
  return runRecipe(ws, copyRecipe({ path: "in.json" }, write));
}
