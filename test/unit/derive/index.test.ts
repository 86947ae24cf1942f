import { expect, test } from "vitest";
import { derive, formatResult } from "../../../fn/index.ts";
import { budget, configMap, container, deployment, resource } from "../../support/manifests.ts";
import { parse, parseAll, stream } from "../../support/yaml.ts";

function specOf(upstream, fork) {
  const { text, results } = derive(stream(upstream), stream(fork));
  expect(results.map(formatResult)).toEqual([]);
  return parse(text).spec;
}
const report = (upstream, fork) => derive(stream(upstream), stream(fork)).results.map(formatResult).join("\n");
const web = (main, pod, metadata) => deployment("web", [container("web", main)], { pod, metadata });
const role = (...rules) => resource("rbac.authorization.k8s.io/v1", "ClusterRole", "r", { rules });
const rule = (name, ...verbs) => ({ apiGroups: [""], resources: [name], verbs });
const thing = (spec) => resource("example.com/v1", "Thing", "t", { spec });
const [ROLE, MAP] = [
  { kind: "ClusterRole", name: "r" },
  { kind: "ConfigMap", name: "c" },
];
const fleet = (main, names = ["a", "b", "c"]) => names.map((name) => deployment(name, [container(name, main?.(name))]));

test("equal sides give an empty spec, whatever a server has set and however lists are ordered", () => {
  const live = {
    ...web(
      { args: ["-b", "-a"] },
      { tolerations: [] },
      { uid: "1", annotations: { "kubectl.kubernetes.io/last-applied-configuration": "{}" } },
    ),
    status: { replicas: 1 },
  };
  expect(
    specOf(
      [web({ args: ["-a", "-b"] }), role(rule("a", "get"), rule("b", "get"))],
      [role(rule("b", "get"), rule("a", "get")), live],
    ),
  ).toEqual({});
});

test.each([
  [
    "a mirror",
    fleet(),
    fleet((name) => ({ image: `m.example/example.com/acme/${name}:1` })),
    { registry: { mirrors: { "*": "m.example" } } },
  ],
  [
    "a repository",
    web(),
    web({ image: "m.example/site:1" }),
    { registry: { overrides: [{ from: "example.com/acme/web", repository: "m.example/site" }] } },
  ],
  [
    "a tag",
    web(),
    web({ image: "example.com/acme/web:2" }),
    { registry: { overrides: [{ from: "example.com/acme/web", tag: "2" }] } },
  ],
  ["a move", [web({}, {}, { namespace: "a" })], [web({}, {}, { namespace: "b" })], { namespace: { name: "b" } }],
  [
    "a label on everything",
    [configMap("c", {}), role()],
    [configMap("c", {}), role()].map((one) => ({ ...one, metadata: { ...one.metadata, labels: { a: "b" } } })),
    { labels: { a: "b" } },
  ],
  [
    "a field of every container",
    fleet(),
    fleet(() => ({ tty: true })),
    { workloads: [{ name: "*", pod: { containers: [{ name: "*", tty: true }] } }] },
  ],
  [
    "a field of two workloads",
    fleet(undefined, ["a", "b"]),
    fleet(() => ({ tty: true }), ["a", "b"]),
    { workloads: ["a", "b"].map((name) => ({ name, pod: { containers: [{ name, tty: true }] } })) },
  ],
  [
    "the replicas of every workload",
    fleet(),
    fleet().map((workload) => ({ ...workload, spec: { ...workload.spec, replicas: 2 } })),
    { workloads: ["a", "b", "c"].map((name) => ({ name, replicas: 2 })) },
  ],
  [
    "a variable and a limit",
    web(),
    web({ env: [{ name: "A", value: "1" }], resources: { limits: { cpu: "1" } } }),
    {
      workloads: [
        {
          name: "web",
          pod: { containers: [{ name: "web", env: [{ name: "A", value: "1" }], resources: { limits: { cpu: "1" } } }] },
        },
      ],
    },
  ],
  [
    "JSON in a variable",
    ...['{"a":1,"b":1}', '{"a":2,"b":1}'].map((value) => web({ env: [{ name: "A", value }] })),
    {
      edits: [
        {
          target: { kind: "Deployment", name: "web" },
          path: "spec.template.spec.containers[web].env[A].value.a",
          set: 2,
        },
      ],
    },
  ],
  [
    "several fields",
    thing({ a: 1, b: 1 }),
    thing({ a: 2, b: 2 }),
    { edits: ["a", "b"].map((key) => ({ target: { kind: "Thing", name: "t" }, path: `spec.${key}`, set: 2 })) },
  ],
  [
    "a field and a new map in a custom resource",
    thing({ a: 1 }),
    thing({ a: 2, more: { c: 1 } }),
    { patches: [{ target: { kind: "Thing", name: "t" }, merge: { spec: { a: 2, more: { c: 1 } } } }] },
  ],
  [
    "a key that is like its neighbour",
    thing({ timeout: 1 }),
    thing({ timeout: 1, timeuot: 2 }),
    { edits: [{ target: { kind: "Thing", name: "t" }, path: "spec.timeuot", set: 2, optional: true }] },
  ],
  [
    "flags",
    web({ args: ["--a=1", "--b", "--c=1"] }),
    web({ args: ["--a=2", "--c=1", "--d"] }),
    { workloads: [{ name: "web", args: [{ container: "web", args: ["--a=2", "--d"], remove: ["--b"] }] }] },
  ],
  [
    "a toleration",
    web({}, { tolerations: [{ key: "a" }] }),
    web({}, { tolerations: [{ key: "a" }, { key: "b" }] }),
    { workloads: [{ name: "web", pod: { tolerations: [{ key: "b" }] } }] },
  ],
  [
    "a sidecar",
    web(),
    deployment("web", [container("web"), container("log")]),
    { workloads: [{ name: "web", sidecars: [container("log")] }] },
  ],
  [
    "a rule and a verb",
    role(rule("pods", "get", "list")),
    role(rule("jobs", "get"), rule("pods", "get")),
    {
      edits: [
        { target: ROLE, path: "rules[resources=pods].verbs", remove: ["list"] },
        { target: ROLE, path: "rules", add: [rule("jobs", "get")] },
      ],
    },
  ],
  [
    "a value inside YAML",
    configMap("c", { k: "a: 1 # why\nb: 2\n" }),
    configMap("c", { k: "a: 3 # why\nb: 2\n" }),
    { edits: [{ target: MAP, path: "data.k.a", set: 3 }] },
  ],
  [
    "a line of text",
    configMap("c", { k: "port 1\nbind lo\nsave 60\n" }),
    configMap("c", { k: "port 2\nbind lo\nsave 60\n" }),
    { edits: [{ target: MAP, path: "data.k", replace: { from: "port 1", to: "port 2" } }] },
  ],
  [
    "a release name",
    ["demo-a", "demo-b"].map((name) => configMap(name, { name })),
    ["a", "b"].map((name) => configMap(`prod-${name}`, { name: `demo-${name}` })),
    { edits: [{ target: { name: "demo-*" }, path: "metadata.name", replace: { from: "demo-", to: "prod-" } }] },
  ],
  [
    "every entry of a list",
    thing({
      jobs: [
        { name: "a", v: 1 },
        { name: "b", v: 1 },
      ],
    }),
    thing({
      jobs: [
        { name: "a", v: 2 },
        { name: "b", v: 2 },
      ],
    }),
    { edits: [{ target: { kind: "Thing", name: "t" }, path: "spec.jobs[*].v", set: 2 }] },
  ],
  [
    "an init container that comes first",
    web({}, { initContainers: [container("b")] }),
    web({}, { initContainers: [container("a"), container("b")] }),
    {
      patches: [
        {
          target: { kind: "Deployment", name: "web" },
          merge: { spec: { template: { spec: { initContainers: [container("a")] } } } },
        },
      ],
    },
  ],
])("states the intent of %s", (_, upstream, fork, spec) => expect(specOf(upstream, fork)).toEqual(spec));

test("a workload that goes may leave its budget, which then selects nothing", () => {
  const { text, results } = derive(stream([web(), budget("web")]), stream([budget("web")]));
  expect(parse(text).spec.remove).toEqual([
    { kind: "Deployment", name: "web", except: [{ kind: "PodDisruptionBudget", name: "web" }] },
  ]);
  expect(results.map(({ code }) => code)).toEqual(["selector-mismatch"]);
});

test("what only looks alike is removed and added", () => {
  const family = (name, ...more) => [
    deployment(name),
    resource("v1", "Service", name, { spec: { selector: { app: name }, ports: [{ port: 80 }] } }),
    { ...role(rule("pods", "get", "list"), ...more), metadata: { name } },
  ];
  const others = ["a", "b", "c", "d"].map((name) => configMap(name, {}));
  expect(
    Object.keys(specOf([...others, ...family("redis")], [...others, ...family("redis-ha", rule("jobs", "get"))])),
  ).toEqual(["remove", "additionalManifests"]);
});

test("a fork that the checks would refuse is copied", () => {
  const broken = web({ volumeMounts: [{ name: "absent", mountPath: "/a" }] });
  const { text, results } = derive(stream(web()), stream(broken));
  expect(parse(text).spec).toMatchObject({ strict: false, additionalManifests: [{ inline: broken }] });
  expect(results.map(formatResult)).toEqual([expect.stringMatching(/^info \[mount-without-volume\].*absent/s)]);
});

test("new resources go into the extra file, and Secret data gives a warning", () => {
  const secret = resource("v1", "Secret", "s", { stringData: { k: "swordfish" } });
  const { text, extraText, results } = derive(stream(web()), stream(web(), secret), {
    extra: "extra.yaml",
    strict: false,
  });
  expect([parse(text).spec, parseAll(extraText), results.map(formatResult)]).toEqual([
    { additionalManifests: [{ URL: "extra.yaml" }] },
    [secret],
    [expect.stringMatching(/^(?!.*sword)warning \[secret-in-file\] extra.yaml/)],
  ]);
});

test.each([
  ["unrelated sides", web(), role(), /no resource in common/],
  ["an empty side", web(), "# nothing\n", /the fork holds no resources/],
  ["a side that is no YAML", "a: [", web(), /^error \[invalid-input\] upstream:1/],
  ["a resource that stands twice", web(), [web(), web({ tty: true })], /holds Deployment web twice/],
  [
    "a resource that no config changes",
    ...[1, 2].map((a) => resource("operator.knative.dev/v1beta1", "KnativeServing", "s", { spec: { a } })),
    /not-derivable.*KnativeServing s/,
  ],
])("fails on %s", (_, upstream, fork, message) => expect(report(upstream, fork)).toMatch(message));

test("a resource that has lost its name in the fork is named by its line", () => {
  const upstream = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: a}\n";
  const { results } = derive(upstream, upstream.replace("name: a", ""));
  expect(results.map(formatResult)).toEqual([
    expect.stringMatching(/fork:2: this ServiceAccount has no metadata.name/),
  ]);
});

test("a config has its name, and the annotation by which kustomize runs it", () => {
  expect(parse(derive(stream(web()), stream(web()), { name: "2024" }).text).metadata).toEqual({
    name: "2024",
    annotations: { "config.kubernetes.io/function": "exec: {path: apply-overrides}" },
  });
});

test("a config says beside its annotation which flag kustomize needs", () =>
  expect(derive(stream(web()), stream(web())).text).toMatch(/function: .* # .*--enable-exec/));

test("a change of kind is written as edits, so that the resource follows upstream", () => {
  const pods = role(rule("pods", "get"));
  const narrowed = { ...pods, kind: "Role", metadata: { name: "r", namespace: "shop" } };
  const stateful = { ...web({ args: ["--a", "--b", "--c"], workingDir: "/data" }), kind: "StatefulSet" };
  const own = resource("v1", "ServiceAccount", "web", { metadata: { name: "web", namespace: "shop" } });
  const { edits, remove, additionalManifests } = specOf([own, pods, web()], [own, narrowed, stateful]);
  const kinds = edits.filter(({ path }) => path === "kind").map(({ set }) => set);
  expect([kinds, remove, additionalManifests]).toEqual([["Role", "StatefulSet"], undefined, undefined]);
});

test.each(["containers", "initContainers"])("an empty entry in a fork's %s is no sidecar", (list) => {
  const { text } = derive(stream([web()]), stream([web({}, { [list]: [null] })]));
  expect(parse(text).spec).not.toHaveProperty("workloads");
});

test("a version that leaves an image's side is no override of that image", () => {
  const server = (more) =>
    resource("example.com/v1", "Server", "s", { spec: { baseImage: "example.com/a/b", ...more } });
  expect(Object.keys(specOf([server({ version: "v2.7.2" })], [server()]))).toEqual(["edits"]);
});
