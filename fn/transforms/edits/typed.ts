// Fits the values of an edit to the Kubernetes type of the place where they land, and checks them against it.

import type { Json, Path } from "../../core/json.ts";
import { asList, child, equal, isList, isMap, mapValues } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import type { Located } from "../../engine/entries.ts";
import { withoutMisspelt } from "../../engine/type-check.ts";
import type { TypeViolation } from "../../k8s/check-types.ts";
import { checkType, unknownField } from "../../k8s/check-types.ts";
import { patchStrategyOf } from "../../k8s/patch-strategies.ts";
import { isModel, typeAt, typeBelow } from "../../k8s/types.ts";
import type { Resource } from "../../kio/resource.ts";
import { holdsText } from "../../spec/conform.ts";
import { OPERATIONS } from "../../spec/edit-schema.ts";
import type { Edit } from "../../spec/schema.ts";
import { resolvePlain } from "../../yaml/scalars.ts";
import type { Place } from "./places.ts";

/** A number or boolean that lands where text is expected is taken as it was typed in the config. */
function spelt(value: Json, path: Path, spellingAt: (below: Path) => string | undefined, below: Path = []): Json {
  if (isList(value)) return value.map((item, index) => spelt(item, [...path, index], spellingAt, [...below, index]));
  if (isMap(value)) return mapValues(value, (item, key) => spelt(item, [...path, key], spellingAt, [...below, key]));
  if (value === null || typeof value === "string" || !holdsText(path)) return value;
  const typed = spellingAt(below);
  return typed !== undefined && resolvePlain(typed) === value ? typed : String(value);
}

/** The edit as it applies at a place in a resource, outside any embedded text, and what is wrong with it there. */
export function typedEdit(
  context: Context,
  { entry, cause }: Located<Edit>,
  resource: Resource,
  place: Place,
): { edit: Edit; violations: TypeViolation[] } {
  const operation = OPERATIONS.find((name) => entry[name] !== undefined) ?? "set";
  if (operation === "replace") return { edit: entry, violations: [] };
  const { path, value: shipped } = place;
  const spellingAt = (below: Path) => context.config.source.spelling(["spec", ...cause, operation, ...below]);
  const value = spelt(entry[operation] ?? null, path, spellingAt);
  const [parent = "", key] = [typeAt(resource, path.slice(0, -1)), path.at(-1)];
  const isUnknown = shipped === undefined && typeof key === "string" && isModel(parent) && !typeBelow(parent, key);
  const found = operation === "remove" ? [] : checkType(value, typeAt(resource, path), shipped);
  const violations = found.map((one) => ({ ...one, path: [operation, ...one.path] }));
  return {
    edit: { ...entry, [operation]: withoutMisspelt(value, found) },
    violations: isUnknown ? [unknownField(parent, key, ["path"])] : violations,
  };
}

/** The name of an entry to add that the list has already, with other content. It cannot have both. */
export function clashOf({ add = [] }: Edit, resource: Resource, { path, value }: Place): string | undefined {
  const key = patchStrategyOf(typeAt(resource, path.slice(0, -1)), String(path.at(-1)));
  const isRival = (a: Json, b: Json) =>
    isMap(a) && key && ["protocol", "whenUnsatisfiable", key].every((field) => child(a, field) === child(b, field));
  const lacking = add.filter((entry) => !asList(value).some((one) => equal(one, entry)));
  const clash = lacking.find((entry) => asList(value).some((one) => isRival(entry, one)));
  return clash === undefined ? undefined : `${key}=${child(clash, key ?? "")}`;
}
