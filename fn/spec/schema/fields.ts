// The building blocks of the spec's schema. It only validates: reading and coercion happen in conform.ts.
import * as z from "zod";
import type { Json, JsonMap } from "../../core/json.ts";
import { QUANTITY } from "../../k8s/types/quantity.ts";

/** How a field reads what its type would refuse. */
export type Reading = "text" | "yaml" | "patch";
const readings = new WeakMap<z.core.$ZodType, Reading>();

/** Describing or refining a schema makes a copy, which inherits the reading. */
export function readingOf(schema: z.core.$ZodType): Reading | undefined {
  return readings.get(schema) ?? (schema._zod.parent && readingOf(schema._zod.parent));
}

function reading<Schema extends z.ZodType>(schema: Schema, how: Reading): Schema {
  readings.set(schema, how);
  return schema;
}

/** Schemas never change, and each costs start-up time to build, so the most used ones are built once. */
export function shared<Schema>(build: () => Schema): () => Schema {
  let schema: Schema | undefined;
  return () => (schema ??= build());
}

/** A string; a number or boolean is taken as it was typed. */
export const text = shared(() => reading(z.string(), "text"));

/** A string; a map or list is taken as YAML text. */
export function yamlText() {
  return reading(z.string(), "yaml");
}

/** Part of a resource, with its nulls kept. */
export function patchBody() {
  return reading(z.record(z.string(), z.any() as z.ZodType<Json>), "patch") as z.ZodType<JsonMap>;
}

/** Any value that a resource may hold, with its nulls kept. */
export function anyValue() {
  return reading(z.any(), "patch") as z.ZodType<Json>;
}

export const name = shared(() => z.string().min(1));

export const count = shared(() => z.int().min(0));

export const intOrString = shared(() =>
  z.union([z.int(), z.string()], { error: "must be a whole number or a string" }),
);

export const quantity = shared(() => {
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

export const optionalField = shared(() => ({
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
