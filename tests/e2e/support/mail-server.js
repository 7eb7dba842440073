// An SMTP server on loopback that keeps what it is sent.

import { once } from "node:events";
import { createServer } from "node:net";
import { TLSSocket, createServer as createTlsServer } from "node:tls";

/** The headers, unfolded and by lower-case name, and the rest. */
function parsePart(raw) {
  const [head] = raw.split("\r\n\r\n", 1);
  const lines = head.replace(/\r\n /g, " ").split("\r\n");
  const pairs = lines.map((line) => /^([^:]+): ?(.*)/.exec(line).slice(1));
  const headers = Object.fromEntries(pairs.map(([name, text]) => [name.toLowerCase(), text]));
  const body = raw.slice(head.length + 4);
  const boundary = /boundary=(\S+)/.exec(headers["content-type"])?.[1];
  if (!boundary) return { headers, leaves: [{ headers, bytes: Buffer.from(body, "base64") }] };
  const parts = `\r\n${body}`.split(`\r\n--${boundary}`).slice(1, -1);
  return { headers, leaves: parts.flatMap((part) => parsePart(part.slice(2)).leaves) };
}

/**
 * Serves until the test `t` ends. `tls` is {key, cert}, offered by STARTTLS unless `implicit`.
 * `answer(line)` may give a reply of its own, or null to hang up; the end of a message is ".".
 * Gives {port, messages: [{from, to, secure, login, headers, leaves}]}.
 */
export async function mailServer(t, { tls, implicit, answer = () => {} } = {}) {
  const messages = [];

  function converse(socket, secure) {
    let pending = "";
    let mail, data, login, wantsLogin;

    function usualReply(line) {
      const [, address] = /<(.*)>/.exec(line) ?? [];
      if (wantsLogin) {
        [wantsLogin, login] = [false, Buffer.from(line, "base64").toString().split("\0").slice(1)];
        return "235 welcome";
      }
      if (line === ".") messages.push({ ...mail, secure, login, ...parsePart(data.join("\r\n")) });
      if (line.startsWith("MAIL")) mail = { from: address, to: [] };
      if (line.startsWith("RCPT")) mail.to.push(address);
      wantsLogin = line === "AUTH PLAIN";
      if (wantsLogin) return "334 ";
      if (line.startsWith("EHLO"))
        return `250-mock\r\n${tls ? "250-STARTTLS\r\n" : ""}250 AUTH PLAIN`;
      return { DATA: "354 go on", STARTTLS: "220 go on", QUIT: "221 bye" }[line] ?? "250 ok";
    }

    function take(line) {
      if (data && line !== ".") return void data.push(line);
      const own = answer(line);
      if (own === null) return void socket.destroy();
      socket.write(`${own ?? usualReply(line)}\r\n`);
      data = line === "DATA" ? [] : undefined;
      if (line !== "STARTTLS") return;
      socket.removeAllListeners("data");
      converse(new TLSSocket(socket, { isServer: true, ...tls }), true);
    }

    socket.on("error", () => {});
    socket.on("data", (chunk) => {
      const lines = (pending + chunk).split("\r\n");
      pending = lines.pop();
      lines.forEach(take);
    });
  }

  function greet(socket) {
    t.after(() => socket.destroy());
    converse(socket, Boolean(implicit));
    socket.write("220 mock\r\n");
  }

  const server = implicit ? createTlsServer(tls, greet) : createServer(greet);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return { port: server.address().port, messages };
}

/** The settings of a connection to it. */
export const mailConnection = (server, more) => ({
  connector: "smtp",
  host: "127.0.0.1",
  port: server.port,
  security: "none",
  from: "Galley <galley@example.com>",
  ...more,
});
