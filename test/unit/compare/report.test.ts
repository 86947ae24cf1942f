// What a report shows of each change, and what it says that it has not seen.
import { expect, test } from "vitest";
import { compare } from "../../../fn/compare/index.ts";
import { COMPARISON_FORMATS } from "../../../fn/compare/print/formats.ts";
import { attempt } from "../../support/core.ts";
import { configMap, container, deployment, resource } from "../../support/manifests.ts";
import { definition } from "../../support/shipped.ts";

const compared = (old, now, spec = {}) =>
  compare(...[old, now].map((side) => attempt({ strict: false, ...spec }, side)), []);
const markdown = (...args) => COMPARISON_FORMATS.markdown(compared(...args));

test.each([
  ["vault.hashicorp.com/role", "reader", "admin", true],
  ["nginx.ingress.kubernetes.io/upstream-hash-by", "$host", "$uri", true],
  ["example.com/release", "stable", "canary", true],
  ["checksum/config", "0123456789abcdef", "fedcba9876543210", false],
])("the annotation %s, from %s to %s, is listed: %s", (key, old, now, isListed) => {
  const annotated = (value) => deployment("web", [container("web")], { metadata: { annotations: { [key]: value } } });
  expect(markdown(annotated(old), annotated(now)).includes(`+ ${now}`)).toBe(isListed);
});

test("each change in a long line is shown, and little of the rest", () => {
  const line = (a, b) => configMap("c", { k: ["", a, b, ""].join(" filler".repeat(5000).concat(" ")) });
  const text = markdown(line("one", "two"), line("three", "four"));
  expect([text.length < 1500, text]).toEqual([true, expect.stringMatching(/\n- .*one.*two.*\n\+ .*three.*four/s)]);
});

test("a long value that is new is shown to its end", () =>
  expect(markdown(configMap("c", {}), configMap("c", { k: `${"x".repeat(700)}END` }))).toContain("END"));

test("a copy of a Secret is listed if it has changed, and not if it has only moved", () => {
  const [first, second, third] = ["Zq81-first-Value", "Kp42-other-Value", "Xw07-third-Value"];
  const side = (values) => [
    resource("v1", "Secret", "s", { stringData: values }),
    deployment("web", [container("web", { env: Object.entries(values).map(([name, value]) => ({ name, value })) })]),
  ];
  const text = markdown(side({ A: first, B: second }), side({ N: third, A: first, B: third }));
  expect(text).toContain("env[B].value\n- (hidden)\n+ (hidden, changed)");
  expect(text).not.toMatch(/env\[A\]|-Value/);
});

test("a resource whose changes do not fit is named", () => {
  const names = Array.from({ length: 200 }, (_, index) => `c${index}`);
  const side = (word) => names.map((name) => configMap(name, { k: `${word} of many lines\n`.repeat(30) }));
  const text = markdown(side("old"), side("new"));
  expect([text.length < 65_536, names.filter((name) => !text.includes(`\`ConfigMap ${name}\``))]).toEqual([true, []]);
  expect(text).toMatch(/more did not fit.*`ConfigMap c199`/);
});

test("a renamed container shows its differences, and a moved one its move", () => {
  const pod = (...names) =>
    deployment(
      "web",
      names.map((name) => container(name, { image: "example.com/web:1", args: ["--same"] })),
    );
  const renamed = markdown(pod("app"), pod("server"));
  expect([renamed.includes("containers[server].name\n- app\n+ server"), renamed.includes("--same")]).toEqual([
    true,
    false,
  ]);
  expect(markdown(pod("a", "b"), pod("b", "a"))).toContain("containers[a]");
});

test.each([
  ["helm.toolkit.fluxcd.io/v2", "HelmRelease"],
  ["source.toolkit.fluxcd.io/v1", "OCIRepository"],
  ["argoproj.io/v1alpha1", "Application"],
  ["fleet.cattle.io/v1alpha1", "GitRepo"],
  ["operators.coreos.com/v1alpha1", "Subscription"],
])("the verdict does not cover what a changed %s %s installs", (apiVersion, kind) => {
  const at = (version) => resource(apiVersion, kind, "shop", { spec: { version } });
  const text = markdown(at("1"), at("2"));
  expect(text).toMatch(new RegExp(`Not seen: what is installed by ${kind} shop`));
  expect(text).not.toMatch(/needs no decision|Images: no change/);
  expect(markdown(at("1"), at("1"))).toMatch(/needs no decision.*Not seen: the cluster/s);
});

test("an immutable finding shows both values", () => {
  const service = (clusterIP) => resource("v1", "Service", "web", { spec: { clusterIP } });
  expect(markdown(service("10.0.0.1"), service("None"))).toContain('from `"10.0.0.1"` to `"None"`;');
});

test("the findings of one CRD stand under its name", () => {
  const same = compared(configMap("c", {}), configMap("c", {}));
  const ref = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", name: "widgets" };
  const broken = ["size", "mode"].map((field) => ({ id: field, resource: ref, field, message: "is required" }));
  expect(COMPARISON_FORMATS.markdown({ ...same, broken })).toContain(
    "- `CustomResourceDefinition widgets` <sub>size,mode</sub>\n  - size: is required\n  - mode: is required",
  );
});

test("upstream's change to a resource that the config replaces by a copy of another kind is shadowed", () => {
  const role = (kind, resources) =>
    resource("rbac.authorization.k8s.io/v1", kind, "web", { rules: [{ apiGroups: [""], resources, verbs: ["get"] }] });
  const spec = { remove: [{ kind: "ClusterRole" }], additionalManifests: [{ inline: role("Role", ["pods"]) }] };
  const sides = [["pods"], ["pods", "endpoints"]].map((list) => [configMap("c", {}), role("ClusterRole", list)]);
  expect(compared(...sides, spec).shadowed).toMatchObject([
    { resource: { kind: "Role" }, field: "rules", new: [{ resources: ["pods", "endpoints"] }] },
  ]);
  expect(compared(...sides, { remove: spec.remove }).shadowed).toEqual([]);
});

test("the all-clear is for routine changes, and any other is named", () => {
  const text = (old, now) => COMPARISON_FORMATS.text(compared(old, now), (_, plain) => plain);
  const web = (fields) => deployment("web", [container("web", fields)]);
  const old = web({ image: "web:1", args: ["--port=80"] });
  expect(text(old, web({ image: "web:2", args: ["--port=80"] }))).toMatch(/^This upgrade needs no decision/);
  expect(text(old, web({ image: "web:2" }))).toMatch(/^No finding.* Read the changes to Deployment \S*web, with/);
  expect(text([old, configMap("queries", {})], old)).toMatch(/^No finding.* Read the changes to ConfigMap \S*queries/);
});

test("advice that a CRD's findings share is given once", () => {
  const crd = (properties) => definition("example.com", ["v1"], { type: "object", properties });
  const text = markdown(crd({ a: { type: "string" }, b: { type: "string" } }), crd({}));
  expect([text.match(/ drops /g).length, text.match(/prunes/g).length]).toEqual([2, 1]);
});

test("a CRD's new field is named, however much else changes in its schema", () => {
  const many = (schema) => Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`f${index}`, schema]));
  const crd = (properties) => definition("example.com", ["v1"], { type: "object", properties });
  const budget = { type: "object", properties: many({ type: "string" }) };
  const text = markdown(crd(many({ type: "object" })), crd({ ...many({ type: "object", nullable: true }), budget }));
  expect(text).toContain("@@ spec.versions[v1].f0.nullable, and 199 more alike\n+ true");
  expect(text).toContain("@@ spec.versions[v1].budget\n+ the field, with f0, f1");
});

test("a CRD's new version is shown without its schema", () => {
  const crd = (...versions) => definition("example.com", versions, { type: "object", title: "Long" });
  const text = markdown(crd("v1"), crd("v1", "v2"));
  expect([text.includes("name: v2"), text.includes("Long")]).toEqual([true, false]);
});
