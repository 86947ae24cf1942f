// What `compare` finds beyond the config's own entries: data at risk, broken relations, and new resources under globs.
import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { toReported } from "../../../fn/compare/findings.ts";
import { compare, lenient } from "../../../fn/compare/index.ts";
import { COMPARISON_FORMATS } from "../../../fn/compare/print/formats.ts";
import { readConfigs } from "../../../fn/configs.ts";
import { formatPath } from "../../../fn/core/field.ts";
import { maskerOfInput } from "../../../fn/engine/run-secrets.ts";
import { apply, readManifests } from "../../../fn/index.ts";
import { config, configMap, container, deployment, resource } from "../../support/manifests.ts";
import { binding, rbac } from "../../support/rbac.ts";
import { stream } from "../../support/yaml.ts";

function compared(old, now, spec = {}, lead = "") {
  const { configs } = readConfigs(readManifests(lead + config(spec), "site.yaml").resources, {});
  const run = (side) =>
    apply(readManifests(stream([configMap("bystander", {}), side].flat())).resources, configs.map(lenient));
  return compare(run(old), run(now), configs);
}
const markdown = (...args) => COMPARISON_FORMATS.markdown(compared(...args));
const core = (kind, name, body) => resource("v1", kind, name, body);
const service = (name, port = 80) => core("Service", name, { spec: { ports: [{ name: "http", port }] } });
const inline = (manifest) => ({ additionalManifests: [{ inline: manifest }] });
const door = inline(
  resource("networking.k8s.io/v1", "Ingress", "door", {
    spec: { defaultBackend: { service: { name: "web", port: { number: 80 } } } },
  }),
);
const definition = (...versions) =>
  resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "stores.example.com", {
    spec: {
      group: "example.com",
      names: { kind: "Store" },
      versions: versions.map((name, index) => ({ name, served: true, storage: index === 0 })),
    },
  });
const web = (main, metadata) => deployment("web", [container("web", main)], { metadata });

test.each([
  [definition("v1"), /deletes every custom resource/],
  [core("PersistentVolumeClaim", "data"), /until its data is copied/],
  [core("PersistentVolume", "disk"), /until its data is copied/],
  [core("Namespace", "apps"), /deletes everything in it/],
  [
    resource("apps/v1", "StatefulSet", "db", { spec: { volumeClaimTemplates: [{ metadata: { name: "data" } }] } }),
    /claims/,
  ],
])("%# a holder of data that leaves is a loss, and one that stays or comes is none", (holder, message) => {
  expect(compared(holder, []).dataLoss).toMatchObject([
    { resource: { kind: holder.kind }, message: expect.stringMatching(message) },
  ]);
  expect([compared(holder, holder).dataLoss, compared([], holder).dataLoss]).toEqual([[], []]);
});

test("a claim that moves is another claim, and a ConfigMap or a namesake kind that leaves is no loss", () => {
  const claim = (namespace) => core("PersistentVolumeClaim", "data", { metadata: { namespace } });
  expect(compared(claim("a"), claim("b")).dataLoss[0].message).toMatch(/^becomes PersistentVolumeClaim b\/data/);
  expect(compared([configMap("c", {}), resource("example.com/v1", "Namespace", "a")], []).dataLoss).toEqual([]);
});

test("a dropped stored version is one finding, whose advice is a migration", () => {
  const { dataLoss, immutable } = compared(definition("v1beta1", "v1"), definition("v1"));
  expect(dataLoss).toMatchObject([{ id: immutable[0].id, message: expect.stringMatching(/Never delete.*migrate/) }]);
  expect(markdown(definition("v1beta1", "v1"), definition("v1"))).toMatch(/^\*\*To decide: 1 dataLoss\./);
  expect(compared(definition("v1", "v1beta1"), definition("v1")).dataLoss).toEqual([]);
});

test.each([
  [
    core("PersistentVolumeClaim", "data", { spec: { accessModes: ["ReadWriteOnce"] } }),
    { accessModes: ["ReadWriteMany"] },
    /copy the data/,
  ],
  [resource("apps/v1", "StatefulSet", "db", { spec: { serviceName: "a" } }), { serviceName: "b" }, /--cascade=orphan/],
  [definition("v1"), { scope: "Cluster" }, /ask upstream for a migration/],
])("%# the advice on a refused change keeps the data", (old, change, advice) => {
  const [{ message }] = compared(old, { ...old, spec: { ...old.spec, ...change } }).immutable;
  expect(message).toMatch(advice);
  expect(message).not.toMatch(/delete it and apply|afresh/);
});

test.each([
  ["a renamed Service", service("web"), service("web-ui"), door, "door", /Service web, which is/],
  ["a changed port", service("web"), service("web", 81), door, "door", /the port 80/],
  [
    "a name in a variable of the config",
    [web(), service("cache-main")],
    [web(), service("store")],
    { env: [{ name: "CACHE", value: "cache-main:80" }] },
    "web",
    /Service cache-main/,
  ],
  [
    "a port that a sidecar has",
    web({ ports: [{ containerPort: 80 }] }),
    web({ ports: [{ containerPort: 9120 }] }),
    { workloads: [{ name: "web", sidecars: [container("proxy", { ports: [{ containerPort: 9120 }] })] }] },
    "web",
    /web and proxy now both take the port 9120/,
  ],
  [
    "a removed API",
    [],
    resource("policy/v1beta1", "PodDisruptionBudget", "keep"),
    {},
    "keep",
    /1\.25 removed.*policy\/v1/,
  ],
])("%s is broken, and only once", (_, old, now, spec, name, message) => {
  expect(compared(old, now, spec).broken).toMatchObject([
    { resource: { name }, message: expect.stringMatching(message) },
  ]);
  expect(compared(now, now, spec).broken).toEqual([]);
});

test("a version that goes breaks the resource that uses it, and is a finding of its definition", () => {
  const spec = inline(resource("example.com/v1beta1", "Store", "mine"));
  expect(compared(definition("v1", "v1beta1"), definition("v1"), spec).broken).toMatchObject([
    { resource: { name: "mine" }, message: expect.stringMatching(/the version v1beta1/) },
    { resource: { name: "stores.example.com" }, code: "retired-version" },
  ]);
  expect(compared(definition("v1"), definition("v1"), spec).broken).toEqual([]);
});

test("a rename that upstream follows itself breaks nothing", () => {
  const release = (name) => [configMap(name, { a: "1" }), web({ envFrom: [{ configMapRef: { name } }] })];
  expect(compared(release("web-old"), release("web-new")).broken).toEqual([]);
});

test.each([
  [{ workloads: [{ name: "*", priorityClassName: "high", labels: { a: "b" } }] }, ["spec.workloads[0]"]],
  [{ env: [{ name: "A", value: "b" }] }, ["spec.env[0]"]],
  [{ envvar: { overrides: [{ name: "A", value: "b" }] } }, ["spec.envvar.overrides[0]"]],
  [
    { deployments: [{ name: "web", replicas: 3 }], workloads: [{ name: "*", labels: { a: "b" } }] },
    ["spec.workloads[0]"],
  ],
  [{ remove: [{ name: "ag*" }] }, ["spec.remove[0]"]],
  [
    { workloads: [{ name: "agent", replicas: 2 }], labels: { a: "b" }, registry: { mirrors: { "*": "m.example" } } },
    [],
  ],
])("a new workload is reached by the globs of %j", (spec, causes) => {
  const { reached } = compared(web(), [web(), deployment("agent")], spec);
  expect(reached.map(({ resource: { name }, cause }) => `${name} ${formatPath(cause.path)}`)).toEqual(
    causes.map((cause) => `agent ${cause}`),
  );
});

test("so is a new custom resource that makes pods", () => {
  const store = resource("example.com/v1", "Store", "main", { spec: { image: "example.com/a:1", nodeSelector: {} } });
  const { reached } = compared(web(), [web(), store], {
    workloads: [{ name: "*", pod: { nodeSelector: { a: "b" } } }],
  });
  expect(reached.map((finding) => finding.resource.kind)).toEqual(["Store"]);
});

test("a warning counts only if the release brings it", () => {
  const spec = { workloads: [{ name: "web", nodeSelector: {} }] };
  const picky = deployment("web", undefined, { pod: { nodeSelector: { os: "linux" } } });
  expect(compared(web(), picky, spec).warnings).toMatchObject([{ code: "no-effect", resource: { name: "web" } }]);
  expect(compared(picky, picky, spec).warnings).toEqual([]);
});

test("an id follows the values of its finding, and not its line", () => {
  const idFor = (value, lead) =>
    compared(configMap("c", { k: "1" }), configMap("c", { k: value }), { config: { c: { k: "mine" } } }, lead)
      .shadowed[0].id;
  expect(idFor("2")).toMatch(/^[\da-f]{8}$/);
  expect(idFor("2", "# a comment\n")).toBe(idFor("2"));
  expect(idFor("3")).not.toBe(idFor("2"));
});

test("Markdown folds the other changes, with version labels and checksums in one line", () => {
  const sumOf = (text) => createHash("sha256").update(text).digest("hex");
  const release = (version, level) =>
    web(
      { args: [`--level=${level}`] },
      { labels: { "app.kubernetes.io/version": version }, annotations: { "checksum/config": sumOf(level) } },
    );
  const text = markdown(release("1.0", "info"), release("1.1", "debug"));
  expect(text).toMatch(/^\*\*No finding: no data at risk.*<details>.*\+ --level=debug/s);
  expect(text).toContain("Not listed: version labels in 1 resource, from `1.0` to `1.1`; checksums in 1 resource.");
  expect(text).not.toContain(sumOf("debug"));
});

test("a name cannot forge Markdown in a finding's sentence", () => {
  const name = "[a](https://example.com)@team<b>";
  const role = resource("rbac.authorization.k8s.io/v1", "ClusterRole", "reader");
  const binding = resource("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", name, {
    roleRef: { kind: "ClusterRole", name: "reader" },
  });
  const text = markdown([role, binding], [{ ...role, metadata: { name: `reader-${name}` } }, binding]);
  expect(text).toContain("@team");
  expect(text.replace(/^```.*?^```$/gms, "").replace(/`[^`\n]*`/g, "")).not.toMatch(/@team|<b>|\]\(/);
});

test("a large upgrade fits a comment, with its findings first", () => {
  const release = (value) => Array.from({ length: 900 }, (_, index) => configMap(`c${index}`, { k: value.repeat(60) }));
  const text = markdown([...release("a"), core("Namespace", "apps")], release("b"));
  expect(text.length).toBeLessThan(65_536);
  expect(text).toMatch(/^\*\*To decide: 1 dataLoss.*more did not fit[^<]*<\/details>\n$/s);
});

test("namesakes of two API groups have an id each, whatever else is found", () => {
  const store = (group, size) => resource(`${group}/v1`, "Store", "main", { spec: { size } });
  const spec = { edits: [{ target: { kind: "Store" }, path: "spec.size", set: 9 }] };
  const ids = (...groups) =>
    compared(
      groups.map((group) => store(group, 1)),
      groups.map((group) => store(group, 2)),
      spec,
    ).shadowed.map(({ id }) => id);
  expect(ids("a.example", "b.example")).toEqual([...ids("a.example"), ...ids("b.example")]);
  expect(ids("a.example")).not.toEqual(ids("b.example"));
  expect(ids("b.example", "a.example")).toEqual(ids("a.example", "b.example").reverse());
});

const idsOf = (kind, ...args) => compared(...args)[kind].map(({ id }) => id);
const reader = (namespaces, ...rules) => [
  rbac("ClusterRole", "reader", {
    rules: rules.map((name) => ({ apiGroups: [""], verbs: ["get"], resources: [name] })),
  }),
  ...namespaces.map((namespace) => binding("b", ["ClusterRole", "reader"], [{ kind: "User", name: "ann" }], namespace)),
];
const withCapabilities = (...add) => web({ securityContext: { capabilities: { add } } });
const edit = (name) => ({ target: { name }, path: "data.k", set: "mine" });
const [a, b] = [configMap("a", { k: "1" }), configMap("b", { k: "1" })];
const withVariable = (name) => deployment("web", [container("web", { env: [{ name, value: "a.example/tool:1" }] })]);
const override = (env, more) => ({
  registry: { overrides: [{ container: "web", env, image: "b.example/tool:1", ...more }] },
});
const claim = (namespace) => core("PersistentVolumeClaim", "data", { metadata: { namespace } });
const frozen = (k) => ({ ...configMap("c", { k }), immutable: true });

// Each row has a finding, the same one with other advice or in another order, and one with other data.
test.each([
  [
    "broken",
    [service("web"), [], door],
    [service("web"), core("Service", "newcomer", { spec: { type: "ExternalName", externalName: "x" } }), door],
    [service("web"), service("web", 81), door],
  ],
  [
    "unmatched",
    [[a, b], b, { edits: [edit("a"), edit("b")] }],
    [[a, b], [b, configMap("aa", { z: "2" })], { edits: [edit("b"), edit("a")] }],
    [[a, b], a, { edits: [edit("b"), edit("a")] }],
  ],
  [
    "unmatched",
    [withVariable("A"), withVariable("C"), override("A")],
    [withVariable("A"), withVariable("C"), override("A", { except: [{ name: "bystander" }] })],
    [withVariable("B"), withVariable("C"), override("B")],
  ],
  [
    "privileges",
    [[], reader(["x", "y"], "pods", "secrets")],
    [[], reader(["y", "x"], "secrets", "pods")],
    [[], reader(["x", "z"], "pods", "secrets")],
  ],
  [
    "privileges",
    [web(), withCapabilities("NET_ADMIN", "SYS_TIME")],
    [web(), withCapabilities("SYS_TIME", "CAP_NET_ADMIN")],
    [web(), withCapabilities("NET_ADMIN", "SYS_ADMIN")],
  ],
  ["immutable", [frozen("1"), frozen("2")], [frozen("1"), [a, frozen("2")]], [frozen("1"), frozen("3")]],
  ["dataLoss", [claim("x"), []], [claim("x"), a], [claim("y"), []]],
])("%# the id of a finding under %s follows its data alone", (kind, finding, same, other) => {
  const ids = idsOf(kind, ...finding);
  expect(ids).toHaveLength(1);
  expect(idsOf(kind, ...same)).toEqual(ids);
  expect(idsOf(kind, ...other)).toEqual([expect.not.stringMatching(ids[0])]);
});

test("an id is a stored format, in which wording and a resource's version play no part", () => {
  const idOf = (more) => toReported({ rule: "r", params: { port: 80 }, field: "spec", ...more }, maskerOfInput([])).id;
  const ref = (apiVersion) => ({ apiVersion, kind: "Store", namespace: "shop", name: "main" });
  const data = '["r",{"port":80},["a.example","Store","shop","main"],"spec"]';
  const stored = createHash("sha256").update(data).digest("hex").slice(0, 8);
  expect(idOf({ resource: ref("a.example/v1"), message: "one wording" })).toBe(stored);
  expect(idOf({ resource: ref("a.example/v2"), message: "another" })).toBe(stored);
});
