/** Gives the items under each of their keys, in order. The index is built when it is first asked. */
export function indexBy<Item>(
  items: readonly Item[],
  keysOf: (item: Item) => readonly (string | undefined)[],
): (key: string) => readonly Item[] {
  let index: Map<string | undefined, Item[]> | undefined;
  return (wanted) => {
    if (!index) {
      index = new Map();
      for (const item of items) {
        for (const key of new Set(keysOf(item))) {
          const list = index.get(key) ?? [];
          list.push(item);
          index.set(key, list);
        }
      }
    }
    return index.get(wanted) ?? [];
  };
}
