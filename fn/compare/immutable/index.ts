// The changes that the API server will refuse, and how to make them all the same. No advice here loses any data.

import { Bundle } from "../../k8s/bundle.ts";
import type { Manifest, Resource } from "../../kio/resource.ts";
import type { Masker } from "../../redaction/mask.ts";
import type { Finding } from "../findings.ts";
import { isOrWasBuiltIn, removalOf } from "../removed-apis.ts";
import type { Upgrade } from "../upgrade.ts";
import { immutableChanges } from "./fields.ts";

export function refusedChanges({ after, changed }: Upgrade, losses: readonly Finding[], masker: Masker): Finding[] {
  const bundle = new Bundle(after);
  return changed.flatMap(({ old, now }) => {
    const risks = losses.filter(({ resource }) => resource === now.ref);
    return immutableChanges(withImpliedSelector(old), now, bundle.crdOf(now.ref)).map((field) => {
      // A stored version that a definition drops is one finding, in both lists.
      const loss = risks.find((risk) => risk.rule === "stored-version" && risk.field === field);
      // A field inside a list counts by the whole list.
      const path = field.replace(/\[.*/s, "").split(".");
      const params = [old, now].map((side) => masker.manifest(side).get(path) ?? null);
      const values = { old: params[0], new: masker.manifest(now, old).get(path) ?? null };
      const message = adviceOnRefusal(now, field, risks.length > 0);
      return loss ?? { rule: "immutable", params, resource: now.ref, field, ...values, message };
    });
  });
}

/** The API versions before `apps/v1` made a workload's selector from the labels of its pods, if it had none. */
function withImpliedSelector(manifest: Manifest): Manifest {
  const isImplied = removalOf(manifest.ref)?.successor === "apps/v1" && !manifest.get(["spec", "selector"]);
  const matchLabels = isImplied ? manifest.get(["spec", "template", "metadata", "labels"]) : undefined;
  return matchLabels ? manifest.with(["spec", "selector"], { matchLabels }) : manifest;
}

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

/** `isAtRisk` says that the resource is also a finding of `dataLosses`, so that to replace it would leave data behind. */
function adviceOnRefusal(resource: Resource, field: string, isAtRisk: boolean): string {
  const { kind } = resource.ref;
  if (isAtRisk && kind !== "CustomResourceDefinition")
    return `${KEEP_VALUE}; do not replace it while its data is at risk`;
  if (!isOrWasBuiltIn(resource)) return `${COPY_DATA}; its operator may delete whatever it has made for this one`;
  if (WORKLOAD.test(kind))
    return `${KEEP_SELECTOR}, or delete it and apply again, which stops its pods until the new ones start`;
  if (kind === "StatefulSet" && field === "spec.selector")
    return `${KEEP_SELECTOR}, or run kubectl delete --cascade=orphan on it, give its pods the new labels and apply again, which keeps its pods and claims`;
  if (kind === "Job" && field === "spec.template" && resource.get(["spec", "suspend"]) === true)
    return "delete it and apply again; from Kubernetes 1.36, a suspended Job takes other container resources in place";
  return ON_REFUSAL[kind] ?? `${KEEP_VALUE}, or delete it and apply again`;
}
