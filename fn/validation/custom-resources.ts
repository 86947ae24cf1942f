// What the API server would refuse in a custom resource, and no single value shows: what is lacking, and what repeats.

import { fieldAt, formatField } from "../core/field.ts";
import type { Json, Path } from "../core/json.ts";
import { canonical, isList } from "../core/json.ts";
import { changedCollections, missingFields } from "../k8s/types/check-types.ts";
import type { ResourceTypes } from "../k8s/types/resource-types.ts";
import { brokenCount } from "../k8s/types/schema-bounds.ts";
import type { SchemaType } from "../k8s/types/schema-type.ts";
import { isSchema } from "../k8s/types/schema-type.ts";
import type { Resource } from "../kio/resource.ts";
import type { Refusal } from "./refusal.ts";
import { refusal, repeatsIn } from "./refusal.ts";
import { missingFieldRefusal } from "./resources.ts";

/** Empty with no CRD at hand. The parts that `other` has too are passed over, and their schema is not read. */
export function customRefusals(resource: Resource, types: ResourceTypes, other?: Resource): Refusal[] {
  const { apiVersion, kind } = resource.ref;
  const served = types.servedVersions(resource.ref);
  if (served && !served.includes(apiVersion)) {
    const hint = served.length > 0 ? `use ${served.join(" or ")}` : "set served on one of its versions";
    return [refusal(`the CRD of ${kind} does not serve ${apiVersion}`, hint, ["apiVersion"])];
  }
  const root = types.schemaOf(resource.ref);
  if (!root) return [];
  const [value, shipped] = [resource.get([]), other?.get([])];
  const missing = Array.from(missingFields(value, root, [], shipped), (path) => missingFieldRefusal(resource, path));
  const sizes = [...changedCollections(value, root, [], shipped)].flatMap(({ value, type, path }) =>
    isSchema(type) ? collectionRefusals(resource, value, type, path) : [],
  );
  // The API server drops a status before it checks the rest.
  return [...missing, ...sizes].filter(({ paths }) => paths[0]?.[0] !== "status");
}

function collectionRefusals(resource: Resource, value: Json & object, type: SchemaType, path: Path): Refusal[] {
  const refuse = (message: string, hint: string) =>
    refusal(`${formatField(fieldAt(path, (part) => resource.get(part)))} ${message}`, hint, path);
  const count = brokenCount(type, isList(value) ? "Items" : "Properties", Object.keys(value).length, "entries");
  const identities = isList(value) ? value.map((entry) => identityIn(type, entry)) : [];
  return [
    ...(count ? [refuse(count, "its CRD says so")] : []),
    ...repeatsIn(identities).map((identity) => refuse(`has ${identity} twice`, "keep one")),
  ];
}

/** What may stand only once in a list that is keyed, or is a set. */
function identityIn(list: SchemaType, entry: Json): string | undefined {
  if (list.keyword("x-kubernetes-list-type") === "set") return canonical(entry);
  const values = list.keyValuesOf(entry);
  return values.includes(null) ? undefined : list.listKeys.map((key, index) => `${key}=${values[index]}`).join(" and ");
}
