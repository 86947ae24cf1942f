// What an upgrade may do to data, and what to do first.

import { isEmpty, type Path, stringsIn } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import { describeRef } from "../core/result.ts";
import { autoscalerIndex, rangeOf } from "../k8s/autoscalers.ts";
import { namespacePaths } from "../k8s/namespaces.ts";
import { isNamespacedKind } from "../k8s/types/index.ts";
import { claimTemplatesOf, type Workload } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import { type Finding, identityParams } from "./findings.ts";
import { lostMounts } from "./mounts.ts";
import { isOrWasBuiltIn } from "./removed-apis.ts";
import type { Upgrade } from "./upgrade.ts";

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
  if (kind === "StatefulSet" && isEmpty(resource.get(["spec", "volumeClaimTemplates"]))) return undefined;
  return isOrWasBuiltIn(resource) && kind in ON_LEAVING ? kind : undefined;
}

export function dataLosses(upgrade: Upgrade): Finding[] {
  const leaving = upgrade.removed.flatMap((old) => {
    const [holder, successor] = [holderKindOf(old), upgrade.successors.get(old)?.ref];
    if (!holder) return [];
    const fate = successor ? `becomes ${describeRef(successor)}, which is another object` : "leaves the output";
    const params = { holder, successor: successor ? identityParams(successor) : null };
    return { rule: "pruned", params, resource: old.ref, message: `${fate}: ${ON_LEAVING[holder]}` };
  });
  const message =
    "no longer asks for storage, so its operator may start it empty; keep the old value with an edit until its data is copied";
  const dropped = upgrade.changed
    .filter(({ old, now }) => asksForStorage(old) && !asksForStorage(now))
    .map(({ now }) => ({ rule: "storage-dropped", params: null, resource: now.ref, message }));
  return [...leaving, ...possibleMoves(upgrade), ...dropped, ...workloadLosses(upgrade)];
}

function workloadLosses({ before, removed, workloads }: Upgrade): Finding[] {
  const leaving = new Set<Resource>(removed);
  const leavingClaims = removed.flatMap(({ ref }) => (ref.kind === "PersistentVolumeClaim" ? ref : []));
  const autoscalersOf = autoscalerIndex(before);
  return workloads.flatMap(({ old, now }) => {
    if (!old) return [];
    // A claim or a StatefulSet that leaves is a finding already. Once it is kept, its mounts have their turn.
    const mounts = lostMounts(old, now, ({ isFromTemplate, claim }) =>
      isFromTemplate
        ? leaving.has(old.resource)
        : leavingClaims.some(({ name, namespace }) => name === claim && namespace === old.resource.ref.namespace),
    );
    const most = Math.max(1, ...autoscalersOf(old).map((autoscaler) => rangeOf(autoscaler).max ?? 1));
    return [...mounts, ...(leaving.has(old.resource) ? [] : scaleDown(old, now.resource, most))];
  });
}

/** `most` is how many pods may run if the earlier release gives no number. One that stops giving it gets 1. */
function scaleDown(old: Workload, now: Resource, most: number): Finding[] {
  const policy = now.get(["spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"]);
  const [had, has] = [old.resource, now].map((side) => side.get(["spec", "replicas"]));
  if (policy !== "Delete" || claimTemplatesOf(old).length === 0 || had === has) return [];
  const [from, to] = [Number(had ?? most), Number(has ?? 1)];
  const message = `goes from ${from} to ${to} replicas under whenScaled: Delete, which deletes the claims of the pods that go; keep the old replicas, or set whenScaled to Retain, with an edit`;
  return to < from ? [{ rule: "scaled-down", params: { from, to }, resource: now.ref, message }] : [];
}

/** A holder of data that names its namespace in one release only may have moved, unless the other names just that one. */
function possibleMoves({ before, after, changed }: Upgrade): Finding[] {
  const namedIn = (resource: Resource) => namespacePaths(resource).map((path) => resource.get(path));
  const namespacesIn = memoize((side: readonly Resource[]) => new Set(side.flatMap(namedIn)));
  return changed.flatMap(({ old, now }) => {
    const holder = old.ref.namespace !== now.ref.namespace && holderKindOf(old);
    if (!holder || !isNamespacedKind(now.ref)) return [];
    const namespace = old.ref.namespace ?? now.ref.namespace ?? "";
    const [side, named] = old.ref.namespace ? ["new", namespacesIn(after)] : ["old", namespacesIn(before)];
    if (named.size === 1 && named.has(namespace)) return [];
    const message = `names no namespace in the ${side} release; accept this if you apply that to ${namespace}. Otherwise it becomes another object: ${ON_LEAVING[holder]}`;
    return { rule: "may-move", params: { holder, side, namespace }, resource: old.ref, message };
  });
}
