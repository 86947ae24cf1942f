// What an upgrade may do to data, and how to make a change that the API server refuses. No advice here loses any data.

import { asList, asText, child } from "../core/json.ts";
import { describeRef, type ResourceRef } from "../core/result.ts";
import { isCrd } from "../k8s/kinds.ts";
import { modelOf } from "../k8s/types.ts";
import type { Resource } from "../kio/resource.ts";
import type { Outputs } from "./outputs.ts";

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

export function adviceOnRefusal({ kind }: ResourceRef): string {
  const cost = WORKLOAD.test(kind) ? ", which stops its pods until the new ones start" : "";
  return ON_REFUSAL[kind] ?? `${KEEP_VALUE}, or delete it and apply again${cost}`;
}

export interface DataLoss {
  readonly resource: ResourceRef;
  /** For a stored version that a definition drops, its field. */
  readonly field?: string;
  readonly message: string;
}

export function dataLosses({ removed, changed, successors }: Outputs): DataLoss[] {
  const leaving = removed.flatMap((resource): DataLoss[] => {
    // Another API group may have a kind of the same name.
    const consequence =
      modelOf(resource.ref) || isCrd(resource) || resource.ref.apiVersion.startsWith("apps/")
        ? ON_LEAVING[resource.ref.kind]
        : undefined;
    const successor = successors.get(resource);
    const fate = successor ? `becomes ${describeRef(successor.ref)}, which is another object` : "leaves the output";
    return consequence ? [{ resource: resource.ref, message: `${fate}: ${consequence}` }] : [];
  });
  return [
    ...leaving,
    ...changed.flatMap(({ earlier, output }) => (isCrd(output) ? droppedVersion(earlier, output) : [])),
  ];
}

function droppedVersion(before: Resource, after: Resource): DataLoss[] {
  const versionsOf = (definition: Resource) => asList(definition.get(["spec", "versions"]));
  const storedIn = (definition: Resource) =>
    asText(
      child(
        versionsOf(definition).find((version) => child(version, "storage") === true),
        "name",
      ),
    );
  const stored = storedIn(before);
  if (!stored || versionsOf(after).some((version) => child(version, "name") === stored)) return [];
  const message = `drops ${stored}, in which its custom resources are stored, so the API server will refuse it. Never delete the definition, which deletes them all. Apply one that has both versions, migrate the stored objects to ${storedIn(after) ?? "the new version"}, take ${stored} out of status.storedVersions, and then upgrade`;
  return [{ resource: after.ref, field: `spec.versions[${stored}]`, message }];
}
