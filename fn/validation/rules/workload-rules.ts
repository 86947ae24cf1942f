// The API server's rules for the kinds that run, scale and protect pods.

import { asMap, child, isEmpty, type Json } from "../../core/json.ts";
import { holdsPlaceholder } from "../../k8s/variables.ts";
import {
  atLeast,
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
import { forbid, has, is, isNot, isSet, need, onlyWith, type RuleTable, refuse, restrict } from "./combinators.ts";

const DEFAULT_PROGRESS_DEADLINE = 600;

function isZero(amount: Json): boolean {
  return /^0+%?$/.test(String(amount));
}

export function workloadRules(): RuleTable {
  const counts = { "replicas|minReadySeconds|revisionHistoryLimit": range(0) };
  const longRunning = [
    restrict("template.spec.restartPolicy", exactly("Always")),
    forbid("template.spec.activeDeadlineSeconds"),
    refuse(
      "selector",
      "{field} selects every pod",
      "give it a label",
      ({ selector }) => isSet(selector) && Object.values(asMap(selector)).every(isEmpty),
    ),
  ];
  // A StatefulSet names its pods itself, and ignores these.
  const hostNames = { "template.spec.hostname|subdomain": dnsLabel };
  const countOrUpTo100Percent = countOrPercentage(100);
  return {
    V1Pod: { formats: { "spec.hostname|subdomain": dnsLabel } },
    V1DeploymentSpec: {
      formats: { ...counts, ...hostNames, progressDeadlineSeconds: range(0) },
      constraints: [
        ...longRunning,
        refuse(
          "progressDeadlineSeconds",
          "{field} must be above minReadySeconds",
          `raise it; its default is ${DEFAULT_PROGRESS_DEADLINE}`,
          (spec) =>
            Number(spec.progressDeadlineSeconds ?? DEFAULT_PROGRESS_DEADLINE) <= Number(spec.minReadySeconds ?? 0),
        ),
      ],
    },
    V1DeploymentStrategy: {
      formats: { type: enumeration("RollingUpdate", "Recreate") },
      constraints: [
        refuse(
          "",
          "the strategy is Recreate, and still has rollingUpdate",
          "set that to null",
          ({ type, rollingUpdate }) => type === "Recreate" && isSet(rollingUpdate),
        ),
      ],
    },
    V1RollingUpdateDeployment: {
      formats: { maxSurge: countOrPercentage(), maxUnavailable: countOrUpTo100Percent },
      constraints: [
        refuse(
          "",
          "{field} has 0 for both maxSurge and maxUnavailable",
          "raise one",
          (update) => isZero(update.maxSurge ?? 1) && isZero(update.maxUnavailable ?? 1),
        ),
      ],
    },
    V1ReplicaSetSpec: { formats: { ...counts, ...hostNames }, constraints: longRunning },
    V1DaemonSetSpec: { formats: { ...counts, ...hostNames }, constraints: longRunning },
    V1DaemonSetUpdateStrategy: {
      formats: { type: enumeration("RollingUpdate", "OnDelete") },
      constraints: [
        restrict("rollingUpdate.maxSurge|maxUnavailable", countOrUpTo100Percent, isNot("type", "OnDelete")),
        refuse(
          "rollingUpdate",
          "{field} needs exactly one of maxSurge and maxUnavailable to be 0",
          "set both; their defaults are 0 and 1",
          ({ type, rollingUpdate }) => {
            const [surge, unavailable] = [
              child(rollingUpdate, "maxSurge") ?? 0,
              child(rollingUpdate, "maxUnavailable") ?? 1,
            ];
            return (
              type !== "OnDelete" &&
              ![surge, unavailable].some(holdsPlaceholder) &&
              isZero(surge) === isZero(unavailable)
            );
          },
        ),
      ],
    },
    V1StatefulSetSpec: {
      formats: {
        ...counts,
        "ordinals.start": range(0),
        serviceName: dnsLabel,
        podManagementPolicy: enumeration("OrderedReady", "Parallel"),
        "persistentVolumeClaimRetentionPolicy.whenDeleted|whenScaled": enumeration("Retain", "Delete"),
      },
      constraints: longRunning,
    },
    V1StatefulSetUpdateStrategy: {
      formats: { type: enumeration("RollingUpdate", "OnDelete"), "rollingUpdate.partition": range(0) },
      constraints: [forbid("rollingUpdate", is("type", "OnDelete"))],
    },
    V1PodDisruptionBudgetSpec: {
      invariants: [
        refuse(
          "",
          "the budget has both minAvailable and maxUnavailable",
          "set one of them to null",
          (spec) => isSet(spec.minAvailable) && isSet(spec.maxUnavailable),
        ),
      ],
      formats: {
        "minAvailable|maxUnavailable": countOrUpTo100Percent,
        unhealthyPodEvictionPolicy: enumeration("IfHealthyBudget", "AlwaysAllow"),
      },
    },
    ...jobRules(),
    ...autoscalerRules(),
  };
}

function jobRules(): RuleTable {
  return {
    V1JobSpec: {
      formats: {
        "parallelism|completions|backoffLimit|backoffLimitPerIndex|maxFailedIndexes|ttlSecondsAfterFinished": range(0),
        activeDeadlineSeconds: atLeast(0),
        completionMode: enumeration("NonIndexed", "Indexed"),
        podReplacementPolicy: enumeration("Failed", "TerminatingOrFailed"),
        "template.spec.restartPolicy": exactly("OnFailure", "Never"),
        "template.spec.hostname|subdomain": dnsLabel,
      },
      constraints: [
        need("template.spec.restartPolicy"),
        forbid("backoffLimitPerIndex|successPolicy", isNot("completionMode", "Indexed")),
        need("backoffLimitPerIndex", has("maxFailedIndexes")),
        restrict("template.spec.restartPolicy", exactly("Never"), has("podFailurePolicy")),
        restrict("podReplacementPolicy", exactly("Failed"), has("podFailurePolicy")),
        refuse(
          "completions",
          "{field} is required where completionMode is Indexed",
          "give it a value",
          (job) => job.completionMode === "Indexed" && isSet(job.parallelism) && !isSet(job.completions),
        ),
      ],
    },
    V1PodFailurePolicyRule: {
      formats: {
        action: enumeration("FailJob", "FailIndex", "Ignore", "Count"),
        "onExitCodes.operator": enumeration("In", "NotIn"),
      },
    },
    V1CronJobSpec: {
      formats: {
        schedule: cronSchedule(),
        timeZone: textFormat("a zone such as Europe/Paris or UTC", /^(?!Local$)[A-Z][\w+-]*(?:\/[A-Z][\w+-]*)*$/),
        concurrencyPolicy: enumeration("Allow", "Forbid", "Replace"),
        "successfulJobsHistoryLimit|failedJobsHistoryLimit": range(0),
        startingDeadlineSeconds: atLeast(0),
      },
      constraints: [
        forbid("jobTemplate.spec.selector"),
        need("jobTemplate.spec.completions", is("jobTemplate.spec.completionMode", "Indexed")),
      ],
    },
  };
}

function autoscalerRules(): RuleTable {
  const sources = ["Resource", "ContainerResource", "Pods", "Object", "External"];
  const resourceSource = {
    constraints: [
      refuse(
        "target",
        "{field} needs exactly one of averageUtilization and averageValue",
        "set one, and the other to null",
        ({ target }) => isSet(child(target, "averageUtilization")) === isSet(child(target, "averageValue")),
      ),
    ],
  };
  return {
    V2HorizontalPodAutoscalerSpec: { formats: { maxReplicas: range(1) } },
    V1HorizontalPodAutoscalerSpec: { formats: { "maxReplicas|targetCPUUtilizationPercentage": range(1) } },
    V2CrossVersionObjectReference: { formats: { "kind|name": pathSegment } },
    V2MetricSpec: {
      formats: { type: enumeration(...sources) },
      constraints: sources.map((type) => onlyWith(type.charAt(0).toLowerCase() + type.slice(1), "type", type)),
    },
    V2ResourceMetricSource: resourceSource,
    V2ContainerResourceMetricSource: resourceSource,
    V2PodsMetricSource: { constraints: [need("target.averageValue")] },
    V2ObjectMetricSource: { constraints: [need("target.value", is("target.averageValue", undefined))] },
    V2ExternalMetricSource: {
      constraints: [
        need("target.value", is("target.averageValue", undefined)),
        forbid("target.value", has("target.averageValue")),
      ],
    },
    V2MetricTarget: {
      formats: {
        type: enumeration("Utilization", "Value", "AverageValue"),
        averageUtilization: range(1),
        "value|averageValue": positiveQuantity,
      },
    },
    V2HPAScalingRules: {
      formats: { stabilizationWindowSeconds: range(0, 3600), selectPolicy: enumeration("Max", "Min", "Disabled") },
    },
    V2HPAScalingPolicy: {
      formats: { type: enumeration("Pods", "Percent"), value: range(1), periodSeconds: range(1, 1800) },
    },
  };
}
