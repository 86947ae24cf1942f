// What a schema expects, for the code that walks it.
import * as z from "zod";
import { type Reading, readingOf } from "./schema/fields.ts";
import type { Sections } from "./schema/index.ts";

export type Schema = z.core.$ZodType;

export type Shape = { readonly nullable: boolean; readonly mayBeBoolean?: boolean } & (
  | { readonly type: "object"; readonly keys: readonly string[]; field(key: string): Schema | undefined }
  | { readonly type: "record" | "array"; readonly item: Schema }
  | { readonly type: Reading | "boolean" | "other" }
);

export function shapeOf(schema: Schema, nullable = false): Shape {
  const reading = readingOf(schema);
  if (reading) return { type: reading, nullable };
  if (schema instanceof z.ZodNullable) return shapeOf(schema.unwrap(), true);
  if (schema instanceof z.ZodOptional) return shapeOf(schema.unwrap(), nullable);
  if (schema instanceof z.ZodLazy) return shapeOf(schema._zod.innerType, nullable);
  // A switch that may be a map of settings instead.
  if (schema instanceof z.ZodUnion && schema.options[0] instanceof z.ZodBoolean && schema.options[1])
    return { ...shapeOf(schema.options[1], nullable), mayBeBoolean: true };
  if (schema instanceof z.ZodArray) return { type: "array", item: schema.element, nullable };
  if (schema instanceof z.ZodRecord) return { type: "record", item: schema.valueType, nullable };
  if (schema instanceof z.ZodObject) {
    const keys = Object.keys(schema.shape);
    return { type: "object", keys, field: (key) => (keys.includes(key) ? schema.shape[key] : undefined), nullable };
  }
  if (schema instanceof z.ZodString || schema instanceof z.ZodEnum) return { type: "text", nullable };
  return { type: schema instanceof z.ZodBoolean ? "boolean" : "other", nullable };
}

/** The shape of a whole spec, which builds a section's schema only when asked for it. */
export function specShape(sections: Sections): Shape {
  const keys = Object.keys(sections);
  const field = (key: string) => (keys.includes(key) ? sections[key]?.schema() : undefined);
  return { type: "object", keys, field, nullable: false };
}
