// The fields that change with every release, and say nothing more than that.

import type { Field } from "../core/field.ts";

export const VERSION_LABELS = "version labels";

/** What a report calls such fields; undefined for any other field. */
export function routineNounOf(field: Field): string | undefined {
  const [holder, key] = field.slice(-2);
  if (typeof key !== "string") return undefined;
  const isVersion = /(?:^|[/.-])(?:version|chart|release)$/i.test(key);
  if (isVersion && (holder === "labels" || holder === "annotations")) return VERSION_LABELS;
  if (holder === "annotations" && /checksum|hash/i.test(key)) return "checksums";
  const isDescription = key === "description" && holder !== "properties" && field.includes("openAPIV3Schema");
  return isDescription ? "descriptions in schemas" : undefined;
}
