// What a type demands of a map or a list, and no single value shows: what is lacking, and what repeats.

import { canonical, child, isList, isMap, type Json } from "../core/json.ts";
import type { Bundle } from "../k8s/bundle.ts";
import { modelOf, requiredFieldsOf, type Type, typeBelow } from "../k8s/types/index.ts";
import { isSchema, type SchemaType } from "../k8s/types/schema-type.ts";
import { changedCollections, type TypedValue } from "../k8s/types/walk.ts";
import type { Resource } from "../kio/resource.ts";
import { violationsOf } from "./resources.ts";
import { brokenCount } from "./schema-bounds.ts";
import { repeatsIn, type Violation, violation } from "./violation.ts";

/** All that the server would refuse in a resource, but for the types of its values. */
export function allViolations(resource: Resource, bundle: Bundle): Violation[] {
  const keys = resource.keys().filter((key) => key !== "status");
  return [...violationsOf(resource), ...missingFieldViolations(resource, keys), ...customViolations(resource, bundle)];
}

/** The required fields that a built-in kind lacks, below these of its keys. */
export function missingFieldViolations(resource: Resource, keys: readonly string[], before?: Resource): Violation[] {
  return keys
    .map((key) => ({ type: typeBelow(modelOf(resource.ref), key), path: [key], before: before?.get([key]) }))
    .flatMap((part) => changedCollections({ ...part, value: resource.get(part.path) ?? null }))
    .flatMap(missingFields);
}

/** Empty with no CRD at hand. The schema of the parts that are as in `before` is not read. */
export function customViolations(resource: Resource, bundle: Bundle, before?: Resource): Violation[] {
  const { apiVersion, kind } = resource.ref;
  const served = bundle.servedVersions(resource.ref);
  if (!served) return [];
  if (!served.includes(apiVersion)) {
    const hint = served.length > 0 ? `use ${served.join(" or ")}` : "set served on one of its versions";
    return [violation(["apiVersion"], "the CRD of {} does not serve {}", hint, kind, apiVersion)];
  }
  const type = bundle.schemaOf(resource.ref);
  const changed = changedCollections({ value: resource.get([]) ?? null, type, path: [], before: before?.get([]) });
  const found = [...changed.flatMap(missingFields), ...changed.flatMap(entryViolations)];
  // The API server drops a status before it checks the rest.
  return found.filter(({ path }) => path[0] !== "status");
}

function missingFields({ value, type, path }: TypedValue): Violation[] {
  const isNullable = (field: Type | undefined) => isSchema(field) && field.keyword("nullable") === true;
  const hint = "add it, or check the name of the entry that was meant";
  return (type && isMap(value) ? requiredFieldsOf(type) : [])
    .filter((name) =>
      child(value, name) === null ? !isNullable(typeBelow(type, name)) : child(value, name) === undefined,
    )
    .map((name) => violation([...path, name], "{field} is required", hint));
}

function entryViolations({ value, type, path }: TypedValue): Violation[] {
  if (!isSchema(type) || value === null) return [];
  const count = brokenCount(type, isList(value) ? "Items" : "Properties", Object.keys(value).length, "entries");
  const identities = isList(value) ? value.map((entry) => identityIn(type, entry)) : [];
  return [
    ...(count ? [violation(path, `{field} ${count.rule}`, "its CRD says so", ...count.params)] : []),
    ...repeatsIn(identities).map((identity) => violation(path, "{field} has {} twice", "keep one", identity)),
  ];
}

/** What may stand only once in a list that is keyed, or is a set. */
function identityIn(list: SchemaType, entry: Json): string | undefined {
  if (list.keyword("x-kubernetes-list-type") === "set") return canonical(entry);
  const values = list.keyValuesOf(entry);
  return values.includes(null) ? undefined : list.listKeys.map((key, index) => `${key}=${values[index]}`).join(" and ");
}
