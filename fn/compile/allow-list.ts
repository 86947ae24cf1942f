// Patches that fail the build on a resource which was not there when they were compiled.
//
// A target that matches nothing passes, so a new or renamed resource would escape the config in silence. The known
// resources therefore get a mark, those without it get a test that fails, and the marks come off again.

import { groupBy } from "../core/json.ts";
import { templatesIn, WORKLOAD_KINDS } from "../k8s/workloads.ts";
import { commentLine, operationText, type Patch } from "./patch-text.ts";
import type { Plan } from "./plan.ts";
import { literally, type Targets } from "./targets.ts";

export const MARK = "apply-overrides.dev/known";
const MARK_PATH = ["metadata", "annotations", MARK];
/** No resource has this key. kustomize prints the path of a test that fails. */
const FAILING_PATH = ["a resource is new or renamed, so run apply-overrides compile again"];

/** The kinds that run pods, and every other kind of which the config changes a resource. */
export function allowListKinds({ present, changed }: Plan): Set<string> {
  const workloads = present.filter((resource) => templatesIn(resource).length > 0);
  const listed = [...workloads, ...changed.map(({ before }) => before)];
  return new Set([...WORKLOAD_KINDS, ...listed.map(({ ref }) => ref.kind).sort()]);
}

/**
 * They run after the removals and before any rename. `exemptions` are annotation selectors, which a resource must meet to
 * be called.
 */
export function allowListPatches(
  { present }: Plan,
  kinds: ReadonlySet<string>,
  targets: Targets,
  exemptions: readonly string[],
): Patch[] {
  const known = groupBy(
    present.filter(({ ref }) => kinds.has(ref.kind)),
    (resource) => `${resource.ref.kind} ${targets.namespaceOf(resource) ?? ""}`,
  );
  const marks = [...known.keys()].sort().flatMap((key): Patch[] => {
    const resources = known.get(key) ?? [];
    const [first] = resources;
    if (!first) return [];
    const namespace = targets.namespaceOf(first);
    const target = {
      kind: literally(first.ref.kind),
      ...(namespace && { namespace: literally(namespace) }),
      name: [...new Set(resources.map((resource) => targets.nameOf(resource)))].sort().join("|"),
    };
    const text = commentLine("Mark what upstream had when this was compiled.") + operationText("add", MARK_PATH, "");
    return [{ target, text }];
  });
  const unknown = {
    kind: [...kinds].map(literally).join("|"),
    // kustomize drops local config from its output, and so does `render`.
    annotationSelector: [`!${MARK}`, "!config.kubernetes.io/local-config", ...exemptions].join(","),
  };
  return [
    ...marks,
    { target: unknown, text: commentLine("Fail on anything else.") + operationText("test", FAILING_PATH, true) },
    {
      target: { annotationSelector: MARK },
      text: commentLine("Take the marks off.") + operationText("remove", MARK_PATH),
    },
  ];
}
