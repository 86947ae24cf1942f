// Small resources to build test input from.
import { indent, toText } from "./yaml.ts";

export const DIGEST = `sha256:${"ab12".repeat(16)}`;

export function resource(apiVersion, kind, name, body = {}) {
  const { metadata, ...rest } = body;
  return { apiVersion, kind, metadata: { name, ...metadata }, ...rest };
}

export const container = (name, rest) => ({ name, image: `example.com/acme/${name}:1`, ...rest });

export function deployment(name, containers = [container(name)], { pod, spec, metadata } = {}) {
  const template = { metadata: { labels: { app: name } }, spec: { containers, ...pod } };
  return resource("apps/v1", "Deployment", name, {
    metadata,
    spec: { selector: { matchLabels: { app: name } }, template, ...spec },
  });
}

export const configMap = (name, data, metadata) => resource("v1", "ConfigMap", name, { data, metadata });

export function autoscaler(target, minReplicas, maxReplicas) {
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: target };
  return resource("autoscaling/v2", "HorizontalPodAutoscaler", `scales-${target}`, {
    spec: { scaleTargetRef, minReplicas, maxReplicas },
  });
}

export function budget(name, spec = { minAvailable: "80%" }) {
  return resource("policy/v1", "PodDisruptionBudget", name, {
    spec: { selector: { matchLabels: { app: name } }, ...spec },
  });
}

/** A config's text. Its spec, given as text or data, starts on line 5. */
export function config(spec, kind = "Overrides", metadata = { name: "test" }) {
  const apiVersion = kind === "Overrides" ? "apply-overrides.dev/v1alpha1" : "operator.knative.dev/v1beta1";
  return `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: ${JSON.stringify(metadata)}\nspec:\n${indent(toText(spec)).trimEnd()}\n`;
}

/** A required node affinity, with one term for each map of labels. */
export function nodeAffinity(...terms) {
  const nodeSelectorTerms = terms.map((labels) => ({
    matchExpressions: Object.entries(labels).map(([key, value]) => ({ key, operator: "In", values: [value] })),
  }));
  return { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
}

export const podOf = (workload) => workload.spec.template.spec;
export const mainOf = (workload) => podOf(workload).containers[0];
