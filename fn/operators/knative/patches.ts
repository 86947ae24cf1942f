// The operator's shape of a `patches` entry: a strategic, merge or JSON patch as text, for exactly one resource.

import { asMap, equal, getIn, isList, isMap, type Json, type JsonMap, mergeKeys, type Path } from "../../core/json.ts";
import { attempt, Failure, type Result } from "../../core/result.ts";
import type { Context } from "../../engine/context.ts";
import { replaceContent } from "../../engine/merge.ts";
import { isOptional } from "../../engine/select/entries.ts";
import { checkExceptions, describeResourceMiss, findResources } from "../../engine/select/index.ts";
import { reportViolations, withoutMisspelt } from "../../engine/type-check.ts";
import { isCrd, isNamespace } from "../../k8s/kinds.ts";
import { applyJsonPatch, applyMergePatch } from "../../k8s/merge/json-patch.ts";
import { patchField } from "../../k8s/merge/strategic-merge.ts";
import type { Resource } from "../../kio/resource.ts";
import { guardingAccess } from "../../transforms/open-lists.ts";
import { checkType } from "../../validation/check-types.ts";
import { parseValue } from "../../yaml/embedded.ts";
import type { PatchEntry } from "./schema.ts";

type PatchType = NonNullable<PatchEntry["patch"]>["type"];

const IDENTITY = [["apiVersion"], ["kind"], ["metadata", "name"], ["metadata", "namespace"]];

export function applyOwnPatch(context: Context, { target, patch }: PatchEntry, cause: Path): void {
  if (!patch) return;
  const { spec, isReapplied } = context.config;
  const [content, contentCause] = [parseValue(patch.content) ?? null, [...cause, "patch", "content"]];
  const deletes = patch.type === "strategic" && asMap(content).$patch === "delete";
  const [resource, ...others] = findResources(context, target);
  checkExceptions(context, target, [...cause, "target"]);
  // The operator refuses to install unless there is exactly one, so neither of these is a mere warning.
  if (!resource) {
    if (!isOptional(spec, cause) && !(deletes && isReapplied))
      context.report("hazard", "unmatched", describeResourceMiss(context.resources, target), [...cause, "target"]);
    return;
  }
  if (others.length > 0) {
    const message = `fits ${others.length + 1} resources, and must fit one; add its namespace, or use merge in place of patch`;
    context.report("error", "invalid-config", message, [...cause, "target"]);
    return;
  }
  const failures: Result[] = [];
  attempt(failures, () => {
    if (!deletes) write(context, resource, patched(resource, patch.type, content), contentCause);
    else if (!isCrd(resource) && !isNamespace(resource)) context.remove(resource, cause);
    else throw invalid(`cannot delete a ${resource.ref.kind}, as with the operator; if you mean it, use remove`);
  });
  for (const { message } of failures) context.report("error", "invalid-config", message, contentCause, { resource });
}

function invalid(message: string): Failure {
  return new Failure("invalid-config", message);
}

function patched(resource: Resource, type: PatchType, content: Json): JsonMap {
  if (type !== "strategic" && JSON.stringify(content).includes('"$patch":'))
    throw invalid("holds $patch, which needs type: strategic");
  const before = asMap(resource.get([]));
  if (type === "json") {
    if (isList(content)) return applyJsonPatch(before, content);
    throw invalid("must be a list of operations, in valid YAML or JSON; a map needs type: strategic or merge");
  }
  if (!isMap(content)) throw invalid("must be a map, in valid YAML or JSON; a list of operations needs type: json");
  if (type === "merge") return asMap(applyMergePatch(before, content));

  const replaces = content.$patch === "replace";
  const fields = Object.entries(content).filter(([key]) => !(replaces && key === "$patch"));
  if (fields.some(([key]) => key.startsWith("$")))
    throw invalid("takes no directive at its top but $patch: delete and $patch: replace");
  const merged = fields.map(([key, value]) => {
    const part = replaces && isMap(value) ? { ...value, $patch: "replace" } : value;
    // As with the operator, a list with no merge key is replaced in silence.
    return [key, patchField(resource, key, part, undefined, { onDelete() {} })] as const;
  });
  if (!replaces) return mergeKeys(before, merged);
  const { apiVersion, kind, name, namespace } = resource.ref;
  const identity = { apiVersion, kind, metadata: { name, ...(namespace && { namespace }) } };
  return asMap(applyMergePatch(identity, mergeKeys({}, merged)));
}

/** Holds what the patch changed to the resource's type, and writes it. */
function write(context: Context, resource: Resource, after: JsonMap, cause: Path): void {
  const before = asMap(resource.get([]));
  const isChanged = (path: Path) => !equal(getIn(before, path), getIn(after, path));
  if (IDENTITY.some(isChanged)) throw invalid("cannot change the apiVersion, kind, name or namespace; use edits");
  const type = context.bundle.typeOf(resource.ref);
  const violations = checkType(after, type, before).filter(({ path }) => isChanged(path));
  if (!reportViolations(context, violations, cause)) return;
  const valid = asMap(withoutMisspelt(after, violations));
  guardingAccess(context, resource, cause, () => replaceContent(context, resource, valid, cause));
}
