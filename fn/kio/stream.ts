// Plain streams of manifests, as kubectl reads them and `render` prints them.

import { attempt, type Result, resultAt } from "../core/result.ts";
import { Document } from "../yaml/document.ts";
import { cutStream } from "../yaml/read/cut-stream.ts";
import { originsIn } from "../yaml/read/lines.ts";
import { portableJson } from "../yaml/write/portable-json.ts";
import { printDocuments, resourcesIn } from "./lists.ts";
import type { Manifest } from "./resource.ts";

/** The documents of a stream as resources, with an error for each one that is not YAML. */
export function readStream(text: string, file: string): { resources: Manifest[]; results: Result[] } {
  const results: Result[] = [];
  const originAt = originsIn(text, { file });
  const pieces = cutStream(text);
  const resources = pieces.flatMap(({ start, end }, index) => {
    const lead = text.slice(pieces[index - 1]?.end ?? 0, start);
    const frame = { lead, trail: index === pieces.length - 1 ? text.slice(end) : "" };
    const body = text.slice(start, end).replace(/^\ufeff/, "");
    const read = () => {
      const document = new Document(body, { ...originAt(start), index }, frame);
      results.push(...joinedDocuments(document));
      return resourcesIn(document);
    };
    return attempt(results, read) ?? [];
  });
  return { resources, results };
}

/** Two resources with no `---` between them read as one, here and in kubectl, and the first is lost. */
function joinedDocuments(document: Document): Result[] {
  const repeated = document.repeatedTopLevelKeys();
  if (!repeated.includes("kind") || !repeated.some((key) => key !== "kind" && key !== "apiVersion")) return [];
  const message =
    "this document has kind twice, so all but the last resource in it would be lost; put a line with --- between the resources";
  return [resultAt("hazard", "invalid-input", message, { file: document.origin })];
}

/** One stream of all the resources. Those that were read from a stream keep their markers and comments. */
export function printStream(resources: readonly Manifest[]): string {
  const documents = printDocuments(resources);
  const lineEnd = (text: string) => (text === "" || text.endsWith("\n") ? "" : "\n");
  const pieces = documents.flatMap(({ document, text: own }, index) => {
    const text = documents.length > 1 ? portableJson(own) : own;
    const lead = portable(document.frame.lead);
    const trail = index === documents.length - 1 ? portable(document.frame.trail) : "";
    // kubectl cuts a stream only at a bare `---`, and takes one that starts with `{` for JSON.
    const needsMarker = index > 0 || (documents.length > 1 && /^\s*\{/.test(lead || text));
    return [needsMarker && !lead.startsWith("---") ? "---\n" : "", lead, text, lineEnd(text), trail, lineEnd(trail)];
  });
  return pieces.join("");
}

/** The text between documents, less directives, end markers and byte order marks, which hosts stumble over. */
function portable(between: string): string {
  return between
    .replaceAll("\ufeff", "")
    .replace(/^---#/gm, "--- #")
    .replace(/^(?:%|\.\.\.).*(?:\r?\n|$)/gm, "")
    .replace(/^---[ \t]+$(?![\s\S])/m, "---\n");
}
