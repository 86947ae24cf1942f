import { expect, test } from "vitest";
import { setIn } from "../../../fn/core/json.ts";
import { setThrough } from "../../../fn/yaml/embedded.ts";
import { isJsonText, parseTree } from "../../../fn/yaml/read/parse.ts";
import { splice } from "../../../fn/yaml/write/splice.ts";

function scalarPaths(value) {
  if (value === null || typeof value !== "object") return [[]];
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([step, item]) => scalarPaths(item).map((path) => [step, ...path]));
}

/** The edit of a text that is parsed for it. */
function setAfresh(text, path, value) {
  const tree = parseTree(text);
  return splice(tree, setIn(tree.root.value, path, value), isJsonText(text), true).text;
}

const TEXTS = {
  block: `# top\na: one # note\nb:\n  - 'two'\n  - c: "3"\n    d:\n  - []\n  -\ne: |\n  text\nf: &x 0644\ng: !!str 1\nh: "x"#note\n`,
  flow: `a: {b: "one", c: ["two", "d": "3", 4], e: }\nf: long\n  text\n? g\n: last`,
  "repeated keys": "a: one\nb: two\na: three\n__proto__: four\n1: five\n",
  json: `${JSON.stringify({ a: "one", b: { c: ["two", { d: "3" }], e: "x".repeat(400) }, f: 1, g: "h" }, null, 2)}\n`,
  aliases: "a: &x one\nb: *x\nc: two\n",
  "a merge": "<<: {a: one}\nc: two\n",
};
const VALUES = ["x", "two", "a longer text", "", "it's: #1", "on", "é\t\n", 12, -1.5, 1e21, true, null];

test.each(Object.entries(TEXTS))("an edit after another gives what it would after a parse: %s", (_, text) => {
  const paths = scalarPaths(parseTree(text).root.value);
  for (const first of paths)
    for (const second of paths)
      for (const value of VALUES) {
        const edited = setThrough(text, first, "needs: quotes");
        expect(setThrough(edited, second, value)).toBe(setAfresh(edited, second, value));
      }
});
