// Label selectors, exceptions, optional entries, and settings for one of several configs.
import { expect, test } from "vitest";
import { parseLabelSelector } from "../../fn/k8s/label-selector.ts";
import { attempt, cleanly, outcomeOf, override } from "../support/core.ts";
import { autoscaler, config, configMap, deployment } from "../support/manifests.ts";
import { stream } from "../support/yaml.ts";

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
  expect(override(removing([{ kind: "Horizontal*" }]), input).items).toEqual([input[1]]);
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

test("a config that changes the label that it selects by gets a warning", () => {
  const workloads = [
    { name: "c", labels: { tier: "web" } },
    { name: "*", labelSelector: "tier=web", replicas: 2 },
  ];
  expect(attempt({ workloads }, fleet).report).toMatch(/^warning \[ambiguous\].*second run/);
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
