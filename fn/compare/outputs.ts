// The two outputs of a comparison, resource by resource.

import { groupBy } from "../core/json.ts";
import type { History, Outcome } from "../engine/outcome.ts";
import { Bundle } from "../k8s/bundle.ts";
import { markOf, withMark } from "../kio/bookkeeping.ts";
import { identityOf, type Manifest } from "../kio/resource.ts";
import { takePairsByKey } from "../pairing/likeness.ts";
import { pairResources } from "../pairing/pair-resources.ts";
import { sectionOf } from "../spec/lower.ts";
import { currentGroupOf } from "./removed-apis.ts";

export interface Outputs {
  readonly before: readonly Manifest[];
  readonly after: readonly Manifest[];
  /** The resources that a cluster would hold as one, and that differ. */
  readonly changed: readonly { readonly earlier: Manifest; readonly output: Manifest }[];
  readonly added: readonly Manifest[];
  readonly removed: readonly Manifest[];
  /** Those among `removed` and `added` that are one resource under two names, or in two namespaces. */
  readonly renamed: Outputs["changed"];
  /** What each old resource has become: the one with its identity, else the one that upstream has renamed it to. */
  readonly successors: ReadonlyMap<Manifest, Manifest>;
}

/** Each resource of the old run with its history in the new one, also where upstream has renamed it. */
export function pairHistories(before: Outcome, after: Outcome): Map<History, History> {
  const byUpstream = ({ histories }: Outcome) =>
    new Map(histories.flatMap((history) => (history.upstream ? [[history.upstream, history] as const] : [])));
  const [oldRuns, newRuns] = [byUpstream(before), byUpstream(after)];
  const { pairs } = pairResources([...oldRuns.keys()], [...newRuns.keys()]);
  return new Map(
    [...pairs].flatMap(([oldResource, newResource]) => {
      const [oldRun, newRun] = [oldRuns.get(oldResource), newRuns.get(newResource)];
      return oldRun && newRun ? [[oldRun, newRun] as const] : [];
    }),
  );
}

/** Pairs the resources that a cluster would hold as one, however each release spells them. */
function sameObjects(old: readonly Manifest[], now: readonly Manifest[]): Map<Manifest, Manifest> {
  const [left, right] = [new Set(old), new Set(now)];
  const pairs = takePairsByKey(left, right, identityOf);
  const bundle = new Bundle([...old, ...now]);
  const nameOf = (resource: Manifest) => `${currentGroupOf(resource)}/${resource.ref.kind}/${resource.ref.name}`;
  // The API server ignores the namespace of a cluster-scoped resource.
  const namespaceOf = (resource: Manifest) => (bundle.isClusterScoped(resource) ? "" : (resource.ref.namespace ?? ""));
  pairs.push(...takePairsByKey(left, right, (resource) => `${nameOf(resource)}/${namespaceOf(resource)}`));
  // A release may start or stop writing the namespace that it is applied to.
  for (const [earlier, output, another] of groupBy([...left, ...right], nameOf).values()) {
    if (!earlier || !output || another || !left.has(earlier) || !right.has(output)) continue;
    if (!earlier.ref.namespace || !output.ref.namespace) pairs.push([earlier, output]);
  }
  return new Map(pairs.map(([earlier, output]) => [output, earlier]));
}

export function pairOutputs(before: Outcome, after: Outcome, histories: ReadonlyMap<History, History>): Outputs {
  const distinct = ({ resources }: Outcome) => [
    ...new Map(resources.map((resource) => [identityOf(resource), resource])).values(),
  ];
  const [old, now] = [distinct(before), distinct(after)];
  const predecessors = sameObjects(old, now);
  const kept = now.flatMap((output) => {
    const earlier = predecessors.get(output);
    return earlier ? { earlier, output } : [];
  });
  const lasting = new Set(predecessors.values());
  const added = new Set(now.filter((resource) => !predecessors.has(resource)));
  const removed = new Set(old.filter((resource) => !lasting.has(resource)));
  const renamed = [...histories].flatMap(([{ after: earlier }, { after: output }]) =>
    earlier && output && removed.has(earlier) && added.has(output) ? { earlier, output } : [],
  );
  return {
    before: old,
    after: now,
    changed: kept.filter(({ earlier, output }) => !withoutVersionMark(earlier).equals(withoutVersionMark(output))),
    added: [...added],
    removed: [...removed],
    renamed,
    successors: new Map([...kept, ...renamed].map(({ earlier, output }) => [earlier, output])),
  };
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
