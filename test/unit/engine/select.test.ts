// Label selectors, exceptions, optional entries, and settings for one of several configs.
import { describe, expect, test } from "vitest";
import { parseLabelSelector } from "../../../fn/k8s/label-selector.ts";
import { attempt, cleanly, outcomeOf, override } from "../../support/core.ts";
import { autoscaler, config, configMap, deployment, mainOf } from "../../support/manifests.ts";
import { stream } from "../../support/yaml.ts";

const labelled = (name, labels) => deployment(name, undefined, { metadata: { labels } });
const fleet = [labelled("a", { tier: "web" }), labelled("b", { tier: "api", legacy: "" }), deployment("c")];

test.each([
  ["tier=web", "a"],
  ["tier==web", "a"],
  ["tier != web", "bc"],
  ["tier in (web, api), !legacy", "a"],
  ["tier notin (web)", "bc"],
  ["tier", "ab"],
  ["legacy=", "b"],
])("the selector %s picks %s", (labelSelector, names) => {
  const items = cleanly({ workloads: [{ name: "*", labelSelector, replicas: 2 }] }, fleet);
  expect(
    items
      .filter(({ spec }) => spec.replicas)
      .map(({ metadata }) => metadata.name)
      .join(""),
  ).toBe(names);
});

test.each(["", "a in b", "a=b c", "a in (b c)", "a: b", "a,,b"])("%j is no selector", (text) =>
  expect(parseLabelSelector(text)).toBeUndefined(),
);

test("an exception spares a resource, also as another's companion, and one that fits nothing is a miss", () => {
  const input = [deployment("web"), autoscaler("web", 1, 2), configMap("c", {})];
  const removing = (except) => ({ remove: [{ name: "*", except }] });
  const accept = [{ code: "dangling-reference" }];
  expect(override({ ...removing([{ kind: "Horizontal*" }]), accept }, input).items).toEqual([input[1]]);
  expect(attempt(removing([{ kind: "ConfigMap" }, { name: "wbe" }]), input).report).toMatch(
    /^error .*except\[1\].*did you mean "web"/,
  );
});

test("an unknown key in an exception is an error without strict", () => {
  expect(
    attempt({ strict: false, remove: [{ name: "*", except: [{ kind: "A", nmae: "b" }] }] }, fleet).codes,
  ).toContain("error unknown-field");
});

test("the innermost optional decides", () => {
  const entries = [
    { name: "x", replicas: 1 },
    { name: "y", replicas: 1, optional: false },
  ];
  expect(attempt({ optional: true, workloads: entries }, fleet).report).toMatch(/^error [^\n]*workloads\[1\][^\n]*$/);
  const env = [{ container: "x", optional: true, envVars: [{ name: "A" }] }];
  expect(
    cleanly({ workloads: [{ name: "a", env }], env: [{ name: "B", workload: "x", optional: true }] }, fleet),
  ).toEqual(fleet);
});

test("under optional, no section reports a miss", () => {
  const target = { kind: "Absent" };
  const spec = {
    optional: true,
    remove: [target],
    patches: [{ target, merge: { a: 1 } }],
    edits: [{ target, path: "a", set: 1 }],
    config: { absent: { a: "b" } },
    services: [{ name: "a", labels: { a: "b" } }],
    resources: [{ limits: { cpu: 1 } }],
    "high-availability": { replicas: 2 },
    namespace: { labels: { a: "b" } },
    olm: { containerImage: "follow" },
    registry: {
      mirrors: { "a.example": "b.example" },
      override: { a: "b:1" },
      overrides: [{ from: "a", tag: "1" }],
      ignore: ["a"],
      find: [{ path: "a" }],
      imagePullSecrets: [{ name: "p" }],
    },
  };
  expect(cleanly(spec, configMap("c", {}))).toHaveLength(1);
});

test("a setting names one of several configs", () => {
  const configs = stream(["app", "policy"].map((name) => config({}, "Overrides", { name })));
  const setting = (path) => outcomeOf(configs, fleet, { settings: [{ path, value: "2", origin: { file: "--set" } }] });
  expect(setting("app:workloads.a.replicas").items[0].spec.replicas).toBe(2);
  expect(setting("ap:workloads.a.replicas").report).toMatch(/did you mean "app"/);
  expect(setting("registry.mirrors.localhost:5000").report).toMatch(/\[ambiguous\].*as in app:registry/);
});

test("the new fields work as settings", () => {
  const pairs = [
    ["workloads.a.pod.containers.a.imagePullPolicy", "Always"],
    ["workloads.a.pod.nodeSelector.example.com/pool", "1.10"],
    ["workloads.a.sidecars.log.image", "log:1"],
    ["labels.team", "7"],
    ["namespace.name", "apps"],
    ["edits.0.target.name", "a"],
    ["edits.0.path", "spec.paused"],
    ["edits.0.set", "true"],
  ];
  const {
    items: [{ metadata, spec }],
    report,
  } = outcomeOf(config({}), [fleet[0]], {
    settings: pairs.map(([path, value]) => ({ path, value, origin: { file: "--set" } })),
  });
  expect([report, metadata, spec]).toMatchObject([
    "",
    { namespace: "apps", labels: { team: "7" } },
    {
      paused: true,
      template: {
        spec: {
          nodeSelector: { "example.com/pool": "1.10" },
          containers: [{ imagePullPolicy: "Always" }, { name: "log" }],
        },
      },
    },
  ]);
});

const scoped = [
  deployment("a", undefined, { metadata: { namespace: "one", labels: { tier: "web" } } }),
  { ...deployment("b", undefined, { metadata: { namespace: "one" } }), kind: "DaemonSet" },
  deployment("c", undefined, { metadata: { namespace: "two", labels: { tier: "web" } } }),
];

describe.each([
  ["env", (selector) => ({ env: [{ name: "NEW", value: "new", ...selector }] })],
  ["registry.overrides", (selector) => ({ registry: { overrides: [{ workload: "*", tag: "new", ...selector }] } })],
])("%s takes the selectors of other sections", (_, specWith) => {
  test.each([
    [{ kind: "DaemonSet" }, "b"],
    [{ namespace: "one" }, "ab"],
    [{ labelSelector: "tier=web" }, "ac"],
    [{ except: [{ name: "a" }] }, "bc"],
    [{ kind: "Deployment", except: [{ namespace: "two" }] }, "a"],
  ])("%j picks %s", (selector, names) => {
    const changed = cleanly(specWith(selector), scoped).filter((item) => JSON.stringify(item).includes("new"));
    expect(changed.map(({ metadata }) => metadata.name).join("")).toBe(names);
    expect(JSON.stringify(changed.map(mainOf))).not.toMatch(/kind|namespace|labelSelector|except/);
  });

  test.each([
    [{ kind: "DeamonSet" }, /^error .unmatched.*"DaemonSet"/],
    [{ labelSelector: "tier=db" }, /^error .unmatched.*(?:tier=db|labelSelector)/],
    [{ except: [{ name: "aa" }] }, /^error .unmatched.*except\[0\]/],
    [{ labelSelecter: "tier=web" }, /^error .unknown-field.*"labelSelector"/],
  ])("%j is reported", (selector, message) => expect(attempt(specWith(selector), scoped).report).toMatch(message));
});

test("an image outside a container is selected by its resource", () => {
  const input = [deployment("a"), ...["x", "y"].map((name) => configMap(name, { image: "example.com/acme/a:1" }))];
  const overrides = [{ from: "example.com/acme/a", kind: "ConfigMap", except: [{ name: "y" }], tag: "2" }];
  const [a, x, y] = cleanly({ registry: { overrides } }, input);
  expect([mainOf(a).image, x.data.image, y.data.image].map((image) => image.at(-1))).toEqual(["1", "2", "1"]);
});

test("a setting may be written as results print it", () => {
  const settings = ['registry.mirrors["example.com"]', "spec.workloads[0].replicas", "workloads[b].replicas"].map(
    (path, index) => ({ path, value: index === 0 ? "corp.io" : "7", origin: { file: "--set" } }),
  );
  const { items, report } = outcomeOf(config({ workloads: [{ name: "a" }] }), fleet, { settings });
  expect([report, mainOf(items[0]).image]).toEqual(["", "corp.io/acme/a:1"]);
  expect(items.map(({ spec }) => spec.replicas)).toEqual([7, 7, undefined]);
});
