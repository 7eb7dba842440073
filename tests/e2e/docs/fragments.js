// Checks a piece of YAML that leaves its surroundings to the reader, by supplying them.

import assert from "node:assert/strict";

const ROUNDS_MAX = 20;

const indent = (text, spaces) => text.replace(/^(?=.)/gm, " ".repeat(spaces));

/** Whether a block is a recipe, a trigger, a list of steps, a galley.yaml or one connection. */
export const isCheckable = (yaml) =>
  /^(- |(steps|trigger|connections):|(\S+: \{ | *)connector:)/m.test(yaml);

/** One connection's settings, however much of galley.yaml the example shows around them. */
function settingsOf(example) {
  const inline = /\{ connector:.*\}/.exec(example);
  if (inline) return inline[0];
  const [, depth, rest] = /^( *)(connector:.*\n(?:\1.*\n?)*)/m.exec(`${example}\n`);
  return (depth + rest).replace(new RegExp(`^${depth}`, "gm"), "");
}

function configOf({ connections, properties }) {
  const entries = [...connections].map(([name, yaml]) => `  ${name}:\n${indent(yaml, 4)}\n`);
  return `connections:\n${entries.join("")}properties: ${JSON.stringify(properties)}\n`;
}

function recipeOf(yaml, { names, inputs }) {
  if (/^steps:/m.test(yaml)) return yaml;
  if (/^trigger:/m.test(yaml)) return `${yaml}\nsteps: []\n`;
  const given = names.map((name) => `- set: { ${name}: null }\n`).join("");
  return `inputs: ${JSON.stringify(inputs)}\nsteps:\n${given}${yaml}`;
}

/** Adds what `message` finds missing. False if that is not the surroundings' fault. */
function supply(around, message, connectors) {
  const [, name] = /^unknown name `(\w+)`/.exec(message) ?? [];
  const [, owner, field] = /^`(input|property)` has no `(\w+)`/.exec(message) ?? [];
  const [, prefix, called] = /has no (\w+) connection(?: `([^`]+)`)?/.exec(message) ?? [];
  if (name) around.names.push(name);
  if (owner === "input") around.inputs[field] = {};
  if (owner === "property") around.properties[field] = 1;
  if (prefix) {
    const { example } = connectors.find((connector) => connector.prefix === prefix);
    around.connections.set(called ?? prefix, settingsOf(example));
  }
  return Boolean(name ?? owner ?? prefix);
}

/** `connectors` is what `galley connector list --json` gives. */
export async function checkFragment(ws, yaml, connectors) {
  const around = { names: [], inputs: {}, properties: {}, connections: new Map() };
  const isConfig = !/^(- |steps:|trigger:)/m.test(yaml);
  if (isConfig) around.connections.set("example", settingsOf(yaml));
  for (let round = 0; ; round++) {
    await ws.write({
      "galley.yaml": /^connections:/m.test(yaml) ? yaml : configOf(around),
      "fragment.yaml": isConfig ? "steps: []" : recipeOf(yaml, around),
    });
    const { findings } = (await ws.json("check", "fragment.yaml")).json;
    const error = findings.find(({ severity }) => severity === "error");
    if (!error) return;
    const supplied = round < ROUNDS_MAX && supply(around, error.message, connectors);
    assert.ok(supplied, `${error.message}\n${error.excerpt}\nin:\n${yaml}`);
  }
}
