// Finds which resource of one bundle has become which of another: across a namespace move, a prefix and a hash suffix,
// and by content. What only looks alike stays unpaired.

import { child, groupBy } from "../core/json.ts";
import { isCrd, isNamespace } from "../k8s/kinds.ts";
import { workloadsIn } from "../k8s/workloads.ts";
import { groupOf, identityOf, type Manifest } from "../kio/resource.ts";
import { leavesOf, likeness, takeBestPairs, takePairsByKey } from "./likeness.ts";
import { ownData, rootOf } from "./meaning.ts";

export interface Pairing {
  /** Each resource of the first side that lives on, with what it has become. */
  readonly pairs: ReadonlyMap<Manifest, Manifest>;
  readonly gone: readonly Manifest[];
  readonly added: readonly Manifest[];
}

/** What kustomize appends to a generated name. */
const HASH_SUFFIX = /-[245-9bcdfghkmt]{10}$/;
/** How alike the content must be where the names are related, and where they are not. */
const ALIKE_WITH_NAME = 0.75;
const ALIKE = 0.85;
/** A resource with fewer values is like too many others. */
const MIN_LEAVES = 4;

function contentOf(manifest: Manifest): Set<string> {
  const { apiVersion: _, kind: _kind, metadata, ...body } = ownData(manifest);
  return leavesOf({
    ...body,
    labels: child(metadata, "labels") ?? null,
    annotations: child(metadata, "annotations") ?? null,
  });
}

function stem({ ref }: Manifest): string {
  return ref.name.replace(HASH_SUFFIX, "");
}

/** The change that turns most of the names into names of the other side, such as a prefix. */
function commonRenaming(
  left: ReadonlySet<Manifest>,
  right: ReadonlySet<Manifest>,
  kept: number,
): ((name: string) => string) | undefined {
  const byKind = groupBy(right, ({ ref }) => ref.kind);
  const sample = [...left].slice(0, 200);
  const votes = sample.flatMap((one) =>
    (byKind.get(one.ref.kind) ?? []).flatMap((other) => changeOfName(stem(one), stem(other)) ?? []),
  );
  const [[change, count] = ["", []]] = [...groupBy(votes, String)].sort((a, b) => b[1].length - a[1].length);
  // A prefix reaches nearly everything. A few names that share an ending are more often a second set of resources.
  if (count.length < 2 || (count.length * left.size) / sample.length < (left.size + kept) / 2) return undefined;
  const [from = "", prefix = "", suffix = ""] = change.split(" ");
  return (name) => prefix + (name.startsWith(from) ? name.slice(from.length) : name) + suffix;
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
  const contents = new Map<Manifest, Set<string>>();
  const content = (one: Manifest) =>
    contents.get(one) ?? contents.set(one, contentOf(one)).get(one) ?? new Set<string>();
  const alike = (a: Manifest, b: Manifest) => likeness(content(a), content(b));
  const byName = (name: (one: Manifest) => string) => (one: Manifest) => `${one.ref.kind} ${name(one)}`;
  const isRelated = (a: Manifest, b: Manifest) =>
    a.ref.kind === b.ref.kind && (groupOf(a) === groupOf(b) || rootOf(a).isBuiltIn);

  const pairs = takePairsByKey(left, right, identityOf);
  // Under one name in another namespace, it has moved if its neighbours have, or if it still holds much the same.
  const stayed = new Set(pairs.map(([one]) => one.ref.namespace));
  const hasMoved = (a: Manifest, b: Manifest) =>
    a.ref.namespace === b.ref.namespace || !stayed.has(a.ref.namespace) || !a.ref.namespace || alike(a, b) >= 0.5;
  const namesakes = groupBy([...left, ...right], byName(stem));
  for (const group of namesakes.values()) {
    const [own, others] = [left, right].map((side) => new Set(group.filter((one) => side.has(one))));
    if (own && others)
      pairs.push(
        ...takeBestPairs(own, others, (a, b) =>
          isRelated(a, b) && hasMoved(a, b) ? 1 + (group.length > 2 ? alike(a, b) : 0) : 0,
        ),
      );
  }
  for (const [a, b] of pairs) left.delete(a) && right.delete(b);

  const renamed = commonRenaming(left, right, pairs.filter(([one]) => !isCrd(one) && !isNamespace(one)).length);
  if (renamed)
    pairs.push(
      ...takePairsByKey(
        left,
        right,
        byName((one) => renamed(stem(one))),
        byName(stem),
      ),
    );
  const moves = new Map(pairs.map(([a, b]) => [a.ref.namespace, b.ref.namespace] as const).filter(([a, b]) => a !== b));
  const namespaceKey = (name: (one: Manifest) => string | undefined) => (one: Manifest) =>
    isNamespace(one) ? name(one) : undefined;
  pairs.push(
    ...takePairsByKey(
      left,
      right,
      namespaceKey(({ ref }) => moves.get(ref.name)),
      namespaceKey(({ ref }) => ref.name),
    ),
  );

  const families = groupBy(left, stem);
  const similar = takeBestPairs(new Set(left), new Set(right), (a, b) => {
    // A Deployment may have become a DaemonSet.
    const isRecast =
      a.ref.name === b.ref.name && [a, b].every((one) => rootOf(one).isBuiltIn && workloadsIn(one).length > 0);
    if ((!isRelated(a, b) && !isRecast) || isCrd(a) || isNamespace(a)) return 0;
    const sharesName = changeOfName(stem(a), stem(b)) !== undefined || stem(a).includes(stem(b));
    const score = alike(a, b);
    return score >= (sharesName ? ALIKE_WITH_NAME : ALIKE) && (sharesName || content(a).size >= MIN_LEAVES) ? score : 0;
  });
  // If a Deployment and its Service are simply gone, their Role is not the one that looks like it.
  const found = groupBy(similar, ([a]) => stem(a));
  for (const [a, b] of similar) {
    if (
      2 * (found.get(stem(a))?.length ?? 0) >= (families.get(stem(a))?.length ?? 0) &&
      left.delete(a) &&
      right.delete(b)
    )
      pairs.push([a, b]);
  }
  const become = new Map(pairs);
  return {
    pairs: new Map(before.flatMap((one) => (become.has(one) ? [[one, become.get(one) ?? one]] : []))),
    gone: [...left],
    added: [...right],
  };
}
