// What the API server would refuse in a resource of any kind.

import { fieldAt, formatField } from "../core/field.ts";
import type { Json, Path } from "../core/json.ts";
import { asList, asMap, child } from "../core/json.ts";
import type { Autoscaler } from "../k8s/autoscalers.ts";
import { autoscalersIn, rangeOf } from "../k8s/autoscalers.ts";
import { isBudget, isConfigMap, isCrd, isSecret, isService } from "../k8s/kinds.ts";
import { missingFields } from "../k8s/types/check-types.ts";
import { modelOf, typeBelow } from "../k8s/types/index.ts";
import { holdsPlaceholder } from "../k8s/variables.ts";
import { workloadsIn } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import { groupOf, isKind } from "../kio/resource.ts";
import type { Format } from "./formats.ts";
import { dataKey, dnsLabel, dnsSubdomain, pathSegment, serviceName } from "./formats.ts";
import { workloadRefusals } from "./pods.ts";
import type { IsChanged, Refusal } from "./refusal.ts";
import {
  ALL_CHANGED,
  annotationRefusals,
  fitsFormat,
  isPortNumber,
  labelRefusals,
  refusal,
  repeatsIn,
} from "./refusal.ts";
import { ruleRefusals } from "./walk.ts";

const FREELY_NAMED =
  /Role(?:Binding)?$|^(?:PodDisruptionBudget|APIService|CertificateSigningRequest|ClusterTrustBundle|CSIDriver|Event|IPAddress)$/;
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

/** With `shipped`, the tables of rules pass over every part that it has too. */
export function refusalsOf(resource: Resource, isChanged = ALL_CHANGED, shipped?: Resource): Refusal[] {
  const body = resource.keys().filter((key) => !/^(?:apiVersion|kind|metadata|status)$/.test(key));
  return [
    ...(resource.ref.name !== shipped?.ref.name && isChanged(["metadata", "name"]) ? nameRefusals(resource) : []),
    ...(isChanged(["metadata", "labels"]) ? labelRefusals(resource, ["metadata", "labels"]) : []),
    ...(isChanged(["metadata", "annotations"]) ? annotationRefusals(resource, ["metadata", "annotations"]) : []),
    ...(body.some((key) => isChanged([key])) ? bodyRefusals(resource, body, isChanged, shipped) : []),
  ];
}

function bodyRefusals(resource: Resource, keys: string[], isChanged: IsChanged, shipped?: Resource): Refusal[] {
  const workloads = workloadsIn(resource);
  return [
    ...autoscalersIn([resource]).flatMap(rangeRefusals),
    ...workloads.flatMap((workload) => workloadRefusals(workload, shipped, isChanged)),
    ...(isService(resource) ? serviceRefusals(resource) : []),
    ...(isConfigMap(resource) || isSecret(resource) ? dataRefusals(resource) : []),
    ...exclusionRefusals(resource),
    ...(workloads.length === 0 ? modelRefusals(resource, keys, shipped) : []),
  ];
}

/** The errors of a built-in kind that runs no pods. */
function modelRefusals(resource: Resource, keys: string[], shipped?: Resource): Refusal[] {
  // The tables have nothing on these, and a CRD's schema is costly to parse.
  if (isCrd(resource) || isConfigMap(resource) || isSecret(resource)) return [];
  const model = modelOf(resource.ref);
  const bodyOf = (from: Resource) => Object.fromEntries(keys.map((key) => [key, from.get([key]) ?? null]));
  return model ? ruleRefusals(resource, [], model, bodyOf(resource), shipped && bodyOf(shipped)) : [];
}

function nameFormat(resource: Resource): Format {
  const { kind } = resource.ref;
  // OpenShift serves its kinds itself, by rules of its own.
  if (groupOf(resource).endsWith(".openshift.io")) return pathSegment();
  if (!modelOf(resource.ref)) return /Role(?:Binding)?$/.test(kind) ? pathSegment() : dnsSubdomain();
  if (kind === "Service") return serviceName();
  if (kind === "Namespace" || kind === "StatefulSet") return dnsLabel();
  // A Job's name becomes a label, and a CronJob adds 11 characters to name its Jobs.
  if (kind === "Job" && resource.get(["spec", "manualSelector"]) !== true) return dnsSubdomain(63);
  if (kind === "CronJob") return dnsSubdomain(52);
  return FREELY_NAMED.test(kind) ? pathSegment() : dnsSubdomain();
}

function nameRefusals(resource: Resource): Refusal[] {
  const [path, format] = [["metadata", "name"], nameFormat(resource)];
  const name = resource.get(path);
  return !name || fitsFormat(name, format)
    ? []
    : [refusal(`"${name}" is no valid name for a ${resource.ref.kind}`, `use ${format.wanted}`, path)];
}

/** The required fields that a built-in kind lacks. The parts that `shipped` has too are passed over. */
export function missingFieldRefusals(resource: Resource, key: string, shipped?: Resource): Refusal[] {
  const type = typeBelow(modelOf(resource.ref), key);
  const missing = missingFields(resource.get([key]), type, [key], shipped?.get([key]));
  return Array.from(missing, (path) => missingFieldRefusal(resource, path));
}

export function missingFieldRefusal(resource: Resource, path: Path): Refusal {
  const field = formatField(fieldAt(path, (part) => resource.get(part)));
  return refusal(`${field} is required`, "add it, or check the name of the entry that was meant", path);
}

function rangeRefusals(autoscaler: Autoscaler): Refusal[] {
  const { resource, defaultMax } = autoscaler;
  const { min, max = defaultMax ?? min } = rangeOf(autoscaler);
  const paths = [autoscaler.min, autoscaler.max];
  const refuse = (message: string, hint: string): Refusal[] => [{ code: "replica-range", message, hint, paths }];
  if (min > max)
    return refuse(`the autoscaler's minimum of ${min} is above its maximum of ${max}`, "set both under autoscaling");
  const idle = resource.get(["spec", "idleReplicaCount"]);
  if (typeof idle === "number" && idle >= min)
    return refuse(
      `the autoscaler's minimum of ${min} is not above its idleReplicaCount of ${idle}`,
      "raise the minimum",
    );
  // With such a metric, a cluster that has the HPAScaleToZero feature accepts zero.
  const mayReachZero = asList(resource.get(["spec", "metrics"])).some((metric) =>
    /^(?:Object|External)$/.test(String(child(metric, "type"))),
  );
  if (min > 0 || autoscaler.defaultMin === 0 || mayReachZero) return [];
  return refuse(
    "a HorizontalPodAutoscaler's minReplicas cannot be 0",
    "use at least 1, or replicas: 0 to stop the workload",
  );
}

function serviceRefusals(service: Resource): Refusal[] {
  const path = ["spec", "ports"];
  const ports = asList(service.get(path)).map(asMap);
  const hint = "a patch tells ports by their number, so delete the old one with $patch: delete";
  const isInternal = (service.get(["spec", "type"]) ?? "ClusterIP") === "ClusterIP";
  return [
    ...labelRefusals(service, ["spec", "selector"]),
    ...repeatsIn(ports.map(({ name }) => name)).map((name) =>
      refusal(`the Service has two ports named ${name}`, hint, path),
    ),
    ...repeatsIn(ports.map(({ port, protocol = "TCP" }) => `${port}/${protocol}`)).map((port) =>
      refusal(`the Service has the port ${port} twice`, "keep one", path),
    ),
    ...ports.flatMap(({ name, port, nodePort }) => {
      if (!isPortNumber(port)) return refusal(`the Service has the port ${port}`, "use 1 to 65535", path);
      if (!name && ports.length > 1)
        return refusal(`the Service's port ${port} has no name, and there are several`, "name each", path);
      if (!nodePort || !isInternal) return [];
      return refusal(
        `the port ${port} has a nodePort, but the Service's type is ClusterIP`,
        "set it to null, or change the type",
        path,
        ["spec", "type"],
      );
    }),
  ];
}

function dataRefusals(resource: Resource): Refusal[] {
  const [text, binary] = isSecret(resource) ? ["stringData", "data"] : ["data", "binaryData"];
  const encoded = asMap(resource.get([binary]));
  const keys = Object.keys(asMap(resource.get([text])));
  const format = dataKey();
  const isBase64 = (value: Json) => {
    const compact = String(value ?? "").replace(/[\r\n]/g, "");
    return compact.length % 4 === 0 && BASE64.test(compact);
  };
  return [
    ...[...keys, ...Object.keys(encoded)]
      .filter((key) => !fitsFormat(key, format))
      .map((key) => refusal(`"${key}" is no valid key`, `a key takes ${format.wanted}`, [text, key], [binary, key])),
    ...keys
      .filter((key) => isConfigMap(resource) && Object.hasOwn(encoded, key))
      .map((key) =>
        refusal(
          `the key ${key} stands in both data and binaryData`,
          "remove one with a patch",
          [text, key],
          [binary, key],
        ),
      ),
    ...Object.entries(encoded)
      .filter(([, value]) => !isBase64(value) && !holdsPlaceholder(value))
      .map(([key]) =>
        refusal(`the value of ${key} is not base64`, `encode it, or put it under ${text}`, [binary, key]),
      ),
  ];
}

/** Fields that a merge leaves side by side, although a resource may have only one. */
function exclusionRefusals(resource: Resource): Refusal[] {
  const has = (...path: Path) => (resource.get(["spec", ...path]) ?? null) !== null;
  if (isBudget(resource) && has("minAvailable") && has("maxUnavailable"))
    return [refusal("the budget has both minAvailable and maxUnavailable", "set one of them to null", ["spec"])];
  if (
    isKind(resource, "apps", "Deployment") &&
    has("strategy", "rollingUpdate") &&
    resource.get(["spec", "strategy", "type"]) === "Recreate"
  )
    return [refusal("the strategy is Recreate, and still has rollingUpdate", "set that to null", ["spec", "strategy"])];
  return [];
}
