// The override spec, a section at a time. A section's schema is built only if a config uses it.

import * as z from "zod";
import { memoize } from "../../core/memoize.ts";
import { acceptEntry } from "./accept.ts";
import { editEntry } from "./edit.ts";
import { count, mergedMap, optional, optionalField, text, yamlText } from "./fields.ts";
import { olmSchema, registrySchema } from "./registry.ts";
import { budgetEntry, manifestEntry, namespaceSchema, patchEntry, serviceEntry } from "./resource.ts";
import { exceptField, selector } from "./selector.ts";
import { checksumsSchema, globalEnvEntry, resourcesEntry, workloadEntry } from "./workload.ts";

/** One top-level field of a spec, with all that the rest of the code needs to know of it. */
export interface Section<Schema extends z.ZodType = z.ZodType> {
  readonly description: string;
  schema(): Schema;
  /** For another spelling of a list: that section, and the path to the entries in this one. They apply first. */
  readonly aliasOf?: { readonly section: string; readonly at: readonly string[] };
  /** The path in an entry to the name or glob by which it selects. */
  readonly selectsBy?: readonly string[];
  /** Whether it decides what is loaded. With an error in it, it is unknown what the other entries should match. */
  readonly loads?: boolean;
  /** Whether it writes no image after the image rules have run, so that they need not search again. */
  readonly isEarly?: boolean;
  /** Whether an operator has it too, or as words, the only fields of it that the operator has. */
  readonly operatorFields?: true | string;
}

export type Sections = Readonly<Record<string, Section>>;

export function section<Schema extends z.ZodType>(
  build: () => Schema,
  description: string,
  traits: Omit<Section, "schema" | "description"> = {},
): Section<Schema> {
  return { description, schema: memoize(build), ...traits };
}

export function list<Item extends z.ZodType>(item: () => Item) {
  return () => z.array(item());
}

/** One schema for both spellings, so that the JSON Schema defines it once. */
const workloadList = list(memoize(() => workloadEntry().meta({ id: "Workload" })));

const OPERATOR_WORKLOAD =
  "name labels annotations replicas nodeSelector tolerations affinity topologySpreadConstraints resources env readinessProbes livenessProbes hostNetwork version volumeMounts";

/** The sections that every kind of config has, in the order in which a person would write them. */
export const SECTIONS = {
  strict: section(
    () => z.boolean(),
    "If true, a stop, an entry that matches nothing and an unknown field are errors. If false, they are warnings. The default is true, except in the Knative kinds.",
  ),
  optional: section(
    () => z.boolean(),
    "If true, any entry may match nothing, as in a policy for many applications. An unknown field is still reported.",
  ),
  namespace: section(namespaceSchema, "Moves the bundle to another namespace, and changes its Namespace resources.", {
    isEarly: true,
    operatorFields: "labels annotations",
  }),
  labels: section(
    () => mergedMap(text()),
    "Sets labels on every resource and pod template. Selectors never change. Null removes a label.",
    { isEarly: true },
  ),
  annotations: section(
    () => mergedMap(text()),
    "Sets annotations on every resource and pod template. Null removes one.",
    { isEarly: true },
  ),
  commonMetadata: section(
    () => z.strictObject(exceptField()),
    "Which resources `labels` and `annotations` spare, with their pod templates.",
    { isEarly: true },
  ),
  remove: section(
    list(() => selector({ ...exceptField(), ...optionalField() })),
    "Resources to drop, a workload with its autoscaler and disruption budget. Each field may be a glob. What holds data goes only by an entry that names its kind.",
    { selectsBy: ["name"], isEarly: true },
  ),
  registry: section(registrySchema, "Where images come from.", {
    isEarly: true,
    operatorFields: "default override imagePullSecrets",
  }),
  olm: section(olmSchema, "Settings for a ClusterServiceVersion.", { isEarly: true }),
  config: section(
    () => z.record(z.string(), mergedMap(yamlText())),
    "Sets keys of ConfigMaps, by the ConfigMap's name. Other keys stay, and null removes one. A map merges into the YAML or JSON that the key holds. A string or a list replaces it.",
    { operatorFields: true },
  ),
  checksums: section(
    checksumsSchema,
    "Annotates each pod template with a checksum of the ConfigMaps that it reads, so that its pods restart when they change. Jobs are left alone. By default, only a pod with its chart's own checksum gets one, if the config changes a ConfigMap that it reads.",
  ),
  env: section(
    list(globalEnvEntry),
    "A short way to set variables in many workloads at once. A variable that exists gets the new value, and any other is added last.",
    { selectsBy: ["workload"] },
  ),
  envvar: section(
    () =>
      z.strictObject({
        overrides: optional(z.array(globalEnvEntry()), "The same entries as in `env`, applied first."),
      }),
    "An older spelling of `env`.",
    { aliasOf: { section: "env", at: ["overrides"] } },
  ),
  resources: section(
    list(resourcesEntry),
    "Knative's way to set requests and limits by container name, in every workload. `container` may also name a workload that has one container. Prefer `workloads[].pod`.",
    { selectsBy: ["container"], operatorFields: true },
  ),
  "high-availability": section(
    () => z.strictObject({ replicas: optional(count(), "As `workloads[].replicas`.") }),
    "Knative's way to set the replicas of every Deployment that has no `replicas` entry of its own. Prefer `workloads[].replicas`.",
    { operatorFields: true },
  ),
  workloads: section(workloadList, "Changes to anything with a pod template.", {
    selectsBy: ["name"],
    operatorFields: OPERATOR_WORKLOAD,
  }),
  deployments: section(workloadList, "Knative's older spelling of `workloads`. Its entries apply first.", {
    aliasOf: { section: "workloads", at: [] },
    operatorFields: OPERATOR_WORKLOAD,
  }),
  services: section(list(serviceEntry), "Changes to Services.", {
    selectsBy: ["name"],
    operatorFields: "name labels annotations selector",
  }),
  podDisruptionBudgets: section(list(budgetEntry), "Changes to PodDisruptionBudgets.", {
    selectsBy: ["name"],
    operatorFields: "name minAvailable maxUnavailable selector unhealthyPodEvictionPolicy",
  }),
  patches: section(
    list(patchEntry),
    "Strategic merge patches, in order. A list with no merge key is replaced, which stops if it loses entries; to add to one, use `edits`.",
    { selectsBy: ["target", "name"] },
  ),
  edits: section(list(editEntry), "One change at one path each, applied last and in order.", {
    selectsBy: ["target", "name"],
  }),
  additionalManifests: section(
    list(manifestEntry),
    "Resources to add. The rest of the config reaches them too. One with the same kind, name and namespace as an existing resource replaces it.",
    { loads: true, isEarly: true, operatorFields: true },
  ),
  accept: section(list(acceptEntry), "Stops and warnings to settle, in the whole run. No other error is settled.", {
    isEarly: true,
  }),
  failOnWarnings: section(() => z.boolean(), "Whether the run fails for any warning that `accept` leaves."),
};

/** The validated form of some sections. */
export type SpecOf<Table extends Sections> = {
  readonly [Name in keyof Table]?: z.output<ReturnType<Table[Name]["schema"]>>;
};

/** A validated spec as written, of any config kind. Each operator adds the types of its own sections to this interface. */
export interface OverrideSpec extends SpecOf<typeof SECTIONS> {}
/** The same as the code sees it, after `lower` has folded each older spelling into its field. */
export type Spec = Omit<OverrideSpec, "deployments" | "envvar">;

/** The descriptor of a section that every kind has. */
export function sectionNamed(name: unknown): Section | undefined {
  return Object.entries<Section>(SECTIONS).find(([key]) => key === name)?.[1];
}

export type Registry = NonNullable<OverrideSpec["registry"]>;
export type AcceptEntry = NonNullable<OverrideSpec["accept"]>[number];
export type Edit = NonNullable<OverrideSpec["edits"]>[number];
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
