// References that embedded JSON or YAML spells with escapes: `"example.com\/a"`, or a quoted line that is wrapped.

import { parseReference } from "../../k8s/image-reference.ts";
import type { Span } from "../site.ts";

const LINE_WRAP = String.raw`\\\r?\n[ \t]*`;
const CHARACTER = String.raw`(?:${LINE_WRAP})*(?:[\w./:@-]|\\/|\\u00[2-7][\da-fA-F])`;
/** A quoted string that is no longer than a reference may be. */
const QUOTED = new RegExp(`"(?:${CHARACTER}){1,1024}(?:${LINE_WRAP})*"`, "g");

/** The text with those references spelt plainly. Spaces after each closing quote keep every offset. */
export function unescaped(text: string): string {
  if (!text.includes("\\")) return text;
  return text.replace(QUOTED, (quoted) => {
    const value: string = JSON.parse(quoted.replace(new RegExp(LINE_WRAP, "g"), ""));
    return parseReference(value) ? `"${value}"`.padEnd(quoted.length) : quoted;
  });
}

/** Where a span ends in its string, which may spell it with escapes. */
export function endOf({ start, text }: Span, written: string): number {
  if (written.startsWith(text, start)) return start + text.length;
  const [spelling = text] = new RegExp(`^(?:${CHARACTER}){${text.length}}`).exec(written.slice(start)) ?? [];
  return start + spelling.length;
}
