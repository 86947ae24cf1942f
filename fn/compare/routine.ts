// Changes that come with every release and need no review: version labels, checksums and CRD descriptions.

import type { Difference } from "../core/differences.ts";

export const VERSION_LABELS = "version labels";

/** What a report calls such a change; undefined for any other. A key alone proves nothing, so the values must fit too. */
export function routineNounOf({ field, before, after }: Difference): string | undefined {
  const [holder, key] = field.slice(-2);
  if (typeof key !== "string") return undefined;
  const valuesMatch = (shape: RegExp) => [before, after].every((value) => !value || shape.test(String(value)));
  const isVersion = /(?:^|[/.-])(?:version|chart|release)$/i.test(key) && valuesMatch(/\d/);
  if (isVersion && (holder === "labels" || holder === "annotations")) return VERSION_LABELS;
  const isChecksum = /checksum|hash/i.test(key) && valuesMatch(/^(?:sha\d+[:-])?[\da-f]{8,}$/i);
  if (isChecksum && holder === "annotations") return "checksums";
  const isDescription = key === "description" && holder !== "properties" && field.includes("openAPIV3Schema");
  return isDescription ? "descriptions in schemas" : undefined;
}
