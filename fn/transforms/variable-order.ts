// Kubernetes expands `$(NAME)` only from a variable that stands earlier in the list, and otherwise leaves the text.

import { asList, child, equal, type Json, type Path } from "../core/json.ts";
import { listSome } from "../core/suggest.ts";
import type { Check, Context, ResourceField } from "../engine/context.ts";
import { referencesOf } from "../k8s/variables.ts";
import { containersOf } from "../k8s/workloads.ts";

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

/** Calls `act` for each list of variables that the config has left with a reference to a later one. */
function forEachDisorder(
  context: Context,
  act: (place: Required<Omit<ResourceField, "offset">>, ordered: Json[], cause: Path) => void,
): void {
  const written = context.workloads.filter(({ resource }) =>
    context.journal.changesIn(resource).some(({ cause }) => cause[0] !== "registry"),
  );
  for (const { workload, path: container } of written.flatMap(containersOf)) {
    const { resource } = workload;
    const path = [...container, "env"];
    const cause = context.journal.causeOf(resource, path);
    const variables = cause ? asList(resource.get(path)) : [];
    if (!cause || variables.every((variable) => referencesOf(variable).length === 0)) continue;
    const name = resource.get([...container, "name"]);
    const before = asList(context.journal.original(resource)?.get(container.slice(0, -1)));
    const upstream = before.find((other) => child(other, "name") === name);
    const ordered = inReferenceOrder(variables, asList(child(upstream, "env")));
    if (ordered.length === variables.length && !equal(ordered, variables)) act({ resource, path }, ordered, cause);
  }
}

/** Runs after `env` and `workloads`, which replace a variable where it stands. */
export function orderVariables(context: Context): void {
  forEachDisorder(context, ({ resource, path }, ordered, cause) => context.set(resource, path, ordered, cause));
}

/** A patch orders its list as kubectl does, so there the run stops. */
export const variableOrderCheck: Check = {
  sections: ["patches", "edits"],
  run: (_, context) =>
    forEachDisorder(context, (place, ordered, cause) => {
      const names = ordered.map((variable) => String(child(variable, "name")));
      const message = `a variable refers to one that stands after it, so $(…) is not expanded; set it with env, or list them in this order: ${listSome(names, 12)}`;
      context.report("stop", "no-effect", message, cause, place);
    }),
};
