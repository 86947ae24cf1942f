// What `compile` writes, and what it refuses. test/hosts/compile-property.test.ts has kustomize judge the patches.
import { expect, test } from "vitest";
import { obstaclesTo } from "../../../fn/compile/obstacles.ts";
import { causeLines } from "../../../fn/compile/patch-text.ts";
import { patchesOf } from "../../../fn/compile/patches.ts";
import { planOf } from "../../../fn/compile/plan.ts";
import { formatResult } from "../../../fn/index.ts";
import { attempt } from "../../support/core.ts";
import { configMap, container, deployment, resource } from "../../support/manifests.ts";
import { parse } from "../../support/yaml.ts";

const DANGLING = [{ code: "dangling-reference" }];
const plan = (spec, ...input) => planOf(attempt(spec, ...input).histories);
const patchText = (...args) => patchesOf(plan(...args)).patches.find(({ subject }) => subject).text;
const refusal = (...args) =>
  obstaclesTo(plan(...args))
    .map(formatResult)
    .join("\n");

test("each change stands below the config entry behind it, and after its guards", () => {
  const text = patchText("workloads:\n- name: web\n  replicas: 3\nlabels: {team: a}", deployment("web"));
  expect(text).toMatch(/# spec\.workloads\[0\]\.replicas\n- \{op: add, path: \/spec\/replicas, value: 3\}/);
  expect(text).toMatch(/# spec\.labels\.team\n- \{op: add, path: \/metadata\/labels, value: \{team: a\}\}/);
  const operations = parse(text).map(({ op }) => op);
  expect(operations.lastIndexOf("test")).toBeLessThan(operations.indexOf("add"));
});

test("a variable is spelt so that Flux does not fill it in", () => {
  const text = patchText({ config: { app: { a: `$\{X} and $$\n` } } }, configMap("app", { a: "1" }));
  expect(text).not.toContain("$");
  expect(parse(text).at(-1).value).toBe(`$\{X} and $$\n`);
});

test("a key of the config cannot end its comment", () => {
  const cause = { path: ["spec", "config", "a\n- {op: remove}"] };
  expect(parse(`${causeLines([cause])}- {op: test}`)).toEqual([{ op: "test" }]);
});

const LABELS = { labels: { team: "a" } };
const widget = (number) => `apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec:\n  max: ${number}\n`;
const reader = deployment("web", [container("web", { envFrom: [{ configMapRef: { name: "old" } }] })]);

test.each([
  [/only generateName.*render --to/, LABELS, [{ ...configMap("a"), metadata: { generateName: "a-" } }]],
  [/two resources of one name/, LABELS, [configMap("a"), configMap("a", {}, { namespace: "default" })]],
  [/round this number.*spec\.max/, LABELS, [widget("9223372036854775807")]],
  [/^$/, LABELS, [widget("9007199254740991")]],
  [/start with a tab.*data\.a/, LABELS, [configMap("a", { a: "\tone\ntwo" })]],
  [/start with a tab.*data\.a/, { config: { a: { a: "\tone\n" } } }, [configMap("a", { a: "one" })]],
  [/^$/, { config: { a: { b: "c" } } }, [widget("9223372036854775807"), configMap("a")]],
  [
    /renames or moves the ConfigMap old and leaves this reference/,
    { accept: DANGLING, patches: [{ target: { kind: "ConfigMap" }, merge: { metadata: { name: "new" } } }] },
    [configMap("old"), reader],
  ],
  [
    /renames or moves the ConfigMap old and leaves this reference.*Deployment web/,
    {
      accept: DANGLING,
      additionalManifests: [{ inline: reader }],
      patches: [{ target: { kind: "ConfigMap" }, merge: { metadata: { name: "new" } } }],
    },
    [configMap("old")],
  ],
])("what kustomize cannot do is an error: %s", (message, spec, input) => expect(refusal(spec, input)).toMatch(message));

const ROBOT = { name: "robot", namespace: "a" };
const binding = (kind, namespace) =>
  resource("rbac.authorization.k8s.io/v1", kind, "b", {
    metadata: namespace && { namespace },
    subjects: [{ kind: "ServiceAccount", ...ROBOT }],
  });
const webhook = resource("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "w", {
  webhooks: [{ name: "w", clientConfig: { service: ROBOT } }],
});

test.each([
  ["a ClusterRoleBinding", true, binding("ClusterRoleBinding")],
  ["a RoleBinding in the new namespace", true, binding("RoleBinding", "b")],
  ["a RoleBinding in the old namespace", false, binding("RoleBinding", "a")],
  ["a webhook", true, webhook],
  ["an APIService", false, resource("apiregistration.k8s.io/v1", "APIService", "s", { spec: { service: ROBOT } })],
])("a move that leaves %s behind is refused only if kustomize would follow it: %s", (_, isFollowed, source) => {
  const ends = ["ServiceAccount", "Service"].map((kind) => resource("v1", kind, "robot", { metadata: ROBOT }));
  const edits = ends.map(({ kind }) => ({ target: { kind }, path: "metadata.namespace", set: "b" }));
  expect(refusal({ edits, accept: DANGLING }, [...ends, source])).toMatch(
    isFollowed ? /renames or moves the Service/ : /^$/,
  );
});

const MIRROR = { registry: { mirrors: { "*": "m.example" } } };
const running = (name, image, pod) => deployment(name, [container(name, { image })], { pod });
const setImage = (name, set) => ({ target: { name }, path: `pod.containers[${name}].image`, set });
const [a, b] = [running("a", "example.com/x:1"), running("b", "example.com/x:2")];

test.each([
  ["all its uses move alike", ["example.com/x"], MIRROR, [a, b]],
  ["its tag changes too", [], { edits: [setImage("a", "example.com/y:2")] }, [a]],
  ["another use stays", [], { edits: [setImage("a", "example.com/y:1")] }, [a, b]],
  ["two uses part", [], { edits: [setImage("a", "example.com/y:1"), setImage("b", "example.com/z:2")] }, [a, b]],
  ["a dot matches another's name", [], { edits: [setImage("a", "m.example/x:1")] }, [a, running("b", "example-com/x")]],
  [
    "another image takes its name",
    ["example.com/y"],
    { edits: [setImage("a", "example.com/z:1"), setImage("b", "example.com/x:1")] },
    [a, running("b", "example.com/y:1")],
  ],
  ["kustomize would fill a null list", [], MIRROR, [running("a", "example.com/x:1", { volumes: null })]],
  ["kustomize would fail", [], MIRROR, [a, resource("example.com/v1", "Widget", "w", { spec: { template: "text" } })]],
])("where %s, the entries of images are %j", (_, names, spec, input) => {
  expect(patchesOf(plan(spec, input)).images.map(({ name }) => name)).toEqual(names);
});

test("a change is one for its kind only if no resource of that kind is spared", () => {
  const edits = ["a", "b"].map((name) => ({ target: { name }, path: "data.x", set: "1" }));
  const subjects = (...names) =>
    patchesOf(plan({ edits }, ...names.map((name) => configMap(name, {}))))
      .patches.filter(({ text }) => text.includes("/data"))
      .map(({ subject }) => subject?.ref.name);
  expect(subjects("a", "b")).toEqual([undefined]);
  expect(subjects("a", "b", "c")).toEqual(["a", "b"]);
});
