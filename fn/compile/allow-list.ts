// Patches that fail the build on a resource which was not there when they were compiled.
//
// A target that matches nothing passes, so a new or renamed resource would escape the config in silence. The known
// resources therefore get a mark, those without it get a test that fails, and the marks come off again.

import { groupBy, groupsBy } from "../core/json.ts";
import { isCrd } from "../k8s/kinds.ts";
import { templatesIn, WORKLOAD_KINDS } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import { commentLine, operationText, type Patch } from "./patch-text.ts";
import type { Plan } from "./plan.ts";
import { literally, type Target } from "./targets.ts";

export const MARK = "apply-overrides.dev/known";
const MARK_PATH = ["metadata", "annotations", MARK];
/** No resource has this key. kustomize prints the path of a test that fails. */
const FAILING_PATH = ["a resource is new or renamed, so run apply-overrides compile again"];

/** It runs last, since the patches for a whole kind go by the mark. */
export const UNMARK: Patch = {
  target: { annotationSelector: MARK },
  text: commentLine("Take the marks off.") + operationText("remove", MARK_PATH),
};

/** The kinds that run pods, that the config changes, or that are in a namespace which it moves something out of. */
export function allowListKinds(plan: Plan): Set<string> {
  const left = namespacesLeftIn(plan);
  const listed = plan.present.filter(
    (resource) => templatesIn(resource).length > 0 || (left.includes(namespaceOf(resource)) && !isCrd(resource)),
  );
  const changed = plan.changed.map(({ before }) => before);
  return new Set([...WORKLOAD_KINDS, ...[...listed, ...changed].map(({ ref }) => ref.kind).sort()]);
}

/** As a target sees it, unless kustomize knows that the kind has none. */
function namespaceOf({ ref }: Resource): string {
  return ref.namespace ?? "default";
}

function namespacesLeftIn({ changed }: Plan): string[] {
  const moved = changed.filter(({ before, after }) => namespaceOf(before) !== namespaceOf(after));
  return [...new Set(moved.map(({ before }) => namespaceOf(before)))].sort();
}

/**
 * They run after the removals and before any rename. `exemptions` are annotation selectors, which a resource must meet to
 * fail the build.
 */
export function allowListPatches(
  plan: Plan,
  kinds: ReadonlySet<string>,
  targetOf: (resource: Resource) => Target,
  exemptions: readonly string[],
): Patch[] {
  const known = groupBy(
    plan.present.filter(({ ref }) => kinds.has(ref.kind)).map(targetOf),
    ({ kind, namespace = "" }) => `${kind} ${namespace}`,
  );
  const places = [...known.keys()].sort().map((key) => {
    const targets = known.get(key) ?? [];
    const [{ kind, namespace } = {}] = targets;
    const name = [...new Set(targets.map((target) => target.name))].sort().join("|");
    return { kind, place: { ...(namespace && { namespace }), name } };
  });
  // Kinds whose resources have the same names share a patch.
  const marks = groupsBy(places, ({ place }) => place).map((alike, index): Patch => {
    const target = { kind: alike.map(({ kind }) => kind).join("|"), ...alike[0].place };
    const comment = index === 0 ? commentLine("Mark what upstream had when this was compiled.") : "";
    return { target, text: comment + operationText("add", MARK_PATH, "") };
  });
  // kustomize drops local config from its output, and so does `render`.
  const annotationSelector = [`!${MARK}`, "!config.kubernetes.io/local-config", ...exemptions].join(",");
  const namespace = namespacesLeftIn(plan).map(literally).join("|");
  const watched = [{ kind: [...kinds].map(literally).join("|") }, ...(namespace ? [{ namespace }] : [])];
  const text = commentLine("Fail on anything else.") + operationText("test", FAILING_PATH, true);
  return [...marks, ...watched.map((target) => ({ target: { ...target, annotationSelector }, text }))];
}
