// script.run: batches, failures, exact numbers and the sandbox, in each language.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdir, symlink } from "node:fs/promises";
import { describe, test } from "node:test";
import { assertEnded, mockServer, needs, numbered, overEvents } from "../support/index.js";

const running = (script) => [
  { id: "result", "script.run": { input: "=event", ...script } },
  { "file.write": { path: "out.jsonl", record: { result: "=result" } } },
];
const results = async (ws) => (await ws.readJsonLines("out.jsonl")).map((row) => row.result);

const LANGUAGES = {
  javascript: {
    program: "node",
    file: "double.js",
    double: `function main(input) {
  if (input.id === 7) throw new Error(\`no \${input.id}\`);
  if (input.id === 8) console.log("eight");
  return input.id * 2;
}`,
    echo: "return input;",
    broken: "const a = 1;\nreturn a +* 2;",
    misbehave: `const fs = require("node:fs");
if (input.do === "loop") for (;;);
if (input.do === "hoard") return Array.from({ length: 100 }, () => Array(1e6).fill(0.5)).length;
if (input.do === "crash") process.kill(process.pid, "SIGKILL");
if (input.do === "connect") await fetch("http://127.0.0.1:" + input.port);
if (input.do === "read") return fs.readFileSync(input.path, "utf8");
if (input.do === "write") fs.writeFileSync(input.path, "x");
return process.env.TEST_TOKEN ?? "fine";`,
  },
  python: {
    program: "python3",
    file: "double.py",
    double: `def main(input):
    if input["id"] == 7: raise ValueError("no 7")
    if input["id"] == 8: print("eight")
    return input["id"] * 2`,
    echo: "return input",
    broken: "a = 1\nreturn a +* 2",
    misbehave: `import os, socket
while input["do"] == "loop": pass
if input["do"] == "hoard": return len([bytearray(8 << 20) for _ in range(100)])
if input["do"] == "crash": os.kill(os.getpid(), 9)
if input["do"] == "connect": socket.create_connection(("127.0.0.1", input["port"]))
if input["do"] == "read": return open(input["path"]).read()
if input["do"] == "write": open(input["path"], "w").close()
return os.environ.get("TEST_TOKEN", "fine")`,
  },
  ruby: {
    program: "ruby",
    file: "double.rb",
    double: `def main(input)
  raise "no 7" if input["id"] == 7
  puts "eight" if input["id"] == 8
  input["id"] * 2
end`,
    echo: "input",
    broken: "a = 1\na +* 2",
    misbehave: `require "socket"
nil while input["do"] == "loop"
return Array.new(100) { "x" * (8 << 20) }.size if input["do"] == "hoard"
Process.kill(9, Process.pid) if input["do"] == "crash"
TCPSocket.new("127.0.0.1", input["port"]) if input["do"] == "connect"
return File.read(input["path"]) if input["do"] == "read"
File.write(input["path"], "x") if input["do"] == "write"
ENV.fetch("TEST_TOKEN", "fine")`,
  },
};

for (const [language, scripts] of Object.entries(LANGUAGES)) {
  describe(language, { concurrency: true, ...needs("bwrap", scripts.program) }, () => {
    test("a batch is one task, and an exception fails only its record", async (t) => {
      const { file, double } = scripts;
      const files = { [file]: double };
      const ws = await overEvents(t, numbered(3000), running({ file }), { files });
      const run = await ws.go();
      assertEnded(run, 1, { succeeded: 2999, failed: 1 });
      assert.match(
        run.json.failed_records[0].error.message,
        new RegExp(`^${file} line 2: .*no 7$`),
      );
      assert.match(run.stderr, /printed: eight/);
      const { tasks, calls } = run.json.steps.find((step) => step.action === "script.run");
      assert.deepEqual({ tasks, calls }, { tasks: 2, calls: 0 });

      await ws.write({ [file]: double.replace("= 7", "= 0") });
      assertEnded(await ws.json("retry", "last"), 0, { succeeded: 3000 });
      const doubled = numbered(3000).map(({ id }) => id * 2);
      assert.deepEqual(await results(ws), doubled);
    });

    test("numbers keep every digit, and text every character", async (t) => {
      const line =
        '{"id":12345678901234567890123,"price":19.90,"one":1.0,"count":1,"tiny":0.00000001,' +
        '"long":0.12345678901234567890123,"big":1E+400,"list":[9007199254740993,-2.50,0.1],' +
        '"text":"é 😀 \\"1.50\\"\\n","none":null,"yes":true}';
      const alone = ["1.50", "[1e3]", "[-0.0000001]", "[9007199254740993]", `"${"é".repeat(1e5)}"`];
      const files = { "events.jsonl": [line, ...alone].join("\n") };
      const ws = await overEvents(t, [], running({ language, code: scripts.echo }), { files });
      assertEnded(await ws.go(), 0, { succeeded: 6 });
      const expected = [line, ...alone].map((json) => `{"result":${json}}\n`);
      assert.equal(await ws.read("out.jsonl"), expected.join(""));
    });

    test("a syntax error names its line", async (t) => {
      const ws = await overEvents(t, numbered(1), running({ language, code: scripts.broken }));
      assert.match(
        (await ws.go()).json.failed_records[0].error.message,
        /^script line 2: SyntaxError/,
      );
    });

    test("a script that misbehaves fails its record, and the job goes on", async (t) => {
      const { port, requests } = await mockServer(t);
      const script = { language, code: scripts.misbehave, memory_mb: 64, timeout: "2s" };
      const ws = await overEvents(t, [], running(script), { files: { "private.txt": "private" } });
      const deeds = [
        { do: "loop" },
        { do: "hoard" },
        { do: "crash" },
        { do: "connect", port },
        { do: "read", path: ws.path("private.txt") },
        { do: "write", path: ws.path("planted.txt") },
      ];
      const events = deeds.flatMap((deed) => [deed, { do: "write", path: "own.txt" }]);
      await ws.write({ "events.jsonl": events.map((event) => JSON.stringify(event)).join("\n") });

      const run = await ws.go({ env: { TEST_TOKEN: "leaked" } });
      assertEnded(run, 1, { succeeded: 6, failed: 6 });
      assert.deepEqual(
        run.json.failed_records.map((record) => record.error.code),
        ["script_timeout", "script_memory", "script_crashed", "script", "script", "script"],
      );
      assert.deepEqual(await results(ws), Array(6).fill("fine"));
      assert.equal(requests.length, 0);
      assert.equal(ws.exists("planted.txt"), false);
    });
  });
}

test("without bubblewrap the job pauses and says how to opt out", async (t) => {
  const ws = await overEvents(
    t,
    numbered(1),
    running({ language: "javascript", code: "return 5" }),
  );
  await mkdir(ws.path("bin"));
  await symlink(process.execPath, ws.path("bin/node"));
  await symlink(execFileSync("which", ["prlimit"]).toString().trim(), ws.path("bin/prlimit"));
  const env = { PATH: ws.path("bin") };

  const refused = await ws.go({ env });
  assertEnded(refused, 3);
  assert.match(refused.json.message, /`bwrap` is not on the PATH.*GALLEY_SCRIPT_SANDBOX=off/);
  assertEnded(await ws.json("retry", "last", { env: { ...env, GALLEY_SCRIPT_SANDBOX: "off" } }), 0);
  assert.deepEqual(await results(ws), [5]);
});

test("data in the code stays text, and a result JSON lacks fails", needs("bwrap"), async (t) => {
  const code = 'return input.id === 1 ? "${event.id}" : { ratio: 0 / 0 };';
  const ws = await overEvents(t, numbered(2), running({ language: "javascript", code }));
  const { json } = await ws.go();
  assert.deepEqual(await results(ws), ["${event.id}"]);
  assert.match(json.failed_records[0].error.message, /`ratio` in the result is NaN/);
});
