// The changes that every resource of a kind gets alike, which need only one patch.

import { canonical, groupBy, groupsBy, type Path, sortedBy, startsWith } from "../core/json.ts";
import type { Manifest } from "../kio/resource.ts";
import type { ChangedResource } from "./plan.ts";

export type Change = Pick<ChangedResource, "guards" | "writes">;

/** Those changes, in the order of their kinds, and what is left for each resource, which must run first. */
export function splitByKind(changed: readonly ChangedResource[], present: readonly Manifest[]) {
  const converted = changed.flatMap(({ before, after }) => (before.ref.kind === after.ref.kind ? [] : [before, after]));
  const taken = new Set<unknown>();
  const sorted = sortedBy(changed, ({ before }) => before.ref.kind);
  const shared = [...groupBy(sorted, ({ before }) => before.ref.kind)].flatMap(([kind, steps]) => {
    const isOfKind = ({ ref }: Manifest) => ref.kind === kind;
    const resources = present.filter(isOfKind);
    const count = resources.length > 1 && !converted.some(isOfKind) ? resources.length : 0;
    const alike = groupsBy(sortedBy(steps.flatMap(partsOf), keyOf), keyOf).filter(({ length }) => length === count);
    for (const operation of alike.flat().flatMap(({ guards, writes }) => [...guards, ...writes])) taken.add(operation);
    return alike.length > 0 ? { kind, resources, ...joined(alike) } : [];
  });
  const isLeft = (operation: unknown) => !taken.has(operation);
  const own = changed.map((step) => ({
    ...step,
    guards: step.guards.filter(isLeft),
    writes: step.writes.filter(isLeft),
  }));
  return { shared, own };
}

/** A change in parts that do not touch each other: a list whose entries shift is one part, and so is all under a guard. */
function partsOf({ guards, writes }: Change): Change[] {
  const shifts = ({ op, path }: Change["writes"][number]) =>
    op !== "replace" && /^(?:\d+|-)$/.test(String(path.at(-1)));
  const roots = [
    ...guards.map(({ path }) => path),
    ...writes.map((write) => (shifts(write) ? write.path.slice(0, -1) : write.path)),
  ].sort((a, b) => a.length - b.length);
  const rootOf = ({ path }: { path: Path }) => roots.find((root) => startsWith(path, root));
  const guardsUnder = groupBy(guards, rootOf);
  return Array.from(groupBy(writes, rootOf), ([root, part]) => ({ guards: guardsUnder.get(root) ?? [], writes: part }));
}

function keyOf({ guards, writes }: Change): string {
  const operations = writes.map(({ op, path, value = null }) => [path, op, value]);
  return canonical([operations, guards.map(({ path, value }) => [path, value])]);
}

/** One of the copies of each part, with the causes of all. */
function joined(parts: readonly (readonly [Change, ...Change[]])[]): Change {
  return {
    guards: parts.flatMap(([first]) => first.guards),
    writes: parts.flatMap((copies) =>
      copies[0].writes.map((write, index) => ({
        ...write,
        causes: copies.flatMap(({ writes }) => writes[index]?.causes ?? []),
      })),
    ),
  };
}
