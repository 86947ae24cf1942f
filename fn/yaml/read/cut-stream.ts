// Cuts a stream into its documents without parsing it. A `---` or `...` at the start of a line ends a document,
// whatever surrounds it.
import type { Span } from "../tree.ts";
import { jsonSeams } from "./fold.ts";
import { matchAt } from "./plain-block.ts";

/** A marker line, or only the marker if the document starts on that line. */
const MARKER = /(?<![^\r\n])\ufeff?(?:---|\.\.\.)(?:(?:[ \t]*#[^\r\n]*|[ \t]*)(?:\r\n?|\n|$)|[ \t]+)/g;

const CONTENT = /(?<![^\r\n])(?!%)[ \t\ufeff]*[^\s#]/;

/** kubectl and jq print several JSON objects with no marker between them. */
const JSON_SEAM = /\}\s*\{/;

const NULL_DOCUMENT = /(?:null|Null|NULL|~|\{\})(?:\s+#.*)*\s*$/y;

/** Where the documents of a stream stand, less those that hold nothing. */
export function cutStream(text: string): Span[] {
  const pieces: Span[] = [];
  let start = 0;
  function close(end: number): void {
    const body = text.slice(start, end);
    const content = CONTENT.exec(body);
    if (!content || matchAt(NULL_DOCUMENT, body, content.index + content[0].length - 1)) return;
    const seams = /^\s*\{/.test(body) && JSON_SEAM.test(body) ? jsonSeams(body).map((at) => start + at) : [];
    [start, ...seams].forEach((from, index) => void pieces.push({ start: from, end: seams[index] ?? end }));
  }
  for (const marker of text.matchAll(MARKER)) {
    close(marker.index);
    start = marker.index + marker[0].length;
  }
  close(text.length);
  return pieces;
}
