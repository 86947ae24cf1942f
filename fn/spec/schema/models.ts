// Schemas of Kubernetes' own types, built on demand from the generated shapes.

import * as z from "zod";
import type { JsonMap } from "../../core/json.ts";
import { patchStrategyOf } from "../../k8s/merge/list-entries.ts";
import type { ModelName } from "../../k8s/models.generated.ts";
import { fieldsOf, isModel } from "../../k8s/types/index.ts";
import { mergedMap, quantity, text } from "./fields.ts";

type Fields = Record<string, z.ZodType>;

const PRIMITIVES: Record<string, () => z.ZodType> = {
  string: text,
  integer: z.int,
  number: z.number,
  boolean: z.boolean,
  "int-or-string": () => z.union([z.int(), z.string()], { error: "must be a whole number or a string" }),
  quantity,
  any: z.any,
};

const built = new Map<string, z.ZodType>();

function schemaOf(type: string): z.ZodType {
  if (type.startsWith("[")) return z.array(schemaOf(type.slice(1, -1)));
  if (type.startsWith("{")) return z.record(z.string(), schemaOf(type.slice(1, -1)));
  return PRIMITIVES[type]?.() ?? model(type as ModelName);
}

function modelShape(name: ModelName): Fields {
  const fields: Fields = {};
  for (const [field, { type, isRequired }] of fieldsOf(name))
    fields[field] = isRequired ? schemaOf(type) : schemaOf(type).optional();
  return fields;
}

/** A schema that is built once, when first used, and that the JSON Schema defines once. */
function defined(id: string, shape: () => Fields): z.ZodType<JsonMap> {
  function build(): z.ZodType {
    const schema = built.get(id) ?? z.strictObject(shape()).meta({ id });
    built.set(id, schema);
    return schema;
  }
  return z.lazy(build) as z.ZodType as z.ZodType<JsonMap>;
}

/** A Kubernetes type by its model name, such as `V1Toleration`. A name that Kubernetes lacks is a type error. */
export function model(name: ModelName): z.ZodType<JsonMap> {
  return defined(name, () => modelShape(name));
}

/** A Kubernetes type with fields of our own beside its fields. */
export function extendedModel<Extra extends Fields>(name: ModelName, extra: () => Extra) {
  const schema = z.lazy(() => z.strictObject({ ...modelShape(name), ...extra() }).meta({ title: name }));
  return schema as z.ZodType as z.ZodType<z.output<z.ZodObject<Extra>> & JsonMap>;
}

/** A list with a merge key holds parts of entries. Any other list holds whole ones. */
function partOf(type: string, mergeKey?: string): z.ZodType {
  if (type.startsWith("{")) return mergedMap(partOf(type.slice(1, -1)));
  if (isModel(type)) return modelPart(type as ModelName);
  if (!mergeKey) return schemaOf(type);
  const hasKey = (entry: JsonMap) => (entry[mergeKey] ?? null) !== null;
  return z.array(modelPart(type.slice(1, -1) as ModelName).refine(hasKey, `needs ${mergeKey}, by which it is merged`));
}

/** A Kubernetes type to merge: each field may be left out, or be null to remove it. `extra` adds or replaces fields. */
export function modelPart(name: ModelName, extra?: () => Fields): z.ZodType<JsonMap> {
  return defined(`${name}Part`, () => {
    const fields: Fields = {};
    for (const [field, { type }] of fieldsOf(name))
      fields[field] = z.lazy(() => partOf(type, patchStrategyOf(name, field))).nullish();
    return { ...fields, ...extra?.() };
  });
}
