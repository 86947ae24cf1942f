// Kubernetes expands `$(NAME)` only from a variable that stands earlier in the list, and otherwise leaves the text.

import { asList, child, equal, type Json } from "../core/json.ts";
import { listSome } from "../core/suggest.ts";
import type { Context } from "../engine/context.ts";
import { referencesOf } from "../k8s/variables.ts";
import { containersOf, type Workload } from "../k8s/workloads.ts";

/** The list with each variable moved up, if need be, to before one that the config wrote and that refers to it. */
function inReferenceOrder(variables: readonly Json[], original: readonly Json[]): Json[] {
  const byName = new Map(variables.map((variable) => [child(variable, "name"), variable]));
  const upstreamNames = new Set(original.map((variable) => child(variable, "name")));
  const seen = new Set<Json>();
  const ordered: Json[] = [];
  function place(variable: Json): void {
    if (seen.has(variable)) return;
    seen.add(variable);
    for (const name of referencesOf(variable)) {
      const other = byName.get(name);
      if (!other) continue;
      // An upstream variable that refers to a later upstream one was never expanded, and stays so.
      const isUpstreamPair = upstreamNames.has(name) && original.some((other) => equal(other, variable));
      if (!isUpstreamPair || variables.indexOf(other) < variables.indexOf(variable)) place(other);
    }
    ordered.push(variable);
  }
  for (const variable of variables) place(variable);
  return ordered;
}

/** Each list of variables that the config has left with a reference to a later one, in the order that it needs. */
function misordered({ workloads, journal }: Context) {
  const isWritten = ({ resource }: Workload) =>
    journal.changesIn(resource).some(({ cause }) => cause[0] !== "registry");
  const containers = workloads.filter(isWritten).flatMap(containersOf);
  return containers.flatMap(({ resource, name, path: container }) => {
    const path = [...container, "env"];
    const cause = journal.causeOf(resource, path);
    const variables = cause ? asList(resource.get(path)) : [];
    if (!cause || variables.every((variable) => referencesOf(variable).length === 0)) return [];
    const before = asList(journal.original(resource)?.get(container.slice(0, -1)));
    const upstream = before.find((other) => (child(other, "name") ?? "") === name);
    const ordered = inReferenceOrder(variables, asList(child(upstream, "env")));
    return ordered.length === variables.length && !equal(ordered, variables) ? { resource, path, ordered, cause } : [];
  });
}

/** Runs after `env` and `workloads`, which replace a variable where it stands. */
export function orderVariables(context: Context): void {
  for (const { resource, path, ordered, cause } of misordered(context)) context.set(resource, path, ordered, cause);
}

/** A patch orders its list as kubectl does, so there the run stops. */
export function checkVariableOrder(context: Context): void {
  for (const { resource, path, ordered, cause } of misordered(context)) {
    const names = ordered.map((variable) => String(child(variable, "name")));
    const message = `a variable refers to one that stands after it, so $(…) is not expanded; set it with env, or list them in this order: ${listSome(names, 12)}`;
    context.report("stop", "no-effect", message, cause, { resource, path });
  }
}
