// Turns documents into resources and back. The items of a `*List` are resources, and return to their list.

import { asList, groupBy, isList, type Json, type Path, setIn } from "../core/json.ts";
import type { Document, Edits } from "../yaml/document.ts";
import { Manifest } from "./resource.ts";

function isResourceList(manifest: Manifest): boolean {
  return manifest.ref.kind.endsWith("List") && isList(manifest.peek(["items"]));
}

/** The resource at `base`, or all those inside it if it is a list. */
export function resourcesIn(document: Document, base?: Path): Manifest[] {
  const manifest = new Manifest(document, base);
  if (!isResourceList(manifest)) return [manifest];
  return asList(manifest.peek(["items"])).flatMap((_, index) =>
    resourcesIn(document, [...manifest.base, "items", index]),
  );
}

/** The `items` of the list at `base`, with only the given members, as they now are. */
export function itemsOf(document: Document, members: readonly Manifest[], base: Path = []): Json[] {
  const byIndex = groupBy(members, (member) => member.base[base.length + 1]);
  return asList(document.get([...base, "items"])).flatMap((item, index): Json[] => {
    const place = [...base, "items", index];
    const inside = byIndex.get(index) ?? [];
    const [first] = inside;
    if (first?.base.length === place.length) return [first.peek([]) ?? null];
    if (!isResourceList(new Manifest(document, place))) return [];
    return [setIn(item, ["items"], itemsOf(document, inside, place)) ?? null];
  });
}

/** The text of each document that the resources stand in, in order. */
export function printDocuments(resources: readonly Manifest[]): { document: Document; text: string }[] {
  return [...groupBy(resources, ({ document }) => document)].map(([document, members]) => {
    const [first] = members;
    const edits: Edits = first.base.length === 0 ? first.edits : new Map([["items", itemsOf(document, members)]]);
    return { document, text: document.print(edits) };
  });
}
