// Compiled patches give what `render` gives under real kustomize, on generated changes, and fail or fit on another release.
import fc from "fast-check";
import { expect, test } from "vitest";
import { anyString, anyValue, samples } from "../properties/arbitraries.ts";
import { cli, exec, folder, ok, write } from "../support/command.ts";
import { config, configMap, container, deployment, resource } from "../support/manifests.ts";
import { parseAll, stream } from "../support/yaml.ts";

const awkward = fc.oneof(
  fc.constantFrom("on", `$\{X}`, "$$", "a<b", "a&b", "one\ntwo\n", "last\n", "2024-01-01", "0644", "~/a", "a: b"),
  anyString,
);
const named = fc.record({ name: fc.constantFrom("a", "b", "c", "d"), value: awkward });
const value = fc.oneof(
  awkward,
  anyValue,
  fc.array(named, { maxLength: 4 }),
  fc.array(awkward, { maxLength: 4 }),
  fc.dictionary(fc.constantFrom("a/b", "~", "on", "1", "-"), awkward, { maxKeys: 3, noNullPrototype: true }),
);
/** Each side is JSON, which kustomize and we read alike whatever its strings hold. */
const asJson = (documents) => documents.map((document) => `---\n${JSON.stringify(document)}\n`).join("");
const widget = (index, spec) => resource("example.com/v1", "Widget", `w.${index}`, { spec });
const replacing = (resources) => ({ additionalManifests: resources.map((inline) => ({ inline })) });
/** Go refuses control characters and lone surrogates in its input, escaped or not, and `compile` a leading tab. */
const isPortable = (data) => !/[^\x20-\x7e]|\\u|"\\t/.test(JSON.stringify(data));

async function build(cwd, kustomization) {
  write(cwd, { "kustomization.yaml": kustomization });
  const { status, stdout, stderr } = await exec("kustomize", ["build", "."], { cwd });
  if (status !== 0) return { stderr };
  const unmarked = stdout.replace(/^ {2}annotations:\n {4}apply-overrides\.dev\/source: .*\n(?! {4})/gm, "");
  return { text: unmarked, stderr };
}

async function compiled(spec, upstream) {
  const cwd = folder({ "c.yaml": config(spec), "upstream.yaml": upstream });
  await ok("apply-overrides", ["compile", "-c", "c.yaml", "upstream.yaml", "--to", "site"], { cwd });
  return cwd;
}

const patched = (cwd) => build(cwd, { resources: ["upstream.yaml"], components: ["site"] });

async function rendered(cwd) {
  write(cwd, { "rendered.yaml": await ok("apply-overrides", ["render", "-c", "c.yaml", "upstream.yaml"], { cwd }) });
  return build(cwd, { resources: ["rendered.yaml"] });
}

async function expectSame(spec, upstream) {
  const cwd = await compiled(spec, upstream);
  const [actual, expected] = [await patched(cwd), await rendered(cwd)];
  expect(actual.text, actual.stderr).toBeDefined();
  const sorted = ({ text }) =>
    text
      .split("---\napiVersion")
      .map((part) => part.replace(/^apiVersion/, ""))
      .sort();
  expect(sorted(actual)).toEqual(sorted(expected));
}

test("any value can become any other", async () => {
  const pairs = samples(fc.tuple(value, value).filter(isPortable));
  await expectSame(
    replacing(pairs.map(([, after], index) => widget(index, { kept: 1, value: after }))),
    asJson(pairs.map(([before], index) => widget(index, { kept: 1, value: before }))),
  );
});

test("awkward text goes into variables, annotations, flags and files", async () => {
  const texts = samples(fc.tuple(awkward, awkward).filter(isPortable)).slice(0, 60);
  const upstream = texts.flatMap(([old], index) => [
    deployment(`d${index}`, [container("main", { args: [old], env: [{ name: "A", value: old }] })]),
    configMap(`c${index}`, { file: old }),
  ]);
  const spec = {
    config: Object.fromEntries(texts.map(([, now], index) => [`c${index}`, { file: now }])),
    workloads: texts.map(([, now], index) => ({ name: `d${index}`, annotations: { note: now } })),
    env: texts.map(([, now], index) => ({ workload: `d${index}`, name: index % 2 ? "A" : "B", value: now })),
  };
  await expectSame(spec, asJson(upstream));
});

const inNamespace = (namespace) => ({ namespace });
const service = (apiVersion, metadata) =>
  resource(apiVersion, "Service", "web", { metadata, spec: { ports: [{ port: 80 }] } });
const labelled = (target) => ({ edits: [{ target, path: "metadata.labels.team", set: "a" }] });
const rename = (name, to) => ({ target: { name }, path: "metadata.name", set: to });

test.each([
  ["a namesake in another group", labelled({ apiVersion: "v1" }), [service("v1"), service("example.com/v1")]],
  [
    "a namesake with a namespace",
    { remove: [{ kind: "Service" }], config: { a: { x: "2" } } },
    [configMap("a", { x: "1" }), configMap("a", { x: "0" }, inNamespace("shop")), service("v1", inNamespace("shop"))],
  ],
  [
    "a role of the cluster's that states a namespace",
    { labels: { team: "a" } },
    [resource("rbac.authorization.k8s.io/v1", "ClusterRole", "system:a.b", { metadata: inNamespace("shop") })],
  ],
  [
    "a move",
    { namespace: { name: "next" } },
    [resource("v1", "Namespace", "shop"), deployment("web", undefined, { metadata: inNamespace("shop") })],
  ],
  [
    "a name that another resource takes over",
    { edits: [rename("b", "c"), rename("a", "b")] },
    [configMap("a", { x: "1" }), configMap("b", { y: "2" })],
  ],
  [
    "loose spellings",
    { edits: [{ target: { kind: "Widget" }, path: "spec.list", add: ["x"] }] },
    [
      "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec:\n  list: [yes, 2024-01-01, 0644, 1.50, null]\n",
    ],
  ],
])("%s", (_, spec, upstream) => expectSame(spec, stream(upstream)));

const web = (containers, pod) => deployment("web", containers, { pod });
const [main, side] = [container("main"), container("side")];

test.each([
  ["another repository", [web([{ ...main, image: "example.com/acme/next:1" }])]],
  ["a container before", [web([side, main])]],
  ["a container after", [web([main, side])]],
  ["a first init container", [web([main], { initContainers: [side] })]],
  ["a list that the patch would have made", [web([main], { imagePullSecrets: [{ name: "theirs" }] })]],
  ["a renamed workload", [deployment("api", [main])]],
  [
    "a new Job",
    [web([main]), resource("batch/v1", "Job", "migrate", { spec: { template: { spec: { containers: [side] } } } })],
  ],
])("%s fails the build, in words", async (_, next) => {
  const spec = { registry: { mirrors: { "*": "mirror.example" }, imagePullSecrets: [{ name: "pull" }] } };
  const cwd = write(await compiled(spec, stream(web([main]))), { "upstream.yaml": stream(next) });
  expect((await patched(cwd)).stderr).toMatch(/compile again/);
  expect((await cli(["compile", "-c", "c.yaml", "upstream.yaml", "--to", "site", "--check"], { cwd })).status).toBe(1);
});

test("a release that changes only other fields still builds", async () => {
  const cwd = await compiled({ registry: { mirrors: { "*": "mirror.example" } } }, stream(web([main])));
  write(cwd, { "upstream.yaml": stream(web([{ ...main, args: ["--new"] }]), service("v1")) });
  expect(parseAll((await patched(cwd)).text)).toEqual(parseAll((await rendered(cwd)).text));
});

test("a generated ConfigMap is patched before kustomize gives it its hash", async () => {
  const cwd = folder({
    "base/kustomization.yaml": { configMapGenerator: [{ name: "app", literals: ["level=info"] }] },
    "c.yaml": config({ config: { "app-*": { level: "debug" } } }),
  });
  const input = await ok("kustomize", ["build", "base"], { cwd });
  await ok("apply-overrides", ["compile", "-c", "c.yaml", "--to", "site"], { cwd, input });
  const { text } = await build(cwd, { resources: ["base"], components: ["site"] });
  expect(parseAll(text)).toMatchObject([{ data: { level: "debug" } }]);
});
