// The JSON Schema of a config, for editors. It accepts what conform.ts accepts, which is more than zod's types say.
import * as z from "zod";
import { asMap, isList, isMap, type Json, type JsonMap } from "../core/json.ts";
import { readingOf } from "./schema/fields.ts";
import type { ConfigKind } from "./schema/index.ts";

const TEXT = ["string", "number", "boolean"];

/** The schema of a spec with every section, and the definitions that it refers to. */
function specSchema(kinds: readonly ConfigKind[]): JsonMap {
  const sections = kinds
    .flatMap((kind) => Object.entries(kind.sections))
    .map(([name, { schema, description }]) => [name, schema().optional().describe(description)]);
  const { properties, definitions } = z.toJSONSchema(z.object(Object.fromEntries(sections)), {
    target: "draft-7",
    io: "input",
    override({ zodSchema, jsonSchema }) {
      const reading = readingOf(zodSchema);
      if (reading === "text" || reading === "yaml")
        Object.assign(jsonSchema, { type: reading === "text" ? TEXT : [...TEXT, "object", "array"] });
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return asMap(allowNullSections(JSON.parse(JSON.stringify({ properties, definitions }))));
}

/** A section with nothing under it is null in YAML, and counts as absent. */
function allowNullSections(schema: Json): Json {
  if (isList(schema)) return schema.map(allowNullSections);
  if (!isMap(schema)) return schema;
  const isSection = (key: string, value: Json) => key === "type" && (value === "object" || value === "array");
  return Object.fromEntries(
    Object.entries(schema).map(([key, value]) => [
      key,
      isSection(key, value) ? [value, "null"] : allowNullSections(value),
    ]),
  );
}

export function jsonSchemaOf(kinds: readonly ConfigKind[]): JsonMap {
  const { properties = {}, definitions = {} } = specSchema(kinds);
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "apply-overrides config",
    description: "Overrides for Kubernetes manifests.",
    type: "object",
    required: ["apiVersion", "kind"],
    additionalProperties: false,
    properties: {
      apiVersion: {
        enum: [...new Set(kinds.flatMap(({ apiVersions }) => apiVersions))],
        description: "The API version of the config's kind.",
      },
      kind: {
        enum: kinds.map(({ name }) => name),
        description: "Overrides for any manifests, or one of the Knative operator's resources.",
      },
      metadata: {
        type: "object",
        description: "The name marks what this config makes. A Knative kind installs into its namespace.",
      },
      spec: {
        type: ["object", "null"],
        description: "What to change.",
        properties,
      },
      status: { type: "object", description: "As kubectl prints it. Only `version` is read." },
    },
    allOf: kinds.map(({ name, apiVersions, sections }) => ({
      if: { properties: { kind: { const: name } } },
      // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
      then: {
        properties: { apiVersion: { enum: apiVersions }, spec: { propertyNames: { enum: Object.keys(sections) } } },
      },
    })),
    definitions,
  };
}
