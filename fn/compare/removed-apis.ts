// The API versions that Kubernetes no longer serves, after its own migration guide.

import type { ResourceRef } from "../core/result.ts";
import { modelOf } from "../k8s/types/index.ts";

const WEBHOOKS = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

/** The API version, the kinds (all, if none is listed), the release that removed it, and what took its place. */
const REMOVED: readonly [apiVersion: string, kinds: string[], release: string, successor?: string][] = [
  ["apps/v1beta1", [], "1.16", "apps/v1"],
  ["apps/v1beta2", [], "1.16", "apps/v1"],
  ["extensions/v1beta1", ["Deployment", "DaemonSet", "ReplicaSet"], "1.16", "apps/v1"],
  ["extensions/v1beta1", ["NetworkPolicy"], "1.16", "networking.k8s.io/v1"],
  ["extensions/v1beta1", ["PodSecurityPolicy"], "1.16"],
  ["extensions/v1beta1", ["Ingress"], "1.22", "networking.k8s.io/v1"],
  ["networking.k8s.io/v1beta1", ["Ingress", "IngressClass"], "1.22", "networking.k8s.io/v1"],
  ["admissionregistration.k8s.io/v1beta1", WEBHOOKS, "1.22", "admissionregistration.k8s.io/v1"],
  ["apiextensions.k8s.io/v1beta1", [], "1.22", "apiextensions.k8s.io/v1"],
  ["apiregistration.k8s.io/v1beta1", [], "1.22", "apiregistration.k8s.io/v1"],
  ["certificates.k8s.io/v1beta1", ["CertificateSigningRequest"], "1.22", "certificates.k8s.io/v1"],
  ["coordination.k8s.io/v1beta1", ["Lease"], "1.22", "coordination.k8s.io/v1"],
  ["rbac.authorization.k8s.io/v1beta1", [], "1.22", "rbac.authorization.k8s.io/v1"],
  ["scheduling.k8s.io/v1beta1", ["PriorityClass"], "1.22", "scheduling.k8s.io/v1"],
  ["storage.k8s.io/v1beta1", ["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"], "1.22", "storage.k8s.io/v1"],
  ["autoscaling/v2beta1", [], "1.25", "autoscaling/v2"],
  ["batch/v1beta1", [], "1.25", "batch/v1"],
  ["discovery.k8s.io/v1beta1", [], "1.25", "discovery.k8s.io/v1"],
  ["events.k8s.io/v1beta1", [], "1.25", "events.k8s.io/v1"],
  ["node.k8s.io/v1beta1", [], "1.25", "node.k8s.io/v1"],
  ["policy/v1beta1", ["PodDisruptionBudget"], "1.25", "policy/v1"],
  ["policy/v1beta1", ["PodSecurityPolicy"], "1.25"],
  ["autoscaling/v2beta2", [], "1.26", "autoscaling/v2"],
  ["flowcontrol.apiserver.k8s.io/v1beta1", [], "1.26", "flowcontrol.apiserver.k8s.io/v1"],
  ["storage.k8s.io/v1beta1", ["CSIStorageCapacity"], "1.27", "storage.k8s.io/v1"],
  ["flowcontrol.apiserver.k8s.io/v1beta2", [], "1.29", "flowcontrol.apiserver.k8s.io/v1"],
  ["flowcontrol.apiserver.k8s.io/v1beta3", [], "1.32", "flowcontrol.apiserver.k8s.io/v1"],
];

/** Undefined if Kubernetes still serves the resource's API version, or never did. */
export function removalOf({ apiVersion, kind }: ResourceRef): { release: string; successor?: string } | undefined {
  const coversKind = (kinds: readonly string[]) => kinds.length === 0 || kinds.includes(kind);
  const row = REMOVED.find(([version, kinds]) => version === apiVersion && coversKind(kinds));
  return row && { release: row[2], successor: row[3] };
}

/** Whether the kind is one of Kubernetes' own, today or in the past. Another API group may have one of the same name. */
export function isOrWasBuiltIn({ ref }: { readonly ref: ResourceRef }): boolean {
  return modelOf(ref) !== undefined || removalOf(ref) !== undefined;
}
