// `patches`: strategic merge, in the order given. The annotations by which hosts track a resource survive any patch.

import { formatPath } from "../core/field.ts";
import type { JsonMap, Path } from "../core/json.ts";
import { asMap, asText } from "../core/json.ts";
import type { Result } from "../core/result.ts";
import { attempt, Failure } from "../core/result.ts";
import { listSome } from "../core/suggest.ts";
import type { Context, Transform } from "../engine/context.ts";
import { locate } from "../engine/entries.ts";
import { selectResources } from "../engine/select.ts";
import { fitToType, reportViolations, withoutMisspelt } from "../engine/type-check.ts";
import type { TypeViolation } from "../k8s/check-types.ts";
import { checkType } from "../k8s/check-types.ts";
import { droppedEntries } from "../k8s/dropped-entries.ts";
import { patchField } from "../k8s/strategic-merge.ts";
import type { Type } from "../k8s/types.ts";
import { typeBelow } from "../k8s/types.ts";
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

interface CheckedPatch {
  readonly resource: Resource;
  readonly type: Type | undefined;
  /** The patch as it fits the resource's type. */
  readonly fitted: JsonMap;
  readonly violations: readonly TypeViolation[];
}

function checkPatch({ config, types }: Context, resource: Resource, merge: JsonMap, cause: Path): CheckedPatch {
  const { apiVersion, kind } = resource.ref;
  const type = types.of({ apiVersion: asText(merge.apiVersion) ?? apiVersion, kind: asText(merge.kind) ?? kind });
  const fitted = asMap(fitToType(config, merge, type, cause));
  const shipped = Object.fromEntries(
    Object.keys(merge)
      .map((key) => [key, resource.get([key])])
      .filter(([, value]) => value !== undefined),
  );
  return { resource, type, fitted, violations: checkType(fitted, type, shipped) };
}

function reportDropped(context: Context, resource: Resource, entries: readonly string[], cause: Path): void {
  const message = `this replaces the whole list, and so drops ${listSome(entries)}; change one entry with an edit, or add the entry {$patch: replace} if that is meant`;
  context.report("warning", "replaced", message, cause, { resource });
}

function patchAll(context: Context, targets: readonly Resource[], merge: JsonMap, cause: Path): void {
  const checked = targets.map((resource) => checkPatch(context, resource, merge, cause));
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
  for (const { resource, type, fitted, violations } of checked) {
    attempt(failures, () => {
      for (const [key, value] of Object.entries(asMap(withoutMisspelt(fitted, violations)))) {
        const patched = patchField(resource, key, value, onDelete);
        for (const { path, entries } of droppedEntries(value, resource.get([key]), patched, typeBelow(type, key), [
          key,
        ]))
          reportDropped(context, resource, entries, [...cause, ...path]);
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
      context.unmatched(
        "there is no such entry to delete; correct its key, or drop it",
        [...cause, ...path],
        undefined,
        "absence",
      );
}
