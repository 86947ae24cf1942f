// Text that Go reads in its own way. test/hosts/dialect.test.ts holds the same reader against real kubectl.
import { describe, expect, test } from "vitest";
import { readManifests, render } from "../../../fn/index.ts";
import { readResourceList } from "../../../fn/kio/resource-list.ts";
import { config } from "../../support/manifests.ts";

const HEAD = "apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: thing\n";
const LIST = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n";
const patch = (merge) => config({ patches: [{ target: { name: "thing" }, merge }] });

describe.each([
  ["a closing quote at column 0", "  a: 'one\n\n'\n", "one\n"],
  ["a closing double quote at column 0", '  a: "one\n\n"\n', "one\n"],
  ["a string that goes on at its key's column", '  a: "one\n  two"\n', "one two"],
  ["a string with a line that looks like a key", '  a: "one\nkind: two"\n', "one kind: two"],
  ["a string with a line that looks like an item", "  a: 'one\n- two'\n", "one - two"],
  ["an escaped line break", '  a: "one\\\ntwo"\n', "onetwo"],
  ["brackets at their key's column", '  a: [\n  "x", z\n  ]\n', ["x", "z"]],
  ["brackets at column 0", "  a: {\nb: [1,\n2]\n}\n", { b: [1, 2] }],
  ["a colon with no blank after it", "  a: {b:, c: 1}\n", { "b:": null, c: 1 }],
  ["a comment that touches a quote", '  a: "x"# note\n', "x"],
  ["a block that ends in blanks", "  a: |\n    x\n      \n", "x\n  \n"],
  ["a merge below a key", "  a:\n    k: own\n    <<: {k: merged}\n", { k: "merged" }],
  ["binary text", "  a: !!binary aGk=\n", "hi"],
])("%s", (_, body, value) => {
  const input = `${HEAD}spec:\n${body}`;

  test("comes back byte for byte, and keeps its value beside an edit", () => {
    expect(render(config({}), input).text).toBe(input);
    const [edited] = readManifests(render(patch({ spec: { z: 1 } }), input).text).resources;
    expect(edited.get(["spec"])).toEqual({ a: value, z: 1 });
  });

  test("does not upset the cutting of a ResourceList", () => {
    const item = `- ${HEAD.replaceAll("\n", "\n  ")}spec:\n${body.replace(/^ {2}/gm, "    ")}`;
    const list = readResourceList(LIST + item + item);
    expect(list.items.map((one) => one.get(["spec", "a"]))).toEqual([value, value]);
    expect(list.print(list.items, []).join("")).toBe(LIST + item + item);
  });
});

test.each([
  ["a new key after an empty value", "  a: {b: 1, c: }\n", { a: { d: "x" } }, /^ {2}a: \{b: 1, c: +, d: x ?\}\n$/],
  ["a removed key after an empty value", "  a: {b: , c: 1}\n", { a: { c: null } }, /^ {2}a: \{b: +\}\n$/],
  [
    "a replaced block that ended in a tab",
    "  a: |\n    x\n    \t\n  z: b\n",
    { a: "1\n2\n" },
    "  a: |\n    1\n    2\n  z: b\n",
  ],
  [
    "a new key after a block that ends in blanks",
    "  a: | # c\n    x\n      \n",
    { z: 1 },
    "  a: | # c\n    x\n      \n  z: 1\n",
  ],
  ["a removed first key", "  # of a\n  a: 1\n  # of b\n  b: 2\n", { a: null }, "  # of b\n  b: 2\n"],
  ["a comment above a blank line", "  a: 1\n  # loose\n\n  b: 2\n  c: 3\n", { b: null }, /# loose\n.*c: 3/s],
  [
    "a removed list item",
    "  l:\n  # of a\n  - name: a\n  # of b\n  - name: b\n",
    { l: [{ name: "a", $patch: "delete" }] },
    "  l:\n  # of b\n  - name: b\n",
  ],
  ["a quote at column 0 beside an edit", "  a: 'x\n\n'\n", { z: 1 }, "  a: 'x\n\n'\n  z: 1\n"],
  ["brackets at their key's column beside an edit", "  a: [\n  x\n  ]\n", { z: 1 }, "  a: [\n  x\n  ]\n  z: 1\n"],
])("what we write: %s", (_, body, spec, wanted) => {
  const text = render(patch({ spec }), `${HEAD}spec:\n${body}`).text.slice(`${HEAD}spec:\n`.length);
  expect(text).toEqual(typeof wanted === "string" ? wanted : expect.stringMatching(wanted));
});

test("the items of a typed list take their kind from it, and one that does not change keeps its bytes", () => {
  const list = (value) =>
    `apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a}\n  data: {k: ${value}}\n- metadata: {name: b}\n  data:\n    k: 'x\n\n'\n`;
  expect(render(config({ config: { a: { k: "w" } } }), list("v")).text).toBe(list("w"));
  expect(readManifests(list("v")).resources[1].ref).toEqual({ apiVersion: "v1", kind: "ConfigMap", name: "b" });
});

test("JSON among other documents loses the escapes that Go refuses there", () => {
  const json = String.raw`{"apiVersion": "v1", "kind": "Note", "metadata": {"name": "n"}, "text": "a\/b \ud83d\ude00"}`;
  expect(render(config({}), `${HEAD}---\n${json}\n`).text).toContain('"text": "a/b 😀"');
});

test("line ends that were converted twice count once, as they do for kubectl", () => {
  const input = `${HEAD}spec:\n  a: |\n    x\n    y\n`;
  const written = (text) => render(patch({ spec: { z: 1 } }), text).text;
  expect(written(input.replaceAll("\n", "\r\r\n"))).toBe(written(input).replaceAll("\n", "\r\n"));
});
