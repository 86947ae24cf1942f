// What a schema expects, for the code that walks it.
import * as z from "zod";
import { yamlText } from "./schema/fields.ts";
import type { Sections } from "./schema/index.ts";

export interface Shape {
  /** `yaml` is text that may be written as a map or list. `patch` is a part of a resource, which no schema describes. */
  readonly type: "object" | "record" | "array" | "text" | "yaml" | "patch" | "boolean" | "other";
  readonly nullable?: boolean;
  /** The fields of an object. */
  readonly keys?: readonly string[];
  /** The shape of a field, of a map's value or of a list's entry; undefined for a field that does not exist. */
  below?(step: string | number): Shape | undefined;
}

const PATCH: Shape = { type: "patch", below: () => ({ ...PATCH, nullable: true }) };

function shapeOf(schema: z.core.$ZodType): Shape {
  if (schema instanceof z.ZodNullable) return { ...shapeOf(schema.unwrap()), nullable: true };
  if (schema instanceof z.ZodOptional) return shapeOf(schema.unwrap());
  if (schema instanceof z.ZodLazy) return shapeOf(schema._zod.innerType);
  // A switch that may be a map of settings instead.
  if (schema instanceof z.ZodUnion && schema.options[1] instanceof z.ZodObject) return shapeOf(schema.options[1]);
  if (schema instanceof z.ZodAny || (schema instanceof z.ZodRecord && schema.valueType instanceof z.ZodAny))
    return PATCH;
  if (schema instanceof z.ZodArray) return { type: "array", below: () => shapeOf(schema.element) };
  if (schema instanceof z.ZodRecord) return { type: "record", below: () => shapeOf(schema.valueType) };
  if (schema instanceof z.ZodObject) return objectShape(schema.shape, shapeOf);
  if (schema instanceof z.ZodString || schema instanceof z.ZodEnum)
    return { type: schema === yamlText() ? "yaml" : "text" };
  return { type: schema instanceof z.ZodBoolean ? "boolean" : "other" };
}

function objectShape<Field>(fields: Readonly<Record<string, Field>>, shapeOfField: (field: Field) => Shape): Shape {
  const below = (key: string) => (Object.hasOwn(fields, key) ? shapeOfField(fields[key] as Field) : undefined);
  return { type: "object", keys: Object.keys(fields), below };
}

/** The shape of a whole spec, which builds a section's schema only when asked for it. */
export function specShape(sections: Sections): Shape {
  return objectShape(sections, ({ schema }) => shapeOf(schema()));
}
