// References that embedded JSON or YAML spells with escapes: `"example.com\/a"`, or a quoted line that is wrapped.

import { parseReference } from "../../k8s/image-reference.ts";
import type { ImageMatch, Span } from "../site.ts";

const ESCAPE = /\\(?:(\/)|u(00[2-7][\da-f])|\r?\n[ \t]*)/gi;
/** A quoted string that is no longer than a reference may be. */
const QUOTED = new RegExp(`"(?:[\\w./:@-]|${ESCAPE.source}){1,1024}"`, "gi");

/**
 * Runs a search over the text with those references spelt plainly. Spaces after each closing quote keep every offset,
 * and each span that is found there gets the length of the original spelling.
 */
export function searchUnescaped(text: string, search: (text: string) => ImageMatch[]): ImageMatch[] {
  if (!text.includes("\\")) return search(text);
  const lengths = new Map<number, number>();
  const plain = text.replace(QUOTED, (quoted: string, _slash, _code, offset: number) => {
    const value = quoted
      .slice(1, -1)
      .replace(ESCAPE, (_, slash = "", code?: string) =>
        code ? String.fromCharCode(Number.parseInt(code, 16)) : slash,
      );
    if (!quoted.includes("\\") || !parseReference(value)) return quoted;
    lengths.set(offset + 1, quoted.length - 2);
    return `"${value}"`.padEnd(quoted.length);
  });
  const withSourceLength = <Found extends Span>(span: Found): Found => ({ ...span, length: lengths.get(span.start) });
  return search(plain).map(({ split, ...match }) => ({
    ...withSourceLength(match),
    split: split && {
      ...split,
      names: split.names.map(withSourceLength),
      version: split.version && withSourceLength(split.version),
      digest: split.digest && withSourceLength(split.digest),
    },
  }));
}
