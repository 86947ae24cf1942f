// What the entries of a list are known by where no type says so. k8s/merge/list-entries.ts has Kubernetes' keys.

import { asText, child, getIn, isMap, type Json } from "./json.ts";
import { entryName } from "./path.ts";

/** The fields by which a reader tells entries apart, the best first. */
export const NAMING_FIELDS = "name key host resources path port type mountPath containerPort job_name id".split(" ");

/** An entry's own `name`. Printed paths and kpt's record go by it. */
export function nameOf(entry: Json | undefined): string | undefined {
  return asText(child(entry, "name"));
}

/** Whether each entry has a name, and no two have the same. */
export function hasUniqueNames(list: readonly Json[]): boolean {
  const names = new Set(list.map(nameOf));
  return names.size === list.length && !names.has(undefined);
}

/** Equal for two states of one map with a name. Subjects and resources may share a name across kinds and namespaces. */
export function entryKey(entry: Json | undefined): string | undefined {
  const name = isMap(entry) ? entryName(entry) : undefined;
  if (name === undefined) return undefined;
  return JSON.stringify([name, child(entry, "kind"), getIn(entry, ["metadata", "namespace"])]);
}
