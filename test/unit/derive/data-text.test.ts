import { expect, test } from "vitest";
import { derive, formatResult, render } from "../../../fn/index.ts";
import { configMap } from "../../support/manifests.ts";
import { parse, stream } from "../../support/yaml.ts";

const side = (text) => stream(configMap("c", { k: text }));
function derived(before, after) {
  const { text, results } = derive(side(before), side(after));
  expect(results.map(formatResult)).toEqual([]);
  return text;
}
const LINES = Array.from({ length: 30 }, (_, index) => `option${index} on\n`).join("");
const WORDS = Array.from({ length: 30 }, (_, index) => `word${index}`).join(" ");

test.each([
  [
    "a key with no value",
    "a:\n  b: 1\nc: 1\n",
    "a:\n  b: 1\n  d:\nc: 1\n",
    [{ path: "data.k.a", set: { b: 1, d: null } }],
  ],
  ["JSON in another layout", '{"a":1,"b":[1]}', '{\n  "a": 1,\n  "b": [1, 2]\n}\n', [{ path: "data.k.b", add: [2] }]],
  ["one line of YAML", "a: [x, z]\n", "a: [x]\n", [{ path: "data.k.a", remove: ["z"] }]],
  ["a list", "- a\n- b\n", "- a\n- b\n- c\n", [{ path: "data.k", add: ["c"] }]],
  ["appended lines", LINES, `${LINES}one\ntwo\n`, [{ path: "data.k", add: ["one\ntwo"] }]],
  [
    "a word in a long line",
    `${LINES}${WORDS}\n`,
    `${LINES}${WORDS.replace("word9", "nine")}\n`,
    [{ path: "data.k", replace: { from: "word7 word8 word9 word10 word11 ", to: "word7 word8 nine word10 word11 " } }],
  ],
  [
    "a script that parses as a map",
    "echo a: 1\necho b: 2\necho c: 3\n",
    "echo a: 1\necho b: 5\necho c: 3\n",
    [{ path: "data.k", replace: { from: "echo b: 2", to: "echo b: 5" } }],
  ],
])("edits %s", (_, before, after, edits) =>
  expect(parse(derived(before, after)).spec.edits.map(({ target, ...edit }) => edit)).toEqual(edits),
);

test("merges keys that stand in another order, since that is shorter than an edit for each", () => {
  const after = "audit: stdout\nserver:\n  tls: strict\n  address: a\n  labels: {}\nzone: a\n";
  expect(parse(derived("server:\n  address: a\nzone: a\n", after)).spec).toEqual({
    config: { c: { k: { server: { tls: "strict", labels: {} }, audit: "stdout" } } },
  });
});

test.each([
  ["another file", "a: 1\nb: 2\n", "c: 1\nd: 2\n"],
  ["a new comment", "a: 1\nb: 2\nc: 3\n", "a: 1\n# why\nb: 2\nc: 3\n"],
  ["a long hunk", LINES, LINES.replace(/(option1\d) on/g, "$1 off")],
])("restates %s", (_, before, after) =>
  expect(parse(derived(before, after)).spec).toEqual({ config: { c: { k: after } } }),
);

test("a new key keeps its parent when upstream adds a line, and its place in a sorted map", () => {
  const config = derived("a: 1\nb:\n  c: 1\nm: 1\nz: 1\n", "a: 1\nb:\n  c: 1\n  d: 2\nk: 2\nm: 1\nz: 1\n");
  expect(parse(render(config, side("a: 1\nb:\n  c: 1\nf:\n  g: 1\nm: 1\nz: 1\n")).text).data.k).toBe(
    "a: 1\nb:\n  c: 1\n  d: 2\nf:\n  g: 1\nk: 2\nm: 1\nz: 1\n",
  );
});
