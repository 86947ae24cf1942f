// The fields that the API server will not change in place. test/hosts/immutable.test.ts holds them against a real one.

import type { Json } from "../core/json.ts";
import { asList, asMap, child, equal, mergeKeys } from "../core/json.ts";
import type { Resource } from "../kio/resource.ts";
import { metadataText } from "../kio/resource.ts";
import { isConfigMap, isCrd, isSecret } from "./kinds.ts";
import { hasName } from "./names.ts";
import { modelOf } from "./types.ts";

/** By kind, each field with the value that it has when it is absent. */
const FIELDS: Readonly<Record<string, Readonly<Record<string, Json>>>> = {
  Deployment: { "spec.selector": null },
  ReplicaSet: { "spec.selector": null },
  DaemonSet: { "spec.selector": null },
  StatefulSet: {
    "spec.selector": null,
    "spec.serviceName": "",
    "spec.podManagementPolicy": "OrderedReady",
    "spec.volumeClaimTemplates": [],
  },
  Job: {
    "spec.selector": null,
    "spec.template": null,
    "spec.completions": 1,
    "spec.completionMode": "NonIndexed",
    "spec.podFailurePolicy": null,
  },
  RoleBinding: { "roleRef.kind": null, "roleRef.name": null },
  ClusterRoleBinding: { "roleRef.name": null },
  Secret: { type: "Opaque" },
  PersistentVolumeClaim: {
    "spec.accessModes": null,
    "spec.storageClassName": null,
    "spec.volumeMode": "Filesystem",
    "spec.selector": null,
  },
  StorageClass: { provisioner: null, parameters: {}, reclaimPolicy: "Delete", volumeBindingMode: "Immediate" },
  CSIDriver: { "spec.attachRequired": true, "spec.volumeLifecycleModes": ["Persistent"] },
  PriorityClass: { value: 0, preemptionPolicy: "PreemptLowerPriority" },
  IngressClass: { "spec.controller": null },
  RuntimeClass: { handler: null },
  CustomResourceDefinition: { "spec.scope": null, "spec.names.kind": null },
};

const HOOKS = ["helm.sh/hook", "argocd.argoproj.io/hook"];
const DAY = 86_400;

/** A hook is deleted and made afresh, and a Job that cleans up after itself is gone by the next release. */
function isRecreated(resource: Resource): boolean {
  const lifetime = resource.ref.kind === "Job" ? resource.get(["spec", "ttlSecondsAfterFinished"]) : undefined;
  return (
    !hasName(resource) || HOOKS.some((key) => metadataText(resource, "annotations", key)) || Number(lifetime) < DAY
  );
}

/** A running pod takes new images, and nothing else in its containers. */
function podLayout(pod: Resource): Json {
  const spec = asMap(pod.get(["spec"]));
  const withoutImages = (list: Json | undefined) =>
    asList(list).map((container) => mergeKeys(asMap(container), [["image", undefined]]));
  return {
    ...spec,
    tolerations: null,
    activeDeadlineSeconds: null,
    containers: withoutImages(spec.containers),
    initContainers: withoutImages(spec.initContainers),
  };
}

/** The fields for which the API server refuses to turn one resource into the other. */
export function immutableChanges(before: Resource, after: Resource): string[] {
  const { kind } = after.ref;
  if (!modelOf(after.ref) || isRecreated(after)) return [];
  const isFrozen = (isConfigMap(before) || isSecret(before)) && before.get(["immutable"]) === true;
  const fields = { ...FIELDS[kind], ...(isFrozen && { data: {}, binaryData: {}, stringData: {}, immutable: false }) };
  const differs = (field: string, absent: Json) =>
    !equal(before.get(field.split(".")) ?? absent, after.get(field.split(".")) ?? absent);
  const found = Object.entries(fields).flatMap(([field, absent]) => (differs(field, absent) ? field : []));
  // An address that the new resource leaves out is kept, and one that the old left out was given by the cluster.
  if (kind === "Service" && after.get(["spec", "clusterIP"]) && differs("spec.clusterIP", ""))
    found.push("spec.clusterIP");
  if (kind === "Pod" && !equal(podLayout(before), podLayout(after))) found.push("spec");
  if (isCrd(after)) {
    const versions = (definition: Resource) => asList(definition.get(["spec", "versions"]));
    const stored = child(
      versions(before).find((version) => child(version, "storage") === true),
      "name",
    );
    if (stored && !versions(after).some((version) => child(version, "name") === stored))
      found.push(`spec.versions[${stored}]`);
  }
  return found;
}
