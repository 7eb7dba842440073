// Runs or checks the examples in the README and docs/. docs/development.md lists the markers.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { galleyPath, root, start, workspace } from "../support/index.js";
import { checkFragment, isCheckable } from "./fragments.js";

function pagesIn(folder) {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return pagesIn(path);
    return path.endsWith(".md") ? [path] : [];
  });
}

function blocksOf(page) {
  const fenced = readFileSync(join(root, page), "utf8").matchAll(/^```(\w*)(.*)\n([^]*?)^```$/gm);
  return [...fenced].map(([, language, info, body]) => {
    const words = info.split(" ").filter(Boolean);
    const marks = Object.fromEntries(words.map((word) => [...word.split("="), true]));
    return { language, marks, body };
  });
}

/** Spacing does not count, and "..." stands for anything. */
function patternOf(line) {
  const escaped = line.trim().replace(/[^\w\s]/g, "\\$&");
  return new RegExp(escaped.replace(/\s*\\\.\\\.\\\.\s*/g, ".*").replace(/\s+/g, "\\s+"));
}

async function runSession(ws, { marks, body }) {
  for (const entry of body.split(/^\$ /m).slice(1)) {
    const [command, ...shown] = entry.trimEnd().split("\n");
    const env = { PATH: `${dirname(galleyPath)}:${process.env.PATH}`, GALLEY_ENV: undefined };
    const { code, stdout } = await start("sh", ["-c", `exec 2>&1; ${command}`], {
      cwd: ws.dir,
      env,
    }).done;
    assert.equal(code, Number(marks.exit ?? 0), `${command}\n${stdout}`);
    for (const line of shown) assert.match(stdout, patternOf(line), `${command}\n${stdout}`);
  }
}

async function tryPage(t, blocks) {
  const ws = await workspace(t);
  const scratch = await workspace(t);
  const { connectors } = (await scratch.json("connector", "list")).json;
  for (const block of blocks) {
    const { language, marks, body } = block;
    if (marks.run) await runSession(ws, block);
    if (marks.file) await ws.write({ [marks.file]: body });
    if (marks.file?.startsWith("recipes/")) await scratch.write({ [marks.file]: body });
    if (language === "yaml" && !marks.unchecked && isCheckable(body)) {
      await checkFragment(scratch, body, connectors);
    }
  }
}

const pages = ["README.md", ...pagesIn("docs")].filter((page) => existsSync(join(root, page)));
for (const page of pages) {
  const blocks = blocksOf(page);
  if (blocks.some(({ language, marks }) => language === "yaml" || marks.run)) {
    test(`the examples in ${page} work`, (t) => tryPage(t, blocks));
  }
}

test("a wrong example is caught", async (t) => {
  const yaml = { language: "yaml", marks: {}, body: "- file.read: { pth: =row.path }\n" };
  await assert.rejects(tryPage(t, [yaml]), /did you mean `path`/);
  const session = { marks: { run: true }, body: "$ galley --version\nno such line\n" };
  await assert.rejects(tryPage(t, [session]), /galley --version/);
});
