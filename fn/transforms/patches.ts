// `patches`: strategic merge, in the order given. The annotations by which hosts track a resource survive any patch.

import { formatPath } from "../core/field.ts";
import { asMap, asText, getIn, type JsonMap, mergeKeys, type Path } from "../core/json.ts";
import { attempt, Failure, type Result } from "../core/result.ts";
import { listSome } from "../core/suggest.ts";
import type { Context } from "../engine/context.ts";
import { locate } from "../engine/select/entries.ts";
import { selectResources } from "../engine/select/index.ts";
import { fitToType, reportViolations, withoutMisspelt } from "../engine/type-check.ts";
import { droppedEntries } from "../k8s/merge/dropped-entries.ts";
import { type PatchListener, patchField } from "../k8s/merge/strategic-merge.ts";
import { isSchema } from "../k8s/types/schema-type.ts";
import { keepBookkeeping } from "../kio/bookkeeping.ts";
import type { Resource } from "../kio/resource.ts";
import { checkType } from "../validation/check-types.ts";
import { guardingAccess } from "./open-lists.ts";

export function applyPatches(context: Context): void {
  for (const { entry, cause } of locate(context.config.spec.patches, ["patches"])) {
    if (!entry.merge) {
      context.conventions.applyOwnPatch(context, entry, cause);
      continue;
    }
    const targets = selectResources(context, "resource", () => true, entry.target, [...cause, "target"]);
    patchAll(context, targets, entry.merge, [...cause, "merge"]);
  }
}

function patchAll(context: Context, targets: readonly Resource[], merge: JsonMap, cause: Path): void {
  const patches = targets.map((resource) => fitPatch(context, resource, merge, cause));
  const violations = patches.flatMap((patch) => patch.violations);
  if (!reportViolations(context, violations, cause)) return;

  const failures: Result[] = [];
  // Each `$patch: delete` by its place in the patch, and those that have found their entry in any target.
  const [deletions, found] = [new Map<string, Path>(), new Set<string>()];
  function onDelete(path: Path, isFound: boolean): void {
    deletions.set(formatPath(path), path);
    if (isFound) found.add(formatPath(path));
  }
  for (const { resource, schema, fields } of patches) {
    const listener: PatchListener = {
      onDelete,
      onReplace(path, before, after) {
        // An empty list can only mean to clear, and a new command has no use for the old one's flags.
        const isNewCommand = /^(?:args|command)$/.test(String(path.at(-1))) && getIn(merge, path.with(-1, "command"));
        const entries = after.length === 0 || isNewCommand ? [] : droppedEntries(before, after);
        const message = `this replaces the whole list, and so drops ${listSome(entries)}; to keep upstream's entries, use add under edits; to replace them, add the entry {$patch: replace}`;
        if (entries.length > 0) context.report("stop", "replaced", message, [...cause, ...path], { resource });
      },
      onKeep(path, keys) {
        const message = `is merged by ${keys.join(" and ")}, as its CRD declares, where kustomize would replace it; to replace the list, add the entry {$patch: replace}`;
        context.report("warning", "replaced", message, [...cause, ...path], { resource });
      },
    };
    attempt(failures, () => {
      guardingAccess(context, resource, cause, () => {
        for (const [key, value] of fields) {
          const patched = patchField(resource, key, value, schema, listener);
          const kept = key === "metadata" ? keepBookkeeping(resource, patched) : patched;
          context.set(resource, [key], kept, [...cause, key]);
        }
      });
      // An earlier entry of this run may have deleted the same entry.
      for (const [key, value] of found.size < deletions.size ? fields : [])
        attempt([], () => patchField(context.journal.upstream(resource), key, value, schema, { onDelete }));
      const { apiVersion, kind, name } = resource.ref;
      const message = "removes the apiVersion, kind or name of a resource; to drop it, use remove";
      if (!apiVersion || !kind || !name) throw new Failure("invalid-config", message);
    });
  }
  for (const message of new Set(failures.map((failure) => failure.message)))
    context.report("error", "invalid-config", message, cause);
  const miss = "there is no such entry to delete; correct its key, or drop it";
  for (const [key, path] of deletions)
    if (!found.has(key)) context.unmatched(miss, [...cause, ...path], undefined, "absence");
}

/** The fields of the patch as they fit the resource's type, and what does not fit. */
function fitPatch({ config, bundle }: Context, resource: Resource, merge: JsonMap, cause: Path) {
  const { apiVersion, kind } = resource.ref;
  const type = bundle.typeOf({ apiVersion: asText(merge.apiVersion) ?? apiVersion, kind: asText(merge.kind) ?? kind });
  const fitted = fitToType(config, merge, type, cause);
  const upstream = Object.keys(merge).map((key) => [key, resource.get([key])] as const);
  const violations = checkType(fitted, type, mergeKeys({}, upstream));
  const fields = Object.entries(asMap(withoutMisspelt(fitted, violations)));
  return { resource, schema: isSchema(type) ? type : undefined, fields, violations };
}
