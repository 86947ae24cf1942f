// `namespace.name`: moves a bundle with its references. It comes first, so other entries match as after it.

import { asList, asMap, asText, isEmpty } from "../../core/json.ts";
import { listSome, suggestOrList, typosOf } from "../../core/suggest.ts";
import { evidenceIn } from "../../engine/already-applied.ts";
import type { Context, Transform } from "../../engine/context.ts";
import { moveNamespaces } from "../../engine/move.ts";
import { finalNames } from "../../engine/renames.ts";
import { findResources } from "../../engine/select.ts";
import { isNamespace, isService } from "../../k8s/kinds.ts";
import { namesOf } from "../../k8s/names.ts";
import { movedText, textsNaming } from "../../k8s/namespace-text.ts";
import { clusterScopeTest, namespacePaths } from "../../k8s/namespaces.ts";
import { isHostAnnotation, SOURCE_MARK } from "../../kio/bookkeeping.ts";
import type { Resource } from "../../kio/resource.ts";

const CAUSE = ["namespace", "name"];

export const namespaceMove: Transform = {
  sections: ["namespace"],
  run({ namespace: { name: to, from: listed } = {} }, context) {
    if (!to) return;
    const from = listed && listed.length > 0 ? checkedSources(context, listed, to) : defaultSources(context, to);
    if (!from) return;
    const isClusterScoped = clusterScopeTest(context.resources);
    const unplaced = context.resources.filter((resource) => !resource.ref.namespace && !isClusterScoped(resource));
    const services = context.resources.filter(
      (one) => isService(one) && [...from, to].includes(one.ref.namespace ?? to),
    );
    moveNamespaces(context, context.resources, from, to, CAUSE);
    for (const resource of unplaced) context.set(resource, ["metadata", "namespace"], to, CAUSE);
    joinNamespaces(context, to);
    if (from.length > 0) moveInText(context, from, to, new Set(services.flatMap(namesOf)));
  },
};

function namespacesOf(resources: readonly Resource[]): string[] {
  return [...new Set(resources.flatMap((one) => (isNamespace(one) ? one.ref.name : (one.ref.namespace ?? []))))];
}

/** The listed namespaces, each of which is a miss if nothing names it. */
function checkedSources(context: Context, listed: readonly string[], to: string): string[] {
  const present = namespacesOf(context.resources);
  const namedBy = (resource: Resource) => namespacePaths(resource).map((path) => resource.get(path));
  const named = new Set(context.resources.flatMap(namedBy));
  listed.forEach((name, index) => {
    if (named.has(name)) return;
    const evidence = evidenceIn(context.journal, context.resources, {
      holdsSubject: (resource) => namedBy(resource).includes(name),
      holdsWork: (resource) => namespacesOf([resource]).includes(to),
    });
    // After an earlier run, no namespace with so near a name would be left.
    const isTypo = typosOf(name, present).some((near) => near !== to);
    const message = `nothing is in the namespace "${name}"; ${suggestOrList(name, present)}`;
    context.unmatched(
      message,
      ["namespace", "from", index],
      undefined,
      isTypo && evidence === "input" ? "absence" : evidence,
    );
  });
  return listed.filter((name) => name !== to);
}

/** Undefined, with an error, if several namespaces could be meant. */
function defaultSources(context: Context, to: string): string[] | undefined {
  const { resources, workloads, journal } = context;
  const homes = namespacesOf(workloads.length > 0 ? workloads.map(({ resource }) => resource) : resources);
  // What is loaded afresh starts in its old namespace again, although the rest has moved in an earlier run.
  const arrived = new Set(
    journal.earlier.filter(({ ref }) => ref.namespace === to).map(({ ref }) => `${ref.kind}/${ref.name}`),
  );
  const finalName = finalNames(context.config.spec);
  const returning = resources.filter((resource) =>
    journal.isLoaded(resource)
      ? arrived.has(`${resource.ref.kind}/${finalName(resource)}`)
      : journal.causeOf(resource, ["metadata"]) && namespacesOf([journal.shipped(resource)]).includes(to),
  );
  const candidates = homes.length > 0 ? [...homes, ...namespacesOf(returning)] : impliedNamespaces(resources);
  const from = [...new Set(candidates)].filter((name) => name !== to);
  if (from.length <= 1) return from;
  context.report(
    "error",
    "ambiguous",
    `the bundle is in several namespaces (${listSome(from)}); list those to move under from`,
    CAUSE,
  );
  return undefined;
}

/** Where resources that name no namespace were meant to go: bindings must name it for their ServiceAccounts. */
function impliedNamespaces(resources: readonly Resource[]): string[] {
  const accounts = new Set(
    resources.filter(({ ref }) => ref.kind === "ServiceAccount" && !ref.namespace).map(({ ref }) => ref.name),
  );
  return resources
    .filter(({ ref }) => ref.kind.endsWith("RoleBinding"))
    .flatMap((binding) => asList(binding.get(["subjects"])).map(asMap))
    .flatMap(
      ({ kind, name, namespace }) =>
        (kind === "ServiceAccount" && accounts.has(String(name)) && asText(namespace)) || [],
    );
}

/** Several Namespaces that have come to one name become the first of them, with the labels and annotations of all. */
function joinNamespaces(context: Context, name: string): void {
  const [kept, ...others] = findResources(context, { name }).filter(isNamespace);
  for (const other of others) {
    for (const path of [
      ["metadata", "labels"],
      ["metadata", "annotations"],
    ]) {
      const own = Object.entries(asMap(other.get(path))).filter(
        ([key]) => key !== SOURCE_MARK && !isHostAnnotation(key),
      );
      const joined = { ...Object.fromEntries(own), ...asMap(kept?.get(path)) };
      if (kept && !isEmpty(joined)) context.set(kept, path, joined, CAUSE);
    }
    context.remove(other, CAUSE);
  }
}

function moveInText(context: Context, from: readonly string[], to: string, services: ReadonlySet<string>): void {
  for (const resource of context.resources) {
    for (const [path, text] of textsNaming(resource, from))
      context.set(resource, path, movedText(text, path, resource, { from, to, services }), CAUSE);
  }
}
