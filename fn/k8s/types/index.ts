// Kubernetes' own types, by name. A type is a model such as `V1PodSpec`, `[T]` for a list, `{T}` for a map, or one of
// string, integer, number, boolean, int-or-string, quantity and any. A CRD states its types as schemas instead, and
// the functions that take a `Type` answer for both.

import { type Path, startsWith } from "../../core/json.ts";
import { memoize } from "../../core/memoize.ts";
import type { ResourceRef } from "../../core/result.ts";
import type { Resource } from "../../kio/resource.ts";
import { MODELS_JSON } from "../models.generated.ts";
import { templatesIn } from "../workloads.ts";
import type { SchemaType } from "./schema-type.ts";

export type Type = string | SchemaType;

const TEXT_MAP = /^(?:labels|annotations|matchLabels|nodeSelector|data|stringData)$/;
const TEXT_LIST = /^(?:args|command)$/;

interface Tables {
  /** By `API-VERSION KIND`. */
  readonly kinds: Readonly<Record<string, readonly [model: string, isNamespaced: boolean]>>;
  readonly shapes: Readonly<Record<string, string>>;
}

const tables = memoize((): Tables => JSON.parse(MODELS_JSON));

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
export const fieldsOf = memoize((type: string): ReadonlyMap<string, { type: string; isRequired: boolean }> => {
  const words = isModel(type) ? (tables().shapes[type]?.matchAll(/(\S+):([^ !]+)(!?)/g) ?? []) : [];
  return new Map(Array.from(words, ([, name = "", type = "", mark]) => [name, { type, isRequired: mark === "!" }]));
});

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
  if (model) return typeAlong(model, path);
  for (const { podSpec, podMetadata } of templatesIn(resource)) {
    if (startsWith(path, podSpec)) return typeAlong("V1PodSpec", path.slice(podSpec.length));
    if (startsWith(path, podMetadata)) return typeAlong("V1ObjectMeta", path.slice(podMetadata.length));
  }
  return path[0] === "metadata" ? typeAlong("V1ObjectMeta", path.slice(1)) : undefined;
}

export function typeAlong(model: string, path: Path): string | undefined {
  return path.reduce<string | undefined>((above, step) => typeBelow(above, step), model);
}

/** Whether a place in a resource is one where people leave the quotes off a number or boolean, and mean text. */
export function holdsText(path: Path): boolean {
  const [grandparent, parent, key] = [path.at(-3), String(path.at(-2)), path.at(-1)];
  if (typeof key === "number") return TEXT_LIST.test(parent);
  if (grandparent === "env" && key === "value") return true;
  return TEXT_MAP.test(parent) && (parent !== "data" || path.length === 2);
}

/** A model's name as Kubernetes' own documentation gives it: `PodSpec` for `V1PodSpec`. */
export function bareName(model: string): string {
  return model.replace(/^\w*?V\d+(?:(?:alpha|beta)\d+)?/, "");
}
