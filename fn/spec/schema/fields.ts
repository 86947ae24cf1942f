// The building blocks of the spec's schema. It only validates: reading and coercion happen in conform.ts.
import * as z from "zod";
import type { Json, JsonMap } from "../../core/json.ts";
import { memoize } from "../../core/memoize.ts";
import { QUANTITY } from "../../k8s/types/quantity.ts";

const SCALAR = ["string", "number", "boolean"];

// Schemas never change, and each costs start-up time to build, so the most used ones are built once.

/** A string; a number or boolean is taken as it was typed. */
export const text = memoize(() => z.string().meta({ type: SCALAR }));

/** A string; a map or list is taken as YAML text. */
export const yamlText = memoize(() => z.string().meta({ type: [...SCALAR, "object", "array"] }));

/** Any value that a resource may hold, with its nulls kept. */
export const anyValue = memoize((): z.ZodType<Json> => z.any());

/** Part of a resource, with its nulls kept. */
export const patchBody = memoize((): z.ZodType<JsonMap> => z.record(z.string(), anyValue()));

export const name = memoize(() => z.string().min(1));

export const count = memoize(() => z.int().min(0));

export const quantity = memoize(() => {
  const error = "must be a quantity such as 250m, 2 or 512Mi";
  return z.union([z.number().min(0), z.string().regex(QUANTITY, { error })], { error });
});

/** A map to merge: null removes its key. */
export function mergedMap<Value extends z.ZodType>(value: Value) {
  return z.record(z.string(), value.nullable());
}

export function optional<Schema extends z.ZodType>(schema: Schema, description: string) {
  const field = schema.optional();
  // This is `describe` without its copy.
  z.globalRegistry.add(field, { description });
  return field;
}

/** A list whose entries' schema is built only if a config has one. */
export function listOf<Item extends z.ZodType>(item: () => Item, description: string) {
  return optional(z.array(z.lazy(item)), description);
}

export const optionalField = memoize(() => ({
  optional: optional(z.boolean(), "If true, this entry may match nothing. It wins over the spec's `optional`."),
}));

/** The fields by which an entry picks containers. */
export function containerFields() {
  return {
    container: optional(name(), "The container's name, or a glob. If absent, every container except init containers."),
    ...optionalField(),
  };
}

/** A field that the operator's schema has, and that neither the operator nor this function applies. */
export function ignoredField<Schema extends z.ZodType>(schema: Schema) {
  return optional(schema, "Knative's operator accepts this field and ignores it. Here it is reported.");
}
