// The JSON Schema of a config, for editors. It accepts what conform.ts accepts, which is more than zod's types say.
import * as z from "zod";
import type { JsonMap } from "../core/json.ts";
import { optional } from "./schema/fields.ts";
import type { ConfigKind } from "./schema/index.ts";

export function jsonSchemaOf(kinds: readonly ConfigKind[]): JsonMap {
  const sections = kinds
    .flatMap((kind) => Object.entries(kind.sections))
    .map(([name, { schema, description }]) => [name, optional(schema(), description)]);
  const config = z.strictObject({
    apiVersion: z
      .enum(kinds.flatMap(({ apiVersions }) => apiVersions))
      .describe("The API version of the config's kind."),
    kind: z.enum(kinds.map(({ name }) => name)).meta({
      description: "Overrides for any manifests, or one of the Knative operator's resources.",
    }),
    metadata: optional(
      z.object(),
      "The name marks what this config makes. A Knative kind installs into its namespace.",
    ),
    spec: optional(z.object(Object.fromEntries(sections)), "What to change."),
    status: optional(z.object(), "As kubectl prints it. Only `version` is read."),
  });
  const schema = z.toJSONSchema(config, {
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
  const allOf = kinds.map(({ name, apiVersions, sections }) => ({
    if: { properties: { kind: { const: name } } },
    // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
    then: {
      properties: { apiVersion: { enum: apiVersions }, spec: { propertyNames: { enum: Object.keys(sections) } } },
    },
  }));
  const [title, description] = ["apply-overrides config", "Overrides for Kubernetes manifests."];
  return { title, description, ...(schema as JsonMap), type: "object", allOf };
}
