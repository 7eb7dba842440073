// Child processes whose output a test can wait on.

import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { resolve } from "node:path";
import { root } from "./needs.js";

/** The program under test. GALLEY_BIN names another, such as build/sanitize/galley. */
export const galleyPath = resolve(root, process.env.GALLEY_BIN ?? "build/galley");

/** Ends a child that hangs, so that its test fails rather than waits. */
const TIMEOUT_MS = 120_000;

/**
 * Starts a program. `env` adds to the environment; `input` is all of standard input, or null to
 * leave `stdin` open. Gives:
 *   done             resolves to {code, signal, stdout, stderr}
 *   kill(signal)     sends SIGKILL or the signal named, and gives `done`
 *   waitFor(regexp)  resolves to the match once either output has it
 */
export function start(program, args, { cwd, env, input = "", timeout = TIMEOUT_MS } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  const timer = setTimeout(() => child.kill("SIGKILL"), timeout).unref();
  const output = { stdout: "", stderr: "" };
  const changes = new EventEmitter();
  let ended = false;

  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (chunk) => {
      output[name] += chunk;
      changes.emit("change");
    });
  }
  // A child may end without reading its input.
  child.stdin.on("error", () => {});
  if (input !== null) child.stdin.end(input);

  const done = once(child, "close").then(([code, signal]) => {
    clearTimeout(timer);
    ended = true;
    changes.emit("change");
    return { code, signal, ...output };
  });

  async function waitFor(pattern) {
    for (;;) {
      const match = pattern.exec(output.stdout) ?? pattern.exec(output.stderr);
      if (match) return match;
      if (ended) throw new Error(`${program} ended without printing ${pattern}:\n${output.stderr}`);
      await once(changes, "change");
    }
  }

  function kill(signal = "SIGKILL") {
    child.kill(signal);
    return done;
  }

  return { pid: child.pid, stdin: child.stdin, output, done, kill, waitFor };
}
