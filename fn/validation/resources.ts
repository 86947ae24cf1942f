// What the API server would refuse in a resource of any kind: the tables in rules/, and the rules that need more than
// one model's value.

import { asList, asMap, asText, child, isMap, type Path } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import { suggestOrList } from "../core/suggest.ts";
import { type Autoscaler, autoscalersIn, rangeOf } from "../k8s/autoscalers.ts";
import { isBudget, isCrd, isService } from "../k8s/kinds.ts";
import { fitsSelector, podLabels } from "../k8s/selectors.ts";
import { modelOf, requiredFieldsOf } from "../k8s/types/index.ts";
import { changedCollections, type TypedValue } from "../k8s/types/walk.ts";
import { holdsPlaceholder } from "../k8s/variables.ts";
import { claimTemplatesOf, mountsOf, templatesIn, volumesOf, type Workload } from "../k8s/workloads.ts";
import { groupOf, isKind, type Resource } from "../kio/resource.ts";
import { dnsLabel, dnsSubdomain, type Format, fitsFormat, pathSegment, subdomainUpTo } from "./formats.ts";
import { accessRules } from "./rules/access-rules.ts";
import { checkFields, type FieldRules } from "./rules/combinators.ts";
import { containerRules } from "./rules/container-rules.ts";
import { annotations, dataRules, labels } from "./rules/data-rules.ts";
import { networkRules } from "./rules/network-rules.ts";
import { podRules } from "./rules/pod-rules.ts";
import { volumeRules } from "./rules/volume-rules.ts";
import { workloadRules } from "./rules/workload-rules.ts";
import { digitFirst, type Violation, violation } from "./violation.ts";

const FREELY_NAMED =
  /Role(?:Binding)?$|^(?:PodDisruptionBudget|APIService|CertificateSigningRequest|ClusterTrustBundle|CSIDriver|Event|IPAddress)$/;

/** Whether a change reached `path`, leaving aside those inside `except`. */
export type IsChanged = (path: Path, except?: Path) => boolean;

/** What is as in `before` may be passed over. With `reach`, what a change cannot have broken is not even parsed. */
export function violationsOf(resource: Resource, before?: Resource, reach?: IsChanged): Violation[] {
  const isChanged = before && reach ? reach : () => true;
  const keys = resource.keys().filter((key) => !/^(?:apiVersion|kind|metadata|status)$/.test(key));
  const inName = resource.ref.name === before?.ref.name ? [] : nameViolations(resource);
  const own = [...inName, ...metadataViolations(resource, ["metadata"], isChanged)];
  if (!keys.some((key) => isChanged([key]))) return own;
  // An operator completes its own templates, with volumes and images, so those cannot be judged as pods.
  const workloads = templatesIn(resource).filter(({ room }) => !room);
  const isSpecChanged = keys.some((key) => isChanged([key], workloads[0]?.podMetadata));
  const inMounts = isSpecChanged ? workloads.flatMap(mountViolations) : [];
  const inModels = isSpecChanged ? modelViolations(resource, keys, workloads, before) : [];
  const inPodMetadata = workloads.flatMap((workload) => {
    const { selector, podMetadata } = workload;
    return [
      ...(selector && (isChanged(selector) || isChanged(podMetadata)) ? selectorViolations(workload) : []),
      ...(podMetadata.length > 1 ? metadataViolations(resource, podMetadata, isChanged) : []),
    ];
  });
  return [...own, ...autoscalersIn([resource]).flatMap(rangeViolations), ...inMounts, ...inModels, ...inPodMetadata];
}

function metadataViolations(resource: Resource, path: Path, isChanged: IsChanged): Violation[] {
  const read = (map: string) => (isChanged([...path, map]) ? asMap(resource.get([...path, map])) : {});
  const value = { labels: read("labels"), annotations: read("annotations") };
  return checkFields({ labels, annotations }, { path, value });
}

function modelViolations(resource: Resource, keys: string[], workloads: Workload[], before?: Resource): Violation[] {
  // The tables have nothing on a CRD, and its schema is costly to parse.
  if (isCrd(resource)) return [];
  const type = modelOf(resource.ref);
  const bodyOf = (from: Resource) => Object.fromEntries(keys.map((key) => [key, from.get([key]) ?? null]));
  if (type) return ruleViolations({ value: bodyOf(resource), type, path: [], before: before && bodyOf(before) });
  // In a custom resource, or under an API version that Kubernetes has dropped, only parts have a model.
  const part = (path: Path, type: string) =>
    ruleViolations({ value: resource.get(path) ?? null, type, path, before: before?.get(path) });
  if (isBudget(resource)) return part(["spec"], "V1PodDisruptionBudgetSpec");
  const strategy = isKind(resource, "apps", "Deployment") ? part(["spec", "strategy"], "V1DeploymentStrategy") : [];
  return [...workloads.flatMap(({ podSpec }) => part(podSpec, "V1PodSpec")), ...strategy];
}

function mountViolations(workload: Workload): Violation[] {
  const volumes = [...volumesOf(workload).map(({ name }) => String(name)), ...claimTemplatesOf(workload)];
  return mountsOf(workload).flatMap(({ mount, path }): Violation[] => {
    const volume = asText(mount.name) ?? "";
    if (volumes.includes(volume) || holdsPlaceholder(volume)) return [];
    const rule = '{container} mounts the volume "{}", which its pod lacks';
    const hint = `add it under volumes${volumes.length > 0 ? `; ${suggestOrList(volume, volumes)}` : ""}`;
    const error = violation(path, rule, hint, volume);
    return [{ ...error, code: "mount-without-volume", related: [[...workload.podSpec, "volumes"]] }];
  });
}

function selectorViolations(workload: Workload): Violation[] {
  const selector = workload.selector && workload.resource.get(workload.selector);
  if (!workload.selector || !isMap(selector) || fitsSelector(selector, podLabels(workload))) return [];
  const rule = "the pod labels of {workload} no longer fit its selector {}";
  const hint = "a selector cannot change after install, so use another label key";
  const error = violation([...workload.podMetadata, "labels"], rule, hint, JSON.stringify(selector));
  return [{ ...error, code: "selector-mismatch", related: [workload.selector] }];
}

function nameFormat(resource: Resource): Format {
  const { kind } = resource.ref;
  // OpenShift serves its kinds itself, by rules of its own.
  if (groupOf(resource).endsWith(".openshift.io")) return pathSegment;
  if (!modelOf(resource.ref)) return /Role(?:Binding)?$/.test(kind) ? pathSegment : dnsSubdomain;
  if (kind === "Service" || kind === "Namespace" || kind === "StatefulSet") return dnsLabel;
  // A Job's name becomes a label, and a CronJob adds 11 characters to name its Jobs.
  if (kind === "Job" && resource.get(["spec", "manualSelector"]) !== true) return subdomainUpTo(63);
  if (kind === "CronJob") return subdomainUpTo(52);
  return FREELY_NAMED.test(kind) ? pathSegment : dnsSubdomain;
}

function nameViolations(resource: Resource): Violation[] {
  const [path, format] = [["metadata", "name"], nameFormat(resource)];
  const name = resource.get(path);
  if (!name || fitsFormat(name, format)) return isService(resource) ? digitFirst(path, name) : [];
  return [violation(path, '"{}" is no valid name for a {}', `use ${format.wanted}`, name, resource.ref.kind)];
}

function rangeViolations(autoscaler: Autoscaler): Violation[] {
  const { resource, defaultMin, defaultMax } = autoscaler;
  const { min, max = defaultMax ?? min } = rangeOf(autoscaler);
  const refuse = (rule: string, hint: string, ...params: number[]): Violation[] => [
    { ...violation(autoscaler.min, rule, hint, ...params), code: "replica-range", related: [autoscaler.max] },
  ];
  if (min > max)
    return refuse("the autoscaler's minimum of {} is above its maximum of {}", "set both under autoscaling", min, max);
  const idle = resource.get(["spec", "idleReplicaCount"]);
  if (typeof idle === "number" && idle >= min)
    return refuse("the autoscaler's minimum of {} is not above its idleReplicaCount of {}", "raise it", min, idle);
  // With such a metric, a cluster that has the HPAScaleToZero feature accepts zero.
  const metricTypes = asList(resource.get(["spec", "metrics"])).map((metric) => child(metric, "type"));
  if (min > 0 || defaultMin === 0 || metricTypes.includes("Object") || metricTypes.includes("External")) return [];
  return refuse("the autoscaler's minReplicas cannot be 0", "use at least 1, or replicas: 0 to stop the workload");
}

/** Required text that the server defaults, or lets be empty. */
const MAY_BE_EMPTY = /^(?:value|apiGroup|group)$/;

const TABLES = [containerRules, volumeRules, podRules, workloadRules, networkRules, accessRules, dataRules];
const rulesByModel = memoize(() => new Map<string, FieldRules>(TABLES.flatMap((table) => Object.entries(table()))));

/** Holds a value to the rules of its model, and of each model below it. */
function ruleViolations(root: TypedValue): Violation[] {
  return changedCollections(root).flatMap(({ value, type, path }) => {
    if (!isMap(value) || typeof type !== "string") return [];
    const empty = requiredFieldsOf(type)
      .filter((name) => value[name] === "" && !MAY_BE_EMPTY.test(name))
      .map((name) => ({ ...violation([...path, name], "{field} is empty", "give it a value"), related: [path] }));
    return [...checkFields(rulesByModel().get(type) ?? {}, { path, value }), ...empty];
  });
}
