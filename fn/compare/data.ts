// What an upgrade may do to data, and how to make a change that the API server refuses. No advice here loses any data.

import { type Path, stringsIn } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import { describeRef } from "../core/result.ts";
import { autoscalerIndex, rangeOf } from "../k8s/autoscalers.ts";
import { namespacePaths } from "../k8s/namespaces.ts";
import { isNamespacedKind } from "../k8s/types/index.ts";
import type { Workload } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import { defineRule, type Finding, identityParams } from "./findings.ts";
import { claimTemplatesOf, lostMounts, type Place } from "./mounts.ts";
import type { Outputs } from "./outputs.ts";
import { pairWorkloads } from "./pair-workloads.ts";
import { isOrWasBuiltIn } from "./removed-apis.ts";

const KEEP = "keep it under additionalManifests";

/** What pruning deletes with a resource of each kind, and what to do first. */
const ON_LEAVING: Readonly<Record<string, string>> = {
  CustomResourceDefinition: `pruning it deletes every custom resource of its kind; ${KEEP} until none is left, or until something else installs it`,
  PersistentVolumeClaim: `pruning it may delete its volume; ${KEEP} until its data is copied`,
  PersistentVolume: `pruning it may delete its storage; ${KEEP} until its data is copied`,
  StatefulSet: `its claims are left behind or deleted, and a successor starts with empty ones; ${KEEP} until their data is copied`,
  "custom resource": `it asks for storage, which its operator may delete with it; ${KEEP} until its data is copied`,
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

/** `isAtRisk` says that the resource is also a finding of `dataLosses`, so that to replace it would leave data behind. */
export function adviceOnRefusal(resource: Resource, field: string, isAtRisk: boolean): string {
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

const STORAGE_KEY = /storage|persisten|volume|pvc|disk/i;
const SIZE = /^\d+(?:\.\d+)?[MGTP]i?B?$/;

/** Whether a custom resource has a storage class, or a size below a key that speaks of storage. */
function asksForStorage(resource: Resource): boolean {
  if (isOrWasBuiltIn(resource)) return false;
  const texts = [...stringsIn(resource.get(["spec"]), ["spec"], (key) => /^(?:ephemeral|emptyDir)/i.test(key))];
  const isSwitchedOff = (path: Path) =>
    path.some((_, end) => resource.get([...path.slice(0, end), "enabled"]) === false);
  return texts.some(([path, text]) => {
    const isClass = /^storageClass(?:Name)?$/.test(String(path.at(-1)));
    return (isClass ? text !== "" : SIZE.test(text) && STORAGE_KEY.test(path.join())) && !isSwitchedOff(path);
  });
}

/** The resource's key in `ON_LEAVING`; undefined if it holds no data. */
function holderKindOf(resource: Resource): string | undefined {
  const { kind } = resource.ref;
  if (asksForStorage(resource)) return "custom resource";
  if (kind === "StatefulSet" && claimTemplatesOf({ resource }).length === 0) return undefined;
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

const storageDropped = defineRule(
  "storage-dropped",
  (_: null) => `no longer asks for storage, so its operator may start it empty; ${KEEP_VALUE} until its data is copied`,
);

function describePlace({ path, subPath, claim, type }: Place): string {
  return `${subPath && `${subPath} in `}${claim ? `the claim ${claim}` : `a volume of type ${type}`} at ${path}`;
}

const mountLost = defineRule(
  "mount-lost",
  ({ old, now }: { old: Place; now: Place | null }) =>
    `mounted ${describePlace(old)}, and now ${now ? `mounts ${describePlace(now)}` : "does not"}, so its pods may start without their data; keep the old volume and mount with edits until the data is moved`,
);

const scaledDown = defineRule(
  "scaled-down",
  ({ from, to }: Record<"from" | "to", number>) =>
    `goes from ${from} to ${to} replicas under whenScaled: Delete, which deletes the claims of the pods that go; keep the old replicas, or set whenScaled to Retain, with an edit`,
);

export function dataLosses(outputs: Outputs): Finding[] {
  const leaving = outputs.removed.flatMap((resource) => {
    const [holder, successor] = [holderKindOf(resource), outputs.successors.get(resource)?.ref];
    const params = holder && { holder, successor: successor ? identityParams(successor) : null };
    return params ? { resource: resource.ref, ...pruned(params) } : [];
  });
  const dropped = outputs.changed.flatMap(({ earlier, output }) =>
    asksForStorage(earlier) && !asksForStorage(output) ? { resource: output.ref, ...storageDropped(null) } : [],
  );
  return [...leaving, ...possibleMoves(outputs), ...dropped, ...workloadLosses(outputs)];
}

function workloadLosses(outputs: Outputs): Finding[] {
  const removed = new Set<Resource>(outputs.removed);
  const leavingClaims = outputs.removed.flatMap(({ ref }) => (ref.kind === "PersistentVolumeClaim" ? ref : []));
  const autoscalersOf = autoscalerIndex(outputs.before);
  return [...pairWorkloads(outputs)].flatMap(([workload, earlier]) => {
    if (!earlier) return [];
    const { namespace } = earlier.resource.ref;
    const isRemoved = removed.has(earlier.resource);
    // A claim or a StatefulSet that leaves is a finding already. Once it is kept, its mounts have their turn.
    const mounts = lostMounts(earlier, workload).filter(({ isFromTemplate, old }) =>
      isFromTemplate ? !isRemoved : !leavingClaims.some((ref) => ref.name === old.claim && ref.namespace === namespace),
    );
    const most = Math.max(1, ...autoscalersOf(earlier).map((autoscaler) => rangeOf(autoscaler).max ?? 1));
    const found = [
      ...mounts.map(({ old, now }) => mountLost({ old, now })),
      ...(isRemoved ? [] : scaleDown(earlier, workload, most)),
    ];
    return found.map((finding) => ({ resource: workload.resource.ref, ...finding }));
  });
}

/** `most` is how many pods may run if the earlier release gives no number. One that stops giving it gets 1. */
function scaleDown(earlier: Workload, workload: Workload, most: number) {
  const policy = workload.resource.get(["spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"]);
  const [old, now] = [earlier, workload].map(({ resource }) => resource.get(["spec", "replicas"]));
  if (policy !== "Delete" || claimTemplatesOf(earlier).length === 0 || old === now) return [];
  const [from, to] = [Number(old ?? most), Number(now ?? 1)];
  return to < from ? [scaledDown({ from, to })] : [];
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
