// Reads YAML for a check that must see exactly what another program will. Go has two YAML readers, and kustomize uses
// both. Text on which they may differ, from each other or from ours, is refused.
import type { Json } from "../core/json.ts";
import { Failure, type Origin } from "../core/result.ts";
import { cutStream } from "./read/cut-stream.ts";
import { originsIn } from "./read/lines.ts";
import { parseTree } from "./read/parse.ts";
import { isCollection, mergedPairs, type Node } from "./tree.ts";

/** Line breaks that only some readers take for such, a byte order mark past the start, and directives. */
const ODD_TEXT = /[\u0085\u2028\u2029]|\r(?!\n)|[\s\S]\ufeff|^%/m;

/** Why the readers may give a map different keys or values. */
function doubtAbout(node: Node): string | undefined {
  if (!isCollection(node)) return undefined;
  const seen = new Set<string>();
  for (const { key, merges, node: value } of node.type === "map" ? node.entries : []) {
    if (seen.has(key)) return "a key that stands twice";
    if (key === "<<" && !merges) return 'a quoted "<<"';
    if (merges && mergedPairs(value).some((pair) => seen.has(pair.key))) return "a << below a key that it merges too";
    seen.add(key);
  }
  return node.entries.map((entry) => doubtAbout(entry.node)).find((doubt) => doubt !== undefined);
}

/** The documents of a stream. Throws a Failure unless every reader gives these same values. */
export function readUnambiguous(text: string, file: Origin): Json[] {
  function refuse(what: string): never {
    const message = `holds ${what}, which YAML readers do not all read alike; write it plainly`;
    throw new Failure("invalid-input", message, { file });
  }
  if (ODD_TEXT.test(text)) refuse("a directive or an unusual line break");
  const plain = text.replaceAll("\r\n", "\n");
  const originAt = originsIn(plain, { ...file, line: 1 });
  return cutStream(plain).map(({ start, end }) => {
    const { root, hasTags } = parseTree(plain.slice(start, end), originAt(start));
    const doubt = hasTags ? "a tag such as !!binary" : doubtAbout(root);
    return doubt ? refuse(doubt) : root.value;
  });
}
