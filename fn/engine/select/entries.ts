// The entries of the spec's lists, in the order in which they apply.

import { getIn, type Json, type Path, sortedBy } from "../../core/json.ts";
import { isGlob } from "../../k8s/names.ts";
import type { Spec, WorkloadEntry } from "../../spec/schema/index.ts";

/** An entry of a list in the spec, with its path. */
export interface Located<Entry> {
  readonly entry: Entry;
  readonly cause: Path;
}

export function locate<Entry>(entries: readonly Entry[] | undefined, list: Path): Located<Entry>[] {
  return (entries ?? []).map((entry, index) => ({ entry, cause: [...list, index] }));
}

/** The order in which to apply entries, so that the winner writes last: more globs first, then as listed. */
export function weakestFirst<Entry>(
  entries: readonly Located<Entry>[],
  patterns: (entry: Entry) => readonly (string | undefined)[],
): Located<Entry>[] {
  return sortedBy(entries, ({ entry }) => -patterns(entry).filter(isGlob).length);
}

export function workloadEntries(spec: Spec): Located<WorkloadEntry>[] {
  return inOrderOf("name", spec.workloads, ["workloads"]);
}

/** The entries of a list that select by one name or glob, in the order in which to apply them. */
export function inOrderOf<Key extends string, Entry extends { readonly [_ in Key]?: string }>(
  key: Key,
  entries: readonly Entry[] | undefined,
  list: Path,
): Located<Entry>[] {
  return weakestFirst(locate(entries, list), (entry) => [entry[key]]);
}

/** Whether the entry at `cause` may match nothing. Of the entries that hold it, the innermost that says so decides. */
export function isOptional(spec: Spec, cause: Path): boolean {
  const said = cause.map((step, index) =>
    typeof step === "number" ? getIn(spec as Json, [...cause.slice(0, index + 1), "optional"]) : undefined,
  );
  return said.findLast((value) => typeof value === "boolean") ?? spec.optional ?? false;
}
