// Reading a config: kinds, coercion, errors and settings.
import { describe, expect, test } from "vitest";
import { apply, readConfig, readManifests } from "../../../fn/index.ts";
import { applied, attempt, cleanly, outcomeOf } from "../../support/core.ts";
import { config, configMap, deployment, mainOf, podOf, resource } from "../../support/manifests.ts";
import { stream, toText } from "../../support/yaml.ts";

const web = deployment("web");

describe("never silent", () => {
  test.each([
    [
      "workloads:\n- name: web\n  replcas: 2",
      'error [unknown-field] config:7 spec.workloads[0].replcas: unknown field "replcas"; did you mean "replicas"?',
    ],
    [
      "workloads:\n- name: wbe\n  replicas: 2",
      'error [unmatched] config:6 spec.workloads[0]: no workload is named "wbe"; did you mean "web"?',
    ],
    [
      "workloads:\n- {name: web, tolerations: [{efect: x}]}",
      'tolerations[0].efect: unknown field "efect"; did you mean "effect"?',
    ],
    ["workloads:\n- {name: web, volumes: [{emptyDir: {}}]}", "volumes[0].name: is required"],
    ["workloads:\n- {name: web, replicas: two}", "replicas: must be a number, but is text"],
    ["workloads:\n- {name: web, replicas: '2'}", "remove its quotes"],
    ["workloads:\n- {name: web, replicas: -1}", "replicas: must be at least 0"],
    ["workloads: {name: web}", "spec.workloads: must be a list"],
    ["resources: [{container: web, limits: {memory: 1GB}}]", "limits.memory: must be a quantity"],
    ["registry: {scope: everything}", "must be one of all, containers"],
    ["env: [{name: A, value: b, valueFrom: {fieldRef: {fieldPath: x}}}]", "has both value and valueFrom"],
    ["podDisruptionBudgets: [{name: web, minAvailable: 1, maxUnavailable: 1}]", "a budget takes one"],
    ["version: 1.23", "belongs to KnativeEventing and KnativeServing"],
    ["workloads: []\nworkloads: []", 'config:6: the key "workloads" stands twice'],
    ["- registry", "spec: must be a map of sections"],
  ])("%s", (spec, message) => {
    const { report, text } = attempt(spec, web);
    expect(report).toContain(message);
    expect(text).toBe("");
  });

  test("a section beside spec is pointed to its place", () => {
    expect(outcomeOf(`${config({})}registry: {}\n`, [web]).report).toContain("indent it under spec");
  });

  test("a resource of no config kind is refused", () => {
    expect(outcomeOf(config({}).replace("v1alpha1", "v2"), [web]).report).toMatch(/invalid-config.*is not a config/);
  });

  test("all errors come in one run, and the input comes back as it was", () => {
    const { resources } = readManifests(toText(web));
    const spec = {
      workloads: [{ name: "web", replicas: "x", labels: { a: "b" }, lables: {} }, { name: "api" }],
      services: [{ name: "web" }],
    };
    const read = readConfig(readManifests(config(spec)).resources[0]);
    const outcome = apply(resources, [read.config], { results: read.results });
    expect(outcome.results.map(({ code }) => code)).toEqual([
      "unknown-field",
      "invalid-config",
      "unmatched",
      "unmatched",
    ]);
    expect([outcome.resources, outcome.changes, String(resources[0])]).toEqual([resources, [], toText(web)]);
  });
});

describe("strict", () => {
  const spec = { workloads: [{ name: "nope", typo: 1 }] };
  const codes = (text, options) => outcomeOf(text, [web, deployment("eventing-controller")], options).codes;
  const [errors, warnings] = ["error", "warning"].map((severity) => [
    `${severity} unknown-field`,
    `${severity} unmatched`,
  ]);
  test("is on for Overrides, and off for the Knative kinds", () => {
    expect([codes(config(spec)), codes(config(spec, "KnativeEventing"))]).toEqual([errors, warnings]);
  });
  test("follows the spec, and the flag over that", () => {
    expect(codes(config({ ...spec, strict: false }))).toEqual(warnings);
    expect(codes(config({ ...spec, strict: false }), { strict: true })).toEqual(errors);
  });
});

test("where text is expected, a scalar is taken as typed, and under config a map as YAML", () => {
  const spec =
    "config:\n  c: {a: 1.10, b: 0644, c: on, d: {k: [0644, x]}}\nenv: [{name: A, value: 1e3}]\npatches: [{target: {name: web}, merge: {metadata: {labels: {v: 1.20}}}}]";
  const [{ data }, workload] = cleanly(spec, configMap("c", {}), web);
  expect(data).toEqual({ a: "1.10", b: "0644", c: "on", d: "k:\n- 0644\n- x\n" });
  expect([mainOf(workload).env, workload.metadata.labels]).toEqual([[{ name: "A", value: "1e3" }], { v: "1.20" }]);
});

test("null and empty sections are absent ones", () => {
  const input = deployment("web");
  const spec =
    "registry:\nservices: []\nnamespace: {}\nconfig: {gone: {}, none: }\nworkloads: [{name: web, nodeSelector: {}, affinity: , env: []}]";
  expect(cleanly(spec, input)).toEqual([input]);
});

describe("settings", () => {
  const settings = (...pairs) => ({
    settings: pairs.map(([path, value]) => ({ path, value, origin: { file: "--set" } })),
  });

  test("follow the schema, so keys and names may hold dots and slashes", () => {
    const options = settings(
      ["registry.override.web/web", "r.example/web:2"],
      ["config.log.level.main", "1.10"],
      ["workloads.web.replicas", "3"],
      ["workloads.web.env.web.envVars.A.value", "on"],
      ["workloads.web.labels.old", "null"],
      ["workloads.web.tolerations", "[{key: a, operator: Exists}]"],
      ["registry.allow", "r.example,other.example"],
    );
    const input = [deployment("web", undefined, { metadata: { labels: { old: "x" } } }), configMap("config-log", {})];
    const [workload, { data }] = applied(
      config({ workloads: [{ name: "web", replicas: 2, annotations: { kept: "yes" } }] }),
      input,
      options,
    ).items;
    expect(mainOf(workload)).toEqual({ name: "web", image: "r.example/web:2", env: [{ name: "A", value: "on" }] });
    expect([workload.spec.replicas, workload.metadata, data]).toEqual([
      3,
      { name: "web", annotations: { kept: "yes" } },
      { "level.main": "1.10" },
    ]);
    expect(podOf(workload).tolerations).toEqual([{ key: "a", operator: "Exists" }]);
  });

  test("keep a number as it was typed, also in the entries after one that they remove", () => {
    const edit = (key) => `{target: {name: c}, path: data.${key}, set: 1.10}`;
    const dataOf = (spec, ...pair) => applied(config(spec), [configMap("c", {})], settings(pair)).items[0].data;
    expect(dataOf({}, "edits", `[${edit("a")}]`)).toEqual({ a: "1.10" });
    expect(dataOf(`edits: [${edit("a")}]`, "edits.0.set", "1.100")).toEqual({ a: "1.100" });
    expect(dataOf(`edits: [{target: {name: c}, path: data.a, set: x}, ${edit("b")}]`, "edits.0", "null")).toEqual({
      b: "1.10",
    });
  });

  test("are named as the source of their errors", () => {
    const report = (path, value) => outcomeOf(config({}), [web], settings([path, value])).report;
    expect(report("workloads.web.replica", "2")).toMatch(
      /--set spec.workloads\[0\].replica: .*did you mean "replicas"/,
    );
    expect(report("workloads.web.replicas", "many")).toMatch(/--set spec.workloads\[0\].replicas: must be a number/);
    expect(report("workloads.wbe.replicas", "2")).toMatch(/unmatched\] --set/);
  });

  test("are refused with several configs, which otherwise apply in order", () => {
    const configs = stream(
      [2, 5].map((replicas) =>
        config({ workloads: [{ name: "web", replicas }] }, "Overrides", { name: `c${replicas}` }),
      ),
    );
    expect(applied(configs, [web]).items[0].spec.replicas).toBe(5);
    expect(outcomeOf(configs, [web], settings(["strict", "false"])).codes).toEqual(["error ambiguous"]);
  });

  test("are what the keys of a ConfigMap config are", () => {
    const text =
      "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: function-input}\ndata:\n  workloads.web.replicas: '4'\n  workloads.web.labels.tls: on\n";
    expect(applied(text, [web]).items[0]).toMatchObject({ metadata: { labels: { tls: "on" } }, spec: { replicas: 4 } });
  });
});

test("configs and host files are neither matched nor printed, but an unused Knative resource passes through", () => {
  const local = configMap("local", {}, { annotations: { "config.kubernetes.io/local-config": "true" } });
  const unused = resource("operator.knative.dev/v1beta1", "KnativeServing", "s", {
    spec: { registry: { default: "example.com/a/b:1" } },
  });
  const spec = {
    registry: { mirrors: { "*": "m.example" } },
    patches: [{ target: { name: "*" }, merge: { metadata: { labels: { x: "y" } } } }],
  };
  const items = cleanly(spec, web, local, resource("kpt.dev/v1", "Kptfile", "k"), unused);
  expect(items.map(({ kind }) => kind)).toEqual(["Deployment", "KnativeServing"]);
  expect(items[1]).toEqual(unused);
});

test("the change list holds each effective write with its cause", () => {
  const { changes } = attempt({ workloads: [{ name: "web", replicas: 2, labels: { app: "web" } }] }, web);
  expect(
    changes.map(({ field, after, cause }) => [field.join("").slice(1), after, cause.path.join("."), cause.origin.line]),
  ).toEqual([
    ["spec.replicas", 2, "spec.workloads.0.replicas", 7],
    ["metadata.labels.app", "web", "spec.workloads.0.labels.app", 9],
  ]);
});
