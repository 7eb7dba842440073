// Programs run to their end and measured, and servers kept for a while.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * `env` adds to ours. A server that is `quiet` has its standard error dropped.
 * @typedef {{cwd?: string, env?: Record<string, string>, quiet?: boolean}} Options
 */
/** @typedef {{seconds: number, peakMiB: number}} Measurement */

const TIMEOUT_MS = 30 * 60 * 1000;

/**
 * Runs a program, which must succeed.
 * @param {string} program
 * @param {string[]} args
 * @param {Options} [options]
 */
export async function execute(program, args, { cwd, env } = {}) {
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: TIMEOUT_MS,
  });
  const [stdout, stderr, [code, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  if (code !== 0) {
    const output = `${stdout.slice(0, 2000)}${stderr.slice(-2000)}`;
    throw new Error(`${program} ${args.join(" ")} ended with ${signal ?? code}:\n${output}`);
  }
  return { stdout, stderr };
}

/**
 * The same under GNU time, for the peak memory. The time includes starting the process.
 * @param {string} program
 * @param {string[]} args
 * @param {Options} [options]
 * @returns {Promise<Measurement & {stdout: string}>}
 */
export async function measure(program, args, options) {
  const started = performance.now();
  const { stdout, stderr } = await execute("time", ["-f", "\n%M", program, ...args], options);
  const seconds = (performance.now() - started) / 1000;
  return { seconds, peakMiB: Number(stderr.trim().split("\n").at(-1)) / 1024, stdout };
}

/** A loopback port that was free a moment ago. */
export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/**
 * Asks until `isDone` gives true, for at most `seconds`. Throwing counts as false.
 * @param {string} what
 * @param {() => Promise<boolean>} isDone
 */
export async function waitUntil(what, isDone, seconds = 120) {
  const deadline = performance.now() + seconds * 1000;
  while (!(await isDone().catch(() => false))) {
    if (performance.now() > deadline) throw new Error(`Waited ${seconds} s in vain for ${what}`);
    await sleep(10);
  }
}

/** A program that runs until it is stopped. */
export class Server {
  /**
   * @param {string} program
   * @param {string[]} args
   * @param {Options} [options]
   */
  constructor(program, args, { cwd, env, quiet } = {}) {
    this.child = spawn(program, args, {
      cwd,
      env: { ...process.env, ...env },
      stdio: ["ignore", "ignore", quiet ? "ignore" : "inherit"],
    });
    this.ended = once(this.child, "close");
  }

  peakMiB() {
    return this.#statusMiB("VmHWM");
  }

  residentMiB() {
    return this.#statusMiB("VmRSS");
  }

  /** @param {string} field */
  async #statusMiB(field) {
    const status = await readFile(`/proc/${this.child.pid}/status`, "utf8");
    return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024;
  }

  /** @param {NodeJS.Signals} signal */
  async stop(signal = "SIGKILL") {
    this.child.kill(signal);
    await this.ended;
  }
}
