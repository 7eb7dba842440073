// A simulator, and a workspace connected to it that runs steps over a list of records.

import { jsonLines, workspace } from "./workspace.js";

export async function connected(t, start, settings = {}) {
  const sim = await start();
  t.after(() => sim.close());
  const connections = { vendor: { ...sim.connection, ...settings } };
  const ws = await workspace(t, { "galley.yaml": { connections } });

  /** Runs a recipe. `out` is what it wrote to out.jsonl, and `text` all that it printed. */
  async function run(recipe, ...args) {
    await ws.write({ "recipe.yaml": recipe, "out.jsonl": "" });
    const result = await ws.json("run", "recipe.yaml", ...args);
    const out = await ws.readJsonLines("out.jsonl");
    return { ...result, out, text: result.stdout + result.stderr };
  }
  const keep = (record) => ({ "file.write": { path: "out.jsonl", record } });

  return {
    sim,
    ws,
    /** Runs one action for each event. `out` has its outputs, or {code, message} where it failed. */
    async each(events, action, ...args) {
      await ws.write({ "events.jsonl": jsonLines(events) });
      const steps = [
        {
          try: [{ id: "got", ...action }, keep({ got: "=got" })],
          catch: [keep({ got: { code: "=error.code", message: "=error.message" } })],
        },
      ];
      const recipe = { trigger: { events: {} }, steps };
      const result = await run(recipe, "--events", "events.jsonl", ...args);
      return { ...result, out: result.out.map((row) => row.got) };
    },
    /** Runs an action that gives a stream. `out` has its records. */
    stream: (action) =>
      run({
        steps: [
          { id: "all", ...action },
          { for: "item", in: "=all", do: [keep("=item")] },
        ],
      }),
  };
}

export const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
