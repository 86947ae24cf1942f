// The API server's rules for the kinds that run, scale and protect pods.

import { asMap, isEmpty, type Json } from "../../core/json.ts";
import { holdsPlaceholder } from "../../k8s/variables.ts";
import {
  countOrPercentage,
  cronSchedule,
  dnsLabel,
  enumeration,
  exactly,
  pathSegment,
  positiveQuantity,
  range,
  textFormat,
} from "../formats.ts";
import {
  atMostOneOf,
  exactlyOneOf,
  forbidden,
  isSet,
  onlyForType,
  type RuleTable,
  refuse,
  required,
  when,
} from "./combinators.ts";

const DEFAULT_PROGRESS_DEADLINE = 600;

function isZero(amount: Json): boolean {
  return /^0+%?$/.test(String(amount));
}

export function workloadRules(): RuleTable {
  const longRunning = {
    "replicas|minReadySeconds|revisionHistoryLimit": range(0),
    "template.spec.restartPolicy": exactly("Always"),
    "template.spec.activeDeadlineSeconds": forbidden,
    selector: refuse(
      "{field} selects every pod",
      "give it a label",
      ({ selector }) => isSet(selector) && Object.values(asMap(selector)).every(isEmpty),
    ),
  };
  // A StatefulSet names its pods itself, and ignores these.
  const withHostNames = { ...longRunning, "template.spec.hostname|subdomain": dnsLabel };
  const oneIsZero = refuse(
    "{field} needs exactly one of maxSurge and maxUnavailable to be 0",
    "set both; their defaults are 0 and 1",
    ({ maxSurge, maxUnavailable }) =>
      ![maxSurge, maxUnavailable].some(holdsPlaceholder) && isZero(maxSurge ?? 0) === isZero(maxUnavailable ?? 1),
  );
  return {
    V1Pod: { "spec.hostname|subdomain": dnsLabel },
    V1DeploymentSpec: {
      ...withHostNames,
      progressDeadlineSeconds: [
        range(0),
        refuse(
          "{field} must be above minReadySeconds",
          `raise it; its default is ${DEFAULT_PROGRESS_DEADLINE}`,
          (spec) =>
            Number(spec.progressDeadlineSeconds ?? DEFAULT_PROGRESS_DEADLINE) <= Number(spec.minReadySeconds ?? 0),
        ),
      ],
    },
    V1DeploymentStrategy: {
      type: enumeration("RollingUpdate", "Recreate"),
      self: refuse(
        "{field} is Recreate, and still has rollingUpdate",
        "set that to null",
        ({ type, rollingUpdate }) => type === "Recreate" && isSet(rollingUpdate),
      ),
    },
    V1RollingUpdateDeployment: {
      maxSurge: countOrPercentage(),
      maxUnavailable: countOrPercentage(100),
      self: refuse(
        "{field} has 0 for both maxSurge and maxUnavailable",
        "raise one",
        (update) => isZero(update.maxSurge ?? 1) && isZero(update.maxUnavailable ?? 1),
      ),
    },
    V1ReplicaSetSpec: withHostNames,
    V1DaemonSetSpec: withHostNames,
    V1DaemonSetUpdateStrategy: {
      type: enumeration("RollingUpdate", "OnDelete"),
      rollingUpdate: when("type is not OnDelete", {
        "maxSurge|maxUnavailable": countOrPercentage(100),
        self: oneIsZero,
      }),
    },
    V1StatefulSetSpec: {
      ...longRunning,
      "ordinals.start": range(0),
      serviceName: dnsLabel,
      podManagementPolicy: enumeration("OrderedReady", "Parallel"),
      "persistentVolumeClaimRetentionPolicy.whenDeleted|whenScaled": enumeration("Retain", "Delete"),
    },
    V1StatefulSetUpdateStrategy: {
      type: enumeration("RollingUpdate", "OnDelete"),
      "rollingUpdate.partition": range(0),
      rollingUpdate: when("type is OnDelete", forbidden),
    },
    V1PodDisruptionBudgetSpec: {
      self: atMostOneOf("minAvailable", "maxUnavailable"),
      "minAvailable|maxUnavailable": countOrPercentage(100),
      unhealthyPodEvictionPolicy: enumeration("IfHealthyBudget", "AlwaysAllow"),
    },
    ...jobRules(),
    ...autoscalerRules(),
  };
}

function jobRules(): RuleTable {
  return {
    V1JobSpec: {
      "parallelism|completions|backoffLimit|backoffLimitPerIndex|maxFailedIndexes|ttlSecondsAfterFinished": range(0),
      activeDeadlineSeconds: range(0, Infinity),
      completionMode: enumeration("NonIndexed", "Indexed"),
      podReplacementPolicy: [
        enumeration("Failed", "TerminatingOrFailed"),
        when("podFailurePolicy is set", exactly("Failed")),
      ],
      "template.spec.restartPolicy": [
        exactly("OnFailure", "Never"),
        required,
        when("podFailurePolicy is set", exactly("Never")),
      ],
      "template.spec.hostname|subdomain": dnsLabel,
      "backoffLimitPerIndex|successPolicy": when("completionMode is not Indexed", forbidden),
      backoffLimitPerIndex: when("maxFailedIndexes is set", required),
      completions: when("completionMode is Indexed and parallelism is set", required),
    },
    V1PodFailurePolicyRule: {
      action: enumeration("FailJob", "FailIndex", "Ignore", "Count"),
      "onExitCodes.operator": enumeration("In", "NotIn"),
    },
    V1CronJobSpec: {
      schedule: cronSchedule,
      timeZone: textFormat("a zone such as Europe/Paris or UTC", /^(?!Local$)[A-Z][\w+-]*(?:\/[A-Z][\w+-]*)*$/),
      concurrencyPolicy: enumeration("Allow", "Forbid", "Replace"),
      "successfulJobsHistoryLimit|failedJobsHistoryLimit": range(0),
      startingDeadlineSeconds: range(0, Infinity),
      "jobTemplate.spec.selector": forbidden,
      "jobTemplate.spec.completions": when("jobTemplate.spec.completionMode is Indexed", required),
    },
  };
}

function autoscalerRules(): RuleTable {
  const resourceSource = { target: exactlyOneOf("averageUtilization", "averageValue") };
  const valueOrAverage = when("target.averageValue is unset", required);
  return {
    V2HorizontalPodAutoscalerSpec: { maxReplicas: range(1) },
    V1HorizontalPodAutoscalerSpec: { "maxReplicas|targetCPUUtilizationPercentage": range(1) },
    V2CrossVersionObjectReference: { "kind|name": pathSegment },
    V2MetricSpec: {
      type: enumeration("Resource", "ContainerResource", "Pods", "Object", "External"),
      resource: onlyForType("Resource"),
      containerResource: onlyForType("ContainerResource"),
      pods: onlyForType("Pods"),
      object: onlyForType("Object"),
      external: onlyForType("External"),
    },
    V2ResourceMetricSource: resourceSource,
    V2ContainerResourceMetricSource: resourceSource,
    V2PodsMetricSource: { "target.averageValue": required },
    V2ObjectMetricSource: { "target.value": valueOrAverage },
    V2ExternalMetricSource: { "target.value": [valueOrAverage, when("target.averageValue is set", forbidden)] },
    V2MetricTarget: {
      type: enumeration("Utilization", "Value", "AverageValue"),
      averageUtilization: range(1),
      "value|averageValue": positiveQuantity,
    },
    V2HPAScalingRules: {
      stabilizationWindowSeconds: range(0, 3600),
      selectPolicy: enumeration("Max", "Min", "Disabled"),
    },
    V2HPAScalingPolicy: { type: enumeration("Pods", "Percent"), value: range(1), periodSeconds: range(1, 1800) },
  };
}
