import { groupBy, type Json } from "./json.ts";
import { entryKey } from "./list-entries.ts";

/** One step from an old list to a new one. With only `before` the entry went, with only `after` it came. */
interface Aligned {
  readonly before?: number;
  readonly after?: number;
}

function identity(item: Json | undefined): string {
  return entryKey(item) ?? JSON.stringify(item);
}

/**
 * Pairs the entries of two lists in order: by name or equal content first, then nameless leftovers by position.
 * Every index of both lists appears once, ascending.
 */
export function align(before: readonly Json[], after: readonly Json[]): Aligned[] {
  const steps: Aligned[] = [];
  let [nextBefore, nextAfter] = [0, 0];
  while (nextBefore < before.length && before[nextBefore] === after[nextAfter])
    steps.push({ before: nextBefore++, after: nextAfter++ });
  const candidates = groupBy([...before.keys()].slice(nextBefore).reverse(), (index) => identity(before[index]));

  function fillGap(beforeEnd: number, afterEnd: number): void {
    while (nextBefore < beforeEnd && nextAfter < afterEnd) {
      if (entryKey(before[nextBefore]) || entryKey(after[nextAfter])) break;
      steps.push({ before: nextBefore++, after: nextAfter++ });
    }
    while (nextBefore < beforeEnd) steps.push({ before: nextBefore++ });
    while (nextAfter < afterEnd) steps.push({ after: nextAfter++ });
  }

  after.forEach((item, index) => {
    if (index < nextAfter) return;
    const queue = candidates.get(identity(item)) ?? [];
    let match = queue.pop();
    while (match !== undefined && match < nextBefore) match = queue.pop();
    if (match === undefined) return;
    fillGap(match, index);
    steps.push({ before: nextBefore++, after: nextAfter++ });
  });
  fillGap(before.length, after.length);
  return steps;
}
