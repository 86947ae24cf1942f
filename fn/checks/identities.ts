// Reports two resources that a new name or namespace has made one.

import { groupBy } from "../core/json.ts";
import { describeRef } from "../core/result.ts";
import type { Context } from "../engine/context.ts";
import { hasName } from "../k8s/names.ts";
import type { Resource } from "../kio/resource.ts";

export function checkIdentities(context: Context): void {
  const { journal, bundle } = context;
  const identityOf = (resource: Resource) => bundle.identityOf(resource);
  const originOf = (resource: Resource) => identityOf(journal.original(resource) ?? resource);
  const moved = context.resources.filter(
    (resource) => journal.changesIn(resource).length > 0 && originOf(resource) !== identityOf(resource),
  );
  if (moved.length === 0) return;
  const byIdentity = groupBy(context.resources.filter(hasName), identityOf);
  for (const [identity, [resource]] of groupBy(moved, identityOf)) {
    // Two that came with one identity were not made one by this config.
    if (new Set(byIdentity.get(identity)?.map(originOf)).size < 2) continue;
    const cause = journal.causeOf(resource, ["metadata", "name"], ["metadata", "namespace"]);
    const message = `there are now two of ${describeRef(resource.ref)}; rename one with edits, or drop one with remove`;
    context.report("error", "invalid-config", message, cause, { resource });
  }
}
