// Finds which resource of one bundle has become which of another: across a namespace move, a prefix and a hash suffix,
// and by content. What only looks alike stays unpaired.

import { asMap, groupBy } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import { isCrd, isNamespace } from "../k8s/kinds.ts";
import { HASH_SUFFIX } from "../k8s/names.ts";
import { templatesIn } from "../k8s/workloads.ts";
import { groupOf, identityOf, type Manifest } from "../kio/resource.ts";
import { inOrderOf, leavesOf, likeness, takeBestPairs, takePairsByKey } from "./likeness.ts";
import { ownData } from "./meaning.ts";

export interface Pairing {
  /** Each resource of the first side that lives on, with what it has become. */
  readonly pairs: ReadonlyMap<Manifest, Manifest>;
  readonly gone: readonly Manifest[];
  readonly added: readonly Manifest[];
}

// The share of their values that two resources must have in common. These are judgements, not measurements: the less the
// names say, the more the content must. They err high, since an unpaired resource only makes the config longer, while a
// wrong pair would carry one resource's upgrades into another.
/** With the same name in another namespace, it is enough that half is left. */
const LIKENESS_IF_SAME_NAME = 0.5;
/** With a name that contains the other, one value in four may differ. */
const LIKENESS_IF_RELATED_NAME = 0.75;
/** With unrelated names, the bar must clear the boilerplate that any two resources of one kind share. */
const LIKENESS_IF_OTHER_NAME = 0.85;
/** A resource with fewer values is like too many others to be paired by content alone. */
const MIN_LEAVES = 4;
/** Each name is compared with all of its kind. A common prefix shows in a sample, which keeps that linear. */
const NAMES_SAMPLED = 32;
/** A bundle that takes no more comparisons of names than this is not sampled. */
const NAMES_COMPARED = 40_000;

/** Whether the group is one of Kubernetes' own, between which kinds have moved. */
function isBuiltIn(resource: Manifest): boolean {
  return /^(?:\w*|(?!.*networking)[\w.]+\.k8s\.io)$/.test(groupOf(resource)) && resource.ref.kind !== "Ingress";
}

function contentOf(manifest: Manifest): Set<string> {
  const { apiVersion: _, kind: _kind, metadata, ...body } = ownData(manifest);
  const { labels = null, annotations = null } = asMap(metadata);
  return leavesOf({ ...body, labels, annotations });
}

/** A ClusterRole may be narrowed to a Role, as may a ClusterIssuer, and a Deployment may become a StatefulSet. */
function kindFamilyAndName(resource: Manifest): string {
  const { kind, name } = resource.ref;
  const isWorkload = /^(?:Deployment|DaemonSet|StatefulSet)$/.test(kind) && isBuiltIn(resource);
  return `${isWorkload ? "workload" : `${groupOf(resource)} ${kind.replace(/^Cluster/, "")}`} ${name}`;
}

function unhashedName({ ref }: Manifest): string {
  return ref.name.replace(HASH_SUFFIX, "");
}

/** The change that turns most of the names into names of the other side, such as a prefix. */
function commonRenaming(left: Set<Manifest>, right: Set<Manifest>, kept: number) {
  const byKind = groupBy(right, ({ ref }) => ref.kind);
  const stride = left.size * right.size > NAMES_COMPARED ? Math.ceil(left.size / NAMES_SAMPLED) : 1;
  const sample = [...left].filter((_, index) => index % stride === 0);
  const votes = sample.flatMap((resource) => {
    const others = byKind.get(resource.ref.kind) ?? [];
    return others.flatMap((other) => changeOfName(unhashedName(resource), unhashedName(other)) ?? []);
  });
  const [[change, voters] = ["", []]] = [...groupBy(votes, String)].sort((a, b) => b[1].length - a[1].length);
  // A prefix reaches nearly everything. A few names that share an ending are more often a second set of resources.
  if (voters.length < 2 || (voters.length * left.size) / sample.length < (left.size + kept) / 2) return undefined;
  const [from = "", prefix = "", suffix = ""] = change.split(" ");
  return (name: string) => prefix + (name.startsWith(from) ? name.slice(from.length) : name) + suffix;
}

/** `FROM PREFIX SUFFIX`: what the old name loses at its start, and what it gains at each end. */
function changeOfName(old: string, now: string): string | undefined {
  const at = now.indexOf(old);
  if (at !== -1) return ` ${now.slice(0, at)} ${now.slice(at + old.length)}`;
  const tail = [...old.matchAll(/-/g)].map(({ index }) => old.slice(index)).find((ending) => now.endsWith(ending));
  return tail && `${old.slice(0, -tail.length)} ${now.slice(0, -tail.length)} `;
}

export function pairResources(before: readonly Manifest[], after: readonly Manifest[]): Pairing {
  const [left, right] = [new Set(before), new Set(after)];
  const content = memoize(contentOf);
  const alike = (a: Manifest, b: Manifest) => likeness(content(a), content(b));
  const kindAndName = (resource: Manifest, name = unhashedName(resource)) => `${resource.ref.kind} ${name}`;
  const isRelated = (a: Manifest, b: Manifest) =>
    a.ref.kind === b.ref.kind && (groupOf(a) === groupOf(b) || isBuiltIn(a));

  const pairs = takePairsByKey(left, right, identityOf);
  const take = ([a, b]: [Manifest, Manifest]) => left.delete(a) && right.delete(b) && pairs.push([a, b]);
  // A namesake in another namespace is the same resource if its neighbours have moved too, or its content is alike.
  const stayed = new Set(pairs.map(([resource]) => resource.ref.namespace));
  const hasMoved = (a: Manifest, b: Manifest) =>
    a.ref.namespace === b.ref.namespace ||
    !stayed.has(a.ref.namespace) ||
    !a.ref.namespace ||
    alike(a, b) >= LIKENESS_IF_SAME_NAME;
  for (const group of groupBy([...left, ...right], kindAndName).values()) {
    const among = (side: Set<Manifest>) => new Set(group.filter((resource) => side.has(resource)));
    const score = (a: Manifest, b: Manifest) =>
      isRelated(a, b) && hasMoved(a, b) ? 1 + (group.length > 2 ? alike(a, b) : 0) : 0;
    takeBestPairs(among(left), among(right), score).forEach(take);
  }

  const renamed = commonRenaming(left, right, pairs.filter(([old]) => !isCrd(old) && !isNamespace(old)).length);
  if (renamed)
    pairs.push(...takePairsByKey(left, right, (old) => kindAndName(old, renamed(unhashedName(old))), kindAndName));
  const moves = new Map(pairs.map(([a, b]) => [a.ref.namespace, b.ref.namespace] as const).filter(([a, b]) => a !== b));
  const movedTo = (old: Manifest) => (isNamespace(old) ? moves.get(old.ref.name) : undefined);
  pairs.push(...takePairsByKey(left, right, movedTo, (now) => (isNamespace(now) ? now.ref.name : undefined)));

  // Namesakes of one kind have had their turn above.
  const recast = takePairsByKey(new Set(left), new Set(right), kindFamilyAndName);
  recast.filter(([a, b]) => a.ref.kind !== b.ref.kind).forEach(take);

  const families = groupBy(left, unhashedName);
  const scoreOf = (a: Manifest, b: Manifest) => {
    // A Deployment may have become a DaemonSet.
    const hasNewKind =
      a.ref.name === b.ref.name && [a, b].every((resource) => isBuiltIn(resource) && templatesIn(resource).length > 0);
    if ((!isRelated(a, b) && !hasNewKind) || isCrd(a) || isNamespace(a)) return 0;
    const sharesName =
      changeOfName(unhashedName(a), unhashedName(b)) !== undefined || unhashedName(a).includes(unhashedName(b));
    const score = alike(a, b);
    if (sharesName) return score >= LIKENESS_IF_RELATED_NAME ? score : 0;
    return score >= LIKENESS_IF_OTHER_NAME && content(a).size >= MIN_LEAVES ? score : 0;
  };
  const traitsOf = (resource: Manifest) => [
    unhashedName(resource),
    ...Array.from(content(resource), (leaf) => `${resource.ref.kind} ${leaf}`),
  ];
  const similar = takeBestPairs(new Set(left), new Set(right), scoreOf, traitsOf);
  // Resources that share a name are renamed together. If fewer than half of them found a partner, the rest were
  // removed, and those partners only look alike.
  for (const [name, found] of groupBy(similar, ([old]) => unhashedName(old)))
    if (2 * found.length >= (families.get(name)?.length ?? 0)) found.forEach(take);
  return { pairs: inOrderOf(before, pairs), gone: [...left], added: [...right] };
}

/** The pairing in which each of these pairs is one resource that has gone and another that has come. */
export function withoutPairs({ pairs, gone, added }: Pairing, parted: readonly [Manifest, Manifest][]): Pairing {
  const partners = new Map(parted);
  return {
    pairs: new Map([...pairs].filter(([resource]) => !partners.has(resource))),
    gone: [...gone, ...partners.keys()],
    added: [...added, ...partners.values()],
  };
}
