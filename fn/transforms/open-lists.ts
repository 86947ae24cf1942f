// Stops an edit or a patch that takes the last entry from a list for which empty means all.

import type { Path } from "../core/json.ts";
import type { Context } from "../engine/context.ts";
import { emptiedBetween, restrictionsIn, stillOpen } from "../k8s/merge/open-lists.ts";
import type { Resource } from "../kio/resource.ts";

/** Makes the writes of one entry to one resource. A later entry may still fill the list again, or drop its rule. */
export function guardingAccess(context: Context, resource: Resource, cause: Path, write: () => void): void {
  const before = restrictionsIn(resource);
  write();
  const emptied = emptiedBetween(before, restrictionsIn(resource));
  if (emptied.length === 0) return;
  context.checkLater(() => {
    for (const path of stillOpen(emptied, before, restrictionsIn(resource))) {
      const message = `this leaves ${path.at(-1)} empty, which allows all and not none; keep an entry there, or remove the whole rule`;
      context.report("hazard", "ambiguous", message, cause, { resource, path });
    }
  });
}
