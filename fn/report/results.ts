// Results as a line for people, and as the KRM function specification wants them.

import { formatPath } from "../core/field.ts";
import { groupBy, type JsonMap } from "../core/json.ts";
import { printable } from "../core/printable.ts";
import { type Cause, describeRef, type Origin, type Result } from "../core/result.ts";
import { sameness } from "../engine/final-results.ts";
import { hideInMessage } from "../redaction/credentials.ts";
import { toFlowYaml } from "../yaml/write/emit.ts";

/** How many places the line of equal results names. */
const MAX_PLACES = 5;

function formatOrigin({ file, line }: Origin): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function formatCause({ path, origin }: Cause): string {
  return origin ? `${formatOrigin(origin)} ${formatPath(path)}` : formatPath(path);
}

function formatPlace({ resourceRef, field, file }: Result): string {
  return [resourceRef && describeRef(resourceRef), field, file && formatOrigin(file)].filter(Boolean).join(", ");
}

/** Severity, code, the place in the config, the message and the place in the manifests; then any entry that settles it. */
export function formatResult(result: Result): string {
  return formatGroup([result]);
}

/** As `formatResult`, with equal results from one entry on one line. */
export function formatResults(results: readonly Result[]): string {
  return Array.from(groupBy(results, sameness).values(), (group) => `${formatGroup(group)}\n`).join("");
}

function formatGroup(group: readonly [Result, ...Result[]]): string {
  const [{ severity, code, message, cause, resourceRef, file, accept }] = group;
  const lead = cause ? formatCause(cause) : resourceRef ? undefined : file && formatOrigin(file);
  const tail = cause || resourceRef || group.length > 1 ? formatPlaces(group) : "";
  const line = printable(hideInMessage(`${severity} [${code}] ${lead ? `${lead}: ` : ""}${message}${tail}`));
  return withAcceptance(line, accept, "\n  ");
}

function formatPlaces(group: readonly Result[]): string {
  const places = [...new Set(group.map(formatPlace).filter(Boolean))];
  const more = places.length > MAX_PLACES ? `; and ${places.length - MAX_PLACES} more` : "";
  const count = places.length > 1 ? `${places.length} times, ` : "";
  return places.length > 0 ? ` (${count}in ${places.slice(0, MAX_PLACES).join("; ")}${more})` : "";
}

/** The text, and after `gap` the entry that settles its result, if there is one. */
function withAcceptance(text: string, entry: JsonMap | undefined, gap: string): string {
  const leadIn = `${text.endsWith("?") ? " If" : "; if"} it is meant, add this under spec:`;
  return entry ? text + leadIn + gap + printable(`accept: ${toFlowYaml([entry])}`) : text;
}

/** Equal errors from one entry are one result, since kpt shows only the first few. */
export function toKrmResults(results: readonly Result[]): JsonMap[] {
  const groups = groupBy(results, (result) => (result.severity === "error" ? sameness(result) : Symbol()));
  return Array.from(groups.values(), (group) => {
    const [{ severity, code, message, cause, resourceRef, field, file, accept }] = group;
    const text = withAcceptance(message + (group.length > 1 ? formatPlaces(group) : ""), accept, " ");
    const spec = cause && formatPath(cause.path);
    // Only kpt's own origins name a file of the package; they have an index and no line.
    const origin = [file, cause?.origin].find((place) => place?.index !== undefined && place.line === undefined);
    // kpt shows neither tags nor file, so the message repeats the place in the config.
    const lead = spec ?? (file && !origin ? formatOrigin(file) : undefined);
    return {
      message: printable(hideInMessage(lead ? `${lead}: ${text}` : text)),
      severity,
      ...(resourceRef && { resourceRef: { ...resourceRef } }),
      ...(field && { field: { path: printable(field) } }),
      ...(origin && { file: { path: origin.file, index: origin.index ?? 0 } }),
      tags: { code, ...(spec && { spec }) },
    };
  });
}

/** A cause as the JSON reports give it. */
export function describeCause({ path, origin }: Cause): { spec: string; file?: string; line?: number } {
  return { spec: formatPath(path), file: origin?.file, line: origin?.line };
}
