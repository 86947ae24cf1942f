// What `compare` takes for one object in two releases, and what it says of those that move, retire or collide.
import { expect, test } from "vitest";
import { compare, lenient } from "../../../fn/compare/index.ts";
import { COMPARISON_FORMATS } from "../../../fn/compare/print/formats.ts";
import { readConfigs } from "../../../fn/configs.ts";
import { apply, readManifests } from "../../../fn/index.ts";
import { config, configMap, container, resource } from "../../support/manifests.ts";
import { stream } from "../../support/yaml.ts";

function compared(old, now, spec = {}) {
  const { configs } = readConfigs(readManifests(config(spec), "site.yaml").resources, {});
  const run = (side) => apply(readManifests(stream([side].flat())).resources, configs.map(lenient));
  return compare(run(old), run(now), configs);
}
const report = (format, ...args) => COMPARISON_FORMATS[format](compared(...args), (_, text) => text);
const placed = (namespace, manifest) => ({ ...manifest, metadata: { ...manifest.metadata, namespace } });
const inline = (manifest) => ({ additionalManifests: [{ inline: manifest }] });
const service = (name) => resource("v1", "Service", name, { spec: { ports: [{ port: 80 }] } });
const claim = resource("v1", "PersistentVolumeClaim", "ledger");
const workload = (apiVersion, kind, name, { labels = { app: name }, ...spec } = {}) =>
  resource(apiVersion, kind, name, {
    spec: { template: { metadata: { labels }, spec: { containers: [container(name)] } }, ...spec },
  });
const selecting = (matchLabels) => ({ labels: matchLabels, selector: { matchLabels } });
const definition = (spec, version = "v1") =>
  resource(`apiextensions.k8s.io/${version}`, "CustomResourceDefinition", "tills.example.com", {
    spec: { group: "example.com", scope: "Namespaced", names: { kind: "Till" }, ...spec },
  });
const STORED = { name: "v2", served: true, storage: true };
const door = resource("networking.k8s.io/v1", "Ingress", "door", {
  spec: { defaultBackend: { service: { name: "shop", port: { number: 80 } } } },
});

test.each([
  [{ app: "shop" }, []],
  [{ component: "shop" }, ["spec.selector"]],
])("a Deployment that leaves `extensions` is the same object, with its implied selector: %j", (labels, fields) => {
  const { resources, immutable } = compared(
    workload("extensions/v1beta1", "Deployment", "shop"),
    workload("apps/v1", "Deployment", "shop", selecting(labels)),
  );
  expect(resources).toMatchObject({ added: [], removed: [], changed: [{ name: "shop" }] });
  expect(immutable.map(({ field }) => field)).toEqual(fields);
});

test("a release that starts to write its namespace keeps its objects, and their immutable fields", () => {
  const shop = (labels) => workload("apps/v1", "Deployment", "shop", selecting(labels));
  const { resources, immutable } = compared(shop({ a: "1" }), placed("retail", shop({ b: "1" })));
  expect(resources).toMatchObject({ added: [], removed: [] });
  expect(immutable).toMatchObject([{ message: expect.stringContaining("its labels on the pods") }]);
});

test("a claim that gains or loses its namespace is in doubt, unless the bundle says where it is applied", () => {
  const named = placed("retail", claim);
  expect(compared(claim, named).dataLoss).toMatchObject([{ message: expect.stringMatching(/old release.*retail/) }]);
  expect(compared(named, claim).dataLoss).toMatchObject([{ message: expect.stringMatching(/new release.*retail/) }]);
  const beside = (namespace) => placed(namespace, configMap("settings", {}));
  expect(compared([claim, beside("retail")], [named, beside("retail")]).dataLoss).toEqual([]);
  expect(compared([claim, beside("other")], [named, beside("other")]).dataLoss).toHaveLength(1);
});

test("the namespace of a cluster-scoped resource counts for nothing", () => {
  const crd = definition({ versions: [STORED] });
  expect(compared(placed("a", crd), placed("b", crd))).toMatchObject({ dataLoss: [], resources: { removed: [] } });
  expect(compared(placed("a", crd), crd).dataLoss).toEqual([]);
});

test("a StatefulSet that leaves holds data only if it has claims", () => {
  const lossesOf = (spec) => compared(workload("apps/v1", "StatefulSet", "db", spec), service("other")).dataLoss;
  expect(lossesOf({})).toEqual([]);
  expect(lossesOf({ volumeClaimTemplates: [{ metadata: { name: "data" } }] })[0].message).toContain("its claims");
});

test("an old definition's `spec.version` is its stored version", () => {
  const { dataLoss } = compared(definition({ version: "v1" }, "v1beta1"), definition({ versions: [STORED] }));
  expect(dataLoss).toMatchObject([{ message: expect.stringMatching(/^drops v1,.*Back them up.*converts/) }]);
});

test.each([
  [true, [{ name: "v1", served: false }], [/^no longer serves v1, [^.]*$/]],
  [true, [], [/^no longer serves v1.*drops v1.*storedVersions/]],
  [false, [], [/^drops v1.*never delete/]],
  [true, [{ name: "v1", served: true }], []],
])("%# a version that a definition retires needs a decision", (served, rest, messages) => {
  const { broken } = compared(
    definition({ versions: [STORED, { name: "v1", served }] }),
    definition({ versions: [STORED, ...rest] }),
  );
  expect(broken.map(({ message }) => message)).toEqual(messages.map((message) => expect.stringMatching(message)));
});

test("a StatefulSet takes back its orphaned pods only if they get the new labels", () => {
  const db = (labels) => workload("apps/v1", "StatefulSet", "db", selecting(labels));
  expect(compared(db({ a: "1" }), db({ b: "1" })).immutable[0].message).toMatch(/orphan.*give its pods the new labels/);
});

test("a policy whose pods are replaced is told of the new ones, and not to go", () => {
  const policy = resource("networking.k8s.io/v1", "NetworkPolicy", "fence", {
    spec: { podSelector: { matchLabels: { app: "shop" } } },
  });
  const [old, ...now] = ["shop", "basket", "checkout"].map((name) => workload("apps/v1", "Deployment", name));
  const [{ message, cause }] = compared(old, now, inline(policy)).broken;
  expect(message).toContain("the release adds basket, checkout");
  expect(message).not.toContain("remove this");
  expect(cause.path).toContain("additionalManifests");
});

test("the config's own resource follows its target into another namespace", () => {
  const { broken } = compared(placed("a", service("shop")), placed("b", service("shop")), inline(placed("a", door)));
  expect(broken).toMatchObject([{ message: expect.stringMatching(/move this to the namespace b too$/) }]);
});

test("a resource of the config's that upstream starts to ship is one shadow", () => {
  const [mine, theirs] = [configMap("limits", { a: "1", b: "2" }), configMap("limits", { b: "3", c: "4" })];
  const shadowsOf = (shipped) => compared(service("shop"), [service("shop"), shipped], inline(mine)).shadowed;
  expect(shadowsOf(theirs)).toMatchObject([{ field: "", old: undefined, new: theirs, yours: mine }]);
  expect(shadowsOf(mine)).toEqual([]);
});

test("such a shadow shows nothing of a Secret", () => {
  const secret = (token) => resource("v1", "Secret", "key", { stringData: { token } });
  for (const format of Object.keys(COMPARISON_FORMATS)) {
    const text = report(format, service("shop"), [service("shop"), secret("theirs1")], inline(secret("mine1")));
    expect(text).toContain("shadowed");
    expect(text).not.toMatch(/theirs1|mine1/);
  }
});

test("Markdown shows what changes inside a resource that moves", () => {
  const settings = (namespace, level) => placed(namespace, configMap("settings", { level }));
  const text = report("markdown", settings("a", "info"), settings("b", "debug"));
  expect(text).toContain("! ConfigMap a/settings becomes ConfigMap b/settings");
  expect(text).toContain("@@ data.level\n- info\n+ debug");
});

test.each(["text", "markdown"])("%s names a Service that goes, outside any fold", (format) => {
  const [open] = report(format, service("shop"), configMap("other", {})).split("<details>");
  expect(open).toContain("Callers outside these manifests will no longer find Service shop.");
});

test("what leaves is listed before a long list of what comes", () => {
  const many = Array.from({ length: 30 }, (_, index) => configMap(`c${index}`, {}));
  expect(report("text", claim, many)).toContain("- PersistentVolumeClaim ledger");
});

test("an entry that removes what upstream has dropped can go", () => {
  const { unmatched } = compared([claim, service("shop")], claim, { remove: [{ kind: "Service", name: "shop" }] });
  expect(unmatched).toMatchObject([{ message: expect.stringContaining("delete the entry") }]);
});

test("a question in Markdown ends with its question mark alone", () => {
  const [old, now] = ["basket", "baskets"].map((name) => configMap(name, { [name]: name }));
  expect(report("markdown", old, now, { config: { basket: { a: "b" } } })).toMatch(/did you mean `"baskets"`\? <sub>/);
});

test("a field that a CRD fixes is immutable, with an id that follows its value, and advice that keeps the data", () => {
  const size = { type: "integer", "x-kubernetes-validations": [{ rule: "self == oldSelf" }] };
  const drawers = { type: "array", "x-kubernetes-list-map-keys": ["name"], items: { properties: { size } } };
  const schema = { openAPIV3Schema: { properties: { spec: { properties: { drawers } } } } };
  const release = (value) => [
    definition({ versions: [{ ...STORED, schema }] }),
    resource("example.com/v2", "Till", "front", { spec: { drawers: [{ name: "coins", size: value }] } }),
  ];
  const [[found], [other]] = [2, 3].map((value) => compared(release(1), release(value)).immutable);
  expect(found).toMatchObject({ field: "spec.drawers[coins].size", message: expect.stringContaining("copy the data") });
  expect(found.message).not.toContain("delete it");
  expect(found.id).not.toBe(other.id);
});
