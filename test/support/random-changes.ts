// Random configs on varied resources, with right and wrong values, for a real API server to judge.
//
// A template is plain data in which any value may be an arbitrary. `pick` gives a value that is right by itself far
// more often than a wrong one, so that most cases hold one fault at most, and no fault hides behind another.
import fc from "fast-check";
import { autoscaler, budget, configMap, container, deployment, resource } from "./manifests.ts";

function draw(template) {
  if (template instanceof fc.Arbitrary) return template;
  if (Array.isArray(template)) return fc.tuple(...template.map(draw));
  if (template === null || typeof template !== "object") return fc.constant(template);
  return fc.record(Object.fromEntries(Object.entries(template).map(([key, value]) => [key, draw(value)])));
}

const any = (...templates) => fc.oneof(...templates.map(draw));
const pick = (right, wrong) =>
  fc.oneof({ weight: 4, arbitrary: any(...right) }, { weight: 1, arbitrary: any(...wrong) });
const maybe = (template) => any(undefined, template);
/** One or two of the fields. */
const some = (fields) => {
  const field = any(...Object.entries(fields).map(([key, value]) => ({ [key]: value })));
  return fc.array(field, { minLength: 1, maxLength: 2 }).map((parts) => Object.assign({}, ...parts));
};
/** The wrong values are a slip and an unheard-of word. */
const choice = (...values) => pick(values, [`${values[0]}e`, "Sometimes"]);

const flag = any(true, false);
const count = pick([0, 1, 2, 30], [-1, 2 ** 31]);
const name = pick(
  ["extra", "a-1", "9lives", "a.b"],
  ["My_Config", "-a", "a..b", "a/b", "x".repeat(54), "x".repeat(64)],
);
const key = pick(["zone", "example.com/Tier_1"], ["a b", "a/b/c", "Example.com/a", "a..b/c", "/a"]);
const labelValue = pick(["a", "V1.2_b", ""], ["a b", "-a", "x".repeat(64)]);
const labels = fc.tuple(key, labelValue).map((entry) => Object.fromEntries([entry]));
const portNumber = pick([80, 443, 65_535], [0, -1, 65_536]);
const portName = pick(["http", "h2-c"], ["prometheus-metrics", "HTTP", "8080", "a--b", "a_b"]);
const port = any(portNumber, portName);
const protocol = choice("TCP", "UDP", "SCTP");
const share = pick([0, 1, "0%", "25%", "100%"], [-1, "110%", "2", "half"]);
const path = pick(["a", "a/b.c"], ["/a", "../a", "a/../b", "..a"]);
const address = pick(["192.0.2.1", "2001:db8::1"], ["192.0.2", "192.0.2.256", "dns.example", "1::2::3"]);
const cidr = pick(["192.0.2.0/24", "2001:db8::/32"], ["192.0.2.0", "192.0.2.0/33"]);
const mode = pick([0o400, 0o777], [644, -1]);
const user = pick([0, 1000], [-1, 2 ** 31]);
const requirement = (...more) =>
  pick(
    [
      { key, operator: choice("In", "NotIn"), values: [labelValue] },
      { key, operator: any("Exists", "DoesNotExist") },
    ],
    [{ key, operator: any("In", "Exists", ...more), values: any([], ["1"], ["1", "2"]) }],
  );
const selector = any({ matchLabels: labels }, { matchExpressions: [requirement()] });

const handlers = [
  { exec: { command: pick([["true"]], [[]]) } },
  {
    httpGet: {
      port,
      scheme: maybe(choice("HTTP", "HTTPS")),
      httpHeaders: maybe([{ name: pick(["X-A"], ["X A"]), value: "" }]),
    },
  },
  { tcpSocket: { port } },
];
const timing = some({
  periodSeconds: count,
  successThreshold: any(1, 2),
  failureThreshold: count,
  terminationGracePeriodSeconds: count,
});
const probe = fc
  .tuple(pick([...handlers, { grpc: { port: portNumber } }], [{}]), timing)
  .map(([handler, rest]) => ({ ...handler, ...rest }));
const hook = pick(
  [...handlers, { sleep: { seconds: pick([0, 5, 30], [-1, 31]) } }],
  [{ exec: { command: ["a"] }, sleep: { seconds: 1 } }],
);
const profile = pick(
  [{ type: choice("RuntimeDefault", "Unconfined") }, { type: "Localhost", localhostProfile: path }],
  [{ type: "Localhost" }, { type: "RuntimeDefault", localhostProfile: "a" }],
);
const security = {
  runAsUser: user,
  runAsGroup: user,
  runAsNonRoot: flag,
  seccompProfile: profile,
  appArmorProfile: profile,
  seLinuxOptions: { level: "s0" },
  windowsOptions: { hostProcess: flag },
};
const amounts = some({
  cpu: any("100m", 2),
  memory: "1Gi",
  "example.com/gpu": pick([1, 2], ["500m"]),
  "hugepages-2Mi": "4Mi",
});
const fieldPath = pick(["metadata.name", "metadata.labels['app']", "status.podIP"], ["metadata.labels", "spec.node"]);
const dataKey = pick(["a.yaml", "A_b", ".a"], ["a/b", "a b", "..a", "."]);

const containerFields = some({
  imagePullPolicy: choice("Always", "IfNotPresent", "Never"),
  terminationMessagePolicy: choice("File", "FallbackToLogsOnError"),
  restartPolicy: choice("Always", "Never"),
  ports: [{ containerPort: portNumber, name: maybe(portName), protocol: maybe(protocol), hostPort: maybe(portNumber) }],
  env: [
    any(
      { name: pick(["MODE", "a.b", "1 a"], ["A=B", "É"]), value: "a" },
      {
        name: "MODE",
        valueFrom: any(
          { fieldRef: { fieldPath } },
          { resourceFieldRef: { resource: pick(["limits.cpu"], ["cpu"]) } },
          { secretKeyRef: { name, key: dataKey } },
          { configMapKeyRef: { name: maybe(name), key: dataKey } },
        ),
      },
    ),
  ],
  envFrom: [some({ configMapRef: { name }, secretRef: { name }, prefix: pick(["A_"], ["A="]) })],
  readinessProbe: probe,
  livenessProbe: probe,
  startupProbe: probe,
  lifecycle: some({ preStop: hook, postStart: hook }),
  resources: some({ requests: amounts, limits: amounts }),
  securityContext: some({
    ...security,
    privileged: flag,
    allowPrivilegeEscalation: flag,
    readOnlyRootFilesystem: flag,
    procMount: choice("Default", "Unmasked"),
    capabilities: any({ drop: ["ALL"] }, { add: ["CAP_SYS_ADMIN"] }),
  }),
  volumeMounts: [
    fc
      .tuple(
        draw({ name: pick(["cache"], ["other"]), mountPath: pick(["/cache", "/more"], [""]) }),
        some({
          subPath: path,
          subPathExpr: path,
          readOnly: flag,
          mountPropagation: choice("None", "HostToContainer", "Bidirectional"),
          recursiveReadOnly: choice("Disabled", "Enabled"),
        }),
      )
      .map(([place, rest]) => ({ ...place, ...rest })),
  ],
});
const named = (identity, fields) => fc.tuple(draw(identity), fields).map(([first, rest]) => ({ ...first, ...rest }));

const claim = {
  accessModes: pick([[choice("ReadWriteOnce", "ReadWriteOncePod")]], [[], ["ReadWriteOncePod", "ReadOnlyMany"]]),
  resources: pick([{ requests: { storage: "1Gi" } }], [{}, { requests: { storage: "0" } }]),
  storageClassName: maybe(name),
  volumeMode: maybe(choice("Block", "Filesystem")),
};
const items = maybe([{ key: "a", path, mode: maybe(mode) }]);
const volumeSource = any(
  { emptyDir: { medium: "Memory" } },
  { configMap: { name: pick(["c"], [undefined]), items, defaultMode: maybe(mode) } },
  { secret: { secretName: pick(["s"], [undefined]), items } },
  { hostPath: { path: pick(["/var/a"], ["", "/a/../b"]), type: maybe(choice("Directory", "Socket")) } },
  { persistentVolumeClaim: { claimName: pick(["c"], [""]) } },
  { nfs: { server: "nfs.example", path } },
  { downwardAPI: { items: [{ path, fieldRef: { fieldPath } }] } },
  { ephemeral: { volumeClaimTemplate: { spec: claim } } },
  {
    projected: {
      sources: [
        { serviceAccountToken: { path, expirationSeconds: pick([600], [599]) } },
        { configMap: { name: "c", items } },
      ],
    },
  },
);
const weight = pick([1, 100], [0, 101]);
const nodeTerm = { matchExpressions: [requirement("Gt")] };
const podTerm = { topologyKey: key, labelSelector: maybe(selector), namespaces: maybe([name]) };
const podAffinity = any(
  { requiredDuringSchedulingIgnoredDuringExecution: [podTerm] },
  { preferredDuringSchedulingIgnoredDuringExecution: [{ weight, podAffinityTerm: podTerm }] },
);

const podFields = some({
  restartPolicy: choice("Always", "OnFailure", "Never"),
  activeDeadlineSeconds: count,
  terminationGracePeriodSeconds: any(0, 60),
  serviceAccountName: name,
  priorityClassName: name,
  runtimeClassName: name,
  hostname: name,
  subdomain: name,
  hostNetwork: flag,
  hostPID: flag,
  hostIPC: flag,
  hostUsers: flag,
  shareProcessNamespace: flag,
  os: { name: choice("linux", "windows") },
  dnsPolicy: choice("ClusterFirst", "Default", "None"),
  dnsConfig: some({
    nameservers: pick([[address]], [["192.0.2.1", "192.0.2.2", "192.0.2.3", "192.0.2.4"]]),
    searches: [pick(["a.example.", "_a.example", "."], ["A.example", "a b"])],
    options: [{ name: pick(["ndots"], [undefined]), value: "2" }],
  }),
  hostAliases: [{ ip: address, hostnames: [name] }],
  nodeSelector: labels,
  readinessGates: [{ conditionType: key }],
  tolerations: [
    named(
      { key: pick([key], [undefined]) },
      some({
        operator: choice("Equal", "Exists"),
        value: labelValue,
        effect: choice("NoSchedule", "NoExecute"),
        tolerationSeconds: 5,
      }),
    ),
  ],
  affinity: any(
    {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: pick([[nodeTerm]], [[]]) } },
    },
    { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight, preference: nodeTerm }] } },
    { podAffinity },
    { podAntiAffinity: podAffinity },
  ),
  topologySpreadConstraints: [
    named(
      {
        topologyKey: pick(["zone"], [""]),
        maxSkew: pick([1], [0]),
        whenUnsatisfiable: choice("DoNotSchedule", "ScheduleAnyway"),
      },
      some({ labelSelector: selector, minDomains: count, nodeTaintsPolicy: choice("Honor"), matchLabelKeys: ["hash"] }),
    ),
  ],
  securityContext: some({
    ...security,
    fsGroup: user,
    supplementalGroups: [user],
    fsGroupChangePolicy: choice("OnRootMismatch"),
    sysctls: [{ name: pick(["net.core.somaxconn", "kernel.shmmax"], ["Net.core", "a..b"]), value: "1" }],
  }),
  volumes: [named({ name: any("cache", name) }, volumeSource)],
});
const pod = any(podFields, { containers: [named({ name: any("web", "*") }, containerFields)] });

const volumes = [{ name: "cache", emptyDir: {} }];
const mount = { name: "cache", mountPath: "/cache" };
const upstreamPod = any(
  { containers: [container("web")], volumes },
  {
    initContainers: [container("setup")],
    containers: [
      container("web", {
        ports: [{ name: "http", containerPort: 80, hostPort: 443 }],
        env: [{ name: "MODE", value: "a" }],
        readinessProbe: { httpGet: { port: "http" } },
        resources: { requests: { cpu: "500m" }, limits: { cpu: "1" } },
        securityContext: {
          allowPrivilegeEscalation: false,
          seccompProfile: { type: "Localhost", localhostProfile: "a" },
        },
      }),
      container("logs"),
    ],
    volumes,
  },
  {
    hostNetwork: true,
    hostPID: true,
    containers: [
      container("web", {
        securityContext: { privileged: true },
        volumeMounts: [{ ...mount, mountPropagation: "Bidirectional" }],
      }),
    ],
    volumes,
  },
  { os: { name: "windows" }, containers: [container("web", { volumeMounts: [mount] })], volumes },
  { hostUsers: false, containers: [container("web", { lifecycle: { preStop: { sleep: { seconds: 20 } } } })], volumes },
);

const template = (spec) => ({ metadata: { labels: { app: "web" } }, spec });
const controller = (kind) => (spec) => ({ ...deployment("web", spec.containers, { pod: spec }), kind });
const jobSpec = (spec) => ({ template: template({ ...spec, restartPolicy: "Never" }) });
const WORKLOADS = {
  Deployment: controller("Deployment"),
  StatefulSet: controller("StatefulSet"),
  DaemonSet: controller("DaemonSet"),
  Job: (spec) => resource("batch/v1", "Job", "web", { spec: jobSpec(spec) }),
  CronJob: (spec) =>
    resource("batch/v1", "CronJob", "web", { spec: { schedule: "@daily", jobTemplate: { spec: jobSpec(spec) } } }),
  Pod: (spec) => resource("v1", "Pod", "web", { spec }),
};
const workload = fc.tuple(any(...Object.keys(WORKLOADS)), upstreamPod).map(([kind, spec]) => WORKLOADS[kind](spec));

const jobFields = {
  parallelism: count,
  completions: count,
  backoffLimit: count,
  backoffLimitPerIndex: count,
  activeDeadlineSeconds: count,
  ttlSecondsAfterFinished: count,
  completionMode: choice("Indexed", "NonIndexed"),
  podReplacementPolicy: choice("Failed"),
};
const rollingUpdate = maybe(some({ maxSurge: share, maxUnavailable: share }));
const host = pick(["a.example", "*.example.com"], ["A.example", "192.0.2.1", "*", "a.*.example", "a.example:80"]);
const backend = {
  service: { name, port: pick([{ number: portNumber }, { name: portName }], [{}, { name: "http", number: 80 }]) },
};
const metricTarget = any(
  { type: choice("Utilization"), averageUtilization: count },
  { type: "AverageValue", averageValue: any("1", "0") },
  { type: "Value", value: "1" },
);
const RBAC = "rbac.authorization.k8s.io";
const role = (kind) => [
  resource(`${RBAC}/v1`, kind, "web", { rules: [] }),
  {
    rules: [
      pick(
        [
          { apiGroups: [""], resources: ["pods"], verbs: ["get"] },
          { nonResourceURLs: ["/metrics"], verbs: ["get"] },
        ],
        [
          some({ apiGroups: [""], resources: ["pods"], verbs: ["get"] }),
          { nonResourceURLs: ["/"], resources: ["pods"], verbs: ["get"] },
        ],
      ),
    ],
  },
];
const binding = (kind) => [
  resource(`${RBAC}/v1`, kind, "web", { roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "view" } }),
  {
    roleRef: { apiGroup: pick([RBAC, undefined], ["rbac"]), kind: choice("ClusterRole", "Role"), name },
    subjects: [
      { kind: choice("ServiceAccount", "User", "Group"), name, namespace: maybe("default"), apiGroup: maybe(RBAC) },
    ],
  },
];
const inSpec = (fields) => Object.fromEntries(Object.entries(fields).map(([field, value]) => [`spec.${field}`, value]));
const plainPod = { containers: [container("web")] };

export const WIDGET_CRD = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", {
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Widget", plural: "widgets" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: "object",
            properties: {
              spec: {
                type: "object",
                required: ["size"],
                properties: {
                  size: { type: "integer", minimum: 1, maximum: 10 },
                  mode: { type: "string", enum: ["Fast", "Safe"] },
                  owner: { type: "string", pattern: "^[a-z]+$", maxLength: 8 },
                  paused: { type: "boolean" },
                  port: { "x-kubernetes-int-or-string": true },
                  tags: { type: "array", maxItems: 2, items: { type: "string" }, "x-kubernetes-list-type": "set" },
                  limits: { type: "object", additionalProperties: { type: "integer" } },
                  values: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
                  parts: {
                    type: "array",
                    "x-kubernetes-list-type": "map",
                    "x-kubernetes-list-map-keys": ["name"],
                    items: {
                      type: "object",
                      required: ["name"],
                      properties: { name: { type: "string" }, count: { type: "integer" } },
                    },
                  },
                },
              },
            },
          },
        },
      },
    ],
  },
});

/** Each row is a resource, and what may be set at each of its paths. */
const EDITABLE = [
  [
    WORKLOADS.Deployment(plainPod),
    inSpec({
      replicas: count,
      minReadySeconds: any(count, 600),
      progressDeadlineSeconds: count,
      revisionHistoryLimit: count,
      strategy: { type: maybe(choice("RollingUpdate", "Recreate")), rollingUpdate },
      "template.metadata.annotations": labels,
    }),
  ],
  [
    WORKLOADS.DaemonSet(plainPod),
    inSpec({
      minReadySeconds: count,
      updateStrategy: { type: maybe(choice("RollingUpdate", "OnDelete")), rollingUpdate },
    }),
  ],
  [
    WORKLOADS.StatefulSet(plainPod),
    inSpec({
      serviceName: name,
      podManagementPolicy: choice("Parallel"),
      updateStrategy: { type: choice("RollingUpdate", "OnDelete"), rollingUpdate: maybe({ partition: count }) },
      persistentVolumeClaimRetentionPolicy: { whenScaled: choice("Delete") },
      volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }],
    }),
  ],
  [WORKLOADS.Job(plainPod), inSpec(jobFields)],
  [
    WORKLOADS.CronJob(plainPod),
    inSpec({
      schedule: pick(
        ["*/5 * * * *", "0 3 1,15 JAN-jun mon", "@every 1h30m", "@hourly"],
        ["* * * *", "60 * * * *", "0 0 * * 7", "*/0 * * * *", "5-1 * * * *", "TZ=UTC 0 0 * * *", "@often"],
      ),
      timeZone: pick(["UTC", "Europe/Paris"], ["Local", "+02:00", "Central Time"]),
      concurrencyPolicy: choice("Forbid", "Replace"),
      startingDeadlineSeconds: count,
      failedJobsHistoryLimit: count,
      "jobTemplate.spec": named(jobSpec(plainPod), some(jobFields)),
    }),
  ],
  [
    resource("v1", "Service", "web", { spec: { ports: [{ name: "http", port: 80 }] } }),
    inSpec({
      type: choice("NodePort", "LoadBalancer", "ExternalName"),
      clusterIP: pick(["None"], ["none"]),
      ports: pick(
        [[named({ port: portNumber }, some({ name, targetPort: port, protocol, appProtocol: key }))]],
        [[], [{ port: 80 }, { port: 81 }]],
      ),
      selector: labels,
      externalName: name,
      externalIPs: [address],
      sessionAffinity: choice("ClientIP"),
      externalTrafficPolicy: choice("Local"),
      internalTrafficPolicy: choice("Local"),
      loadBalancerSourceRanges: [cidr],
      loadBalancerClass: key,
    }),
  ],
  [
    resource("networking.k8s.io/v1", "Ingress", "web", {
      spec: { defaultBackend: { service: { name: "web", port: { number: 80 } } } },
    }),
    inSpec({
      ingressClassName: name,
      defaultBackend: pick([backend], [{}]),
      tls: [{ hosts: [host], secretName: name }],
      rules: [
        {
          host,
          http: {
            paths: [
              {
                path: pick(["/", "/a/"], ["a", "/a//b", "/a/..", undefined]),
                pathType: choice("Prefix", "Exact", "ImplementationSpecific"),
                backend,
              },
            ],
          },
        },
      ],
    }),
  ],
  [
    resource("networking.k8s.io/v1", "NetworkPolicy", "web", { spec: { podSelector: {} } }),
    inSpec({
      podSelector: selector,
      policyTypes: [choice("Ingress", "Egress")],
      ingress: [{ ports: [{ port, protocol: maybe(protocol), endPort: maybe(443) }] }],
      egress: [{ to: [some({ ipBlock: { cidr }, podSelector: selector, namespaceSelector: {} })] }],
    }),
  ],
  [
    budget("web"),
    inSpec({ minAvailable: share, maxUnavailable: share, selector, unhealthyPodEvictionPolicy: choice("AlwaysAllow") }),
  ],
  [
    autoscaler("web", 2, 5),
    inSpec({
      minReplicas: pick([1, 5], [-1, 6]),
      maxReplicas: count,
      metrics: [
        any(
          { type: pick(["Resource"], ["Pods"]), resource: { name: "cpu", target: metricTarget } },
          { type: "Pods", pods: { metric: { name: "rate" }, target: metricTarget } },
          { type: "External", external: { metric: { name: "rate" }, target: metricTarget } },
        ),
      ],
      behavior: {
        scaleDown: some({
          stabilizationWindowSeconds: pick([0, 3600], [3601]),
          selectPolicy: choice("Disabled"),
          policies: [{ type: choice("Percent"), value: count, periodSeconds: pick([60], [0, 1801]) }],
        }),
      },
    }),
  ],
  role("Role"),
  role("ClusterRole"),
  binding("RoleBinding"),
  binding("ClusterRoleBinding"),
  [
    configMap("web", { a: "b" }),
    { data: dataKey.map((text) => ({ [text]: "a" })), binaryData: any({ a: "Yg==" }, { b: "Yg==" }, { b: "?" }) },
  ],
  [
    resource("example.com/v1", "Widget", "web", { spec: { size: 1 } }),
    inSpec({
      size: pick([1, 10], [0, 11, "two", 1.5]),
      mode: choice("Fast", "Safe"),
      owner: pick(["ann"], ["Ann", "annabelle"]),
      paused: pick([true], ["maybe"]),
      puased: pick([undefined], [true]),
      port: pick([80, "http"], [true]),
      tags: pick([["a", "b"]], [["a", "a"], ["a", "b", "c"], "a"]),
      limits: { a: pick([1], ["many"]) },
      values: { anything: [1] },
      parts: pick(
        [[{ name: "a", count: 1 }]],
        [[{ count: 1 }], [{ name: "a" }, { name: "a" }], [{ name: "a", colour: "red" }]],
      ),
    }),
  ],
];

function withValues(shipped, values) {
  const changed = structuredClone(shipped);
  for (const [field, value] of Object.entries(values)) {
    const steps = field.split(".");
    steps.slice(0, -1).reduce((parent, step) => parent[step], changed)[steps.at(-1)] = value;
  }
  return changed;
}

const written = any(
  ...EDITABLE.map(([shipped, fields]) => ({
    shipped,
    values: fc.oneof(
      { weight: 4, arbitrary: some(fields) },
      { weight: 1, arbitrary: some({ "metadata.name": name, "metadata.labels": labels }) },
    ),
  })),
);
const editsOf = ({ kind }, values) =>
  Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([path, set]) => ({ target: { kind }, path, set }));
const inline = (meant) => ({ spec: { strict: true, additionalManifests: [{ inline: meant }] }, meant });
const onWorkload = (entry) => draw({ shipped: workload, spec: { workloads: [named({ name: "web" }, entry)] } });
const added = named(
  { name: pick(["side"], ["Side", "logs", "setup"]), image: "example.com/side:1", before: maybe("*") },
  containerFields,
);
const asJson = (arbitrary) => arbitrary.map((value) => JSON.parse(JSON.stringify(value)));

/** Each case has a config's `spec`, the `shipped` resource if there is one, and the `meant` result where that is plain. */
export const CASES = Object.entries({
  pod: onWorkload(draw({ pod })),
  podDefaults: onWorkload(draw({ podDefaults: pod })),
  sidecars: onWorkload(any({ sidecars: [added] }, { initContainers: [added] })),
  edits: written.map(({ shipped, values }) => ({ shipped, spec: { edits: editsOf(shipped, values) } })),
  inline: fc.oneof(
    written.map(({ shipped, values }) => inline(withValues(shipped, values))),
    fc
      .tuple(any(...Object.keys(WORKLOADS)), podFields, containerFields)
      .map(([kind, fields, main]) =>
        inline(WORKLOADS[kind]({ volumes, containers: [container("web", main)], ...fields })),
      ),
  ),
}).map(([section, cases]) => [section, asJson(cases)]);
