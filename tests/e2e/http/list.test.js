// http.list: the four kinds of paging, and going on from a page that failed.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertEnded, mockServer, quickly, upTo, workspace } from "../support/index.js";

const ALL = upTo(25);
const from = (start) => ALL.slice(start, start + 10);
const after = (start) => (start + 10 < ALL.length ? start + 10 : null);

function listing(t, api, inputs, settings) {
  return workspace(t, {
    "galley.yaml": { connections: { api: { connector: "http", url: api.url, ...settings } } },
    "r.yaml": {
      steps: [
        { id: "all", "http.list": { url: "/things", ...inputs }, retry: quickly(1) },
        { for: "n", in: "=all", do: [{ "file.write": { path: "out.jsonl", record: "=n" } }] },
      ],
    },
  });
}

const KINDS = {
  "a Link header": [
    {},
    3,
    ({ query: { at = 0 } }) => ({
      json: from(+at),
      headers: after(+at) ? { link: `</things?at=${after(+at)}>; rel="next"` } : {},
    }),
  ],
  "a link in the body": [
    { items: "rows", next: "next" },
    3,
    ({ query: { at = 0 } }) => ({
      json: { rows: from(+at), next: after(+at) && `?at=${after(+at)}` },
    }),
  ],
  "a cursor": [
    { items: "data.rows", paging: "cursor", next: "meta.next", parameter: "after" },
    3,
    ({ query }) => {
      const at = Number(query.after ?? 0);
      return { json: { data: { rows: from(at) }, meta: { next: after(at) } } };
    },
  ],
  "a cursor in a POST": [
    { method: "POST", body: { q: 1 }, items: "rows", paging: "cursor", next: "next", more: "more" },
    3,
    ({ json: { cursor = 0 } }) => ({
      json: { rows: from(cursor), next: cursor + 10, more: after(cursor) !== null },
    }),
  ],
  "page numbers": [{ paging: "page" }, 4, ({ query }) => ({ json: from((query.page - 1) * 10) })],
  offsets: [{ paging: "offset" }, 4, ({ query }) => ({ json: from(+query.offset) })],
};

for (const [kind, [inputs, calls, answer]] of Object.entries(KINDS)) {
  test(`pages by ${kind}, and goes on after an outage`, async (t) => {
    const api = await mockServer(t, (request) =>
      api.requests.length === 3 ? { status: 503 } : answer(request),
    );
    const ws = await listing(t, api, inputs);
    assertEnded(await ws.json("run", "r.yaml"), 3);
    const result = await ws.json("retry", "last");
    assertEnded(result, 0, { succeeded: 25 });
    assert.deepEqual(await ws.readJsonLines("out.jsonl"), ALL);
    assert.deepEqual([api.requests.length, result.json.calls], [calls + 1, calls + 1]);
  });
}

test("mistakes in paging are named", async (t) => {
  const other = await mockServer(t);
  const api = await mockServer(t, () => ({ json: { rows: [1], next: other.url } }));
  const mistakes = [
    [{}, /perhaps `items: rows`/],
    [{ items: "rows", paging: "page" }, /same page twice/],
    [{ items: "rows", paging: "cursor" }, /needs `next`/],
    [{ items: "rows", next: "next" }, /next page is on another host/],
  ];
  for (const [inputs, message] of mistakes) {
    const result = await (await listing(t, api, inputs)).json("run", "r.yaml");
    assert.equal(result.code, 1, result.stdout);
    assert.match(result.stdout, message);
  }
  assert.equal(other.requests.length, 0);
});
