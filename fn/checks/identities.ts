// Reports two resources that a new name or namespace has made one.

import type { Path } from "../core/json.ts";
import { groupBy } from "../core/json.ts";
import { describeRef } from "../core/result.ts";
import type { Context, Transform } from "../engine/context.ts";
import { hasName } from "../k8s/names.ts";
import type { Resource } from "../kio/resource.ts";

export const identityCheck: Transform = {
  sections: ["namespace", "patches", "edits"],
  run(_, context) {
    const moved = context.resources.filter((resource) => {
      const original = context.journal.causesIn(resource).length > 0 && context.journal.original(resource);
      return original && context.types.identityOf(original) !== context.types.identityOf(resource);
    });
    if (moved.length > 0) reportCollisions(context, moved);
  },
};

function causeOfIdentity({ journal }: Context, resource: Resource): Path | undefined {
  return journal.causeOf(resource, ["metadata", "name"]) ?? journal.causeOf(resource, ["metadata", "namespace"]);
}

function reportCollisions(context: Context, moved: readonly Resource[]): void {
  const identityOf = (resource: Resource) => context.types.identityOf(resource);
  const byIdentity = groupBy(context.resources.filter(hasName), identityOf);
  for (const [identity, [resource]] of groupBy(moved, identityOf)) {
    // Two that came with one identity were not made one by this config.
    const origins = new Set(byIdentity.get(identity)?.map((one) => identityOf(context.journal.original(one) ?? one)));
    if (!resource || origins.size < 2) continue;
    const message = `there are now two of ${describeRef(resource.ref)}; rename one with edits, or drop one with remove`;
    context.report("error", "invalid-config", message, causeOfIdentity(context, resource), { resource });
  }
}
