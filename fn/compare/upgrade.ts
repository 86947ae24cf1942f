// The two outputs of a comparison, and which resource or workload of the old has become which of the new.

import { asText, groupBy } from "../core/json.ts";
import type { History, Outcome } from "../engine/outcome.ts";
import { Bundle } from "../k8s/bundle.ts";
import { containersOf, templatesIn, type Workload } from "../k8s/workloads.ts";
import { markOf, withMark } from "../kio/bookkeeping.ts";
import { groupOf, identityOf, type Manifest, type Resource } from "../kio/resource.ts";
import { takePairsByKey } from "../pairing/likeness.ts";
import { pairResources } from "../pairing/pair-resources.ts";
import type { BundleChange } from "../relations/lost.ts";
import { sectionOf } from "../spec/lower.ts";
import { removalOf } from "./removed-apis.ts";

/** One resource in the old output and in the new. */
export type Pair<Side = Resource> = { readonly old: Side; readonly now: Side };

/** Each resource of the old run with its history in the new one, also where upstream has renamed it. */
export type Histories = ReadonlyMap<History, History>;
export type Upgrade = ReturnType<typeof upgradeOf>;

export function upgradeOf(oldRun: Outcome, newRun: Outcome) {
  const distinct = ({ resources }: Outcome) => [...new Map(resources.map((each) => [identityOf(each), each])).values()];
  const [before, after] = [distinct(oldRun), distinct(newRun)];
  const [removed, added] = [new Set(before), new Set(after)];
  const same = new Map(takeSameObjects(removed, added).map(([old, now]) => [now, old]));
  const kept = after.flatMap((now) => pairOf(same.get(now), now));
  const changed = kept.filter(({ old, now }) => !withoutVersionMark(old).equals(withoutVersionMark(now)));
  const histories = pairHistories(oldRun, newRun);
  const renamed = [...histories]
    .flatMap(([old, now]) => pairOf(old.after, now.after))
    .filter(({ old, now }) => removed.has(old) && added.has(now));
  const successors = new Map<Resource, Manifest>([...kept, ...renamed].map(({ old, now }) => [old, now]));
  return {
    before,
    after,
    histories,
    /** The resources that a cluster would hold as one, and that differ. */
    changed,
    added: [...added],
    removed: [...removed],
    /** Those among `removed` and `added` that are one resource under two names, or in two namespaces. */
    renamed,
    /** The resources of the new output that are added or changed. */
    touched: [...added, ...changed.map(({ now }) => now)],
    /** What each old resource has become: the one with its identity, else the one that upstream has renamed it to. */
    successors,
    predecessors: new Map<Resource, Manifest>([...kept, ...renamed].map(({ old, now }) => [now, old])),
    workloads: pairWorkloads({ before, after, successors }),
  };
}

function pairOf(old: Manifest | undefined, now: Manifest | undefined): Pair<Manifest>[] {
  return old && now ? [{ old, now }] : [];
}

export function pairHistories(before: Outcome, after: Outcome): Histories {
  const byUpstream = ({ histories }: Outcome) =>
    new Map(histories.flatMap((history) => (history.upstream ? [[history.upstream, history] as const] : [])));
  const [old, now] = [byUpstream(before), byUpstream(after)];
  const { pairs } = pairResources([...old.keys()], [...now.keys()]);
  return new Map(Array.from(pairs, ([from, to]) => [old.get(from) as History, now.get(to) as History]));
}

/** Takes out of the sets the resources that a cluster would hold as one, however each release spells them. */
function takeSameObjects(left: Set<Manifest>, right: Set<Manifest>): [Manifest, Manifest][] {
  const bundle = new Bundle([...left, ...right]);
  // The kinds of `extensions` moved to other groups, and their objects with them.
  const groupToday = (resource: Manifest) => removalOf(resource.ref)?.successor?.split("/")[0] ?? groupOf(resource);
  const nameOf = (resource: Manifest) => `${groupToday(resource)}/${resource.ref.kind}/${resource.ref.name}`;
  // The API server ignores the namespace of a cluster-scoped resource.
  const namespaceOf = (resource: Manifest) => (bundle.isClusterScoped(resource) ? "" : (resource.ref.namespace ?? ""));
  const pairs = [
    ...takePairsByKey(left, right, identityOf),
    ...takePairsByKey(left, right, (resource) => `${nameOf(resource)}/${namespaceOf(resource)}`),
  ];
  // A release may start or stop writing the namespace that it is applied to.
  for (const [old, now] of takePairsByKey(new Set(left), new Set(right), nameOf))
    if (!(old.ref.namespace && now.ref.namespace) && left.delete(old) && right.delete(now)) pairs.push([old, now]);
  return pairs;
}

/** Each new workload with the old one that it continues, also where its kind or its operator's version has changed. */
function pairWorkloads({ before, after, successors }: BundleChange) {
  const pairs: { old?: Workload; now: Workload }[] = after.flatMap(templatesIn).map((now) => ({ now }));
  const unpaired = new Set(before.flatMap(templatesIn));
  function pairBy(keyOf: (workload: Workload) => string): void {
    const candidates = groupBy([...unpaired].reverse(), keyOf);
    for (const pair of pairs) {
      pair.old ??= candidates.get(keyOf(pair.now))?.pop();
      if (pair.old) unpaired.delete(pair.old);
    }
  }
  const positions = new Map(after.map((resource, index) => [resource, index]));
  const positionOf = ({ resource }: Workload) => positions.get(successors.get(resource) ?? resource);
  pairBy((workload) => `${positionOf(workload)} ${workload.name}`);
  pairBy((workload) => `${positionOf(workload)}`);
  pairBy(({ resource, name }) => `${resource.ref.namespace} ${name}`);
  pairBy((workload) => `${workload.resource.ref.namespace} ${repositoriesOf(workload)}`);
  return pairs;
}

function repositoriesOf(workload: Workload): string[] {
  const images = containersOf(workload).map(({ path }) => asText(workload.resource.get([...path, "image"])) ?? "");
  return images.map((image) => image.replace(/(?::[\w.-]+)?(?:@.*)?$/, "")).sort();
}

/** The source mark holds the version, which is no change of the resource's own. */
export function withoutVersionMark(manifest: Manifest): Manifest {
  const mark = markOf(manifest);
  return mark?.version ? withMark(manifest, { owner: mark.owner }) : manifest;
}

/** Whether the config brought or made the resource. A release that it loads is upstream's. */
export function isConfigsOwn({ before, changes: [first] }: History): boolean {
  return !before && ["workloads", "additionalManifests"].includes(sectionOf(first?.cause.path[1]));
}
