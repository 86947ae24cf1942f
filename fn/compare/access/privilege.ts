// One thing that a release may newly do, and the finding that lists those of one resource.

import type { Json } from "../../core/json.ts";
import type { ResourceRef } from "../../core/result.ts";
import type { Finding } from "../findings.ts";

/** A finding's id hashes `rule` and `values`, and never `text`. */
export type Privilege = { rule: string; values: string[]; text: string };

/** None for `false` or for no values. The values take the place of `{}` in the text, and `(s)` follows their number. */
export function privilegeIf(rule: string, found: boolean | readonly string[], text: string): Privilege[] {
  const values = typeof found === "boolean" ? [] : [...new Set(found)].sort();
  if (found !== true && values.length === 0) return [];
  return [
    { rule, values, text: text.replace("(s)", values.length > 1 ? "s" : "").replace("{}", () => values.join(", ")) },
  ];
}

export function privilegesFinding(resource: ResourceRef, params: Json, gains: readonly string[]): Finding[] {
  return gains.length > 0 ? [{ rule: "privileges", params, resource, message: gains.join("; "), gains }] : [];
}

export function onlyIn(values: readonly string[], others: readonly string[]): string[] {
  return values.filter((value) => !others.includes(value));
}
