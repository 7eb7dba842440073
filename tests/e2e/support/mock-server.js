// An HTTP server on loopback that records requests and answers as a test tells it.

import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { buffer } from "node:stream/consumers";

async function readRequest(incoming) {
  const url = new URL(incoming.url, "http://127.0.0.1");
  const bytes = await buffer(incoming);
  return {
    method: incoming.method,
    url: incoming.url,
    path: url.pathname,
    query: Object.fromEntries(url.searchParams),
    headers: incoming.headers,
    bytes,
    body: bytes.toString(),
    get json() {
      return JSON.parse(this.body);
    },
  };
}

function send(response, { status = 200, headers = {}, body, json = {} } = {}) {
  const type = body === undefined ? { "content-type": "application/json" } : {};
  response.writeHead(status, { ...type, ...headers }).end(body ?? JSON.stringify(json));
}

/**
 * Serves until the test `t` ends. `handle(request, response)` gets {method, url, path, query,
 * headers, bytes, body, json} and gives {status, headers, body or json}, nothing for "200 {}", or
 * null when it deals with Node's `response` itself (or never answers). `tls` is {key, cert}.
 * Gives {url, port, requests, received(count), close()}.
 */
export async function mockServer(t, handle = () => {}, { tls } = {}) {
  const requests = [];
  const arrivals = new EventEmitter();

  async function serve(incoming, response) {
    const request = await readRequest(incoming).catch(() => null);
    if (!request) return; // The client went away in the middle of its request.
    requests.push(request);
    arrivals.emit("request");
    const reply = await handle(request, response);
    if (reply !== null) send(response, reply);
  }

  const server = tls ? createTlsServer(tls, serve) : createServer(serve);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();

  function close() {
    server.close();
    server.closeAllConnections();
  }
  t.after(close);

  async function received(count) {
    while (requests.length < count) await once(arrivals, "request");
  }

  return { url: `${tls ? "https" : "http"}://127.0.0.1:${port}`, port, requests, received, close };
}
