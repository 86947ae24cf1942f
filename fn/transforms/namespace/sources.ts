// Which namespaces a move leaves.

import { asList, asMap, asText, groupBy } from "../../core/json.ts";
import { listSome, suggestOrList, typosOf } from "../../core/suggest.ts";
import { evidenceIn } from "../../engine/already-applied.ts";
import type { Context } from "../../engine/context.ts";
import { identityWithoutNamespace } from "../../k8s/bundle.ts";
import { isNamespace } from "../../k8s/kinds.ts";
import { namespacePaths } from "../../k8s/namespaces.ts";
import type { Resource } from "../../kio/resource.ts";
import { namesBelow } from "../../relations/references.ts";
import { targetFinder } from "../../relations/targets.ts";
import { toFlowYaml } from "../../yaml/write/emit.ts";

function namespacesOf(resources: readonly Resource[]): string[] {
  return [...new Set(resources.flatMap((item) => (isNamespace(item) ? item.ref.name : (item.ref.namespace ?? []))))];
}

/** The listed namespaces, each of which is a miss if nothing names it. */
export function checkedSources(context: Context, listed: readonly string[], to: string): string[] {
  const present = namespacesOf(context.resources);
  const namedBy = (resource: Resource) => namespacePaths(resource).map((path) => resource.get(path));
  const named = new Set(context.resources.flatMap(namedBy));
  listed.forEach((name, index) => {
    if (named.has(name)) return;
    const evidence = evidenceIn(context.journal, context.resources, {
      holdsSubject: (resource) => namedBy(resource).includes(name),
      holdsWork: (resource) => namespacesOf([resource]).includes(to),
    });
    const isTypo = typosOf(name, present).some((near) => near !== to);
    const message = `nothing is in the namespace "${name}"; ${suggestOrList(name, present)}`;
    const cause = ["namespace", "from", index];
    context.unmatched(message, cause, undefined, isTypo && evidence === "input" ? "none" : evidence);
  });
  return listed.filter((name) => name !== to);
}

/** The one namespace of the workloads. Undefined, with an error, if several could be meant. */
export function defaultSources(context: Context, to: string): string[] | undefined {
  const { resources, workloads } = context;
  const homes = namespacesOf(workloads.length > 0 ? workloads.map(({ resource }) => resource) : resources);
  const candidates = homes.length > 0 ? homes : impliedNamespaces(context);
  const from = [...new Set(candidates)].filter((name) => name !== to);
  if (from.length <= 1) return from;
  // Namespaces that hold resources of one name cannot become one, so then only the first is proposed.
  const moving = resources.filter(({ ref }) => from.includes(ref.namespace ?? ""));
  const namesakes = groupBy(moving, identityWithoutNamespace);
  const canJoin = [...namesakes.values()].every((same) => namespacesOf(same).length === 1);
  const message = `the bundle is in several namespaces (${listSome(from)}); list those to move under namespace, as in from: ${toFlowYaml(canJoin ? from : from.slice(0, 1))}`;
  context.report("error", "ambiguous", message, ["namespace", "name"]);
  return undefined;
}

/**
 * Where resources that name no namespace were meant to go. What their pods need must be there, and bindings must name it
 * for their ServiceAccounts.
 */
function impliedNamespaces({ resources, workloads }: Context): string[] {
  const targetsOf = targetFinder(resources);
  const needed = workloads
    .flatMap(({ resource, podSpec }) => namesBelow(resource, podSpec))
    .map((reference) => targetsOf(reference).map(({ resource }) => resource))
    .filter((found) => found.length === 1);
  const accounts = resources.filter(({ ref }) => ref.kind === "ServiceAccount" && !ref.namespace);
  const names = new Set<unknown>(accounts.map(({ ref }) => ref.name));
  const subjects = resources
    .filter(({ ref }) => ref.kind.endsWith("RoleBinding"))
    .flatMap((binding) => asList(binding.get(["subjects"])).map(asMap))
    .filter(({ kind, name }) => kind === "ServiceAccount" && names.has(name));
  return [...namespacesOf(needed.flat()), ...subjects.flatMap(({ namespace }) => asText(namespace) || [])];
}
