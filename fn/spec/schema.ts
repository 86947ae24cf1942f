// The override spec, a section at a time. A section's schema is built only if a config uses it.
import * as z from "zod";
import { count, mergedMap, optional, patchBody, text, yamlText } from "./fields.ts";
import { customCertsSchema, ingressSchema, securitySchema, sourceSchema } from "./knative-schema.ts";
import { olmSchema, registrySchema } from "./registry-schema.ts";
import { budgetEntry, manifestEntry, metadataFields, patchEntry, serviceEntry, target } from "./resource-schema.ts";
import { globalEnvEntry, resourcesEntry, workloadEntry } from "./workload-schema.ts";

export const CONFIG_KINDS = ["Overrides", "KnativeEventing", "KnativeServing"] as const;
export type ConfigKind = (typeof CONFIG_KINDS)[number];

export const API_VERSIONS: Record<ConfigKind, readonly string[]> = {
  Overrides: ["apply-overrides.dev/v1alpha1"],
  KnativeEventing: ["operator.knative.dev/v1beta1", "operator.knative.dev/v1alpha1"],
  KnativeServing: ["operator.knative.dev/v1beta1", "operator.knative.dev/v1alpha1"],
};

const KNATIVE = ["KnativeEventing", "KnativeServing"] as const;
const NOT_SERVING = ["Overrides", "KnativeEventing"] as const;

function section<Schema extends z.ZodType>(
  build: () => Schema,
  description: string,
  kinds: readonly ConfigKind[] = CONFIG_KINDS,
) {
  let schema: Schema | undefined;
  return { description, kinds, schema: () => (schema ??= build()) };
}

function list<Item extends z.ZodType>(item: () => Item) {
  return () => z.array(item());
}

let workloadSchema: ReturnType<typeof workloadEntry> | undefined;

/** One schema for both spellings, so that the JSON Schema defines it once. */
function sharedWorkloadEntry() {
  workloadSchema ??= workloadEntry().meta({ id: "Workload" });
  return workloadSchema;
}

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
  defaultBrokerClass: section(
    () => z.string(),
    "Sets `clusterDefault.brokerClass` in `config-br-defaults`, unless `config` names one there.",
    NOT_SERVING,
  ),
  sinkBindingSelectionMode: section(
    () => z.enum(["", "inclusion", "exclusion"]),
    "Sets `SINK_BINDING_SELECTION_MODE` in `eventing-webhook`.",
    NOT_SERVING,
  ),
  version: section(text, "The release to load: `1.23.0`, `1.23` or `latest`.", KNATIVE),
  manifests: section(list(manifestEntry), "Loaded, in order, in place of the release.", KNATIVE),
  clusterProfileRef: section(
    patchBody,
    "The operator's field. It has no meaning offline, and gives a warning.",
    KNATIVE,
  ),
  source: section(sourceSchema, "Event sources to load.", ["KnativeEventing"]),
  ingress: section(ingressSchema, "Ingresses to load. `{}` loads none.", ["KnativeServing"]),
  security: section(securitySchema, "Security parts to load.", ["KnativeServing"]),
  "controller-custom-certs": section(
    customCertsSchema,
    "Certificates for the controller to trust, mounted at `/custom-certs`.",
    ["KnativeServing"],
  ),
};

export type SectionName = keyof typeof SECTIONS;

/** A validated spec, of any config kind. */
export type OverrideSpec = { readonly [Name in SectionName]?: z.output<ReturnType<(typeof SECTIONS)[Name]["schema"]>> };
export type Registry = NonNullable<OverrideSpec["registry"]>;
export type WorkloadEntry = NonNullable<OverrideSpec["workloads"]>[number];

export function sectionsOf(kind: ConfigKind): SectionName[] {
  return (Object.keys(SECTIONS) as SectionName[]).filter((key) => SECTIONS[key].kinds.includes(kind));
}
