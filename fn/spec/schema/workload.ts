import * as z from "zod";
import {
  containerFields,
  count,
  ignoredField,
  listOf,
  mergedMap,
  name,
  optional,
  optionalField,
  quantity,
  text,
} from "./fields.ts";
import { extendedModel, model, modelPart } from "./models.ts";
import { exceptField, narrowingFields } from "./selector.ts";

const ONE_SOURCE = { error: "has both value and valueFrom; keep one" };

function hasOneSource(variable: Record<string, unknown>): boolean {
  return !variable.value || variable.valueFrom === undefined;
}

export function globalEnvEntry() {
  return extendedModel("V1EnvVar", () => ({
    name: name().describe("The variable's name."),
    container: optional(name(), "Only containers of this name or glob. If absent, all, and init containers too."),
    workload: optional(name(), "Only workloads of this name or glob."),
    kind: optional(name(), "Only workloads of this kind."),
    ...narrowingFields(),
    ...optionalField(),
  })).refine(hasOneSource, ONE_SOURCE);
}

export function resourcesEntry() {
  return z.strictObject({
    ...containerFields(),
    requests: optional(mergedMap(quantity()), "The requests to set. Others stay, and null removes one."),
    limits: optional(mergedMap(quantity()), "The limits to set. Others stay, and null removes one."),
    claims: ignoredField(z.array(model("CoreV1ResourceClaim"))),
  });
}

function envEntry() {
  return z.strictObject({
    ...containerFields(),
    envVars: optional(
      z.array(model("V1EnvVar").refine(hasOneSource, ONE_SOURCE)),
      "A variable that exists gets the new value, and any other is added last.",
    ),
  });
}

function argsEntry() {
  return z
    .strictObject({
      ...containerFields(),
      container: optional(
        name(),
        "The container's name, or a glob. If absent, the pod's only container, or the only one that has these flags.",
      ),
      args: optional(
        z.array(text()),
        "The flags to set, as `--flag=value` or as two words. Any other word is added last, unless it is there.",
      ),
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
  return extendedModel("V1Probe", containerFields);
}

function configMapEntry() {
  return z
    .strictObject({
      name: name().describe("The ConfigMap's name. The volume is named after it."),
      mountPath: optional(name(), "Where to mount it. Required unless it is disabled."),
      ...containerFields(),
      data: optional(
        z.record(z.string(), text()),
        "The ConfigMap's data. If the manifests have no such ConfigMap, it is made.",
      ),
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
    ...exceptField(),
  });
  return z.union([z.boolean(), settings], {
    error: "must be true, false, or a map such as {secrets: true, except: [{name: web}]}",
  });
}

export function workloadEntry() {
  return z.strictObject({
    name: name().describe(
      "The workload's name, or a glob. An entry with a name wins over one with a glob, and a later entry over an earlier one.",
    ),
    kind: optional(name(), "Only workloads of this kind."),
    ...narrowingFields(),
    ...optionalField(),
    replicas: optional(
      count().nullable(),
      "The number of pods; null removes the field. If the workload has an autoscaler, this is its minimum instead, and 0 removes it.",
    ),
    autoscaling: optional(z.lazy(autoscaling), "Sets the minimum and maximum of the workload's autoscaler."),
    labels: optional(mergedMap(text()), "Sets labels on the workload and its pods. Null removes one."),
    annotations: optional(mergedMap(text()), "Sets annotations on the workload and its pods. Null removes one."),
    nodeSelector: optional(
      z.record(z.string(), text()),
      "Knative's field, which replaces the whole node selector. To add a key, use `pod.nodeSelector`.",
    ),
    tolerations: optional(
      z.array(model("V1Toleration")),
      "Knative's field, which replaces all tolerations. To add one, use `pod.tolerations`.",
    ),
    affinity: optional(
      model("V1Affinity"),
      "Knative's field, which replaces the whole affinity. To add to it, use `pod.affinity`.",
    ),
    topologySpreadConstraints: optional(
      z.array(model("V1TopologySpreadConstraint")),
      "Knative's field, which replaces all constraints. To add one, use `pod.topologySpreadConstraints`.",
    ),
    priorityClassName: optional(name(), "The same as `pod.priorityClassName`."),
    hostNetwork: optional(
      z.boolean(),
      "Knative's spelling of `pod.hostNetwork`. True also sets `dnsPolicy: ClusterFirstWithHostNet`.",
    ),
    resources: listOf(
      resourcesEntry,
      "Knative's spelling of `pod.containers[].resources`. In a Knative kind, the workload then takes nothing from the top-level `resources`.",
    ),
    env: listOf(envEntry, "Knative's spelling of `pod.containers[].env`."),
    args: listOf(
      argsEntry,
      "Sets and removes flags. A flag replaces the same flag in `args` or `command`, and is otherwise added last. To repeat a flag, use `pod`.",
    ),
    readinessProbes: listOf(
      probeEntry,
      "Knative's spelling of `pod.containers[].readinessProbe`. An entry with only `container` removes the probe.",
    ),
    livenessProbes: listOf(
      probeEntry,
      "Knative's spelling of `pod.containers[].livenessProbe`. An entry with only `container` removes the probe.",
    ),
    volumes: optional(z.array(model("V1Volume")), "An older spelling of `pod.volumes`."),
    volumeMounts: listOf(
      () => extendedModel("V1VolumeMount", containerFields),
      "Knative's spelling of `pod.containers[].volumeMounts`. A mount of another volume at the same path replaces the old one.",
    ),
    configMaps: listOf(configMapEntry, "Mounts ConfigMaps. Each entry makes a volume and its mount."),
    sidecars: listOf(
      addedContainer,
      "Containers to add. One whose name exists is merged into that container. With `restartPolicy: Always`, and in a Job, it goes among the init containers.",
    ),
    initContainers: listOf(addedContainer, "Init containers to add, by the same rules as `sidecars`."),
    pod: optional(
      podPart(),
      "Any field of the pod, in Kubernetes' own shape. What the vendor ships stays unless you name it, and null removes it. Lists gain your entries, and one about the same thing, such as a flag or a taint, replaces the vendor's. `command` is replaced, and so are the `args` beside it. A container's `name` picks containers that exist, and may be a glob.",
    ),
    podDefaults: optional(
      podPart(),
      "The same fields as `pod`, but a value is only used where the pod has none. A default that would stop the pod is left out, with an info.",
    ),
    version: optional(text(), "Knative's field. It has no meaning without a cluster, and gives a warning."),
  });
}
