import { groupBy } from "./json.ts";

/** The groups of items whose keys are equal as JSON, in order of first appearance. */
export function groupsBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => unknown): [Item, ...Item[]][] {
  return [...groupBy(items, (item) => JSON.stringify(keyOf(item))).values()];
}
