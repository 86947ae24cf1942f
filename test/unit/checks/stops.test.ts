// What edits, patches, `remove` and selectors stop at, and the like cases that must pass.
import { describe, expect, test } from "vitest";
import { attempt, cleanly, outcomeOf } from "../../support/core.ts";
import { config, configMap, container, deployment, mainOf, podOf, resource } from "../../support/manifests.ts";

/** Expects one stop, which the entry that it prints settles. */
function stops(spec, input, code, message) {
  const { codes, report, results } = attempt(spec, input);
  expect([codes, report]).toEqual([[`error ${code}`], expect.stringMatching(message)]);
  expect(attempt({ ...spec, accept: [results[0].accept] }, input).codes).toEqual([]);
  expect(attempt({ ...spec, strict: false }, input).codes).toEqual([`warning ${code}`]);
}
const passes = (spec, input) => expect(attempt(spec, input).report).toBe("");
const target = { name: "x" };
const edits = (...entries) => ({ edits: entries.map(([path, operation]) => ({ target, path, ...operation })) });
const patch = (merge) => ({ patches: [{ target, merge }] });
const inPod = (spec) => patch({ spec: { template: { spec } } });

describe("a list for which empty means all", () => {
  const rule = { apiGroups: [""], resources: ["secrets"], verbs: ["get"] };
  const events = { ...rule, resources: ["events"] };
  const role = resource("rbac.authorization.k8s.io/v1", "Role", "x", {
    rules: [
      { ...rule, resourceNames: ["tls"] },
      { ...rule, resources: ["pods"] },
    ],
  });
  const peer = { podSelector: { matchLabels: { app: "a" } } };
  const policy = resource("networking.k8s.io/v1", "NetworkPolicy", "x", {
    spec: { podSelector: {}, ingress: [{ from: [peer], ports: [{ port: 80 }] }], egress: [{ to: [peer] }] },
  });
  const service = resource("v1", "Service", "x", {
    spec: { type: "LoadBalancer", ports: [{ port: 80 }], loadBalancerSourceRanges: ["10.0.0.0/8"] },
  });
  const NAMES = "rules[resources=secrets].resourceNames";

  test.each([
    [edits([NAMES, { remove: ["tls"] }]), role, "resourceNames"],
    [edits([NAMES, { set: null }]), role, "resourceNames"],
    [edits([`${NAMES}[tls]`, { set: null }]), role, "resourceNames"],
    [edits([NAMES, { set: [] }], ["rules[*].verbs", { add: ["list"] }]), role, "resourceNames"],
    [patch({ rules: [rule, role.rules[1]] }), role, "resourceNames"],
    [edits(["spec.ingress[0].from", { remove: [peer] }]), policy, "from"],
    [edits(["spec.ingress[0].ports", { set: null }]), policy, "ports"],
    [edits(["spec.egress[0].to", { set: [] }]), policy, "to"],
    [edits(["spec.egress[0].to[0].podSelector.matchLabels.app", { set: null }]), policy, "podSelector"],
    [patch({ spec: { loadBalancerSourceRanges: null } }), service, "loadBalancerSourceRanges"],
  ])("%j stops", (spec, input, field) => stops(spec, input, "ambiguous", `leaves ${field} empty`));

  test.each([
    [edits([NAMES, { remove: ["tls"] }], [NAMES, { add: ["mine"] }]), role],
    [edits(["rules", { remove: [{ resources: ["secrets"] }] }], ["rules", { add: [events] }]), role],
    [edits(["rules", { set: [events] }]), role],
    [edits(["rules[resources=pods].verbs", { add: ["list"] }]), role],
    [edits(["spec.ingress", { add: [{ ports: [{ port: 9090 }] }] }]), policy],
    [edits(["spec.ingress", { set: [] }]), policy],
  ])("%j passes", passes);
});

describe("remove", () => {
  const input = [resource("v1", "Namespace", "x"), deployment("x"), deployment("y")];

  test.each([{ name: "x" }, { name: "x", kind: "*" }])("%j stops at a Namespace", (entry) =>
    stops({ remove: [entry] }, input, "ambiguous", /reaches a Namespace/),
  );

  test("passes with either line that the stop gives", () => {
    passes({ remove: [{ name: "x", except: [{ kind: "Namespace" }] }] }, input);
    passes({ remove: [{ name: "x" }, { kind: "Namespace" }] }, input);
  });

  test("stops if it finds nothing, unless it is optional", () => {
    stops({ remove: [{ name: "z" }] }, input, "unmatched", /no resource is named "z"/);
    passes({ remove: [{ name: "z", optional: true }] }, input);
  });

  test("a plain miss is not accepted", () =>
    expect(attempt({ services: [{ name: "z" }], accept: [{ code: "unmatched" }] }, input).codes).toEqual([
      "error unmatched",
    ]));

  test.each([{ remove: [{ name: "y" }] }, inPod({ containers: [{ name: "side", $patch: "delete" }] })])(
    "two configs may both have %j",
    (spec) => {
      const configs = ["a", "b"].map((name) => config(spec, "Overrides", { name })).join("---\n");
      expect(outcomeOf(configs, [deployment("x", [container("x"), container("side")]), deployment("y")]).report).toBe(
        "",
      );
    },
  );
});

test.each([
  { remove: [{ kind: "ConfigMap", name: null }] },
  { workloads: [{ name: "*", labelSelector: null, replicas: 2 }] },
  { workloads: [{ name: "x", env: [{ container: null, envVars: [{ name: "A", value: "a" }] }] }] },
  { env: [{ name: "A", value: "a", workload: null }] },
  { edits: [{ target: { kind: "ConfigMap", namespace: null }, path: "data.a", set: "b" }] },
  { registry: { overrides: [{ workload: "x", from: null, tag: "2" }] } },
])("a blank selector stops: %j", (spec) =>
  stops(spec, [deployment("x"), configMap("c", {})], "invalid-config", /is blank/),
);

describe("a patch", () => {
  const spot = { key: "spot", operator: "Exists" };
  const env = ["first", "last"].map((value) => ({ name: "A", value }));
  const securityContext = { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } };
  const input = deployment("x", [container("x", { args: ["--a=1", "--b=2"], env })], {
    pod: { tolerations: [spot], securityContext },
  });
  const inMain = (fields) => inPod({ containers: [{ name: "x", ...fields }] });

  test.each([
    [inPod({ tolerations: [{ key: "gpu", operator: "Exists" }] }), /drops \[key=spot\]/],
    [inMain({ args: ["--a=3"] }), /drops --b;/],
  ])("stops where it loses upstream's entries: %j", (spec, message) => stops(spec, input, "replaced", message));

  test.each([
    inPod({ tolerations: [] }),
    inPod({ tolerations: [{ ...spot, effect: "NoSchedule" }] }),
    inPod({ tolerations: [{ key: "gpu", operator: "Exists" }, { $patch: "replace" }] }),
    inMain({ args: ["--b=1", "--a=3"] }),
    inMain({ args: ["--c", { $patch: "replace" }] }),
    inMain({ command: ["other"], args: ["--c"] }),
  ])("passes where that is plainly meant: %j", (spec) => cleanly(spec, input));

  test("reaches the variable that counts, and add does not take the other for it", () => {
    const mine = { name: "A", value: "mine" };
    expect(mainOf(cleanly(inMain({ env: [mine] }), input)[0]).env).toEqual([env[0], mine]);
    expect(attempt(edits(["spec.template.spec.containers[x].env", { add: [env[0]] }]), input).report).toMatch(
      /change that one with set/,
    );
  });

  test("deletes a map", () =>
    expect(
      podOf(cleanly(inPod({ securityContext: { seccompProfile: { $patch: "delete" } } }), input)[0]).securityContext,
    ).toEqual({ runAsNonRoot: true }));
});

test("an edit that takes a flag out by its path does not leave the value", () => {
  const spec = edits(["spec.template.spec.containers[x].args[--port]", { set: null }]);
  const [output] = cleanly(spec, deployment("x", [container("x", { args: ["--port", "80", "-v"] })]));
  expect(podOf(output).containers[0].args).toEqual(["-v"]);
});

test.each([
  ["k", [{ a: 1 }], "- a: 1\n"],
  ["k", ["one"], "one\n"],
  ["k", [{ apiVersion: "v1", kind: "A" }], "apiVersion: v1\nkind: A\n"],
  ["k.json", ["one"], '[\n  "one"\n]\n'],
])("add to the absent key %s of a ConfigMap: %j", (key, add, text) =>
  expect(cleanly(edits([`data["${key}"]`, { add }]), configMap("x", { a: "1" }))[0].data[key]).toBe(text),
);

test("a missing key is not its own correction", () =>
  expect(attempt(edits(["data.server.insecure", { set: "true" }]), configMap("x")).report).toContain(
    'write a key with dots as data["server.insecure"]',
  ));
