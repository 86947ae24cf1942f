// The fields that the API server will not change in place, when one manifest is applied over another.
// test/hosts/immutable.test.ts holds them against a real one, with generated changes.

import { asList, asMap, child, equal, getIn, type Json, type JsonMap, mapValues, setIn } from "../../core/json.ts";
import { decodeSecretValue, isCrd } from "../../k8s/kinds.ts";
import { hasName } from "../../k8s/names.ts";
import { fieldNamesOf, modelOf } from "../../k8s/types/index.ts";
import { metadataText, type Resource } from "../../kio/resource.ts";
import { droppedStoredVersion } from "../crds/definitions.ts";
import { storedForm } from "./stored-form.ts";
import { fixedFieldChanges } from "./transition-rules.ts";

type Value = Json | undefined;

/** One side of a change: its value of the field at hand, and its whole resource, both in their stored form. */
type Side = ReturnType<typeof sideOf>;
/** Whether the server refuses the change of one field. */
type Rule = (before: Side, after: Side) => boolean;

function sideOf(whole: JsonMap, field: string) {
  return { whole, spec: asMap(whole.spec), value: getIn(whole, field.split(".")) };
}

const fixed: Rule = (before, after) => !equal(before.value, after.value);
const fixedOnceSet: Rule = (before, after) => before.value !== undefined && fixed(before, after);
const neverUnset: Rule = (before, after) => Boolean(before.value) && !after.value;
const fixedMembers: Rule = (before, after) =>
  !isAmong(before.value, after.value) || !isAmong(after.value, before.value);
/** A value that the new side leaves out is kept, and one that the old side left out was given by the cluster. */
const allocated: Rule = (before, after) => after.value !== undefined && fixed(before, after);
const frozen: Rule = (before, after) => before.whole.immutable === true && fixed(before, after);

function isAmong(entries: Value, list: Value): boolean {
  return asList(entries).every((entry) => asList(list).some((other) => equal(entry, other)));
}

function without(value: Value, fields: readonly string[]): Value {
  return fields.reduce((rest, field) => setIn(rest, field.split("."), undefined), value);
}

/** The rule, where the specs of both sides meet a condition. */
function when(condition: (spec: JsonMap) => boolean, rule: Rule): Rule {
  return (before, after) => condition(before.spec) && condition(after.spec) && rule(before, after);
}

function fixedInSpec(...fields: string[]): Record<string, Rule> {
  return Object.fromEntries(fields.map((field) => [`spec.${field}`, fixed]));
}

/** Every field of a spec's model is fixed, but for those named. */
function fixedExcept(model: string, mutable: readonly string[]): Record<string, Rule> {
  return fixedInSpec(...fieldNamesOf(model).filter((field) => !mutable.includes(field)));
}

const hasAddress = ({ type }: JsonMap) => type !== "ExternalName";
const isBalanced = ({ type }: JsonMap) => type === "LoadBalancer";

/** A headless Service stays headless if the field is left out, and then cannot take a type that needs an address. */
const clusterIp: Rule = (before, after) => {
  const [old, wanted] = [before, after].map(({ spec }) => spec.clusterIP ?? child(spec.clusterIPs, 0));
  if (wanted !== undefined) return wanted !== old;
  return old === "None" && (isBalanced(after.spec) || after.spec.type === "NodePort");
};

const primaryFamily: Rule = (before, after) => {
  const [old, wanted] = [child(before.value, 0), child(after.value, 0)];
  return old !== undefined && wanted !== undefined && old !== wanted;
};

/** `stringData` is written over `data`, and a key that leaves `stringData` stays in the Secret. */
function secretData(field: string): Rule {
  const bytesOf = (text: Json) =>
    Array.from(new TextEncoder().encode(String(text)), (byte) => String.fromCharCode(byte)).join("");
  const contentOf = ({ whole }: Side): JsonMap => ({
    ...mapValues(asMap(whole.data), (text) => decodeSecretValue(String(text))),
    ...mapValues(asMap(whole.stringData), bytesOf),
  });
  return (before, after) => {
    if (before.whole.immutable !== true) return false;
    const [old, wanted] = [contentOf(before), contentOf(after)];
    const keys = Object.keys({ ...(field === "data" && asMap(before.value)), ...asMap(after.value) });
    return keys.some((key) => child(old, key) !== child(wanted, key));
  };
}

/** Whether a claim may grow is up to its class, so only a claim that says it has none is known not to. */
const claimSize: Rule = (before, after) =>
  Number(after.value) < Number(before.value) || (before.spec.storageClassName === "" && fixed(before, after));

const csiSource: Rule = (before, after) => {
  const mutable = child(before.value, "controllerExpandSecretRef") ? [] : ["controllerExpandSecretRef"];
  return !equal(before.value, without(after.value, mutable));
};

/** Completions default to 1 only while there is no parallelism. An Indexed Job may change the two together. */
const completions: Rule = (before, after) => {
  const [hadParallelism, hasParallelism] = [before, after].map(({ spec }) => spec.parallelism !== undefined);
  const defaulted = before.value === undefined && !hadParallelism ? 1 : undefined;
  const wanted = after.value ?? defaulted ?? (hadParallelism && !hasParallelism ? 1 : undefined);
  if (wanted === (before.value ?? defaulted)) return false;
  return after.spec.completionMode !== "Indexed" || wanted !== (after.spec.parallelism ?? 1);
};

const PLACEMENT = ["nodeSelector", "affinity.nodeAffinity", "tolerations", "schedulingGates"];

/** A Job that ships suspended may still be told where to run. */
const jobTemplate: Rule = (before, after) => {
  if (before.spec.suspend !== true) return fixed(before, after);
  const fixedPart = ({ value }: Side) => ({ affinity: {}, ...asMap(without(child(value, "spec"), PLACEMENT)) });
  return !equal(fixedPart(before), fixedPart(after));
};

/** What the server and its admission plugins give a pod, and do not give a template. */
const POD_DEFAULTS = {
  enableServiceLinks: true,
  preemptionPolicy: "PreemptLowerPriority",
  priority: 0,
  serviceAccount: "default",
  serviceAccountName: "default",
};

/** A pod's spec with its defaults, and without what may change. */
function podLayout(spec: JsonMap, isGated: boolean): Value {
  const layoutOf = (container: Json) => {
    const { limits, requests } = asMap(child(container, "resources"));
    const filled = setIn(container, ["resources", "requests"], { ...asMap(limits), ...asMap(requests) });
    return without(filled, ["image", "imagePullPolicy"]) ?? null;
  };
  const layout = {
    ...POD_DEFAULTS,
    ...(isGated && { affinity: {} }),
    ...spec,
    containers: asList(spec.containers).map(layoutOf),
    initContainers: asList(spec.initContainers).map(layoutOf),
  };
  return without(layout, ["activeDeadlineSeconds", ...(isGated ? PLACEMENT : ["tolerations", "schedulingGates"])]);
}

/** A pod takes new images, more tolerations, an earlier deadline and fewer gates. */
const podSpec: Rule = ({ spec: old }, { spec: wanted }) => {
  const isGated = old.schedulingGates !== undefined;
  const tolerated = (spec: JsonMap) =>
    asList(spec.tolerations).map((entry) => without(entry, ["tolerationSeconds"]) ?? {});
  const deadlineOf = (spec: JsonMap) => Number(spec.activeDeadlineSeconds ?? Infinity);
  // A new image may imply another pull policy, but the pod keeps the one that it was given.
  const changesPolicy = (container: Json, index: number) => {
    const earlier = getIn(old, ["containers", index]);
    const differs = (field: string) => child(earlier, field) !== child(container, field);
    return differs("imagePullPolicy") && !differs("image");
  };
  return (
    !equal(podLayout(old, isGated), podLayout(wanted, isGated)) ||
    asList(wanted.containers).some(changesPolicy) ||
    !isAmong(tolerated(old), tolerated(wanted)) ||
    !isAmong(wanted.schedulingGates, old.schedulingGates) ||
    deadlineOf(wanted) > deadlineOf(old)
  );
};

const MUTABLE_IN_VOLUME = "accessModes capacity claimRef mountOptions persistentVolumeReclaimPolicy storageClassName";

/** By kind, the rule for each field. It is made on demand, since it reads the models. */
const RULES: Readonly<Record<string, () => Readonly<Record<string, Rule>>>> = {
  CSIDriver: () => fixedInSpec("attachRequired", "volumeLifecycleModes"),
  ClusterRoleBinding: () => ({ "roleRef.name": fixed }),
  ConfigMap: () => ({ data: frozen, binaryData: frozen, immutable: frozen }),
  DaemonSet: () => fixedInSpec("selector"),
  Deployment: () => fixedInSpec("selector"),
  EndpointSlice: () => ({ addressType: fixed }),
  IngressClass: () => fixedInSpec("controller"),
  Job: () => ({
    "spec.selector": fixed,
    "spec.template": jobTemplate,
    "spec.completions": completions,
    ...fixedInSpec("completionMode", "podFailurePolicy", "successPolicy", "backoffLimitPerIndex", "managedBy"),
  }),
  PersistentVolume: () => ({
    ...fixedExcept("V1PersistentVolumeSpec", MUTABLE_IN_VOLUME.split(" ")),
    "spec.csi": csiSource,
    "spec.nodeAffinity": fixedOnceSet,
    "spec.volumeAttributesClassName": neverUnset,
  }),
  PersistentVolumeClaim: () => ({
    ...fixedExcept("V1PersistentVolumeClaimSpec", ["resources"]),
    "spec.resources.limits": fixed,
    "spec.resources.requests.storage": claimSize,
    "spec.storageClassName": fixedOnceSet,
    "spec.volumeAttributesClassName": neverUnset,
    "spec.volumeName": fixedOnceSet,
  }),
  Pod: () => ({ spec: podSpec }),
  PriorityClass: () => ({ value: fixed, preemptionPolicy: fixed }),
  ReplicaSet: () => fixedInSpec("selector"),
  ResourceQuota: () => ({ "spec.scopes": fixedMembers }),
  RoleBinding: () => ({ "roleRef.kind": fixed, "roleRef.name": fixed }),
  RuntimeClass: () => ({ handler: fixed }),
  Secret: () => ({ type: fixed, data: secretData("data"), stringData: secretData("stringData"), immutable: frozen }),
  Service: () => ({
    "spec.clusterIP": when(hasAddress, clusterIp),
    "spec.ipFamilies": when((spec) => hasAddress(spec) && spec.clusterIP !== "None", primaryFamily),
    "spec.loadBalancerClass": when(isBalanced, fixed),
    "spec.healthCheckNodePort": when((spec) => isBalanced(spec) && spec.externalTrafficPolicy === "Local", allocated),
  }),
  StatefulSet: () => fixedInSpec("selector", "serviceName", "podManagementPolicy", "volumeClaimTemplates"),
  StorageClass: () => ({ provisioner: fixed, parameters: fixed, reclaimPolicy: fixed, volumeBindingMode: fixed }),
  VolumeAttributesClass: () => ({ driverName: fixed, parameters: fixed }),
};

const HOOKS = ["helm.sh/hook", "argocd.argoproj.io/hook"];
const DAY = 86_400;

/** A hook is deleted and made afresh. A Job is gone by the next release if it cleaned up after itself in the old one. */
function isRecreated(before: Resource, after: Resource): boolean {
  const lifetime = before.ref.kind === "Job" ? before.get(["spec", "ttlSecondsAfterFinished"]) : undefined;
  const isShortLived = typeof lifetime === "number" && lifetime < DAY;
  return !hasName(after) || isShortLived || HOOKS.some((key) => metadataText(after, "annotations", key));
}

/** A definition's schemas are large and may change freely, so it is not put in its stored form. */
function definitionChanges(old: Resource, now: Resource): string[] {
  const differs = (field: string) => !equal(old.get(field.split(".")), now.get(field.split(".")));
  const dropped = droppedStoredVersion({ old, now }).flatMap(({ field }) => field ?? []);
  return [...["spec.scope", "spec.names.kind"].filter(differs), ...dropped];
}

/**
 * The dotted fields for which the API server refuses to turn one resource into the other.
 * For a custom resource, `crd` is its definition as it will be after the change.
 */
export function immutableChanges(before: Resource, after: Resource, crd?: Resource): string[] {
  if (isRecreated(before, after)) return [];
  const model = modelOf(after.ref);
  if (!model) return crd ? fixedFieldChanges(before, after, crd) : [];
  if (isCrd(after)) return definitionChanges(before, after);
  const rules = RULES[after.ref.kind]?.();
  if (!rules) return [];
  const stored = (resource: Resource) => asMap(storedForm(resource.get([]) ?? null, model));
  const [old, wanted] = [stored(before), stored(after)];
  return Object.keys(rules).filter((field) => rules[field]?.(sideOf(old, field), sideOf(wanted, field)));
}
