import { describe, expect, it } from "vitest";
import { type Json, type Path, plain, setIn } from "../../../fn/core/json.ts";
import { parseTree } from "../../../fn/yaml/read/parse.ts";
import type { Node } from "../../../fn/yaml/tree.ts";
import { spliced } from "../../../fn/yaml/write/splice.ts";

function shapeOf(node: Node): unknown {
  if (node.type !== "map" && node.type !== "list") return node;
  const { type, start, end, flow, value } = node;
  const entries = node.entries.map((entry) => ({ ...entry, node: shapeOf(entry.node) }));
  const starts = node.type === "map" ? Array.from(node.byKey, ([key, pair]) => [key, pair.start]) : [];
  return { type, start, end, flow, text: JSON.stringify(plain(value)), entries, starts };
}

function scalarPaths(node: Node): Path[] {
  if (node.type === "map")
    return [...node.byKey].flatMap(([key, pair]) => scalarPaths(pair.node).map((path) => [key, ...path]));
  if (node.type !== "list") return [[]];
  return node.entries.flatMap((item, index) => scalarPaths(item.node).map((path) => [index, ...path]));
}

const TEXTS = {
  block: `# top\na: one # note\nb:\n  - 'two'\n  - c: "3"\n    d:\n  - []\n  -\ne: |\n  text\nf: &x 0644\ng: !!str 1\nh: "x"#note\n`,
  flow: `a: {b: "one", c: ["two", "d": "3", 4], e: }\nf: long\n  text\n? g\n: last`,
  "repeated keys": "a: one\nb: two\na: three\n__proto__: four\n1: five\n",
  json: JSON.stringify({ a: "one", b: { c: ["two", { d: "3" }], e: "x".repeat(400) }, f: 1, g: "h" }, null, 2),
};
const VALUES: Json[] = ["x", "two", "a longer text", "", "it's: #1", "on", "é\t\n", 12, -1.5, 1e21, true, null];

describe("the tree after a swap of scalars", () => {
  it.each(Object.entries(TEXTS))("is the one that a parse gives: %s", (_, text) => {
    const tree = parseTree(text);
    const paths = scalarPaths(tree.root);
    let moved = 0;
    for (const first of paths)
      for (const second of paths)
        for (const value of VALUES) {
          const result = spliced(
            tree,
            setIn(setIn(tree.root.value, first, "xyzzy"), second, value) ?? null,
            false,
            true,
          );
          const root = result.tree?.()?.root;
          if (!root) continue;
          moved++;
          expect(shapeOf(root), result.text).toEqual(shapeOf(parseTree(result.text).root));
        }
    expect(moved).toBeGreaterThan(paths.length);
  });

  it.each(["a: &x one\nb: *x\nc: two\n", "<<: {a: one}\nc: two\n"])("is left to a parse in %j", (text) => {
    const tree = parseTree(text);
    expect(spliced(tree, setIn(tree.root.value, ["c"], "x") ?? null, false, true).tree?.()).toBeUndefined();
  });
});
