// YAML and JSON that stand inside a string, such as a ConfigMap value.

import { isMap, type Json, type Path, setIn } from "../core/json.ts";
import { cutStream } from "./read/cut-stream.ts";
import { tryParseTree } from "./read/parse.ts";
import { nodeAt } from "./tree.ts";
import { toYaml } from "./write/emit.ts";
import { splice } from "./write/splice.ts";

export interface Embedded {
  readonly value: Json;
  /** Where the scalar at `path` stands in the outer string, if it stands there letter for letter. */
  scalarAt(path: Path): { readonly text: string; readonly start: number } | undefined;
}

/** The documents of the text that are valid YAML. */
export function readEmbedded(text: string): Embedded[] {
  return cutStream(text).flatMap(({ start: base, end }) => {
    const tree = tryParseTree(text.slice(base, end));
    if (!tree) return [];
    return {
      value: tree.root.value,
      scalarAt(path) {
        const node = nodeAt(tree.root, path);
        if (node?.type !== "scalar" || node.value === null) return undefined;
        const offset = tree.text.slice(node.start, node.end).indexOf(node.spelling);
        return offset === -1 ? undefined : { text: node.spelling, start: base + node.start + offset };
      },
    };
  });
}

/** The value of text that is one YAML document; undefined if it is not. */
export function parseValue(text: string): Json | undefined {
  return tryParseTree(text)?.root.value;
}

/** The text with one value set and all else kept; undefined unless it is empty or a YAML map. */
export function setInText(text: string, path: Path, value: Json): string | undefined {
  const tree = tryParseTree(text);
  if (tree?.root.value === null) return toYaml(setIn({}, path, value) ?? null);
  return tree && isMap(tree.root.value) ? splice(tree, setIn(tree.root.value, path, value) ?? null) : undefined;
}
