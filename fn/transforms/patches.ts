// `patches`: strategic merge, in the order given. The annotations by which hosts track a resource survive any patch.

import type { JsonMap, Path } from "../core/json.ts";
import { attempt, type Result } from "../core/result.ts";
import type { Context, Transform } from "../engine/context.ts";
import { locate } from "../engine/entries.ts";
import { selectResources } from "../engine/select.ts";
import { patchField } from "../k8s/strategic-merge.ts";
import { keepBookkeeping } from "../kio/bookkeeping.ts";
import { groupOf, type Resource } from "../kio/resource.ts";

export const patches: Transform = {
  sections: ["patches"],
  run(spec, context) {
    for (const { entry, cause } of locate(spec.patches, ["patches"])) {
      const faults: Result[] = [];
      for (const resource of selectResources(context, "resource", () => true, entry.target, [...cause, "target"])) {
        attempt(faults, () => patch(context, resource, entry.merge, [...cause, "merge"]));
      }
      for (const message of new Set(faults.map((fault) => fault.message)))
        context.report("error", "invalid-config", message, [...cause, "merge"]);
    }
  },
};

function patch(context: Context, resource: Resource, merge: JsonMap, cause: Path): void {
  const target = { kind: resource.ref.kind, group: groupOf(resource) };
  for (const [key, value] of Object.entries(merge)) {
    const patched = patchField(target, key, resource.get([key]), value);
    context.set(resource, [key], key === "metadata" ? keepBookkeeping(resource, patched) : patched, [...cause, key]);
  }
  const { apiVersion, kind, name } = resource.ref;
  if (!apiVersion || !kind || !name)
    context.report(
      "error",
      "invalid-config",
      "removes the apiVersion, kind or name of a resource; to drop it, use remove",
      cause,
    );
}
