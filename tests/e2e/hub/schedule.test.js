// Schedules and active hours in a running hub. Clock changes are in timetable_test.c.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { eventually, startHub } from "../support/hub.js";
import { assertEnded, mockServer, workspace } from "../support/index.js";

const ticking = (url, schedule) => ({
  inputs: { scheduled_at: { required: false } },
  trigger: { schedule },
  steps: [{ "http.send": { url, idempotent: true, record: ["=job.id", "=input.scheduled_at"] } }],
});

/** The second of each job's tick. A job that is resumed may send its own again. */
const ticksOf = (server) =>
  [...new Map(server.requests.map(({ json }) => json[0])).values()].map(
    (time) => Date.parse(time) / 1000,
  );

describe("by the clock", { concurrency: true }, () => {
  test("across a kill, no tick runs twice, and missed ones follow the policy", async (t) => {
    const [all, skip] = [await mockServer(t), await mockServer(t)];
    const ws = await workspace(t, {
      "all.yaml": ticking(all.url, { cron: "* * * * * *", missed: "all", overlap: "queue" }),
      "skip.yaml": ticking(skip.url, { every: "1s", missed: "skip", overlap: "queue" }),
    });
    const hub = await startHub(ws);
    await Promise.all([all.received(1), skip.received(1)]);
    await hub.kill();
    const missed = Math.ceil(Date.now() / 1000);
    await eventually(() => Date.now() > missed * 1000);
    await startHub(ws);
    await eventually(() => [all, skip].every((server) => ticksOf(server).at(-1) > missed));

    const ticks = ticksOf(all).sort();
    assert.deepEqual(
      ticks,
      ticks.map((_, index) => ticks[0] + index),
    );
    assert.ok(ticks.includes(missed) && !ticksOf(skip).includes(missed));
    assert.equal(new Set(ticksOf(skip)).size, ticksOf(skip).length);
  });

  test("a tick is skipped while the run before it goes on", async (t) => {
    const server = await mockServer(t, () => null);
    const ws = await workspace(t, { "slow.yaml": ticking(server.url, { every: "1s" }) });
    const hub = await startHub(ws);
    await hub.waitFor(/a tick is skipped/);
    assert.equal((await hub.api("GET", "events")).json.events.length, 1);
  });

  test("outside its active hours a recipe's events queue", async (t) => {
    const server = await mockServer(t);
    const during = (days) => ({
      ...ticking(server.url, { every: "1s", overlap: "queue" }),
      active: { days, hours: "00:00-24:00", time_zone: "UTC" },
    });
    const ws = await workspace(t, { "r.yaml": during((new Date().getUTCDay() + 3) % 7) });
    const hub = await startHub(ws);
    const waiting = await eventually(async () =>
      (await hub.api("GET", "recipes")).json.recipes.find(({ backlog }) => backlog >= 2),
    );
    assert.match(waiting.reason, /outside its `active` hours/);
    assert.equal(server.requests.length, 0);
    await ws.write({ "r.yaml": during(["mon-fri", "Saturday", "sun"]) });
    await server.received(2);
  });

  test("galley run runs it once, with no record", async (t) => {
    const server = await mockServer(t);
    const ws = await workspace(t, { "r.yaml": ticking(server.url, { cron: "@yearly" }) });
    assertEnded(await ws.json("run", "r.yaml", "--input", "scheduled_at=2026-01-01"), 0, {});
    assert.deepEqual(ticksOf(server), [Date.parse("2026-01-01") / 1000]);
  });

  test("mistakes in timing are errors at load", async (t) => {
    const ws = await workspace(t);
    for (const [head, expected] of [
      ["trigger:\n  schedule:\n    cron: 0 25 * * *", /r.yaml:3:11: .*"25" is no hour/],
      ["trigger: { schedule: { every: 1h, time_zone: Paris } }", /"Paris" is not a time zone/],
      ["trigger: { schedule: {} }", /either `cron:` or `every:`/],
      ["trigger: { schedule: { every: 0s } }", /from 1s/],
      ["trigger: { schedule: { every: 1h }, key: =1 }", /`key` cannot stand beside `schedule`/],
      ["trigger: { events: {}, every: 1h }", /not polled/],
      ["active: { hours: 9am-5pm }", /not a span of hours/],
      ["active: { days: [mon, tues, wendsday] }", /"wendsday" is no weekday/],
    ]) {
      await ws.write({ "r.yaml": `${head}\nsteps: []\n` });
      const { code, stderr } = await ws.run("run", "r.yaml");
      assert.equal(code, 2, head);
      assert.match(stderr, expected);
    }
  });
});
