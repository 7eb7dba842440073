// email.send, against a mail server on loopback.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertEnded, needs, overEvents, start, workspace } from "../support/index.js";
import { mailConnection, mailServer } from "../support/mail-server.js";

const decodeWords = (header) =>
  header.replace(/=\?UTF-8\?B\?(.*?)\?= ?/g, (_, words) => Buffer.from(words, "base64").toString());

const SEND = { to: "=event.to", subject: "=event.subject ?? 'Hello'", text: "Hi" };

const sending = (t, server, events, { inputs, settings, files } = {}) =>
  overEvents(t, events, [{ "email.send": { ...SEND, ...inputs } }], {
    connections: { mail: mailConnection(server, settings) },
    files,
  });

test("a message arrives whole, with its attachments", async (t) => {
  const server = await mailServer(t);
  const bytes = Buffer.from([0, 255, 13, 10, 46, 13, 10]);
  const subject = "Größe ✓ ".repeat(12).trim();
  const inputs = {
    cc: ['"Li, Bo" <bo@example.com>; cy@example.com'],
    bcc: "hidden@example.com",
    text: "one\n.\ntwo",
    html: "<p>one</p>",
    attachments: ["a.bin", { name: "Übersicht.csv", type: "text/csv", content: "id\n1\n" }],
  };
  const events = [{ to: "al@example.com", subject }];
  const ws = await sending(t, server, events, { inputs, files: { "a.bin": bytes } });
  const result = await ws.go();
  assertEnded(result, 0, { succeeded: 1 });
  assert.equal(result.json.calls, 1);

  const [{ from, to, headers, leaves }] = server.messages;
  assert.equal(from, "galley@example.com");
  assert.deepEqual(
    to,
    ["al", "bo", "cy", "hidden"].map((name) => `${name}@example.com`),
  );
  assert.equal(decodeWords(headers.subject), subject);
  assert.equal(decodeWords(headers.cc), "Li, Bo<bo@example.com>, <cy@example.com>");
  assert.doesNotMatch(JSON.stringify(headers), /hidden/);
  const contents = ["one\n.\ntwo", "<p>one</p>", bytes, "id\n1\n"].map((item) => Buffer.from(item));
  assert.deepEqual(
    leaves.map((leaf) => leaf.bytes),
    contents,
  );
  assert.match(leaves[2].headers["content-disposition"], /filename="a.bin"/);
  assert.match(leaves[3].headers["content-disposition"], /UTF-8''%C3%9Cbersicht.csv/);
});

test("a line break in data makes no header and no recipient", async (t) => {
  const server = await mailServer(t);
  const extra = "\r\nX-Extra: 1";
  const events = [
    { to: `Al${extra} <al@example.com>`, subject: `Hi${extra}`, name: `a${extra}` },
    { to: "al@example.com>\r\nRCPT TO:<bo@example.com", name: "a" },
    { to: "al@example.com", name: "a", type: `text/plain${extra}` },
  ];
  const attachments = [{ name: "=event.name", type: "=event.type", content: "x" }];
  const result = await (await sending(t, server, events, { inputs: { attachments } })).go();
  assertEnded(result, 1, { succeeded: 1, failed: 2 });
  assert.match(result.json.failed_records[0].error.message, /not an e-mail address/);

  const [{ to, headers, leaves }, ...others] = server.messages;
  assert.deepEqual([to, others], [["al@example.com"], []]);
  assert.equal(headers.subject, "Hi  X-Extra: 1");
  for (const part of [{ headers }, ...leaves]) assert.equal(part.headers["x-extra"], undefined);
});

test("a refusal fails the record, an outage pauses, and silence leaves doubt", async (t) => {
  let atEnd = "451 try later";
  const answer = (line) =>
    line.includes("nobody") ? "550 no such user" : line === "." ? atEnd : undefined;
  const server = await mailServer(t, { answer });
  const ws = await sending(t, server, [{ to: "nobody@example.com" }, { to: "al@example.com" }]);
  const paused = await ws.go();
  assertEnded(paused, 3);
  assert.match(paused.json.message, /451 try later/);

  atEnd = null;
  const unsure = await ws.json("retry", "last");
  assertEnded(unsure, 1, { failed: 1, in_doubt: 1 });
  assert.match(unsure.json.failed_records[0].error.message, /550 no such user/);
});

test("TLS is required and verified before the password is sent", needs("openssl"), async (t) => {
  const keys = await workspace(t);
  const make =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert " +
    "-subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  assert.equal((await start("openssl", make.split(" "), { cwd: keys.dir }).done).code, 0);
  const tls = { key: await keys.read("key"), cert: await keys.read("cert") };
  const trusting = { ca_file: keys.path("cert") };

  for (const [options, more, code] of [
    [{ tls }, trusting, 0],
    [{ tls, implicit: true }, { ...trusting, security: "tls" }, 0],
    [{ tls }, {}, 3],
    [{}, trusting, 3],
    [{ tls, answer: (line) => (line.startsWith("AUTH") ? "535 no" : undefined) }, trusting, 3],
  ]) {
    const server = await mailServer(t, options);
    const settings = { security: undefined, username: "me", password: "hunter2", ...more };
    const ws = await sending(t, server, [{ to: "al@example.com" }], { settings });
    const result = await ws.go();
    assertEnded(result, code);
    assert.doesNotMatch(result.stdout + result.stderr, /hunter2/);
    assert.deepEqual(
      server.messages.map(({ secure, login }) => [secure, login]),
      code === 0 ? [[true, ["me", "hunter2"]]] : [],
    );
    assert.equal((await ws.run("connection", "test", "mail")).code === 0, code === 0);
  }
});
