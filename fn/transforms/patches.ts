// `patches`: strategic merge, in the order given. The annotations by which hosts track a resource survive any patch.

import { formatPath } from "../core/field.ts";
import type { JsonMap, Path } from "../core/json.ts";
import { asMap } from "../core/json.ts";
import type { Result } from "../core/result.ts";
import { attempt, Failure } from "../core/result.ts";
import type { Context, Transform } from "../engine/context.ts";
import { locate } from "../engine/entries.ts";
import { selectResources } from "../engine/select.ts";
import { reportViolations, withoutMisspelt } from "../engine/type-check.ts";
import type { TypeViolation } from "../k8s/check-types.ts";
import { checkType } from "../k8s/check-types.ts";
import { patchField } from "../k8s/strategic-merge.ts";
import { modelOf } from "../k8s/types.ts";
import { keepBookkeeping } from "../kio/bookkeeping.ts";
import type { Resource } from "../kio/resource.ts";

export const patches: Transform = {
  sections: ["patches"],
  run(spec, context) {
    for (const { entry, cause } of locate(spec.patches, ["patches"])) {
      const targets = selectResources(context, "resource", () => true, entry.target, [...cause, "target"]);
      patchAll(context, targets, entry.merge, [...cause, "merge"]);
    }
  },
};

function violationsOf(resource: Resource, merge: JsonMap): TypeViolation[] {
  const shipped = Object.fromEntries(
    Object.keys(merge)
      .map((key) => [key, resource.get([key])])
      .filter(([, value]) => value !== undefined),
  );
  return checkType(merge, modelOf(resource.ref), shipped);
}

function patchAll(context: Context, targets: readonly Resource[], merge: JsonMap, cause: Path): void {
  const checked = targets.map((resource) => ({ resource, violations: violationsOf(resource, merge) }));
  if (
    !reportViolations(
      context,
      checked.flatMap(({ violations }) => violations),
      cause,
    )
  )
    return;

  const failures: Result[] = [];
  const deletions = new Map<string, { path: Path; isFound: boolean }>();
  function onDelete(path: Path, isFound: boolean): void {
    if (!deletions.get(formatPath(path))?.isFound) deletions.set(formatPath(path), { path, isFound });
  }
  for (const { resource, violations } of checked) {
    attempt(failures, () => {
      for (const [key, value] of Object.entries(asMap(withoutMisspelt(merge, violations)))) {
        const patched = patchField(resource, key, value, onDelete);
        context.set(resource, [key], key === "metadata" ? keepBookkeeping(resource, patched) : patched, [
          ...cause,
          key,
        ]);
      }
      const { apiVersion, kind, name } = resource.ref;
      if (!apiVersion || !kind || !name)
        throw new Failure(
          "invalid-config",
          "removes the apiVersion, kind or name of a resource; to drop it, use remove",
        );
    });
  }
  for (const message of new Set(failures.map((failure) => failure.message)))
    context.report("error", "invalid-config", message, cause);
  for (const { path, isFound } of deletions.values())
    if (!isFound)
      context.alreadyAbsent("there is no such entry to delete; correct its key, or drop it", [...cause, ...path]);
}
