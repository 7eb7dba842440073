// `galley import workato`, on the public exports and on invented ones.
import assert from "node:assert/strict";
import { test } from "node:test";
import { credentials, start } from "../../../sim/salesforce/index.js";
import { send, startHub } from "../support/hub.js";
import { needs, shared, workspace } from "../support/index.js";

const pill = (line, ...path) => `_dp('${JSON.stringify({ pill_type: "output", line, path })}')`;
const action = (provider, name, input, as) => ({ keyword: "action", provider, name, input, as });
const when = (operand, lhs, rhs) => ({ operand: "and", conditions: [{ operand, lhs, rhs }] });
const returning = (result) => action("workato_recipe_function", "return_result", { result });
const log = (message) => action("logger", "log_message", { message });
const schema = (...names) => JSON.stringify(names.map((name) => ({ name })));
const given = (name) => pill("start", "parameters", name);

const exported = (name, block, trigger) => ({
  name,
  code: {
    keyword: "trigger",
    as: "start",
    provider: "workato_recipe_function",
    name: "execute",
    input: { parameters_schema_json: schema("text", "none", "rows") },
    block,
    ...trigger,
  },
});

/** Imports one function and calls it; gives what it returned, or its error. */
async function called(t, block, connections) {
  const source = await workspace(t, { "f.recipe.json": JSON.stringify(exported("F", block)) });
  const inputs = { text: "O'Neil 12", rows: [{ n: 1 }, { n: 2 }, { n: 3 }] };
  const keep = (record) => ({ "file.write": { path: "out.jsonl", record } });
  const ws = await workspace(t, {});
  const { json } = await source.json("import", "workato", ".", "--out", ws.dir);
  assert.deepEqual([json.details[0].problem, json.complete], [null, 1]);
  const steps = [
    {
      try: [{ id: "got", call: { recipe: "f", with: inputs } }, keep("=got")],
      catch: [keep({ error: "=error.message" })],
    },
  ];
  await ws.write({
    "recipes/main.yaml": { steps },
    ...(connections && { "galley.yaml": { connections } }),
  });
  assert.equal((await ws.run("run", "main")).code, 0);
  return (await ws.readJsonLines("out.jsonl"))[0];
}

test(
  "every public export that uses only built-in providers and Salesforce is complete",
  needs(shared("data/workato")),
  async (t) => {
    const ws = await workspace(t, {});
    const { code, json } = await ws.json("import", "workato", shared("data/workato"), "--out", ".");
    assert.deepEqual([code, json.recipes, json.refused, json.complete], [0, 65, 0, 39]);
    for (const { problem } of json.details.filter(({ complete }) => !complete))
      assert.match(
        problem,
        /no translation of (the trigger )?(stripe|slack_bot|jira|gmail|nabu_casa)/,
      );
  },
);

test("formulas keep Ruby's rules", async (t) => {
  const cases = {
    "-7 / 2": -4,
    "7.0 / 2": 3.5,
    "0 ? 'yes' : 'no'": "yes",
    "'1' == 1": false,
    [`${given("none")} || 'other'`]: "other",
    [`${given("none")}&.upcase`]: null,
    [`${given("none")}.to_i + '12 kg'.to_i`]: 12,
    [`${given("text")}.present??"<#{${given("text")}[0..2]}>":nil`]: "<O'N>",
    [`${given("text")}.downcase.gsub(/[^a-z]/, '-')`]: "o-neil---",
    "'a,,b,,'.split(',').length": 3,
    [`${given("rows")}.where(n: 2).pluck('n').join('+')`]: "2",
    "if 1 > 2 then 'a' elsif 2 > 1 then 'b' else 'c' end": "b",
  };
  const result = Object.keys(cases).map((formula) => `=${formula}`);
  assert.deepEqual((await called(t, [returning({ result })])).result, Object.values(cases));
  assert.match((await called(t, [returning({ a: `=${given("none")}.upcase` })])).error, /on null/);
});

test("loops, branches, variables, list mappings and both pill forms", async (t) => {
  const sum = pill("v", "sum");
  const add = (amount) =>
    action("workato_variable", "update_variables", { name: "u:v:sum", sum: `=${sum} + ${amount}` });
  const variables = { schema: '[{"name":"sum","type":"integer"}]', data: { sum: "0" } };
  const item = pill("start", "parameters", "rows", { path_element_type: "current_item" }, "n");
  const got = await called(t, [
    action("workato_variable", "declare_variable", { variables }, "v"),
    {
      keyword: "foreach",
      as: "row",
      source: `#{${given("rows")}}`,
      block: [
        {
          keyword: "if",
          input: when("equals_to", `#{${pill("row", "n")}}`, "1"),
          block: [
            add(100),
            {
              keyword: "elsif",
              input: when("less_than", "#{_('data.foreach.row.n')}", "3"),
              block: [add(20)],
            },
            { keyword: "else", block: [add(3), { ...add(5000), skip: true }] },
          ],
        },
      ],
    },
    {
      keyword: "repeat",
      as: "r",
      block: [
        add(1000),
        { keyword: "while_condition", input: when("less_than", `#{${sum}}`, "2000") },
      ],
    },
    returning({
      sum: `#{${sum}}`,
      plain: "${not a formula}",
      rows: { ____source: `#{${given("rows")}}`, id: `R#{${item}}` },
    }),
  ]);
  assert.deepEqual(got, {
    sum: 2123,
    plain: "${not a formula}",
    rows: [{ id: "R1" }, { id: "R2" }, { id: "R3" }],
  });
});

test("a catch sees a failure, but not a stop", async (t) => {
  const guarded = (step) => [
    {
      keyword: "try",
      block: [
        step,
        { keyword: "catch", as: "c", block: [returning({ caught: `#{${pill("c", "message")}}` })] },
      ],
    },
  ];
  assert.match((await called(t, guarded(log("=1 / 0")))).caught, /zero/);
  const stop = { keyword: "stop", input: { stop_with_error: "true", stop_reason: "enough" } };
  assert.deepEqual(await called(t, guarded(stop)), { error: "enough" });
});

test("Salesforce steps write and find records, with pills as parameters", async (t) => {
  const sim = await start();
  t.after(() => sim.close());
  const salesforce = (name, input, as) =>
    action("salesforce", name, { sobject_name: "Account", ...input }, as);
  const first = (field) =>
    `#{${pill("found", "Account", { path_element_type: "current_item" }, field)}}`;
  const upsert = (fields) =>
    salesforce("upsert_sobject", {
      query_field: { primary_key: "Ext__c" },
      Ext__c: "A-1",
      ...fields,
    });
  const { client_id, client_secret } = credentials;
  const got = await called(
    t,
    [
      upsert({ Name: `#{${given("text")}}`, Phone: "555" }),
      upsert({ Phone: `#{${given("none")}}` }),
      salesforce("search_sobjects_soql", { query: `Name LIKE '#{${given("text")}}%'` }, "found"),
      returning({ name: first("Name"), phone: first("Phone") }),
    ],
    { crm: { connector: "salesforce", url: sim.url, client_id, client_secret } },
  );
  assert.deepEqual(got, { name: "O'Neil 12", phone: "555" });
});

test("an API endpoint answers with its status", async (t) => {
  const response = { missing: `#{${pill("start", "request", "id")}}` };
  const block = [
    action("workato_api_platform", "return_response", { http_status_code: "404", response }),
  ];
  const trigger = { provider: "workato_api_platform", name: "receive_request", input: {} };
  const ws = await workspace(t, {
    "in/a.recipe.json": JSON.stringify(exported("Api", block, trigger)),
  });
  await ws.json("import", "workato", "in", "--out", ".");
  await ws.write({
    "galley.yaml": {
      connections: { callers: { connector: "webhook", token: "a-token-of-some-length" } },
    },
  });
  const hub = await startHub(ws);
  const reply = await send(`${hub.url}/hooks/api`, {
    headers: { authorization: "Bearer a-token-of-some-length" },
    body: { id: 7 },
  });
  assert.deepEqual([reply.status, reply.json], [404, { missing: 7 }]);
});

test("what is not understood becomes a todo, which check reports and run refuses", async (t) => {
  const block = [{ ...log("=1.to_currency"), number: 1, comment: "Keep me" }, log("fine")];
  const ws = await workspace(t, {
    "in/f.recipe.json": JSON.stringify(exported("F", block)),
    "in/g.recipe.json": "{",
  });
  const { code, json } = await ws.json("import", "workato", "in", "--out", ".");
  assert.deepEqual(
    [code, json.complete, json.refused, json.steps, json.steps_translated],
    [1, 0, 1, 3, 2],
  );
  assert.match(await ws.read(json.details[0].file), /# Keep me/);
  for (const args of [["check"], ["run", "f"]]) {
    const refused = await ws.run(...args);
    assert.equal(refused.code, 2);
    assert.match(refused.stdout + refused.stderr, /still to do: step 1: .*`to_currency`/);
  }
  assert.equal((await ws.run("import", "workato", "in", "--out", ".")).code, 2);
});
