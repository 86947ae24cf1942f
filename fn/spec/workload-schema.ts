import * as z from "zod";
import {
  containerFields,
  count,
  ignoredField,
  mergedMap,
  name,
  optional,
  optionalField,
  quantity,
  text,
} from "./fields.ts";
import { extendedModel, model, modelPart } from "./models.ts";
import { narrowingFields } from "./selector-schema.ts";

const ONE_SOURCE = { error: "has both value and valueFrom; keep one" };

function hasOneSource(variable: Record<string, unknown>): boolean {
  return !variable.value || variable.valueFrom === undefined;
}

function listOf<Item extends z.ZodType>(item: () => Item, description: string) {
  return optional(z.array(z.lazy(item)), description);
}

export function globalEnvEntry() {
  return extendedModel("V1EnvVar", () => ({
    name: name().describe("The variable's name."),
    container: optional(name(), "Only containers of this name or glob. If absent, all, and init containers too."),
    workload: optional(name(), "Only workloads of this name or glob."),
    kind: optional(name(), "Only workloads of this kind."),
    namespace: optional(name(), "Only in this namespace."),
    ...narrowingFields(),
    ...optionalField(),
  })).refine(hasOneSource, ONE_SOURCE);
}

export function resourcesEntry() {
  return z.strictObject({
    ...containerFields(),
    requests: optional(mergedMap(quantity()), "Merged; null removes a request."),
    limits: optional(mergedMap(quantity()), "Merged; null removes a limit."),
    claims: ignoredField(z.array(model("CoreV1ResourceClaim"))),
  });
}

function envEntry() {
  return z.strictObject({
    ...containerFields(),
    envVars: optional(
      z.array(model("V1EnvVar").refine(hasOneSource, ONE_SOURCE)),
      "Replaced in place by name, else appended.",
    ),
  });
}

function argsEntry() {
  return z
    .strictObject({
      ...containerFields(),
      args: optional(z.array(text()), "`--flag=value` or `--flag value`. Other words are appended if absent."),
      remove: optional(
        z.array(text()),
        "`--flag` takes out each use of the flag with its value, and `--flag=value` only that one.",
      ),
    })
    .refine(({ args, remove }) => args !== undefined || remove !== undefined, {
      path: ["args"],
      error: "is required, unless there is remove; add it",
    });
}

function probeEntry() {
  return extendedModel("V1Probe", () => ({ ...containerFields() }));
}

function mountEntry() {
  return extendedModel("V1VolumeMount", () => ({ ...containerFields() }));
}

function configMapEntry() {
  return z
    .strictObject({
      name: name().describe("The ConfigMap's name. The volume is named after it."),
      mountPath: optional(name(), "Where to mount it. Required unless it is disabled."),
      ...containerFields(),
      data: optional(z.record(z.string(), text()), "Makes the ConfigMap too, or is merged into a given one."),
      enabled: optional(z.boolean(), "False leaves out the volume, the mount and the ConfigMap."),
    })
    .refine(({ mountPath, enabled }) => mountPath !== undefined || enabled === false, {
      path: ["mountPath"],
      error: "is required: the folder where the files appear",
    });
}

function autoscaling() {
  return z.strictObject({
    minReplicas: optional(count(), "Replaces the autoscaler's minimum."),
    maxReplicas: optional(z.int().min(1), "Replaces the autoscaler's maximum."),
  });
}

function addedContainer() {
  return extendedModel("V1Container", () => ({
    before: optional(name(), "Places it before the first container in its list that has this name, or fits this glob."),
  }));
}

function podPart() {
  const container = () => modelPart("V1Container", () => ({ name: name(), ...optionalField() }));
  return modelPart("V1PodSpec", () => ({
    containers: z.array(z.lazy(container)).optional(),
    initContainers: z.array(z.lazy(container)).nullable().optional(),
  }));
}

export function checksumsSchema() {
  const settings = z.strictObject({
    secrets: optional(z.boolean(), "Whether the checksum covers the Secrets that the pod reads too."),
    except: narrowingFields().except,
  });
  return z.union([z.boolean(), settings], {
    error: "must be true, false, or a map such as {secrets: true, except: [{name: web}]}",
  });
}

export function workloadEntry() {
  return z.strictObject({
    name: name().describe("Workload name or glob. Named entries win over globs, and later over earlier."),
    kind: optional(name(), "Only workloads of this kind."),
    namespace: optional(name(), "Only in this namespace."),
    ...narrowingFields(),
    ...optionalField(),
    replicas: optional(count(), "Replaced. With an autoscaler, raises its minimum instead; 0 removes the autoscaler."),
    autoscaling: optional(z.lazy(autoscaling), "Sets the range of the workload's autoscaler outright."),
    labels: optional(mergedMap(text()), "Merged, on the workload and its pods; null removes a key."),
    annotations: optional(mergedMap(text()), "Merged, on the workload and its pods; null removes a key."),
    nodeSelector: optional(z.record(z.string(), text()), "Replaced. To add a key, use `pod.nodeSelector`."),
    tolerations: optional(z.array(model("V1Toleration")), "Replaced. To add one, use `pod.tolerations`."),
    affinity: optional(model("V1Affinity"), "Replaced. To add to it, use `pod.affinity`."),
    topologySpreadConstraints: optional(
      z.array(model("V1TopologySpreadConstraint")),
      "Replaced. To add one, use `pod.topologySpreadConstraints`.",
    ),
    priorityClassName: optional(name(), "Replaced."),
    hostNetwork: optional(z.boolean(), "Replaced. True also sets `dnsPolicy: ClusterFirstWithHostNet`."),
    resources: listOf(
      resourcesEntry,
      "Merged. The workload then takes nothing from the top-level `resources`. To fill only gaps, use `podDefaults`.",
    ),
    env: listOf(envEntry, "Variables are replaced in place by name, else appended."),
    args: listOf(
      argsEntry,
      "A flag replaces the same flag, in `args` or `command`, else is appended. To repeat a flag, use `pod`.",
    ),
    readinessProbes: listOf(probeEntry, "Merged. An entry with only `container` removes the probe."),
    livenessProbes: listOf(probeEntry, "Merged. An entry with only `container` removes the probe."),
    volumes: optional(z.array(model("V1Volume")), "Merged by name. A source of another type replaces the old one."),
    volumeMounts: listOf(mountEntry, "Merged by `mountPath`. A mount of another volume replaces the old one."),
    configMaps: listOf(configMapEntry, "A volume and its mount in one, merged as those are."),
    sidecars: listOf(
      addedContainer,
      "Added last among the containers, or merged by name. With `restartPolicy: Always`, among the init containers. The other rules then reach them.",
    ),
    initContainers: listOf(addedContainer, "As `sidecars`, among the init containers."),
    pod: optional(
      podPart(),
      "Any field of the pod, added after the entry's other fields. Maps merge, and null removes. Lists merge by Kubernetes' key, or gain what they lack; only `command` is replaced. A container's `name` is a name or glob that only selects.",
    ),
    podDefaults: optional(
      podPart(),
      "As `pod`, but fills only what the pod does not say by any field, after all entries. A default that would stop the pod is left out, with an info.",
    ),
    version: optional(text(), "The operator's field. It has no meaning offline, and gives a warning."),
  });
}
