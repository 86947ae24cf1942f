// What the API server would refuse in a resource of any kind.

import { fieldAt, formatField } from "../../core/field.ts";
import type { Json, Path } from "../../core/json.ts";
import { asList, asMap, child } from "../../core/json.ts";
import type { Resource } from "../../kio/resource.ts";
import { isKind } from "../../kio/resource.ts";
import type { Autoscaler } from "../autoscalers.ts";
import { autoscalersIn, rangeOf } from "../autoscalers.ts";
import { missingFields } from "../check-types.ts";
import { isBudget, isConfigMap, isSecret, isService } from "../kinds.ts";
import { modelOf, typeBelow } from "../types.ts";
import { workloadsIn } from "../workloads.ts";
import { workloadRefusals } from "./pods.ts";
import type { Refusal } from "./refusal.ts";
import { annotationRefusals, isPortNumber, labelRefusals, refusal, repeatsIn } from "./refusal.ts";

const DATA_KEY = /^[\w.-]{1,253}$/;
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

/** `isChanged` spares a parse of the resource's own labels or annotations where they are as shipped. */
export function refusalsOf(resource: Resource, isChanged: (path: Path) => boolean): Refusal[] {
  return [
    ...(isChanged(["metadata", "labels"]) ? labelRefusals(resource, ["metadata", "labels"]) : []),
    ...(isChanged(["metadata", "annotations"]) ? annotationRefusals(resource, ["metadata", "annotations"]) : []),
    ...autoscalersIn([resource]).flatMap(rangeRefusals),
    ...workloadsIn(resource).flatMap(workloadRefusals),
    ...(isService(resource) ? serviceRefusals(resource) : []),
    ...(isConfigMap(resource) || isSecret(resource) ? dataRefusals(resource) : []),
    ...exclusionRefusals(resource),
  ];
}

/** The required fields that a built-in kind lacks. This reads all of it, so it is for what a patch has written. */
export function missingFieldRefusals(resource: Resource, key: string): Refusal[] {
  const missing = missingFields(resource.get([key]), typeBelow(modelOf(resource.ref), key), [key]);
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
  const isBase64 = (value: Json) => {
    const compact = String(value ?? "").replace(/[\r\n]/g, "");
    return compact.length % 4 === 0 && BASE64.test(compact);
  };
  return [
    ...[...keys, ...Object.keys(encoded)]
      .filter((key) => !DATA_KEY.test(key))
      .map((key) =>
        refusal(
          `"${key}" is no valid key`,
          'a key takes only letters, digits, "-", "_" and "."',
          [text, key],
          [binary, key],
        ),
      ),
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
      .filter(([, value]) => !isBase64(value))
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
