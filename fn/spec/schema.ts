// The override spec, a section at a time. A section's schema is built only if a config uses it.
import * as z from "zod";
import { count, mergedMap, optional, yamlText } from "./fields.ts";
import { olmSchema, registrySchema } from "./registry-schema.ts";
import { budgetEntry, manifestEntry, metadataFields, patchEntry, serviceEntry, target } from "./resource-schema.ts";
import { globalEnvEntry, resourcesEntry, workloadEntry } from "./workload-schema.ts";

/** One top-level field of a spec. */
export interface Section<Schema extends z.ZodType = z.ZodType> {
  readonly description: string;
  schema(): Schema;
}

export type Sections = Readonly<Record<string, Section>>;

export function section<Schema extends z.ZodType>(build: () => Schema, description: string): Section<Schema> {
  let schema: Schema | undefined;
  return { description, schema: () => (schema ??= build()) };
}

export function list<Item extends z.ZodType>(item: () => Item) {
  return () => z.array(item());
}

let workloadSchema: ReturnType<typeof workloadEntry> | undefined;

/** One schema for both spellings, so that the JSON Schema defines it once. */
function sharedWorkloadEntry() {
  workloadSchema ??= workloadEntry().meta({ id: "Workload" });
  return workloadSchema;
}

/** The sections that every kind of config has. */
export const SECTIONS = {
  strict: section(
    () => z.boolean(),
    "Whether `unmatched` and `unknown-field` are errors. The default is true, but false in the Knative kinds.",
  ),
  registry: section(registrySchema, "Where images come from."),
  olm: section(olmSchema, "Settings for a ClusterServiceVersion."),
  config: section(
    () => z.record(z.string(), mergedMap(yamlText())),
    "ConfigMap data by ConfigMap name, merged. The `config-` prefix is optional; null removes a key; a map or list is written as YAML text.",
  ),
  env: section(
    list(globalEnvEntry),
    "Variables for every container unless narrowed, replaced in place by name, else appended.",
  ),
  envvar: section(
    () =>
      z.strictObject({
        overrides: optional(z.array(globalEnvEntry()), "The same entries as in `env`, applied first."),
      }),
    "Another spelling of `env`.",
  ),
  resources: section(
    list(resourcesEntry),
    "Requests and limits by container name in every workload, merged. `container` may name a workload with one container.",
  ),
  "high-availability": section(
    () => z.strictObject({ replicas: optional(count(), "As `workloads[].replicas`.") }),
    "Replicas for every Deployment that has no `replicas` entry of its own.",
  ),
  workloads: section(list(sharedWorkloadEntry), "Changes to anything with a pod template."),
  deployments: section(list(sharedWorkloadEntry), "Another spelling of `workloads`, applied first."),
  services: section(list(serviceEntry), "Changes to Services."),
  podDisruptionBudgets: section(list(budgetEntry), "Changes to PodDisruptionBudgets."),
  namespace: section(() => z.strictObject(metadataFields()), "Changes to every Namespace resource."),
  additionalManifests: section(
    list(manifestEntry),
    "Added before the overrides run. One with the identity of an existing resource replaces it.",
  ),
  patches: section(list(patchEntry), "Strategic merge patches, applied last and in order."),
  remove: section(
    list(target),
    "Resources to drop, a workload with its autoscaler and disruption budget. Each field may be a glob.",
  ),
};

/** The validated form of some sections. */
export type SpecOf<Table extends Sections> = {
  readonly [Name in keyof Table]?: z.output<ReturnType<Table[Name]["schema"]>>;
};

/** A validated spec, of any config kind. Each operator adds the types of its own sections to this interface. */
export interface OverrideSpec extends SpecOf<typeof SECTIONS> {}
export type SectionName = keyof OverrideSpec;
export type Registry = NonNullable<OverrideSpec["registry"]>;
export type WorkloadEntry = NonNullable<OverrideSpec["workloads"]>[number];

/** The kinds of config, by name. Each operator adds its own to this interface. */
export interface ConfigKinds {
  Overrides: ConfigKind;
}

/** A kind of resource that works as a config. */
export interface ConfigKind {
  readonly name: keyof ConfigKinds;
  /** The preferred one first. All are of one group. */
  readonly apiVersions: readonly string[];
  readonly sections: Sections;
  /** Top-level fields of an earlier API version, each with the place that it has now. */
  readonly movedFields?: Readonly<Record<string, string>>;
  /** The default of `spec.strict`. */
  readonly isStrict: boolean;
}

export const OVERRIDES_GROUP = "apply-overrides.dev";
export const OVERRIDES_API_VERSION = `${OVERRIDES_GROUP}/v1alpha1`;
