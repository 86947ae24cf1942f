// What the API server would refuse in a resource. test/hosts holds the rules against a real one, in validation.test.ts
// and random-changes.test.ts.

import type { Json, Path } from "../core/json.ts";
import { asMap, groupBy } from "../core/json.ts";
import type { ResultCode } from "../core/result.ts";
import { fillPlaceholders } from "../k8s/variables.ts";
import type { Resource } from "../kio/resource.ts";
import type { Format } from "./formats.ts";
import { dnsLabel, labelValue, qualifiedName } from "./formats.ts";

export interface Refusal {
  readonly code: ResultCode;
  /** It names things by their names and not their indexes, so that an upstream error reads the same after an edit. */
  readonly message: string;
  readonly hint: string;
  /** Where it shows, then where else a change could have caused it. */
  readonly paths: readonly Path[];
  /** Whether a newer Kubernetes may accept it, which makes it a warning. */
  readonly mayBeNewer?: boolean;
}

/** Whether a change reached `path`, leaving aside those inside `except`. A check reads only what one can have broken. */
export type IsChanged = (path: Path, except?: Path) => boolean;

export const ALL_CHANGED: IsChanged = () => true;

export function refusal(message: string, hint: string, ...paths: Path[]): Refusal {
  return { code: "invalid-config", message, hint, paths };
}

/** The texts that stand more than once. */
export function repeatsIn(values: readonly (Json | undefined)[]): string[] {
  const groups = groupBy(
    values.filter((value) => typeof value === "string" && value !== ""),
    String,
  );
  return [...groups].filter(([, same]) => same.length > 1).map(([text]) => text);
}

export function isPortNumber(value: Json | undefined): boolean {
  return typeof value !== "number" || (value >= 1 && value <= 65_535);
}

export function isDnsLabel(name: Json | undefined): boolean {
  return dnsLabel().accepts(name ?? null);
}

/** Whether the text has the format once its placeholders are filled in. */
export function fitsFormat(text: Json | undefined, format: Format): boolean {
  return format.accepts(fillPlaceholders(String(text ?? ""), "x"));
}

/** For labels, and for the selectors that are plain maps of them. */
export function labelRefusals(resource: Resource, path: Path): Refusal[] {
  const [keys, values] = [qualifiedName(), labelValue()];
  const rule = values.wanted;
  return Object.entries(asMap(resource.get(path))).flatMap(([key, value]) => {
    if (!fitsFormat(key, keys))
      return refusal(`"${key}" is no valid label key`, `after any DNS prefix, use ${rule}`, [...path, key]);
    return fitsFormat(value, values)
      ? []
      : refusal(`the label ${key} has no valid value`, `use ${rule}, or an annotation`, [...path, key]);
  });
}

export function annotationRefusals(resource: Resource, path: Path): Refusal[] {
  const keys = qualifiedName();
  return Object.keys(asMap(resource.get(path)))
    .filter((key) => !fitsFormat(key.toLowerCase(), keys))
    .map((key) =>
      refusal(`"${key}" is no valid annotation key`, "use a name such as example.com/owner", [...path, key]),
    );
}
