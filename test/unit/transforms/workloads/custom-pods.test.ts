// The pods that operators make: where a policy lands in a custom resource, and when it stops.
import { describe, expect, test } from "vitest";
import { derive } from "../../../../fn/index.ts";
import { applied, attempt, cleanly, override } from "../../../support/core.ts";
import { config, deployment, resource } from "../../../support/manifests.ts";
import { libraryOf } from "../../../support/releases.ts";
import { parse, stream } from "../../../support/yaml.ts";

const TEXT = { type: "string" };
const NUMBER = { type: "integer" };
const OPEN = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const object = (properties, required) => ({ type: "object", properties, ...(required && { required }) });
const listOf = (items) => ({ type: "array", items });
const mapOf = (additionalProperties) => ({ type: "object", additionalProperties });
const tolerations = listOf(object({ key: TEXT, operator: TEXT, effect: TEXT, value: TEXT }));
const nodeSelector = mapOf(TEXT);
const resources = object({ limits: mapOf(TEXT), requests: mapOf(TEXT) });
const SCHEDULED = { tolerations, nodeSelector, affinity: OPEN };
const TEMPLATE = object({ spec: object({ ...SCHEDULED, containers: listOf(OPEN) }) });
const OVERRIDES = object({ deployment: object({ spec: object({ template: TEMPLATE }) }) });

const store = (spec) => resource("example.com/v1", "Store", "main", { spec });
const crd = (properties) =>
  resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "stores.example.com", {
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: "Store", plural: "stores" },
      versions: [{ name: "v1", served: true, schema: { openAPIV3Schema: object({ spec: object(properties) }) } }],
    },
  });
const input = (properties, spec) => [store(spec), ...(properties ? [crd(properties)] : [])];

const SPOT = [{ key: "spot", operator: "Exists" }];
const forAll = (fields) => ({ optional: true, workloads: [{ name: "*", ...fields }] });
const TOLERATE = forAll({ pod: { tolerations: SPOT } });
const POD = { spec: { containers: [{ name: "app", image: "example.com/app:1" }] } };
const specAfter = (overrides, properties, spec) => cleanly(overrides, input(properties, spec))[0].spec;

function placesIn(value, path = []) {
  if (typeof value !== "object" || value === null) return [];
  const own = value.tolerations?.some(({ key }) => key === "spot") ? [path.join(".")] : [];
  return [...own, ...Object.entries(value).flatMap(([key, part]) => placesIn(part, [...path, key]))];
}

describe("a toleration lands", () => {
  test.each([
    ["flat", { ...SCHEDULED, image: TEXT }, {}, [""]],
    ["in each entry of a list", { pools: listOf(object(SCHEDULED)) }, { pools: [{}, {}] }, ["pools.0", "pools.1"]],
    ["under a map's keys", { roles: mapOf(object(SCHEDULED)) }, { roles: { leader: {} } }, ["roles.leader"]],
    ["under scheduling", { scheduling: object(SCHEDULED) }, {}, ["scheduling"]],
    [
      "under placement",
      { racks: listOf(object({ placement: object(SCHEDULED) })) },
      { racks: [{}] },
      ["racks.0.placement"],
    ],
    ["in an open podTemplate", { podTemplate: OPEN }, {}, ["podTemplate.spec"]],
    ["in an open podSpec", { podSpec: OPEN }, {}, ["podSpec"]],
    [
      "in an open StatefulSet",
      { statefulSet: object({ spec: OPEN }, ["spec"]) },
      {},
      ["statefulSet.spec.template.spec"],
    ],
    [
      "in a Deployment",
      { deployment: object({ spec: object({ template: TEMPLATE }) }) },
      {},
      ["deployment.spec.template.spec"],
    ],
    [
      "in a template of settings",
      { runTemplate: object({ podTemplate: object(SCHEDULED) }) },
      {},
      ["runTemplate.podTemplate"],
    ],
    [
      "once, where a component's template only overrides",
      { podTemplate: TEMPLATE, worker: object({ podTemplate: TEMPLATE }) },
      { worker: {} },
      ["podTemplate.spec"],
    ],
    [
      "in the overrides of a component, and of all services",
      { ui: object({ image: TEXT, overrides: OVERRIDES }), services: object({ overrides: OVERRIDES }) },
      { ui: {} },
      ["ui.overrides.deployment.spec.template.spec", "services.overrides.deployment.spec.template.spec"],
    ],
    ["not in an absent component", { ...SCHEDULED, ui: object(SCHEDULED) }, {}, [""]],
    [
      "not in an absent mode",
      { ...SCHEDULED, bus: object({ url: TEXT, own: object({ ...SCHEDULED, replicas: NUMBER }) }) },
      { bus: { url: "a" } },
      [""],
    ],
    [
      "not in a component that is off",
      { ...SCHEDULED, ui: object({ ...SCHEDULED, enabled: { type: "boolean" } }) },
      { ui: { enabled: false } },
      [""],
    ],
    [
      "not where it would hide inherited ones",
      { ...SCHEDULED, parts: listOf(object(SCHEDULED)) },
      { tolerations: [{ key: "a" }], parts: [{}] },
      [""],
    ],
    [
      "with no CRD, in each template",
      undefined,
      { head: { template: POD }, groups: [{ template: POD }] },
      ["head.template.spec", "groups.0.template.spec"],
    ],
    [
      "with no CRD, among those that are there",
      undefined,
      { agent: { image: "example.com/a:1", tolerations: [] } },
      ["agent"],
    ],
    [
      "with no CRD, beside a pod's own fields",
      undefined,
      { image: "example.com/a:1", serviceAccountName: "a", securityContext: {}, nodeSelector: {} },
      [""],
    ],
    ["not in what makes no pods", { tolerations, nodeLabels: nodeSelector }, { tolerations: [] }, []],
    ["not in a preset for others' pods", { ...SCHEDULED, selector: OPEN }, { selector: { matchLabels: {} } }, []],
    ["not in machines", undefined, { replicas: 3, version: "v1.34.0", machineTemplate: {} }, []],
    ["not in a pattern", undefined, { rules: [{ validate: { pattern: POD }, generate: { data: POD } }] }, []],
    ["not in a chart's values", undefined, { values: { image: "example.com/a:1", tolerations: [] } }, []],
    ["not in another controller's object", undefined, { base: { apiVersion: "v1", kind: "Pod", ...POD } }, []],
  ])("%s", (_, properties, spec, places) => {
    expect(placesIn(specAfter(TOLERATE, properties, spec))).toEqual(places);
  });
});

describe("a resource that makes pods and has no room stops", () => {
  test.each([
    ["with no such field", { image: TEXT, replicas: NUMBER }, {}],
    ["with only an absent component", { runner: object(SCHEDULED) }, {}],
    [
      "with a template that needs containers",
      { podTemplate: object({ spec: { ...TEMPLATE.properties.spec, required: ["containers"] } }) },
      {},
    ],
    ["with a choice of workloads", { deployment: object(SCHEDULED), daemonSet: object(SCHEDULED) }, {}],
    ["with no CRD, and only a count and a version", undefined, { count: 1, version: "8.1.0" }],
    ["with no CRD, and an image with a probe", undefined, { image: "example.com/a:1", readinessProbe: {} }],
    ["with no CRD, and requests under a longer name", undefined, { web_resources: { requests: { cpu: "1" } } }],
    ["with no CRD", undefined, { replicas: 3, storage: { size: "1Gi" } }],
  ])("%s", (_, properties, spec) => {
    const given = input(properties, spec);
    expect(attempt(TOLERATE, given).codes).toEqual(["error no-effect"]);
    const target = { kind: "Store" };
    expect(cleanly(forAll({ except: [target], pod: { tolerations: SPOT } }), given)).toEqual(given);
    expect(cleanly({ ...TOLERATE, accept: [{ code: "no-effect", target }] }, given)).toEqual(given);
  });

  test("if its field of that name has another shape", () => {
    const given = input({ tolerations, image: TEXT, nodeSelector: object({ matchLabels: nodeSelector }) }, {});
    expect(attempt(forAll({ pod: { nodeSelector: { pool: "a" } } }), given).codes).toEqual(["error no-effect"]);
  });

  test("for a variable, a sidecar and a pull secret", () => {
    for (const overrides of [
      { env: [{ name: "A", value: "b" }] },
      forAll({ sidecars: [{ name: "logs", image: "example.com/logs:1" }] }),
      { registry: { imagePullSecrets: [{ name: "pull" }] } },
    ])
      expect(attempt(overrides, input(SCHEDULED, {})).codes).toEqual(["error no-effect"]);
  });

  test("unless an edit gives it the value in a field of its own", () => {
    const edits = [{ target: { kind: "Store" }, path: "spec.pullSecret", set: "pull" }];
    const overrides = { registry: { imagePullSecrets: [{ name: "pull" }] }, edits };
    expect(specAfter(overrides, { ...SCHEDULED, pullSecret: TEXT }, {})).toEqual({ pullSecret: "pull" });
  });

  test("and names the fields that an edit could set, which settles it even as text", () => {
    const given = input({ image: TEXT, replicas: NUMBER, node_selector: TEXT }, {});
    const overrides = forAll({ pod: { nodeSelector: { pool: "a" } } });
    expect(attempt(overrides, given).report).toContain("set spec.node_selector with edits");
    const edits = [{ target: { kind: "Store" }, path: "spec.node_selector", set: "pool: a\n" }];
    expect(cleanly({ ...overrides, edits }, given)[0].spec).toEqual({ node_selector: "pool: a\n" });
  });

  test("and names no field of an absent component, if one that is there has it", () => {
    const part = object({ ...SCHEDULED, image: object({ imagePullSecrets: listOf(OPEN) }) });
    const overrides = { registry: { imagePullSecrets: [{ name: "pull" }] } };
    const { report } = attempt(overrides, input({ agent: part, server: part }, { server: {} }));
    expect(report).toContain("set spec.server.image.imagePullSecrets with edits");
  });

  test("but a default is only left out", () => {
    const { results, codes } = override(forAll({ podDefaults: { priorityClassName: "low" } }), input(SCHEDULED, {}));
    expect([codes, results.map(({ code }) => code)]).toEqual([[], ["no-effect"]]);
  });
});

test("a local-config CRD that the config loads counts, and is not printed", () => {
  const local = crd(SCHEDULED);
  local.metadata.annotations = { "config.kubernetes.io/local-config": "true" };
  const loading = config({ ...TOLERATE, additionalManifests: [{ URL: "crds.yaml" }] });
  const { items } = applied(loading, [store({})], { library: libraryOf({ "crds.yaml": stream(local) }) });
  expect(items).toEqual([store({ tolerations: SPOT })]);
});

test("pull secrets take the CRD's shape", () => {
  const overrides = { registry: { imagePullSecrets: [{ name: "pull" }] } };
  const after = (items) => specAfter(overrides, { ...SCHEDULED, imagePullSecrets: listOf(items) }, {}).imagePullSecrets;
  expect([after(TEXT), after(object({ name: TEXT }))]).toEqual([["pull"], [{ name: "pull" }]]);
});

test("the spec of a named pod takes pull secrets, and no list that would replace the operator's", () => {
  const list = listOf(OPEN);
  const mainPodSpec = object({ imagePullSecrets: list, volumes: list, ephemeralContainers: list });
  const imagePullSecrets = [{ name: "pull" }];
  const volumes = [{ name: "tmp", emptyDir: {} }];
  const overrides = { ...forAll({ pod: { volumes } }), registry: { imagePullSecrets } };
  expect(specAfter(overrides, { ...SCHEDULED, volumes: list, mainPodSpec }, {})).toEqual({
    volumes,
    mainPodSpec: { imagePullSecrets },
  });
});

describe("a default request does not hide", () => {
  const overrides = forAll({ podDefaults: { containers: [{ name: "*", resources: { requests: { cpu: "50m" } } }] } });
  const own = { requests: { cpu: "2" } };
  const flat = { ...SCHEDULED, resources };
  test.each([
    ["the CRD's default", { ...SCHEDULED, resources: { ...resources, default: own } }, {}],
    ["what a component inherits", { ...flat, worker: object(flat) }, { resources: own, worker: {} }],
    [
      "what the operator gives to a container",
      { ...flat, podTemplate: TEMPLATE },
      { resources: own, podTemplate: { spec: { containers: [{ name: "app" }] } } },
    ],
  ])("%s", (_, properties, spec) => expect(specAfter(overrides, properties, spec)).toEqual(spec));
});

describe("an edit's path that starts with pod", () => {
  const edit = (path, operation) => ({ edits: [{ target: { kind: "Store" }, path, ...operation }] });
  const env = (value) => ({ env: [{ name: "NO_PROXY", value }] });

  test.each(["*", "containers"])("reaches a flat container by %s, and no list of the operator's", (list) => {
    const properties = { ...SCHEDULED, env: listOf(OPEN), hooks: listOf(OPEN) };
    const overrides = edit(`pod.${list}[*].env[NO_PROXY].value`, { separator: ",", add: ["b"] });
    const hooks = [env("a")];
    expect(specAfter(overrides, properties, { ...env("a"), hooks })).toEqual({ ...env("a,b"), hooks });
  });

  test("is unmatched if no place has room for it", () => {
    const overrides = edit("pod.priorityClassName", { set: "high" });
    expect(attempt(overrides, input(SCHEDULED, {})).codes).toEqual(["error unmatched"]);
  });

  test("goes where the CRD has the pod, and guesses no place", () => {
    const overrides = edit("pod.tolerations", { add: SPOT });
    expect(placesIn(specAfter(overrides, { scheduling: object(SCHEDULED) }, {}))).toEqual(["scheduling"]);
    expect(attempt(overrides, store({ replicas: 3, storage: {} })).codes).toEqual(["error unmatched"]);
  });
});

test("labels go where the CRD has the pods' own", () => {
  const after = (properties) => specAfter({ labels: { team: "a" } }, { ...SCHEDULED, ...properties }, {});
  expect(after({ podMetadata: object({ labels: mapOf(TEXT) }) })).toEqual({ podMetadata: { labels: { team: "a" } } });
  expect(after({ podLabels: mapOf(TEXT) })).toEqual({ podLabels: { team: "a" } });
  expect(after({ labels: listOf(TEXT) })).toEqual({});
});

test("flat fields of a container are reached, and a mount never goes without its volume", () => {
  const main = { env: [{ name: "A", value: "b" }], volumeMounts: [{ name: "ca", mountPath: "/ca" }] };
  const volumes = [{ name: "ca", configMap: { name: "ca" } }];
  const overrides = forAll({ podDefaults: { volumes, containers: [{ name: "*", ...main }] } });
  const flat = { ...SCHEDULED, resources, env: listOf(OPEN), volumeMounts: listOf(OPEN) };
  expect(specAfter(overrides, { ...flat, volumes: listOf(OPEN) }, {})).toEqual({ volumes, ...main });
  expect(specAfter(overrides, { ...flat, volumes: listOf(object({ name: TEXT })) }, {})).toEqual({ env: main.env });
});

test("a container that leaves its image to the operator gets none", () => {
  const spec = { podTemplate: { spec: { containers: [{ name: "app" }] } } };
  const registry = { default: "registry.corp/${NAME}:1", allow: ["registry.corp"] };
  expect(cleanly({ optional: true, registry }, store(spec))[0].spec).toEqual(spec);
});

test("replicas go to what scales a Deployment's pods, and the pod's fields to the Deployment", () => {
  const spec = { replicas: 3, workloadRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" } };
  const given = [
    deployment("web", undefined, { spec: { replicas: 0 } }),
    resource("example.com/v1", "Rollout", "canary", { spec }),
  ];
  for (const name of ["web", "*"]) {
    const [web, rollout] = cleanly({ workloads: [{ name, replicas: 5, pod: { tolerations: SPOT } }] }, given);
    expect([web.spec.replicas, web.spec.template.spec.tolerations, rollout.spec]).toEqual([
      0,
      SPOT,
      { ...spec, replicas: 5 },
    ]);
  }
});

describe("derive", () => {
  const specOf = (upstream, fork) => parse(derive(stream(upstream), stream(fork)).text).spec;
  const schema = { pools: listOf(object(SCHEDULED)) };
  const pools = (...own) => input(schema, { pools: own });

  test("writes one entry for a change to all the places of a resource", () => {
    const fork = pools({ tolerations: SPOT }, { tolerations: SPOT });
    expect(specOf(pools({}, {}), fork)).toEqual({ workloads: [{ name: "main", pod: { tolerations: SPOT } }] });
  });

  test("and an edit for a change to one", () => {
    expect(Object.keys(specOf(pools({}, {}), pools({}, { tolerations: SPOT })))).toEqual(["edits"]);
  });
});
