// The fields of a custom resource that its CRD fixes with the rule `self == oldSelf`. Other rules are not evaluated.

import { asList, asMap, canonical, child, equal, getIn, isList, isMap, type Json, sortedBy } from "../../core/json.ts";
import { versionIn } from "../../k8s/bundle.ts";
import type { Resource } from "../../kio/resource.ts";

const UNCHANGED = /^(?:self==oldSelf|oldSelf==self)$/;

const schemaBelow = (schema: Json | undefined, key: string) =>
  getIn(schema, ["properties", key]) ?? child(schema, "additionalProperties");

/** The value with its defaults, and in one order where the order of a list does not count. */
function comparable(value: Json, schema: Json | undefined): Json {
  if (isList(value)) {
    const entries = value.map((entry) => comparable(entry, child(schema, "items")));
    const isOrdered = (child(schema, "x-kubernetes-list-type") ?? "atomic") === "atomic";
    return isOrdered ? entries : sortedBy(entries, canonical);
  }
  if (!isMap(value)) return value;
  const keys = [...Object.keys(value), ...Object.keys(asMap(child(schema, "properties")))];
  return Object.fromEntries(
    keys.flatMap((key) => {
      const entry = child(value, key) ?? child(schemaBelow(schema, key), "default");
      return entry === undefined ? [] : [[key, comparable(entry, schemaBelow(schema, key))]];
    }),
  );
}

/** The server runs such a rule only where both sides have a value, and pairs a list's entries only by its map keys. */
function changesIn(field: string, before?: Json, after?: Json, schema?: Json): string[] {
  if (before === undefined || after === undefined || equal(before, after)) return [];
  const rules = asList(child(schema, "x-kubernetes-validations"));
  if (rules.some((entry) => UNCHANGED.test(String(child(entry, "rule")).replace(/\s/g, "")))) return [field];
  if (isMap(after))
    return Object.keys(after).flatMap((key) =>
      changesIn(field ? `${field}.${key}` : key, child(before, key), after[key], schemaBelow(schema, key)),
    );
  const keys = asList(child(schema, "x-kubernetes-list-map-keys"));
  if (keys.length === 0) return [];
  const idOf = (entry: Json) => keys.map((key) => child(entry, String(key))).join();
  const earlier = new Map(asList(before).map((entry) => [idOf(entry), entry]));
  return asList(after).flatMap((entry) =>
    changesIn(`${field}[${idOf(entry)}]`, earlier.get(idOf(entry)), entry, child(schema, "items")),
  );
}

export function fixedFieldChanges(before: Resource, after: Resource, crd: Resource): string[] {
  // A conversion may move any field.
  if (before.ref.apiVersion !== after.ref.apiVersion) return [];
  const version = versionIn(crd, after.ref);
  const schema = getIn(version, ["schema", "openAPIV3Schema"]);
  const ignored = getIn(version, ["subresources", "status"]) ? { status: null } : undefined;
  const contentOf = (resource: Resource) => comparable({ ...asMap(resource.get([])), ...ignored }, schema);
  return changesIn("", contentOf(before), contentOf(after), schema).filter(Boolean);
}
