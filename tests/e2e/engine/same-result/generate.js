// Makes a random recipe and its records. Keys are drawn from small sets, so that records collide.
//
// Every value written names the record and the step it came from, and what that record had read
// by then, so that any change of order shows in the result.

import { seededRandom } from "../../support/index.js";

const NAMES = ["ann", "Ann", "ANN", "bo", "Bo", "cy", "di", "ed", "flo"];
const IDS = [1, "1", "01", 2, "002", 3, 4, "4", 5, 6, "7", "007", 8];
const EMAILS = ["a@x", "A@x", "b@x", "c@x", "d@x", "e@x", null];
const NESTING_MAX = 3;

/** Spans a few of the reader's pages with some tens of records. */
const PADDING = "x".repeat(40_000);

function makeRecord(random, i, depth) {
  const kidCount = depth < 2 ? random.int(0, 3) : 0;
  return {
    i,
    name: random.pick(NAMES),
    other: random.pick(NAMES),
    id: random.pick(IDS),
    ref: random.pick(IDS),
    email: random.pick(EMAILS),
    n: random.int(0, 9),
    kids: Array.from({ length: kidCount }, (_, k) => makeRecord(random, `${i}.${k}`, depth + 1)),
  };
}

/** `scope` has the current `record`, and the `known` formulas for what it has read so far. */
class Generator {
  functions = {};
  #count = 0;

  constructor(random) {
    this.random = random;
    // Each recipe uses only some tables and forms. With all at once, little could be batched.
    this.tables = random.shuffle(Object.keys(TABLES)).slice(0, random.int(1, 3));
    if (this.tables.includes("orders") && random.chance(0.8)) this.tables.push("accounts");
    this.forms = Object.entries(FORMS)
      .filter(([, form]) => random.chance(form.chance))
      .flatMap(([name, form]) => Array(form.weight ?? 1).fill(name));
  }

  name(prefix) {
    return `${prefix}${++this.#count}`;
  }

  trace(scope) {
    const seen = this.random.shuffle(scope.known).slice(0, 2);
    return [`\${${scope.record}.i}`, this.name("s"), ...seen.map((it) => `\${${it.v}}`)].join(" ");
  }

  /** One of the record's fields or, as a late key, a value that an earlier step gave. */
  key(scope, kind) {
    const own = this.random.pick(kind === "name" ? ["name", "name", "other"] : ["id", "id", "ref"]);
    const late = scope.known.filter((it) => it[kind]);
    if (late.length === 0 || this.random.chance(0.6)) return `=${scope.record}.${own}`;
    const found = this.random.pick(late)[kind];
    // Given a null id, the database would assign one, and those may differ.
    const mayBeNull = this.random.chance(0.3) && kind === "name";
    return mayBeNull ? `=${found}` : `=${found} ?? ${scope.record}.${own}`;
  }

  condition(scope, { rare = false } = {}) {
    const { random } = this;
    const own = `${scope.record}.n ${rare ? "==" : random.pick(["<", ">"])} ${random.int(0, 9)}`;
    if (scope.known.length === 0 || random.chance(0.5)) return `=${own}`;
    const read = `${random.pick(scope.known).v} ${random.pick(["==", "!="])} null`;
    return rare ? `=${read} && ${scope.record}.n < 3` : `=${read}`;
  }

  action(scope, verb, table = this.random.pick(this.tables), key = TABLES[table].key(this, scope)) {
    const { columns, gives, verbs } = TABLES[table];
    verb ??= this.random.pick(
      verbs ?? ["lookup", "lookup", "upsert", "upsert", "insert", "update", "delete"],
    );
    const finds = verb === "lookup" || verb === "delete";
    const record = finds ? key : { ...key, ...columns(this, scope), v: this.trace(scope) };
    const step = { [`db.${verb}`]: { table, key: Object.keys(key), record } };
    if (verb !== "lookup" && this.random.chance(0.6)) return step;
    const id = this.name("r");
    scope.known.push(gives(id));
    return { id, ...step };
  }

  block(scope, most = 2) {
    const inner = { ...scope, depth: scope.depth + 1 };
    return Array.from({ length: this.random.int(1, most) }, () => {
      const form = FORMS[this.random.pick([...this.forms, "action"])];
      return (form.nests && inner.depth > NESTING_MAX ? FORMS.action : form).make(this, inner);
    }).flat();
  }

  loopOptions(scope) {
    const options = {};
    if (this.random.chance(0.12)) options.on_error = "stop";
    if (this.random.chance(0.4)) options.collect = this.trace(scope);
    if (this.random.chance(scope.depth === 0 ? 0.8 : 0.2)) {
      const record = { of: this.trace(scope), outcome: "=outcome", code: "=error.code" };
      options.report = { path: `out/${this.name("report")}.jsonl`, record };
    }
    return options;
  }

  /** A loop, whose counts and collected values later steps may read. */
  loop(scope, items, most) {
    const [id, variable] = [this.name("loop"), this.name("item")];
    const batch = this.random.chance(0.15) ? this.random.int(1, 4) : undefined;
    const record = batch ? `${variable}[-1]` : variable;
    const inner = { ...scope, record, known: [...scope.known], inLoop: true };
    const step = { id, for: variable, in: items, batch, do: this.block(inner, most) };
    Object.assign(step, this.loopOptions(inner));
    if (step.collect) scope.known.push({ v: id });
    if (scope.depth === 0) {
      const counts = ["total", "succeeded", "skipped", "failed"].map(
        (it) => `job.loops.${id}.${it}`,
      );
      scope.known.push({ v: `[${counts.join(", ")}]` });
    }
    return step;
  }
}

const TABLES = {
  people: {
    key: (g, scope) => ({ name: g.key(scope, "name") }),
    columns: (g, scope) => ({ friend: `=${scope.record}.other`, n: `=${scope.record}.n` }),
    gives: (id) => ({ v: `${id}.v`, name: `${id}.friend` }),
  },
  accounts: {
    key: (g, scope) => ({ id: g.key(scope, "id") }),
    columns: (g, scope) => (g.random.chance(0.6) ? { email: `=${scope.record}.email` } : {}),
    gives: (id) => ({ v: `${id}.v`, id: `${id}.id` }),
  },
  orders: {
    key: (g, scope) => ({ id: g.key(scope, "id") }),
    columns: (g, scope) => ({ account: g.key(scope, "id") }),
    gives: (id) => ({ v: `${id}.v`, id: `${id}.account` }),
  },
  nodes: {
    key: (g, scope) => ({ id: g.key(scope, "id") }),
    columns: (g, scope) => (g.random.chance(0.7) ? { parent: `=${scope.record}.ref` } : {}),
    gives: (id) => ({ v: `${id}.v`, id: `${id}.parent` }),
  },
  pairs: {
    key: (g, scope) => ({ name: g.key(scope, "name"), odd: `=${scope.record}.n % 2` }),
    columns: () => ({}),
    gives: (id) => ({ v: `${id}.v`, name: `${id}.name` }),
  },
  // Its rows are found by either of two unique columns.
  users: {
    key: (g, scope) =>
      g.random.chance(0.5) ? { id: g.key(scope, "id") } : { name: g.key(scope, "name") },
    columns: (g, scope) => ({ id: `=${scope.record}.id`, name: `=${scope.record}.name` }),
    gives: (id) => ({ v: `${id}.v`, id: `${id}.id`, name: `${id}.name` }),
  },
  // Nothing but the recipe keeps a name from standing twice, and the database assigns the ids.
  notes: {
    verbs: ["lookup", "insert", "insert", "delete"],
    key: (g, scope) => ({ name: g.key(scope, "name") }),
    columns: () => ({}),
    gives: (id) => ({ v: `${id}.name` }),
  },
};

const ending = (form) => (g, scope) => ({
  if: g.condition(scope, { rare: true }),
  then: [{ [form]: g.trace(scope) }],
});

const FORMS = {
  action: { chance: 1, weight: 3, make: (g, scope) => g.action(scope) },
  searchThenCreate: {
    chance: 0.4,
    make(g, scope) {
      const table = g.random.pick(g.tables);
      const key = TABLES[table].key(g, scope);
      const search = g.action(scope, "lookup", table, key);
      return [
        search,
        { if: `=${search.id} == null`, then: [g.action(scope, "insert", table, key)] },
      ];
    },
  },
  branch: {
    chance: 0.7,
    nests: true,
    make(g, scope) {
      const apart = { ...scope, known: [...scope.known] }; // `else` cannot see what `then` names.
      const step = { if: g.condition(scope), then: g.block(scope) };
      return g.random.chance(0.5) ? { ...step, else: g.block(apart) } : step;
    },
  },
  loop: { chance: 0.45, nests: true, make: (g, scope) => g.loop(scope, `=${scope.record}.kids`) },
  while: {
    chance: 0.2,
    nests: true,
    make(g, scope) {
      const round = g.name("round");
      const body = [...g.block(scope), { set: { [round]: `=${round} + 1` } }];
      const step = {
        while: `=${round} < ${scope.record}.n % 4`,
        max: g.random.int(2, 4),
        do: body,
      };
      return [{ set: { [round]: 0 } }, step];
    },
  },
  try: {
    chance: 0.4,
    nests: true,
    make(g, scope) {
      const attempt = g.block(scope);
      const caught = { ...scope, known: [...scope.known, { v: "error.code" }] };
      return { try: attempt, catch: g.block(caught) };
    },
  },
  call: {
    chance: 0.3,
    nests: true,
    make(g, scope) {
      const [id, recipe] = [g.name("r"), g.name("function")];
      const inner = { depth: scope.depth, record: "input.it", known: [], variables: [] };
      const steps = [...g.block(inner), { return: g.trace(inner) }];
      g.functions[recipe] = { inputs: { it: { type: "any" } }, steps };
      scope.known.push({ v: id });
      return { id, call: { recipe, with: { it: `=${scope.record}` } } };
    },
  },
  declare: {
    chance: 0.3,
    make(g, scope) {
      const [name, trace] = [g.name("own"), g.name("own")];
      const step = { set: { [name]: g.key(scope, "name"), [trace]: g.trace(scope) } };
      scope.known.push({ v: trace, name });
      scope.variables = [...scope.variables, trace];
      return step;
    },
  },
  assign: {
    chance: 0.35,
    make(g, scope) {
      if (scope.variables.length === 0) return g.action(scope);
      const name = g.random.pick(scope.variables);
      const before = g.random.chance(0.2) ? `\${${name}.to_s().last(40)} ` : "";
      return { set: { [name]: before + g.trace(scope) } };
    },
  },
  write: {
    chance: 0.5,
    make: (g, scope) => ({
      "file.write": {
        path: `out/${g.random.pick(["a", "b"])}.jsonl`,
        record: { v: g.trace(scope) },
      },
    }),
  },
  // SQL has no footprint, so it must wait for everything.
  query: {
    chance: 0.12,
    make(g, scope) {
      const [id, table] = [g.name("r"), g.random.pick(g.tables)];
      const read = { sql: `SELECT count(*) AS n, max(v) AS v FROM ${table}` };
      const write = {
        sql: `UPDATE ${table} SET v = ? WHERE v = 'old' OR v > '2'`,
        params: [g.trace(scope)],
      };
      if (g.random.chance(0.4)) return { "db.query": write };
      scope.known.push({ v: `${id}[0]` });
      return { id, "db.query": read };
    },
  },
  badFormula: {
    chance: 0.2,
    make: (g, scope) => ({ set: { [g.name("own")]: `=1 / (${scope.record}.n - 5)` } }),
  },
  skip: { chance: 0.3, make: ending("skip") },
  fail: { chance: 0.3, make: ending("fail") },
  stop: { chance: 0.1, make: ending("stop") },
};

function overEvents(g) {
  const steps = g.block({ depth: 0, record: "event", known: [], variables: [] }, 5);
  const trigger = {
    events: {},
    when: g.random.chance(0.3) ? "=event.n > 1" : undefined,
    on_error: g.random.chance(0.12) ? "stop" : undefined,
  };
  return { trigger, steps };
}

function overFile(g) {
  const scope = { depth: 0, known: [], variables: ["last", "latest"] };
  const items = g.random.chance(0.3) ? "=records.map(it => it)" : "=records";
  const loops = [g.loop(scope, items, 5)];
  if (g.random.chance(0.15)) loops.push(g.loop({ ...scope, known: [] }, "=records", 2));
  const record = [...scope.variables, ...scope.known.map((it) => it.v)].map((it) => `=${it}`);
  return {
    steps: [
      { id: "records", "file.read": { path: "records.jsonl" } },
      { set: { last: "", latest: "" } },
      ...loops,
      { "file.write": { path: "out/end.jsonl", record: { all: record } } },
    ],
  };
}

/** Gives {recipes, records} as plain data. The recipe to run is `main`. */
export function generate(seed) {
  const random = seededRandom(seed);
  const g = new Generator(random);
  const main = random.chance(0.25) ? overEvents(g) : overFile(g);
  const padding = random.chance(0.15) ? PADDING : undefined;
  const records = Array.from({ length: random.int(4, 24) }, (_, i) => ({
    ...makeRecord(random, `${i}`, 0),
    padding,
  }));
  return JSON.parse(JSON.stringify({ recipes: { main, ...g.functions }, records }));
}
