// Kubernetes' own types, by name. A type is a model such as `V1PodSpec`, `[T]` for a list, `{T}` for a map, or one of
// string, integer, number, boolean, int-or-string, quantity and any. A CRD states its types as schemas instead, and
// the functions that take a `Type` answer for both.

import type { Path } from "../../core/json.ts";
import { startsWith } from "../../core/json.ts";
import type { ResourceRef } from "../../core/result.ts";
import type { Resource } from "../../kio/resource.ts";
import { MODELS_JSON } from "../models.generated.ts";
import { templatesIn } from "../workloads.ts";
import type { SchemaType } from "./schema-type.ts";

export type Type = string | SchemaType;

export interface ModelField {
  readonly type: string;
  readonly isRequired: boolean;
}

interface Tables {
  readonly kinds: Readonly<Record<string, readonly [model: string, isNamespaced: boolean]>>;
  readonly shapes: Readonly<Record<string, string>>;
}

let parsed: Tables | undefined;
const fieldTables = new Map<string, ReadonlyMap<string, ModelField>>();

function tables(): Tables {
  parsed ??= JSON.parse(MODELS_JSON) as Tables;
  return parsed;
}

/** Every built-in kind, as `API-VERSION KIND`. */
export function builtInKinds(): string[] {
  return Object.keys(tables().kinds);
}

/** The model of a built-in kind; undefined for a custom resource, and for an API version that Kubernetes has dropped. */
export function modelOf({ apiVersion, kind }: Pick<ResourceRef, "apiVersion" | "kind">): string | undefined {
  return tables().kinds[`${apiVersion} ${kind}`]?.[0];
}

/** Undefined unless the kind is built in. */
export function isNamespacedKind({ apiVersion, kind }: ResourceRef): boolean | undefined {
  return tables().kinds[`${apiVersion} ${kind}`]?.[1];
}

export function isModel(type: Type | undefined): boolean {
  return formOf(type) === "model";
}

/** `model` for a map of named fields, `map` for one with free keys, `list`, `any`, or the name of a scalar type. */
export function formOf(type: Type | undefined): string {
  if (typeof type !== "string") return type?.form ?? "any";
  if (/^[A-Z]/.test(type)) return "model";
  return type.startsWith("[") ? "list" : type.startsWith("{") ? "map" : type;
}

/** Whether a value of the type may have fields that the type does not name. */
export function isOpen(type: Type): boolean {
  return formOf(type) === "any" || (typeof type !== "string" && type.isOpen);
}

export function fieldNamesOf(type: Type | undefined): string[] {
  return typeof type === "string" ? [...fieldsOf(type).keys()] : (type?.fieldNames ?? []);
}

export function requiredFieldsOf(type: Type): string[] {
  if (typeof type !== "string") return type.requiredFields;
  return [...fieldsOf(type)].flatMap(([name, { isRequired }]) => (isRequired ? name : []));
}

/** Empty unless the type is a model. */
export function fieldsOf(type: string): ReadonlyMap<string, ModelField> {
  const known = fieldTables.get(type);
  if (known) return known;
  const words = isModel(type) ? (tables().shapes[type]?.split(" ") ?? []) : [];
  const fields = new Map(
    words.map((word): [string, ModelField] => {
      const [name = "", written = ""] = word.split(":");
      return [name, { type: written.replace(/!$/, ""), isRequired: written.endsWith("!") }];
    }),
  );
  fieldTables.set(type, fields);
  return fields;
}

/** The type of a list's entries, a map's values or a model's field; undefined if the type has no such thing. */
export function typeBelow(type: string | undefined, step: string | number): string | undefined;
export function typeBelow(type: Type | undefined, step: string | number): Type | undefined;
export function typeBelow(type: Type | undefined, step: string | number): Type | undefined {
  if (typeof type !== "string") return type?.below(step);
  if (typeof step === "number") return type.startsWith("[") ? type.slice(1, -1) : undefined;
  return type.startsWith("{") ? type.slice(1, -1) : fieldsOf(type).get(step)?.type;
}

/** The built-in type at a path of a resource. In a custom resource, only the metadata and the pod templates have one. */
export function typeAt(resource: Resource, path: Path): string | undefined {
  const model = modelOf(resource.ref);
  if (model) return path.reduce<string | undefined>((above, step) => typeBelow(above, step), model);
  const roots: [Path, string][] = templatesIn(resource).flatMap(({ podSpec, podMetadata }): [Path, string][] => [
    [podSpec, "V1PodSpec"],
    [podMetadata, "V1ObjectMeta"],
  ]);
  const [root, type] =
    [...roots, [["metadata"], "V1ObjectMeta"] as const].find(([start]) => startsWith(path, start)) ?? [];
  return root && path.slice(root.length).reduce<string | undefined>((above, step) => typeBelow(above, step), type);
}

/** A model's name as Kubernetes' own documentation gives it: `PodSpec` for `V1PodSpec`. */
export function bareName(model: string): string {
  return model.replace(/^\w*?V\d+(?:(?:alpha|beta)\d+)?/, "");
}
