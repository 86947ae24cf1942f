// The references by name or label between resources, as data. To teach the checks and `compare` a new one, add a row here.

/** What a reference may name inside its target: a ConfigMap's key, a Service's port, a CRD's version. */
export type PartNoun = "key" | "port" | "version";

/**
 * A string that names a resource. A `kind` or `namespace` beside a `name` overrules the row, and the first row that
 * fits decides.
 */
export interface NameRule {
  /** Tested against the last two keys of the string's path, such as `configMapKeyRef.name`. */
  readonly field: RegExp;
  /** If set, the row holds only in a resource of this kind. */
  readonly from?: string;
  /** With none, the kind is the word that `field` captures. */
  readonly kind?: string;
  /** The fields beside the name that ask for a part, in the path language of `edits`. */
  readonly parts?: { readonly noun: PartNoun; readonly at: readonly string[] };
  /** Whether the string is `NAMESPACE/NAME`. */
  readonly isQualified?: boolean;
}

const KEYS = { noun: "key", at: ["key", "items[*].key"] } as const;
const PORTS = { noun: "port", at: ["port", "port.number", "port.name", "servicePort"] } as const;
const OPENSHIFT_SERVING_CERT = "service.beta.openshift.io/serving-cert-secret-name";

export const NAME_RULES: readonly NameRule[] = [
  { field: /configMap(?:s|Refs?|KeyRef)?\.name$|configMapName$/i, kind: "ConfigMap", parts: KEYS },
  { field: /secret(?:s|Refs?|KeyRef)?\.name$|secretName$|^certificateRefs\.name$/i, kind: "Secret", parts: KEYS },
  { field: /(?:existing|tls|imagePull)Secrets?$|\.credentialName$/, kind: "Secret" },
  { field: /\.claimName$/, kind: "PersistentVolumeClaim" },
  { field: /^spec\.volumeName$/, kind: "PersistentVolume" },
  { field: /\.serviceAccount$|serviceAccountName$|kubernetes\.io\/service-account\.name$/i, kind: "ServiceAccount" },
  // Webhooks, APIServices, conversions, Ingresses, and the routes of Gateway API, OpenShift, Traefik and Contour.
  { field: /^(?:services?|backendRefs?)\.name$|\.serviceName$/, kind: "Service", parts: PORTS },
  { field: /^parentRefs\.name$/, kind: "Gateway" },
  { field: /^scaleTargetRef\.name$/, kind: "Deployment" },
  { field: /^spec\.policyName$/, from: "MutatingAdmissionPolicyBinding", kind: "MutatingAdmissionPolicy" },
  { field: /^spec\.policyName$/, kind: "ValidatingAdmissionPolicy" },
  { field: /cert-manager\.io\/inject-ca-from$/, kind: "Certificate", isQualified: true },
  { field: /cert-manager\.io\/inject-ca-from-secret$/, kind: "Secret", isQualified: true },
  // Kubernetes' conventions cover the rest: `roleRef`, `subjects`, `issuerRef`, `priorityClassName` and so on.
  { field: /^(\w+?)(?:Refs?)?\.name$/ },
  { field: /\.(\w+)Name$/ },
];

/** A resource from which a controller makes one of another kind, whose name is `at` a path. The first row that fits decides. */
export const CONTROLLER_OUTPUTS = [
  { from: "Certificate", kind: "Secret", at: ["spec", "secretName"] },
  { from: "Service", kind: "Secret", at: ["metadata", "annotations", OPENSHIFT_SERVING_CERT] },
  { from: "SealedSecret", kind: "Secret", at: ["metadata", "name"] },
  { from: "ExternalSecret", kind: "Secret", at: ["spec", "target", "name"] },
  { from: "ExternalSecret", kind: "Secret", at: ["metadata", "name"] },
];

/** The kinds whose names programs also take as plain words, in a flag, a variable, their config or a role. */
export const MENTIONED_KINDS = ["ConfigMap", "Secret", "Service"];

/** The kinds that a role names because its holder needs them. A permission for any other that is removed is merely unused. */
export const NEEDED_KINDS = [...MENTIONED_KINDS, "ServiceAccount"];

/** The kinds that a command may name as `KIND/NAME`. */
export const PREFIXED_KINDS = [...MENTIONED_KINDS, "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"];

const WEBHOOK_WORD = "webhook(?:[-_]?config(?:uration)?)?";

/** How a flag, variable or key says which kind its value names. Each word is a regular expression, in any case. */
export const KIND_WORDS = [
  { kind: "ConfigMap", word: "config[-_]?map" },
  { kind: "Secret", word: "secret" },
  { kind: "Service", word: "service" },
  { kind: "ServiceAccount", word: "service[-_]?account" },
  { kind: "MutatingWebhookConfiguration", word: `(?<!validating[-_]?)${WEBHOOK_WORD}` },
  { kind: "ValidatingWebhookConfiguration", word: `(?<!mutating[-_]?)${WEBHOOK_WORD}` },
] as const;

/** Stands for the pod templates of workloads, where a rule takes a kind. */
export const PODS = "pods";

/** A label selector. A `namespaces` or `namespaceSelector` beside it widens it beyond its own namespace. */
export interface LabelRule {
  /** The kinds that have it. For `PODS`, `at` starts at the pod's spec. */
  readonly from: readonly string[];
  /** In the path language of `edits`. */
  readonly at: string;
  readonly selects: string;
  /** Where the resource names ports of what it selects. */
  readonly ports?: string;
  /** Whether it is an error to select more, because traffic then reaches the wrong pods. */
  readonly isExclusive?: boolean;
}

const PEERS = ["spec.ingress[*].from[*]", "spec.egress[*].to[*]"];
const AFFINITY_TERMS = [
  "affinity[*].requiredDuringSchedulingIgnoredDuringExecution[*]",
  "affinity[*].preferredDuringSchedulingIgnoredDuringExecution[*].podAffinityTerm",
];
const WEBHOOKS = ["ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"];
const SERVICE_MONITORS = ["ServiceMonitor", "VMServiceScrape"];
const POD_MONITORS = ["PodMonitor", "PodMonitoring", "VMPodScrape"];
const MONITORING = ["Prometheus", "PrometheusAgent", "ThanosRuler"];

export const LABEL_RULES: readonly LabelRule[] = [
  { from: ["Service"], at: "spec.selector", selects: PODS, ports: "spec.ports[*].targetPort", isExclusive: true },
  { from: ["PodDisruptionBudget"], at: "spec.selector", selects: PODS },
  { from: ["NetworkPolicy"], at: "spec.podSelector", selects: PODS, ports: "spec.ingress[*].ports[*].port" },
  ...PEERS.map((peer) => ({ from: ["NetworkPolicy"], at: `${peer}.podSelector`, selects: PODS })),
  ...PEERS.map((peer) => ({ from: ["NetworkPolicy"], at: `${peer}.namespaceSelector`, selects: "Namespace" })),
  { from: ["CiliumNetworkPolicy"], at: "spec.endpointSelector", selects: PODS },
  { from: ["AuthorizationPolicy", "PeerAuthentication", "RequestAuthentication"], at: "spec.selector", selects: PODS },
  { from: ["Sidecar", "EnvoyFilter"], at: "spec.workloadSelector.labels", selects: PODS },
  ...AFFINITY_TERMS.map((term) => ({ from: [PODS], at: `${term}.labelSelector`, selects: PODS })),
  { from: [PODS], at: "topologySpreadConstraints[*].labelSelector", selects: PODS },
  { from: SERVICE_MONITORS, at: "spec.selector", selects: "Service", ports: "spec.endpoints[*].port" },
  { from: POD_MONITORS, at: "spec.selector", selects: PODS, ports: "spec.podMetricsEndpoints[*].port" },
  { from: MONITORING, at: "spec.serviceMonitorSelector", selects: "ServiceMonitor" },
  { from: MONITORING, at: "spec.podMonitorSelector", selects: "PodMonitor" },
  { from: MONITORING, at: "spec.ruleSelector", selects: "PrometheusRule" },
  { from: ["ClusterRole"], at: "aggregationRule.clusterRoleSelectors[*]", selects: "ClusterRole" },
  { from: ["PersistentVolumeClaim"], at: "spec.selector", selects: "PersistentVolume" },
  { from: WEBHOOKS, at: "webhooks[*].namespaceSelector", selects: "Namespace" },
];
