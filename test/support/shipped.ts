// A valid manifest of each kind that bundles ship, and several where a kind's rules depend on its other fields.
import { container, deployment, resource } from "./manifests.ts";

const core = (kind, body) => resource("v1", kind, "a", body);
const grouped = (group, kind, body) => resource(`${group}.k8s.io/v1`, kind, "a", body);

const plainPod = { restartPolicy: "Never", containers: [container("a")] };
const richPod = {
  restartPolicy: "Never",
  activeDeadlineSeconds: 60,
  tolerations: [{ key: "a", operator: "Exists" }],
  containers: [
    container("a", {
      ports: [{ containerPort: 80 }],
      env: [
        { name: "A", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
        { name: "B", valueFrom: { resourceFieldRef: { resource: "limits.cpu" } } },
      ],
      resources: { limits: { cpu: "500m", memory: "1Gi" } },
      livenessProbe: { httpGet: { port: 80 } },
      volumeMounts: [{ name: "a", mountPath: "/a" }],
    }),
  ],
  volumes: [
    { name: "a", configMap: { name: "a" } },
    { name: "b", secret: { secretName: "a" } },
    { name: "c", projected: { sources: [{ serviceAccountToken: { path: "a" } }] } },
    { name: "d", emptyDir: { sizeLimit: "1Gi" } },
  ],
};
const template = { metadata: { labels: { app: "a", tier: "a" } }, spec: { containers: [container("a")] } };
const workload = (kind, spec) => ({
  ...deployment("a"),
  kind,
  spec: { selector: { matchLabels: { app: "a", tier: "a" } }, template, ...spec },
});
const job = (spec, pod = plainPod) => resource("batch/v1", "Job", "a", { spec: { template: { spec: pod }, ...spec } });
const service = (spec) => core("Service", { spec: { selector: { app: "a" }, ports: [{ port: 80 }], ...spec } });
const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "2Gi" } } };
const volume = (spec) =>
  core("PersistentVolume", { spec: { accessModes: ["ReadWriteOnce"], capacity: { storage: "2Gi" }, ...spec } });
const binding = (kind, role) =>
  grouped("rbac.authorization", kind, { roleRef: { kind: role, name: "a" }, subjects: [{ kind: "User", name: "a" }] });
const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];
const webhooks = [
  {
    name: "a.example.com",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: { service: { name: "a", namespace: "a" } },
  },
];
const onNode = { nodeSelectorTerms: [{ matchExpressions: [{ key: "a", operator: "In", values: ["a"] }] }] };

export function definition(group, versions, schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true }) {
  return resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", `widgets.${group}`, {
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      // The last version is the stored one.
      versions: versions.map((name) => ({
        name,
        served: true,
        storage: name === versions.at(-1),
        schema: { openAPIV3Schema: schema },
      })),
    },
  });
}

export const SHIPPED = [
  workload("Deployment"),
  workload("DaemonSet"),
  workload("ReplicaSet"),
  workload("StatefulSet", { serviceName: "a", volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }] }),
  job({}, richPod),
  job({ suspend: true, parallelism: 2 }),
  job({ completions: 1 }),
  job({ completionMode: "Indexed", completions: 2, parallelism: 2 }),
  job({ completionMode: "Indexed", completions: 3, parallelism: 3 }),
  job({
    completionMode: "Indexed",
    completions: 2,
    backoffLimitPerIndex: 1,
    managedBy: "example.com/a",
    successPolicy: { rules: [{ succeededCount: 1 }] },
    podFailurePolicy: {
      rules: [{ action: "Ignore", onPodConditions: [{ type: "DisruptionTarget", status: "True" }] }],
    },
  }),
  resource("batch/v1", "CronJob", "a", { spec: { schedule: "@daily", jobTemplate: { spec: job().spec } } }),
  core("Pod", { spec: { ...richPod, serviceAccountName: "default", automountServiceAccountToken: false } }),
  service({}),
  service({ clusterIP: "None" }),
  service({ clusterIP: "10.96.0.21" }),
  service({ type: "ExternalName", externalName: "example.com" }),
  service({ type: "LoadBalancer", loadBalancerClass: "example.com/a", allocateLoadBalancerNodePorts: false }),
  service({ type: "LoadBalancer", externalTrafficPolicy: "Local", healthCheckNodePort: 30001 }),
  core("ConfigMap", { data: { a: "a" } }),
  core("ConfigMap", { immutable: true, data: { a: "a" }, binaryData: { b: "YQ==" } }),
  core("Secret", { data: { a: "YQ==" } }),
  core("Secret", { immutable: true, data: { a: "YQ==", b: "w6k=" } }),
  core("Secret", { immutable: true, stringData: { a: "a", b: "é" } }),
  core("PersistentVolumeClaim", { spec: { ...claim, storageClassName: "growing", volumeName: "a" } }),
  core("PersistentVolumeClaim", { spec: { ...claim, storageClassName: "", selector: { matchLabels: { a: "a" } } } }),
  volume({ hostPath: { path: "/a" } }),
  volume({ nfs: { server: "example.com", path: "/a" }, nodeAffinity: { required: onNode } }),
  volume({ csi: { driver: "example.com", volumeHandle: "a" } }),
  core("ResourceQuota", { spec: { hard: { pods: "2" }, scopes: ["NotTerminating", "NotBestEffort"] } }),
  core("LimitRange", { spec: { limits: [{ type: "PersistentVolumeClaim", max: { storage: "1024Gi" } }] } }),
  core("ServiceAccount"),
  core("Namespace"),
  core("Endpoints", { subsets: [{ addresses: [{ ip: "192.0.2.1" }] }] }),
  grouped("discovery", "EndpointSlice", { addressType: "IPv4", endpoints: [] }),
  grouped("rbac.authorization", "Role", { rules }),
  grouped("rbac.authorization", "ClusterRole", { rules }),
  binding("RoleBinding", "Role"),
  binding("ClusterRoleBinding", "ClusterRole"),
  grouped("storage", "StorageClass", { provisioner: "example.com/a", parameters: { a: "a" } }),
  grouped("storage", "CSIDriver", { spec: {} }),
  grouped("storage", "VolumeAttributesClass", { driverName: "example.com", parameters: { a: "a" } }),
  grouped("scheduling", "PriorityClass", { value: 1 }),
  grouped("node", "RuntimeClass", { handler: "a" }),
  grouped("coordination", "Lease", { spec: {} }),
  grouped("networking", "IngressClass", { spec: { controller: "example.com/a" } }),
  grouped("networking", "Ingress", { spec: { defaultBackend: { service: { name: "a", port: { number: 80 } } } } }),
  grouped("networking", "NetworkPolicy", { spec: { podSelector: { matchLabels: { app: "a" } } } }),
  grouped("admissionregistration", "ValidatingWebhookConfiguration", { webhooks }),
  grouped("admissionregistration", "MutatingWebhookConfiguration", { webhooks }),
  grouped("admissionregistration", "ValidatingAdmissionPolicyBinding", {
    spec: { policyName: "a", validationActions: ["Audit"] },
  }),
  resource("policy/v1", "PodDisruptionBudget", "a", {
    spec: { minAvailable: 1, selector: { matchLabels: { a: "a" } } },
  }),
  resource("autoscaling/v2", "HorizontalPodAutoscaler", "a", {
    spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "a" } },
  }),
  definition("example.com", ["v1"]),
];
