// Finds the entries that a patch drops by replacing a list which a CRD keys. Its author may have expected a merge.

import type { Json, Path } from "../core/json.ts";
import { asList, canonical, child, isList, isMap } from "../core/json.ts";
import { isSameEntry, stepsToEntry } from "./list-entries.ts";
import { isSchema } from "./schema-type.ts";
import type { Type } from "./types.ts";

export interface DroppedEntries {
  /** The list's place in the patch. */
  readonly path: Path;
  /** Each entry as a step of a path, such as `[host=b]`. */
  readonly entries: readonly string[];
}

/** What `$patch` asks for is not among them. */
export function droppedEntries(
  patch: Json,
  before: Json | undefined,
  after: Json | undefined,
  type: Type | undefined,
  path: Path,
): DroppedEntries[] {
  if (!isSchema(type) || before === undefined) return [];
  if (isMap(patch) && (patch.$patch ?? "merge") === "merge")
    return Object.entries(patch).flatMap(([key, item]) =>
      droppedEntries(item, child(before, key), child(after, key), type.below(key), [...path, key]),
    );
  if (!isList(patch) || patch.some((item) => canonical(item) === canonical({ $patch: "replace" }))) return [];
  const identityOf = (entry: Json) =>
    canonical(type.listKeys.length > 0 ? type.keyValuesOf(entry) : (child(entry, "name") ?? entry));
  const [old, kept] = [before, after].map((list) => new Map(asList(list).map((entry) => [identityOf(entry), entry])));
  const deletions = patch.filter((item) => child(item, "$patch") === "delete");
  const entries = (type.listKeys.length > 0 ? asList(before) : [])
    .filter((entry) => !kept?.has(identityOf(entry)))
    .filter(
      (entry) =>
        !deletions.some((item) =>
          isSameEntry(
            entry,
            item,
            Object.keys(item ?? {}).filter((key) => key !== "$patch"),
          ),
        ),
    )
    .map((entry) => stepsToEntry(entry, type.listKeys));
  const nested = patch.flatMap((item, index) =>
    droppedEntries(item, old?.get(identityOf(item)), kept?.get(identityOf(item)), type.below(0), [...path, index]),
  );
  return entries.length > 0 ? [{ path, entries }, ...nested] : nested;
}
