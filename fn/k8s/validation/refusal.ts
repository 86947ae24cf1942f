// What the API server would refuse in a resource. Each rule is held against a real one in test/hosts/validation.test.ts.

import type { Json, Path } from "../../core/json.ts";
import { asMap, groupBy } from "../../core/json.ts";
import type { ResultCode } from "../../core/result.ts";
import type { Resource } from "../../kio/resource.ts";

export interface Refusal {
  readonly code: ResultCode;
  /** It names things by their names and not their indexes, so that a shipped fault reads the same after an edit. */
  readonly message: string;
  readonly hint: string;
  /** Where it shows, then where else a change could have caused it. */
  readonly paths: readonly Path[];
}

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

const DNS_LABEL = /^[a-z\d](?:[-a-z\d]{0,61}[a-z\d])?$/;

export function isDnsLabel(name: Json | undefined): boolean {
  return typeof name !== "string" || DNS_LABEL.test(name);
}

const LABEL_VALUE = /^(?:[a-zA-Z\d](?:[-\w.]{0,61}[a-zA-Z\d])?)?$/;
const KEY_PREFIX = /^(?:[a-z\d](?:[-a-z\d.]{0,251}[a-z\d])?\/)?/;

function isQualifiedName(key: string): boolean {
  const name = key.replace(KEY_PREFIX, "");
  return name !== "" && LABEL_VALUE.test(name);
}

/** For labels, and for the selectors that are plain maps of them. */
export function labelRefusals(resource: Resource, path: Path): Refusal[] {
  const rule = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';
  return Object.entries(asMap(resource.get(path))).flatMap(([key, value]) => {
    if (!isQualifiedName(key))
      return refusal(`"${key}" is no valid label key`, `after any DNS prefix, use ${rule}`, [...path, key]);
    // A variable such as ${ZONE} is for a later tool to fill in, as Flux and envsubst do.
    return LABEL_VALUE.test(String(value).replace(/\$\w+|\$\{[^}]*\}|\$\([^)]*\)/g, "x"))
      ? []
      : refusal(`the label ${key} has no valid value`, `use ${rule}, or an annotation`, [...path, key]);
  });
}

export function annotationRefusals(resource: Resource, path: Path): Refusal[] {
  return Object.keys(asMap(resource.get(path)))
    .filter((key) => !isQualifiedName(key.toLowerCase()))
    .map((key) =>
      refusal(`"${key}" is no valid annotation key`, "use a name such as example.com/owner", [...path, key]),
    );
}
