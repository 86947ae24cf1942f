// What an upgrade may do to data, and how to make a change that the API server refuses. No advice here loses any data.

import { asList } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import { describeRef } from "../core/result.ts";
import { namespacePaths } from "../k8s/namespaces.ts";
import { isNamespacedKind } from "../k8s/types/index.ts";
import type { Resource } from "../kio/resource.ts";
import { defineRule, type Finding, identityParams } from "./findings.ts";
import type { Outputs } from "./outputs.ts";
import { isOrWasBuiltIn } from "./removed-apis.ts";

const KEEP = "keep it under additionalManifests";

/** What pruning deletes with a resource of each kind, and what to do first. */
const ON_LEAVING: Readonly<Record<string, string>> = {
  CustomResourceDefinition: `pruning it deletes every custom resource of its kind; ${KEEP} until none is left, or until something else installs it`,
  PersistentVolumeClaim: `pruning it may delete its volume; ${KEEP} until its data is copied`,
  PersistentVolume: `pruning it may delete its storage; ${KEEP} until its data is copied`,
  StatefulSet: `its claims are left behind or deleted, and a successor starts with empty ones; ${KEEP} until their data is copied`,
  "StatefulSet without claims": `it has no claim templates, so only what its pods keep in their own volumes goes with it; if that matters, ${KEEP} until it is copied`,
  Namespace: `pruning it deletes everything in it, also what this bundle does not ship; ${KEEP}, or let something else own it first`,
};

const KEEP_VALUE = "keep the old value with an edit";
const COPY_DATA = `${KEEP_VALUE}, or make one under another name and copy the data before this one goes`;

/** How to make a change that the API server refuses, for the kinds that hold data or an address. */
const ON_REFUSAL: Readonly<Record<string, string>> = {
  CustomResourceDefinition: `${KEEP_VALUE}, and ask upstream for a migration; deleting the definition deletes every custom resource of its kind`,
  PersistentVolumeClaim: COPY_DATA,
  PersistentVolume: COPY_DATA,
  Secret: COPY_DATA,
  ConfigMap: COPY_DATA,
  StatefulSet: `${KEEP_VALUE}, or run kubectl delete --cascade=orphan on it and apply again, which keeps its pods and claims; existing claims stay as they are`,
  Service: `${KEEP_VALUE}, or replace it, which gives it new addresses`,
  Job: "let it finish, then delete it and apply again, which runs it again",
  Pod: "copy what it keeps in its own volumes, then replace it",
};
const WORKLOAD = /^(?:Deployment|DaemonSet|ReplicaSet)$/;
const KEEP_SELECTOR = "keep the old selector, and its labels on the pods, with edits";

export function adviceOnRefusal(resource: Resource, field: string): string {
  const { kind } = resource.ref;
  if (!isOrWasBuiltIn(resource)) return `${COPY_DATA}; its operator may delete whatever it has made for this one`;
  if (WORKLOAD.test(kind))
    return `${KEEP_SELECTOR}, or delete it and apply again, which stops its pods until the new ones start`;
  if (kind === "StatefulSet" && field === "spec.selector")
    return `${KEEP_SELECTOR}, or run kubectl delete --cascade=orphan on it, give its pods the new labels and apply again, which keeps its pods and claims`;
  return ON_REFUSAL[kind] ?? `${KEEP_VALUE}, or delete it and apply again`;
}

/** The resource's key in `ON_LEAVING`; undefined if it holds no data. */
function holderKindOf(resource: Resource): string | undefined {
  const { kind } = resource.ref;
  const spec = (field: string) => resource.get(["spec", field]);
  if (kind === "StatefulSet" && spec("template") && asList(spec("volumeClaimTemplates")).length === 0)
    return "StatefulSet without claims";
  return isOrWasBuiltIn(resource) && kind in ON_LEAVING ? kind : undefined;
}

const pruned = defineRule("pruned", ({ holder, successor }: { holder: string; successor: string[] | null }) => {
  const [apiVersion = "", kind = "", namespace, name = ""] = successor ?? [];
  const fate = `becomes ${describeRef({ apiVersion, kind, namespace, name })}, which is another object`;
  return `${successor ? fate : "leaves the output"}: ${ON_LEAVING[holder]}`;
});

const mayMove = defineRule(
  "may-move",
  ({ holder, side, namespace }: Record<"holder" | "side" | "namespace", string>) =>
    `names no namespace in the ${side} release; accept this if you apply that to ${namespace}. Otherwise it becomes another object: ${ON_LEAVING[holder]}`,
);

export function dataLosses(outputs: Outputs): Finding[] {
  const leaving = outputs.removed.flatMap((resource) => {
    const [holder, successor] = [holderKindOf(resource), outputs.successors.get(resource)?.ref];
    const params = holder && { holder, successor: successor ? identityParams(successor) : null };
    return params ? { resource: resource.ref, ...pruned(params) } : [];
  });
  return [...leaving, ...possibleMoves(outputs)];
}

/** A holder of data that names its namespace in one release only may have moved, unless the other names just that one. */
function possibleMoves({ before, after, changed }: Outputs): Finding[] {
  const namespacesIn = memoize(
    (side: readonly Resource[]) =>
      new Set(side.flatMap((resource) => namespacePaths(resource).map((path) => resource.get(path)))),
  );
  return changed.flatMap(({ earlier, output }) => {
    const holder = earlier.ref.namespace !== output.ref.namespace && holderKindOf(earlier);
    if (!holder || !isNamespacedKind(output.ref)) return [];
    const namespace = earlier.ref.namespace ?? output.ref.namespace ?? "";
    const [side, resources] = earlier.ref.namespace ? ["new", after] : ["old", before];
    const named = namespacesIn(resources);
    return named.size === 1 && named.has(namespace)
      ? []
      : { resource: earlier.ref, ...mayMove({ holder, side, namespace }) };
  });
}
