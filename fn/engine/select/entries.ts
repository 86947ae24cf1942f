// The entries of the spec's lists, in the order in which they apply.

import type { Json, Path } from "../../core/json.ts";
import { getIn } from "../../core/json.ts";
import { isGlob } from "../../k8s/names.ts";
import type { OverrideSpec, WorkloadEntry } from "../../spec/schema/index.ts";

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
  const globs = ({ entry }: Located<Entry>) => patterns(entry).filter(isGlob).length;
  return entries.toSorted((a, b) => globs(b) - globs(a));
}

export function workloadEntries(spec: OverrideSpec): Located<WorkloadEntry>[] {
  const entries = [...locate(spec.deployments, ["deployments"]), ...locate(spec.workloads, ["workloads"])];
  return weakestFirst(entries, ({ name }) => [name]);
}

type EnvEntry = NonNullable<OverrideSpec["env"]>[number];

export function envEntries(spec: OverrideSpec): Located<EnvEntry>[] {
  return [...locate(spec.envvar?.overrides, ["envvar", "overrides"]), ...locate(spec.env, ["env"])];
}

/** In an entry of `env`, `name` is the variable's, so the workload's name stands under `workload`. */
export function partsOfEnvEntry(entry: EnvEntry) {
  const { workload, kind, namespace, labelSelector, except, container = "*", optional: _, ...variable } = entry;
  return { selector: { name: workload, kind, namespace, labelSelector, except }, container, variable };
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
export function isOptional(spec: OverrideSpec, cause: Path): boolean {
  const said = cause.map((step, index) =>
    typeof step === "number" ? getIn(spec as Json, [...cause.slice(0, index + 1), "optional"]) : undefined,
  );
  return said.findLast((value) => typeof value === "boolean") ?? spec.optional ?? false;
}
