// JSON Patch (RFC 6902) and JSON Merge Patch (RFC 7386), which know nothing of a value's type.

import { applyPatch, type Operation } from "rfc6902";
import { asMap, child, isMap, type Json, type JsonMap, mergeKeys } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";

export function applyMergePatch(before: Json | undefined, patch: Json): Json | undefined {
  if (!isMap(patch)) return patch ?? undefined;
  const updates = Object.entries(patch).map(([key, part]) => [key, applyMergePatch(child(before, key), part)] as const);
  return mergeKeys(asMap(before), updates);
}

/** Throws a Failure at the first operation that does not apply. The library's own messages quote values, which may be secret. */
export function applyJsonPatch(before: JsonMap, operations: readonly Json[]): JsonMap {
  const copyOf = (value: JsonMap): JsonMap => JSON.parse(JSON.stringify(value));
  const result = copyOf(before);
  for (const [index, operation] of operations.entries()) {
    const { op, path } = asMap(operation);
    // The library lets a `replace` pass at a list's index such as `-`, and then changes nothing.
    const error = (op === "replace" && errorOf(copyOf(result), { op: "remove", path })) || errorOf(result, operation);
    if (error) throw new Failure("invalid-config", `operation ${index + 1} ${explain(error)}`);
  }
  return result;
}

/** Applies one operation in place. The library returns most errors, and throws for a malformed path. */
function errorOf(value: JsonMap, operation: unknown): Error | null | undefined {
  // This loads the library, whose failure to load is no error of the patch.
  const apply = applyPatch;
  try {
    return apply(value, [operation as Operation])[0];
  } catch (error) {
    return error as Error;
  }
}

function explain(error: Error): string {
  if (error.name === "TestError") return "tests for another value than the resource has; check it against this release";
  if (error.name === "MissingError" && "path" in error)
    return `finds no place at ${error.path}; correct the path, or add what is missing first`;
  return "is malformed; give it an op, a path such as /spec/replicas, and the value or from that the op needs";
}
