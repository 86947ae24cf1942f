// Manifests with the size and mix of Knative Eventing's core, channel and broker: mostly CRDs, then RBAC.
import { stringify } from "yaml";

const SENTENCE =
  "The controller reads this field each time that it reconciles, and reports the outcome as a condition. ";
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const labels = (name) => ({
  "app.kubernetes.io/name": "bench",
  "app.kubernetes.io/component": name,
  "app.kubernetes.io/version": "1.0.0",
});
const image = (name) => `registry.example.com/bench/cmd/${name}@sha256:${"0123456789abcdef".repeat(4)}`;

function resource(apiVersion, kind, name, body, namespace) {
  return { apiVersion, kind, metadata: { name, namespace, labels: labels(name) }, ...body };
}

function schema(depth) {
  if (depth === 0) return { type: "string", description: SENTENCE.trim() };
  const properties = Object.fromEntries(times(4, (index) => [`field${index}`, schema(depth - 1)]));
  return { type: "object", description: SENTENCE.slice(0, 20), properties };
}

function definition(index) {
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: schema(3) } }];
  const spec = {
    group: "bench.example.com",
    scope: "Namespaced",
    names: { kind: `Kind${index}`, plural: `kind${index}s` },
    versions,
  };
  return resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", `kind${index}s.bench.example.com`, { spec });
}

function deployment(index) {
  const name = `controller-${index}`;
  const probe = { httpGet: { path: "/healthz", port: 8080, scheme: "HTTP" }, periodSeconds: 2, timeoutSeconds: 5 };
  const container = {
    name,
    image: image(name),
    env: [
      { name: "WORKER_IMAGE", value: image(`worker-${index}`) },
      ...times(4, (at) => ({
        name: `FIELD_${at}`,
        valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" } },
      })),
      ...times(8, (at) => ({ name: `SETTING_NUMBER_${at}`, value: `config-value-${at}` })),
    ],
    ports: times(3, (at) => ({ name: `port-${at}`, containerPort: 8080 + at, protocol: "TCP" })),
    resources: { requests: { cpu: "100m", memory: "100Mi" } },
    readinessProbe: probe,
    livenessProbe: probe,
    securityContext: { runAsNonRoot: true, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
  };
  const template = { metadata: { labels: labels(name) }, spec: { serviceAccountName: name, containers: [container] } };
  return resource(
    "apps/v1",
    "Deployment",
    name,
    { spec: { selector: { matchLabels: labels(name) }, template } },
    "bench",
  );
}

export function generateManifests() {
  const rbac = "rbac.authorization.k8s.io/v1";
  const rules = times(2, (at) => ({
    apiGroups: ["bench.example.com"],
    resources: [`kind${at}s`, `kind${at}s/status`],
    verbs: ["get", "list", "watch"],
  }));
  const binding = (index) => ({
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: `role-${index}` },
    subjects: [{ kind: "ServiceAccount", name: "controller-0", namespace: "bench" }],
  });
  const data = { level: "info", _example: `# ${SENTENCE.trim()}\n`.repeat(6) };
  return [
    ...times(18, definition),
    ...times(44, (index) => resource(rbac, "ClusterRole", `role-${index}`, { rules })),
    ...times(18, (index) => resource(rbac, "ClusterRoleBinding", `role-${index}`, binding(index))),
    ...times(14, (index) => resource("v1", "ConfigMap", `config-${index}`, { data }, "bench")),
    ...times(9, deployment),
    ...times(20, (index) => resource("v1", "ServiceAccount", `controller-${index}`, {}, "bench")),
    ...times(20, (index) =>
      resource("v1", "Service", `controller-${index}`, { spec: { ports: [{ port: 80 }] } }, "bench"),
    ),
  ]
    .map((one) => stringify(one, { lineWidth: 0, aliasDuplicateObjects: false }))
    .join("---\n");
}
