// Results as a line for people, and as the KRM function specification wants them.

import { formatPath } from "../core/field.ts";
import type { Json, JsonMap } from "../core/json.ts";
import { printable } from "../core/printable.ts";
import { type Cause, describeRef, type Origin, type Result } from "../core/result.ts";

function formatOrigin({ file, line }: Origin): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function formatCause({ path, origin }: Cause): string {
  return origin ? `${formatOrigin(origin)} ${formatPath(path)}` : formatPath(path);
}

/** One line: severity, code, the place in the config, the message, then the place in the manifests. */
export function formatResult({ severity, code, message, cause, resourceRef, field, file }: Result): string {
  const source = file && formatOrigin(file);
  const place = [resourceRef && describeRef(resourceRef), field, source].filter(Boolean).join(", ");
  const lead = cause ? formatCause(cause) : resourceRef ? undefined : source;
  const tail = place && (cause || resourceRef) ? ` (in ${place})` : "";
  return printable(`${severity} [${code}] ${lead ? `${lead}: ` : ""}${message}${tail}`);
}

/** kpt shows neither tags nor file, so the message repeats the place in the config. */
export function toKrmResult({ severity, code, message, cause, resourceRef, field, file }: Result): JsonMap {
  const spec = cause && formatPath(cause.path);
  // Only kpt's own origins name a file of the package; they have an index and no line.
  const origin = [file, cause?.origin].find((one) => one?.index !== undefined && one.line === undefined);
  const lead = spec ?? (file && !origin ? formatOrigin(file) : undefined);
  const fields: [string, Json | undefined][] = [
    ["message", printable(lead ? `${lead}: ${message}` : message)],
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
