// Schemas of Kubernetes' own types, built on demand from the generated shapes.

import * as z from "zod";
import type { JsonMap } from "../core/json.ts";
import type { ModelName } from "../k8s/models.generated.ts";
import { fieldsOf } from "../k8s/types.ts";
import { intOrString, quantity, text } from "./fields.ts";

const PRIMITIVES: Record<string, () => z.ZodType> = {
  string: text,
  integer: z.int,
  number: z.number,
  boolean: z.boolean,
  "int-or-string": intOrString,
  quantity,
  any: z.any,
};

const built = new Map<string, z.ZodType>();

function schemaOf(type: string): z.ZodType {
  if (type.startsWith("[")) return z.array(schemaOf(type.slice(1, -1)));
  if (type.startsWith("{")) return z.record(z.string(), schemaOf(type.slice(1, -1)));
  return PRIMITIVES[type]?.() ?? model(type as ModelName);
}

function modelShape(name: ModelName): Record<string, z.ZodType> {
  return Object.fromEntries(
    Array.from(fieldsOf(name), ([field, { type, isRequired }]) => [
      field,
      isRequired ? schemaOf(type) : schemaOf(type).optional(),
    ]),
  );
}

/** A Kubernetes type by its model name, such as `V1Toleration`. A name that Kubernetes lacks is a type error. */
export function model(name: ModelName): z.ZodType<JsonMap> {
  function build(): z.ZodType {
    const schema = built.get(name) ?? z.strictObject(modelShape(name)).meta({ id: name });
    built.set(name, schema);
    return schema;
  }
  return z.lazy(build) as z.ZodType as z.ZodType<JsonMap>;
}

/** A Kubernetes type with fields of our own beside its fields. */
export function extendedModel<Extra extends Record<string, z.ZodType>>(name: ModelName, extra: () => Extra) {
  const schema = z.lazy(() => z.strictObject({ ...modelShape(name), ...extra() }).meta({ title: name }));
  return schema as z.ZodType as z.ZodType<z.output<z.ZodObject<Extra>> & JsonMap>;
}
