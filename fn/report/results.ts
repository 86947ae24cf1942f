// Results as a line for people, and as the KRM function specification wants them.

import { formatPath } from "../core/field.ts";
import { groupBy, type Json, type JsonMap } from "../core/json.ts";
import { printable } from "../core/printable.ts";
import { type Cause, describeRef, type Origin, type Result } from "../core/result.ts";
import { hideInMessage } from "../redaction/credentials.ts";

/** From this many equal warnings on, they share a line, which names this many places. */
const MANY = 3;

function formatOrigin({ file, line }: Origin): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function formatCause({ path, origin }: Cause): string {
  return origin ? `${formatOrigin(origin)} ${formatPath(path)}` : formatPath(path);
}

function formatPlace({ resourceRef, field, file }: Result): string {
  return [resourceRef && describeRef(resourceRef), field, file && formatOrigin(file)].filter(Boolean).join(", ");
}

/** One line: severity, code, the place in the config, the message, then the place in the manifests. */
export function formatResult(result: Result): string {
  const { severity, code, message, cause, resourceRef, file } = result;
  const source = file && formatOrigin(file);
  const place = formatPlace(result);
  const lead = cause ? formatCause(cause) : resourceRef ? undefined : source;
  const tail = place && (cause || resourceRef) ? ` (in ${place})` : "";
  return printable(hideInMessage(`${severity} [${code}] ${lead ? `${lead}: ` : ""}${message}${tail}`));
}

/** A line for each result, but one line with a count for many equal warnings from one entry. */
export function formatResults(results: readonly Result[]): string {
  const groups = groupBy(results, ({ severity, code, message, cause }) =>
    severity === "warning" && cause ? `${code} ${formatCause(cause)} ${message}` : Symbol(),
  );
  return [...groups.values()]
    .flatMap((group) => (group.length < MANY ? group.map(formatResult) : formatRepeated(group)))
    .map((line) => `${line}\n`)
    .join("");
}

function formatRepeated(group: readonly Result[]): string[] {
  const places = group.slice(0, MANY).map(formatPlace).filter(Boolean);
  const where = places.length > 0 ? `, in ${places.join("; ")}` : "";
  const rest = places.length > 0 && group.length > MANY ? "; --results has the rest" : "";
  const tail = printable(` (${group.length} times${where}${rest})`);
  return group
    .slice(0, 1)
    .map(({ severity, code, message, cause }) => formatResult({ severity, code, message, cause }) + tail);
}

/** kpt shows neither tags nor file, so the message repeats the place in the config. */
export function toKrmResult({ severity, code, message, cause, resourceRef, field, file }: Result): JsonMap {
  const spec = cause && formatPath(cause.path);
  // Only kpt's own origins name a file of the package; they have an index and no line.
  const origin = [file, cause?.origin].find((place) => place?.index !== undefined && place.line === undefined);
  const lead = spec ?? (file && !origin ? formatOrigin(file) : undefined);
  const fields: [string, Json | undefined][] = [
    ["message", printable(hideInMessage(lead ? `${lead}: ${message}` : message))],
    ["severity", severity],
    ["resourceRef", resourceRef && { ...resourceRef }],
    ["field", field ? { path: printable(field) } : undefined],
    ["file", origin && { path: origin.file, index: origin.index ?? 0 }],
    ["tags", spec ? { code, spec } : { code }],
  ];
  return Object.fromEntries(fields.filter((entry): entry is [string, Json] => entry[1] !== undefined));
}

/** A cause as the JSON reports give it. */
export function describeCause({ path, origin }: Cause): { spec: string; file?: string; line?: number } {
  return { spec: formatPath(path), file: origin?.file, line: origin?.line };
}
