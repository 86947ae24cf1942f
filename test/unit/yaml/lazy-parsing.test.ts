// Each short cut falls back on a whole parse, which gives the same result. Only these tests notice a lost one.
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { blockTextOf } from "../../../fn/core/json.ts";
import { render } from "../../../fn/index.ts";
import { parsePlainBlock } from "../../../fn/yaml/read/block-tree.ts";
import { outline } from "../../../fn/yaml/read/outline.ts";
import { parseTree } from "../../../fn/yaml/read/parse.ts";
import { isPlainBlock } from "../../../fn/yaml/read/plain-block.ts";
import { config, deployment } from "../../support/manifests.ts";
import { stream } from "../../support/yaml.ts";

const LONG = "a value that is long enough for its block to be worth folding";

test.each([
  ["nested maps and lists", "a:\n  b:\n  - c: 1\n    d:\n    - e\n    - 'f'\n  - c: 2\n  g: []\nh: {i: j}\n"],
  ["indented lists", "a:\n  - b\n  - c: 1\n    d: 2\n  -\n    e: 3\nf: 4\n"],
  ["four spaces", "a:\n    b:\n    -   c: 1\n        d: 2\n    e: 3\n"],
  ["comments and blank lines", "# a\n\nb: # c\n\n  # d\n  e: f # g\n# h\n  i: j#k\n"],
  ["quoted keys", "a:\n  '*': b\n  \"c: d\": e\n"],
  ["text of several lines", "a: b\n  c\n\n  d\ne: \"f\\\n  g\"\nh: 'i\n  j'\nk: |-\n  l: [\n\n   m\nn: o\n"],
])("plain block YAML with %s needs no parse", (_, text) => expect(isPlainBlock(text)).toBe(true));

test.each([
  ["a key between two levels", "a:\n    b: 1\n  c: 2\n"],
  ["a key below a value", "a:\n  b: 1\n    c: 2\n"],
  ["a dash after a map", "a:\n  b:\n    c: 1\n  - d: 2\n"],
  ["a dash after a value", "a:\n  b: 1\n  - c: 2\n"],
  ["a key after an indented list", "a:\n  b:\n    - c\n    d: 1\n"],
  ["text that goes on after a comment", "a: b # c\n  d\n"],
  ["an open quote", "a: 'b\nc: d'\n"],
  ["an anchor", "a: &b c\n"],
])("%s is left to the parser", (_, text) => expect(isPlainBlock(text)).toBe(false));

test.each([
  ["on the line of its dash", "- kind: A\n  metadata:\n    labels:\n      name: no\n    name: b\n", 2],
  ["below a comment", "  - # note\n    kind: A\n    metadata:\n        name: 'b'\n", 4],
])("an item that starts %s has an outline", (_, text, column) => {
  const found = outline(text, true);
  expect([found.column, [...found.sections.keys()]]).toEqual([column, ["kind", "metadata"]]);
  expect(Object.fromEntries(found.identity)).toEqual({ kind: "A", name: "b" });
});

test.each(["-\n  - kind: A\n", "- http://a\n", "- 'kind': A\n"])("the item %j has no outline", (text) =>
  expect(outline(text, true)).toBeUndefined(),
);

test("nested blocks are parsed on demand", () => {
  const { spec } = parsePlainBlock(`spec:\n  a:\n    b: ${LONG}\n  c:\n  - ${LONG}\n`).root.value;
  expect([blockTextOf(spec.a), blockTextOf(spec.c)]).toEqual([`    b: ${LONG}\n`, `  - ${LONG}\n`]);
});

test("nested JSON is parsed on demand", () => {
  const { a, c } = parseTree(`{"a": {"b": "${LONG}"},"c":["${LONG}"]}`).root.value;
  expect([blockTextOf(a), blockTextOf(c)]).toEqual([` {"b": "${LONG}"}`, `["${LONG}"]`]);
});

test("the values that the library hands out are plain data", () => {
  const web = deployment("web");
  const patch = { target: { name: "web" }, merge: { spec: { template: null } } };
  const [resource] = render(config({ workloads: [{ name: "web", labels: { a: "b" } }] }), stream(web)).resources;
  const [{ before }] = render(config({ patches: [patch] }), stream({ ...web, apiVersion: "example.com/v1" })).changes;
  expect(inspect(resource.get([]), { depth: 9 })).toContain("example.com/acme/web:1");
  expect(structuredClone(resource.get(["spec", "template", "spec"]))).toEqual(web.spec.template.spec);
  expect(structuredClone(before)).toEqual(web.spec.template);
});

test("each field of a CRD's spec is parsed on demand", () => {
  const spec = { type: "object", properties: { size: { type: "integer", description: LONG } } };
  const versions = [{ name: "v1", schema: { openAPIV3Schema: { properties: { spec } } } }];
  const [{ schema }] = parsePlainBlock(stream({ spec: { versions } })).root.value.spec.versions;
  expect(blockTextOf(schema.openAPIV3Schema.properties.spec.properties.size)).toContain("integer");
});
