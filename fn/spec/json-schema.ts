// The JSON Schema of a config, for editors. It accepts what conform.ts accepts, which is more than zod's types say.
import * as z from "zod";
import type { JsonMap } from "../core/json.ts";
import type { ConfigKind } from "./schema/index.ts";

/** The properties of a spec with every section, and the definitions that they refer to. */
function specSchema(kinds: readonly ConfigKind[]): JsonMap {
  const sections = kinds
    .flatMap((kind) => Object.entries(kind.sections))
    .map(([name, { schema, description }]) => [name, schema().optional().describe(description)]);
  const { properties, definitions } = z.toJSONSchema(z.object(Object.fromEntries(sections)), {
    target: "draft-7",
    io: "input",
    override({ jsonSchema }) {
      const { type } = jsonSchema;
      // A section with nothing under it is null in YAML, and counts as absent.
      if (type === "object" || type === "array") Object.assign(jsonSchema, { type: [type, "null"] });
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return { properties, definitions } as JsonMap;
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
