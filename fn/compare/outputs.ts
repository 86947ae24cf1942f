// The two outputs of a comparison, resource by resource.

import type { History, Outcome } from "../engine/outcome.ts";
import { markOf, withMark } from "../kio/bookkeeping.ts";
import { identityOf, type Manifest } from "../kio/resource.ts";
import { pairResources } from "../pairing/pair-resources.ts";

export interface Outputs {
  readonly before: readonly Manifest[];
  readonly after: readonly Manifest[];
  /** The resources that a cluster would hold as one, and that differ. */
  readonly changed: readonly { readonly earlier: Manifest; readonly output: Manifest }[];
  readonly added: readonly Manifest[];
  readonly removed: readonly Manifest[];
  /** What each old resource has become: the one with its identity, else the one that upstream has renamed it to. */
  readonly successors: ReadonlyMap<Manifest, Manifest>;
}

/** Each resource of the old run with its history in the new one, also where upstream has renamed it. */
export function pairHistories(before: Outcome, after: Outcome): Map<History, History> {
  const byShipped = ({ histories }: Outcome) =>
    new Map(histories.flatMap((history) => (history.shipped ? [[history.shipped, history] as const] : [])));
  const [oldRuns, newRuns] = [byShipped(before), byShipped(after)];
  const { pairs } = pairResources([...oldRuns.keys()], [...newRuns.keys()]);
  return new Map(
    [...pairs].flatMap(([oldResource, newResource]) => {
      const [oldRun, newRun] = [oldRuns.get(oldResource), newRuns.get(newResource)];
      return oldRun && newRun ? [[oldRun, newRun] as const] : [];
    }),
  );
}

export function pairOutputs(before: Outcome, after: Outcome, histories: ReadonlyMap<History, History>): Outputs {
  const byIdentity = ({ resources }: Outcome) => new Map(resources.map((resource) => [identityOf(resource), resource]));
  const [old, now] = [byIdentity(before), byIdentity(after)];
  const only = (own: typeof old, other: typeof old) =>
    [...own].flatMap(([identity, resource]) => (other.has(identity) ? [] : resource));
  const kept = [...now].flatMap(([identity, output]) => {
    const earlier = old.get(identity);
    return earlier ? { earlier, output } : [];
  });
  const [added, removed] = [new Set(only(now, old)), new Set(only(old, now))];
  const renamed = [...histories].flatMap(([{ after: earlier }, { after: output }]) =>
    earlier && output && removed.has(earlier) && added.has(output) ? { earlier, output } : [],
  );
  return {
    before: [...old.values()],
    after: [...now.values()],
    changed: kept.filter(({ earlier, output }) => !withoutVersionMark(earlier).equals(withoutVersionMark(output))),
    added: [...added],
    removed: [...removed],
    successors: new Map([...kept, ...renamed].map(({ earlier, output }) => [earlier, output])),
  };
}

/** The source mark holds the version, which is no change of the resource's own. */
export function withoutVersionMark(manifest: Manifest): Manifest {
  const mark = markOf(manifest);
  return mark?.version ? withMark(manifest, { owner: mark.owner }) : manifest;
}
