import { describe, expect, test } from "vitest";
import { attempt, cleanly } from "../../../support/core.ts";
import {
  autoscaler,
  budget,
  configMap,
  container,
  deployment,
  mainOf,
  podOf,
  resource,
} from "../../../support/manifests.ts";

const web = (fields, rest) => deployment("web", [container("web", fields)], rest);
const edit = (entry, ...input) => cleanly({ workloads: [{ name: "web", ...entry }] }, ...input);
const range = ({ spec }) => [spec.minReplicas, spec.maxReplicas];

describe("every kind with a pod template", () => {
  const pod = { containers: [container("c")] };
  const template = { template: { spec: pod } };
  test.each([
    ...["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"].map((kind) => ["apps/v1", kind, template]),
    ["v1", "ReplicationController", template],
    ["batch/v1", "Job", template],
    ["batch/v1", "CronJob", { jobTemplate: { spec: template } }],
    ["v1", "Pod", pod],
    ["argoproj.io/v1alpha1", "Rollout", template],
    ["serving.knative.dev/v1", "Service", template],
  ])("%s %s", (apiVersion, kind, spec) => {
    const [item] = cleanly(
      {
        workloads: [{ name: "web", kind, priorityClassName: "high" }],
        registry: { override: { "web/c": "r.example/c:2" } },
      },
      resource(apiVersion, kind, "web", { spec }),
    );
    const found = (item.spec.jobTemplate ?? item).spec.template?.spec ?? item.spec;
    expect(found).toEqual({ containers: [{ name: "c", image: "r.example/c:2" }], priorityClassName: "high" });
  });
});

test.each([
  ["its generateName", { name: undefined, generateName: "web-" }],
  [
    "its name before kustomize's prefix",
    { name: "prod-web", annotations: { "internal.config.kubernetes.io/previousNames": "web" } },
  ],
])("a workload answers to %s", (_, metadata) =>
  expect(edit({ replicas: 2 }, web({}, { metadata }))[0].spec.replicas).toBe(2),
);

test("named entries win over globs, later over earlier, and workloads over deployments", () => {
  const labelled = (name, value) => ({ name, labels: { v: value } });
  const spec = {
    deployments: [labelled("web", "old")],
    workloads: [labelled("web", "early"), labelled("web", "late"), labelled("*", "glob")],
  };
  expect(cleanly(spec, web(), deployment("api")).map(({ metadata }) => metadata.labels.v)).toEqual(["late", "glob"]);
});

test("scheduling fields are replaced, and labels merged", () => {
  const pod = {
    nodeSelector: { b: "1" },
    tolerations: [{ key: "b", effect: "NoSchedule" }],
    affinity: { podAffinity: {} },
  };
  const topologySpreadConstraints = [
    { maxSkew: 1, topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule", labelSelector: {} },
  ];
  const fields = {
    nodeSelector: { b: "2" },
    tolerations: [{ key: "b" }],
    affinity: { nodeAffinity: {} },
    topologySpreadConstraints,
    hostNetwork: true,
  };
  const [item] = edit(
    { ...fields, labels: { b: "2", gone: null }, annotations: { c: "3" } },
    web({}, { pod, metadata: { labels: { a: "1", gone: "x" } } }),
  );
  expect(podOf(item)).toEqual({ ...fields, containers: [container("web")], dnsPolicy: "ClusterFirstWithHostNet" });
  expect(item.metadata).toEqual({ name: "web", labels: { a: "1", b: "2" }, annotations: { c: "3" } });
  expect(item.spec.template.metadata).toEqual({ labels: { app: "web", b: "2" }, annotations: { c: "3" } });
});

describe("replicas", () => {
  test.each([
    [1, [1, 5]],
    [4, [4, 5]],
    [8, [8, 8]],
  ])("of %i under an autoscaler from 2 to 5 give %j, and leave the count", (replicas, bounds) => {
    const [item, scaler] = edit({ replicas }, web(), autoscaler("web", 2, 5));
    expect([item.spec.replicas, range(scaler)]).toEqual([undefined, bounds]);
  });

  test("of null remove the field, and leave the autoscaler", () => {
    const scaler = autoscaler("web", 2, 5);
    expect(edit({ replicas: null }, web({}, { spec: { replicas: 3 } }), scaler)).toEqual([web(), scaler]);
  });

  test("of zero remove the autoscaler", () => {
    expect(edit({ replicas: 0 }, web(), autoscaler("web", 2, 5))).toEqual([web({}, { spec: { replicas: 0 } })]);
  });

  test("apply only the winning count", () => {
    const spec = {
      "high-availability": { replicas: 9 },
      workloads: [
        { name: "web", replicas: 3 },
        { name: "w*", replicas: 8 },
      ],
    };
    const [, scaler, api] = cleanly(spec, web(), autoscaler("web", 1, 5), deployment("api"));
    expect([range(scaler), api.spec.replicas]).toEqual([[3, 5], 9]);
  });

  test("yield to autoscaling, which sets the range outright", () => {
    const spec = {
      "high-availability": { replicas: 5 },
      workloads: [{ name: "web", autoscaling: { minReplicas: 2 } }],
    };
    expect(range(cleanly(spec, web(), autoscaler("web", 3, 4))[1])).toEqual([2, 4]);
  });

  test("read an autoscaler's numbers in quotes too", () => {
    expect(range(edit({ replicas: 7 }, web(), autoscaler("web", "2", "5"))[1])).toEqual([7, 7]);
  });

  test("raise a ScaledObject too", () => {
    const scaled = resource("keda.sh/v1alpha1", "ScaledObject", "s", {
      spec: { scaleTargetRef: { name: "web" }, maxReplicaCount: 4 },
    });
    expect(edit({ replicas: 2 }, web(), scaled)[1].spec).toMatchObject({ minReplicaCount: 2, maxReplicaCount: 4 });
  });
});

describe("containers", () => {
  test("variables are replaced in place, else appended", () => {
    const env = [
      { name: "A", valueFrom: { fieldRef: { fieldPath: "x" } } },
      { name: "B", value: "$(A)" },
    ];
    const envVars = [
      { name: "C", value: "3" },
      { name: "A", value: "1" },
    ];
    expect(mainOf(edit({ env: [{ container: "web", envVars }] }, web({ env }))[0]).env).toEqual([
      envVars[1],
      env[1],
      envVars[0],
    ]);
  });

  test("the top-level env reaches init containers, and a narrowed entry wins", () => {
    const spec = {
      envvar: { overrides: [{ name: "A", value: "web", container: "web" }] },
      env: [{ name: "A", value: "all" }],
    };
    const pod = podOf(cleanly(spec, web({}, { pod: { initContainers: [container("init")] } }))[0]);
    expect([pod.containers[0].env, pod.initContainers[0].env]).toEqual([
      [{ name: "A", value: "web" }],
      [{ name: "A", value: "all" }],
    ]);
  });

  test("resources merge, null removes, and a workload's own entry adds to the top-level one", () => {
    const resources = { requests: { cpu: "1m" }, limits: { cpu: 1 } };
    const spec = {
      resources: [
        { container: "c", limits: { cpu: null, memory: "1Gi" } },
        { container: "third", requests: { cpu: 2 } },
      ],
      workloads: [{ name: "second", resources: [{ container: "c", requests: { memory: "1Mi" } }] }],
    };
    const input = [
      ...["first", "second"].map((name) => deployment(name, [container("c", { resources })])),
      deployment("third", [container("x")]),
    ];
    expect(cleanly(spec, input).map((item) => mainOf(item).resources)).toEqual([
      { requests: { cpu: "1m" }, limits: { memory: "1Gi" } },
      { requests: { cpu: "1m", memory: "1Mi" }, limits: { memory: "1Gi" } },
      { requests: { cpu: 2 } },
    ]);
  });

  test("probes merge, change handler, or go", () => {
    const probe = { httpGet: { port: 80 }, periodSeconds: 1 };
    const input = web({ readinessProbe: probe, livenessProbe: probe });
    const [merged] = edit(
      { readinessProbes: [{ container: "web", timeoutSeconds: 5 }], livenessProbes: [{ container: "web" }] },
      input,
    );
    expect(mainOf(merged)).toEqual(container("web", { readinessProbe: { ...probe, timeoutSeconds: 5 } }));
    expect(mainOf(edit({ livenessProbes: [{ tcpSocket: { port: 1 } }] }, input)[0]).livenessProbe).toEqual({
      tcpSocket: { port: 1 },
      periodSeconds: 1,
    });
  });

  test.each([
    [["--a=1", "--b=2"], ["--a=3"], ["--a=3", "--b=2"]],
    [["--a", "1", "run"], ["--a=3"], ["--a=3", "run"]],
    [["-a=1"], ["--a", "-3"], ["--a", "-3"]],
    [["--fast", "run"], ["--fast=false"], ["--fast=false", "run"]],
    [["--ab=1"], ["--a"], ["--ab=1", "--a"]],
    [
      ["--x=1", "--y", "--x=2"],
      ["--x=3", "--x=4"],
      ["--x=3", "--x=4", "--y"],
    ],
    [["run", "--", "--a=1"], ["--a=2"], ["run", "--a=2", "--", "--a=1"]],
    [["run"], ["run", "now"], ["run", "now"]],
    [["run"], ["--x", "1", "--x"], ["run", "--x", "1", "--x"]],
  ])("args %j with %j become %j", (before, args, after) =>
    expect(mainOf(edit({ args: [{ args }] }, web({ args: before }))[0]).args).toEqual(after),
  );

  test("a flag in command is replaced there", () => {
    expect(mainOf(edit({ args: [{ args: ["--a=2"] }] }, web({ command: ["run", "--a=1"] }))[0])).toEqual(
      container("web", { command: ["run", "--a=2"] }),
    );
  });
});

describe("volumes", () => {
  test("merge by name, and mounts by path, in all but init containers", () => {
    const volumes = [
      { name: "a", configMap: { name: "x", optional: true } },
      { name: "b", emptyDir: {} },
    ];
    const input = web(
      { volumeMounts: [{ name: "a", mountPath: "/m", subPath: "f" }] },
      { pod: { volumes, initContainers: [container("init")] } },
    );
    const entry = {
      volumes: [
        { name: "a", configMap: { name: "y" } },
        { name: "b", secret: { secretName: "s" } },
      ],
      volumeMounts: [{ name: "b", mountPath: "/m" }],
    };
    expect(podOf(edit(entry, input)[0])).toEqual({
      volumes: [{ name: "a", configMap: { name: "y", optional: true } }, entry.volumes[1]],
      containers: [container("web", { volumeMounts: entry.volumeMounts })],
      initContainers: [container("init")],
    });
  });

  const input = web({}, { metadata: { namespace: "shop" } });
  const mount = (fields) => ({
    workloads: [{ name: "web", configMaps: [{ name: "corp.ca", mountPath: "/ca", data: { a: "1" }, ...fields }] }],
  });

  test("configMaps makes one in each namespace that lacks it", () => {
    const placed = (name, namespace) => deployment(name, undefined, { metadata: { namespace } });
    const items = edit(
      { name: "*", configMaps: [{ name: "ca", mountPath: "/ca", data: { a: "1" } }] },
      [placed("web", "x"), placed("api", "x"), placed("web", "y")],
      ["y", "z"].map((namespace) => configMap("ca", { own: "2" }, { namespace })),
    );
    expect(items.slice(3).map(({ metadata, data }) => [metadata.namespace, data])).toEqual([
      ["y", { own: "2", a: "1" }],
      ["z", { own: "2" }],
      ["x", { a: "1" }],
    ]);
  });

  test("configMaps mounts one, and makes it with the mark", () => {
    const [item, made] = cleanly(mount({}), input);
    expect([podOf(item).volumes, mainOf(item).volumeMounts]).toEqual([
      [{ name: "corp-ca", configMap: { name: "corp.ca" } }],
      [{ name: "corp-ca", mountPath: "/ca" }],
    ]);
    expect(made).toEqual(
      configMap(
        "corp.ca",
        { a: "1" },
        { namespace: "shop", annotations: { "apply-overrides.dev/source": "Overrides/test" } },
      ),
    );
  });

  test("a given ConfigMap is changed in place, and never marked", () => {
    expect(cleanly(mount({}), input, configMap("corp.ca", { b: "2" }))[1]).toEqual(
      configMap("corp.ca", { b: "2", a: "1" }),
    );
  });

  test("a disabled one leaves no trace", () => {
    expect(cleanly(mount({ enabled: false }), input)).toEqual([input]);
  });
});

describe("a miss names the nearest", () => {
  const lists = {
    env: {},
    resources: {},
    args: { args: [] },
    readinessProbes: {},
    livenessProbes: {},
    volumeMounts: { name: "v", mountPath: "/" },
    configMaps: { name: "c", mountPath: "/" },
  };
  test.each([
    ...Object.entries(lists).map(([list, item]) => [
      list,
      { workloads: [{ name: "web", [list]: [{ container: "wbe", ...item }] }] },
    ]),
    ["top-level env", { env: [{ name: "A", workload: "wbe" }] }],
    ["top-level resources", { resources: [{ container: "wbe" }] }],
    ["services", { services: [{ name: "wbe" }] }],
    ["budgets", { podDisruptionBudgets: [{ name: "wbe", minAvailable: 1 }] }],
    ["config", { config: { wbe: { a: "b" } } }],
    ["patches", { patches: [{ target: { kind: "Service", name: "wbe" }, merge: {} }] }],
    ["remove", { remove: [{ name: "wbe" }] }],
  ])("in %s", (_, spec) => {
    expect(
      attempt(spec, web(), budget("web"), resource("v1", "Service", "web"), configMap("config-web", {})).report,
    ).toMatch(/^\w+ \[unmatched\].*did you mean "web"\?(?:$| If it is meant)/);
  });

  test.each([
    [{ kind: "Job" }, /no workload has the kind "Job"/],
    [{ autoscaling: { maxReplicas: 2 } }, /no autoscaler targets Deployment web/],
    [{ readinessProbes: [{ container: "web", periodSeconds: 1 }] }, /has no readinessProbe/],
    [{ version: "1" }, /no-effect/],
  ])("and %j cannot take effect", (entry, message) =>
    expect(attempt({ workloads: [{ name: "web", ...entry }] }, web()).report).toMatch(message),
  );
});

describe("checks on what we changed", () => {
  const input = [
    web({ resources: { limits: { memory: "1Gi", cpu: "100m" } } }, { spec: { replicas: 5 } }),
    budget("web"),
    deployment("api"),
    autoscaler("api", 1, 3),
  ];
  test.each([
    [{ resources: [{ requests: { memory: "1100M" } }] }, ["error request-above-limit"]],
    [{ resources: [{ requests: { memory: "1000M", cpu: 0.1 } }] }, []],
    [{ volumeMounts: [{ name: "v", mountPath: "/v" }] }, ["error mount-without-volume"]],
    [{ labels: { app: "other" } }, ["error selector-mismatch"]],
    [{ labels: { app: null } }, ["error selector-mismatch"]],
    [{ name: "api", autoscaling: { minReplicas: 4 } }, ["error replica-range"]],
    [{ replicas: 4 }, ["error budget-blocks-drain"]],
    [{ replicas: 0 }, []],
  ])("%j gives %j", (entry, codes) =>
    expect(attempt({ workloads: [{ name: "web", ...entry }] }, input).codes).toEqual(codes),
  );

  test("a patch is checked too, and named as the cause", () => {
    const merge = {
      spec: { template: { spec: { containers: [{ name: "web", resources: { requests: { cpu: 1 } } }] } } },
    };
    expect(attempt({ patches: [{ target: { name: "web", kind: "Deployment" }, merge }] }, input).report).toMatch(
      /request-above-limit.*spec.patches\[0\]/,
    );
  });

  test("a budget that we set is checked", () => {
    expect(attempt({ podDisruptionBudgets: [{ name: "web", maxUnavailable: 0 }] }, input).codes).toEqual([
      "error budget-blocks-drain",
    ]);
  });

  test("a fault that was shipped is not ours", () => {
    expect(edit({ labels: { a: "b" } }, web({ volumeMounts: [{ name: "injected", mountPath: "/i" }] }))).toHaveLength(
      1,
    );
  });
});

describe("claims", () => {
  const volumeMounts = [{ name: "data", mountPath: "/data" }];
  const claiming = web(
    { volumeMounts },
    { pod: { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "a" } }] } },
  );
  const stateful = (whenScaled) => ({
    ...web(
      { volumeMounts },
      {
        spec: {
          replicas: 3,
          persistentVolumeClaimRetentionPolicy: { whenScaled },
          volumeClaimTemplates: [{ metadata: { name: "data" } }],
        },
      },
    ),
    kind: "StatefulSet",
  });
  const scratch = { volumes: [{ name: "tmp", emptyDir: {} }], volumeMounts: [{ name: "tmp", mountPath: "/data" }] };
  const codesOf = (name, fields, input) => attempt({ workloads: [{ name, ...fields }] }, input).codes;

  test.each([
    [{ volumes: [{ name: "data", emptyDir: {} }] }, claiming, "replaced"],
    [{ pod: { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "b" } }] } }, claiming, "replaced"],
    [scratch, claiming, "replaced"],
    [scratch, stateful("Retain"), "replaced"],
    [{ replicas: 2 }, stateful("Delete"), "ambiguous"],
    [{ replicas: null }, stateful("Delete"), "ambiguous"],
  ])("%j stops under a glob, and not under a name (%#)", (fields, input, code) =>
    expect([codesOf("*", fields, input), codesOf("web", fields, input)]).toEqual([[`error ${code}`], []]),
  );

  test("a glob may scale up, or down where the claims stay", () =>
    expect([
      codesOf("*", { replicas: 4 }, stateful("Delete")),
      codesOf("*", { replicas: 1 }, stateful("Retain")),
    ]).toEqual([[], []]));

  test.each([
    [{ name: "data", mountPath: "/other" }, claiming],
    [{ name: "other", mountPath: "/data" }, claiming],
    [{ name: "data", mountPath: "/other" }, stateful("Retain")],
    [
      { name: "data", mountPath: "/other" },
      web({ volumeMounts }, { pod: { volumes: [{ name: "data", emptyDir: {} }] } }),
    ],
  ])("the ConfigMap %j does not take a volume's place (%#)", (mounted, input) =>
    expect(codesOf("web", { configMaps: [mounted] }, input)).toEqual(["error replaced"]),
  );
});
