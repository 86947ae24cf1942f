// The fields that change with every release, and say nothing more than that.

import type { Field } from "../core/field.ts";

export const VERSION_LABELS = "version labels";

const ROUTINE_FIELDS: readonly (readonly [noun: string, field: RegExp])[] = [
  [VERSION_LABELS, /\.(?:labels|annotations)(?:\.|\[")(?:[\w.-]+[/.-])?(?:version|chart|release)(?:"\])?$/i],
  ["checksums", /\.annotations(?:\.|\[").*(?:checksum|hash)/i],
  ["descriptions in schemas", /\.openAPIV3Schema\b.*(?<!\.properties)\.description$/],
];

/** What a report calls such fields; undefined for any other field. */
export function routineNounOf(field: Field): string | undefined {
  const printed = field.join("");
  return ROUTINE_FIELDS.find(([, pattern]) => pattern.test(printed))?.[0];
}
