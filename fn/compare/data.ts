// What an upgrade may do to data, and how to make a change that the API server refuses. No advice here loses any data.

import { asList } from "../core/json.ts";
import { describeRef, type ResourceRef } from "../core/result.ts";
import { isCrd } from "../k8s/kinds.ts";
import { namespacePaths } from "../k8s/namespaces.ts";
import { isNamespacedKind } from "../k8s/types/index.ts";
import type { Resource } from "../kio/resource.ts";
import { droppedStoredVersion } from "./definitions.ts";
import type { Outputs } from "./outputs.ts";
import { isOrWasBuiltIn } from "./removed-apis.ts";

const KEEP = "keep it under additionalManifests";

/** What pruning deletes with a resource of each kind, and what to do first. */
const ON_LEAVING: Readonly<Record<string, string>> = {
  CustomResourceDefinition: `pruning it deletes every custom resource of its kind; ${KEEP} until none is left, or until something else installs it`,
  PersistentVolumeClaim: `pruning it may delete its volume; ${KEEP} until its data is copied`,
  PersistentVolume: `pruning it may delete its storage; ${KEEP} until its data is copied`,
  StatefulSet: `its claims are left behind or deleted, and a successor starts with empty ones; ${KEEP} until their data is copied`,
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

export interface DataLoss {
  readonly resource: ResourceRef;
  /** For a stored version that a definition drops, its field. */
  readonly field?: string;
  readonly message: string;
}

/** What pruning deletes with a resource. */
function consequenceOfLeaving(resource: Resource): string | undefined {
  const spec = (field: string) => resource.get(["spec", field]);
  if (resource.ref.kind === "StatefulSet" && spec("template") && asList(spec("volumeClaimTemplates")).length === 0)
    return `it has no claim templates, so only what its pods keep in their own volumes goes with it; if that matters, ${KEEP} until it is copied`;
  return isOrWasBuiltIn(resource) ? ON_LEAVING[resource.ref.kind] : undefined;
}

export function dataLosses(outputs: Outputs): DataLoss[] {
  const leaving = outputs.removed.flatMap((resource): DataLoss[] => {
    const consequence = consequenceOfLeaving(resource);
    const successor = outputs.successors.get(resource);
    const fate = successor ? `becomes ${describeRef(successor.ref)}, which is another object` : "leaves the output";
    return consequence ? [{ resource: resource.ref, message: `${fate}: ${consequence}` }] : [];
  });
  return [
    ...leaving,
    ...possibleMoves(outputs),
    ...outputs.changed.flatMap(({ earlier, output }) => (isCrd(output) ? droppedVersion(earlier, output) : [])),
  ];
}

/** A holder of data that names its namespace in one release only may have moved, unless the other names just that one. */
function possibleMoves({ before, after, changed }: Outputs): DataLoss[] {
  const namespacesIn = (side: readonly Resource[]) =>
    new Set(side.flatMap((resource) => namespacePaths(resource).map((path) => resource.get(path))));
  const holders = changed.filter(
    ({ earlier, output }) =>
      earlier.ref.namespace !== output.ref.namespace && consequenceOfLeaving(earlier) && isNamespacedKind(output.ref),
  );
  if (holders.length === 0) return [];
  const [oldNamespaces, newNamespaces] = [namespacesIn(before), namespacesIn(after)];
  return holders.flatMap(({ earlier, output }) => {
    const namespace = earlier.ref.namespace ?? output.ref.namespace;
    const [side, named] = earlier.ref.namespace ? ["new", newNamespaces] : ["old", oldNamespaces];
    const message = `names no namespace in the ${side} release; accept this if you apply that to ${namespace}. Otherwise it becomes another object: ${consequenceOfLeaving(earlier)}`;
    return named.size === 1 && named.has(namespace) ? [] : { resource: earlier.ref, message };
  });
}

function droppedVersion(before: Resource, after: Resource): DataLoss[] {
  const stored = droppedStoredVersion(before, after);
  if (!stored) return [];
  const message = `drops ${stored}, in which its custom resources are stored, so the API server will refuse it. Never delete the definition, which deletes them all. Back them up, go through a release that has both versions and converts between them, migrate the stored objects, take ${stored} out of status.storedVersions, and then upgrade`;
  return [{ resource: after.ref, field: `spec.versions[${stored}]`, message }];
}
