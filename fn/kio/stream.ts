// Plain streams of manifests. A `---` or `...` at the start of a line ends a document, whatever surrounds it.
import { Document } from "./document.ts";
import { originsIn } from "./lines.ts";
import { printDocuments, resourcesIn } from "./lists.ts";
import type { Manifest } from "./resource.ts";
import { attempt, type Result } from "./result.ts";

/** A marker line, or only the marker if the document starts on that line. */
const MARKER = /(?<![^\r\n])\ufeff?(?:---|\.\.\.)(?:(?:[ \t]+#[^\r\n]*|[ \t]*)(?:\r\n?|\n|$)|[ \t]+)/g;
const CONTENT = /(?<![^\r\n])(?!%)[ \t\ufeff]*[^\s#]/;
/** kubectl and jq print several JSON objects with no marker between them. */
const JSON_SEAM = /(?<=\}\r?\n)\{/g;
const NULL_DOCUMENT = /^\s*(?:null|~|\{\})\s*$/;

export interface Piece {
  readonly start: number;
  readonly end: number;
}

/** Where the documents of a stream stand, less those that hold nothing. */
export function cutStream(text: string): Piece[] {
  const pieces: Piece[] = [];
  let start = 0;
  function close(end: number): void {
    const body = text.slice(start, end);
    if (!CONTENT.test(body) || NULL_DOCUMENT.test(body)) return;
    const seams = body.startsWith("{") ? Array.from(body.matchAll(JSON_SEAM), ({ index }) => start + index) : [];
    [start, ...seams].forEach((from, index) => void pieces.push({ start: from, end: seams[index] ?? end }));
  }
  for (const marker of text.matchAll(MARKER)) {
    close(marker.index);
    start = marker.index + marker[0].length;
  }
  close(text.length);
  return pieces;
}

/** The documents of a stream as resources, with an error for each one that is not YAML. */
export function readStream(text: string, file: string): { resources: Manifest[]; results: Result[] } {
  const results: Result[] = [];
  const originAt = originsIn(text, { file });
  const pieces = cutStream(text);
  const resources = pieces.flatMap(({ start, end }, index) => {
    const lead = text.slice(pieces[index - 1]?.end ?? 0, start);
    const frame = { lead, trail: index === pieces.length - 1 ? text.slice(end) : "" };
    const body = text.slice(start, end).replace(/^\ufeff/, "");
    return attempt(results, () => resourcesIn(new Document(body, { ...originAt(start), index }, frame))) ?? [];
  });
  return { resources, results };
}

/** One stream of all the resources. Those that were read from a stream keep their markers and comments. */
export function printStream(resources: readonly Manifest[]): string {
  return streamPieces(resources).join("");
}

/** As `printStream`, in pieces, since joining them would copy the whole input once more. */
export function streamPieces(resources: readonly Manifest[]): string[] {
  const documents = printDocuments(resources);
  const lineEnd = (text: string) => (text === "" || text.endsWith("\n") ? "" : "\n");
  return documents.flatMap(({ document, text }, index) => {
    const [lead = "", trail = ""] = [
      document.frame.lead,
      index === documents.length - 1 ? document.frame.trail : "",
    ].map(portable);
    // kubectl cuts a stream only at a bare `---`, and takes one that starts with `{` for JSON.
    const needsMarker = index > 0 || (documents.length > 1 && /^\s*\{/.test(lead || text));
    return [needsMarker && !lead.startsWith("---") ? "---\n" : "", lead, text, lineEnd(text), trail, lineEnd(trail)];
  });
}

/** The text between documents, less directives, end markers and byte order marks, which hosts stumble over. */
function portable(between: string): string {
  return between
    .replaceAll("\ufeff", "")
    .replace(/^(?:%|\.\.\.).*(?:\r?\n|$)/gm, "")
    .replace(/^---[ \t]+$(?![\s\S])/m, "---\n");
}
