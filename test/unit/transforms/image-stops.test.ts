// When the mirrors apply, what they spare, and where the image rules stop a run.
import { describe, expect, test } from "vitest";
import { apply } from "../../../fn/apply.ts";
import { readConfigs } from "../../../fn/configs.ts";
import { derive } from "../../../fn/index.ts";
import { readResourceList } from "../../../fn/kio/resource-list.ts";
import { attempt, cleanly, cleanlyTogether, outcomeOf } from "../../support/core.ts";
import { config, configMap, container, DIGEST, deployment, mainOf, podOf, resource } from "../../support/manifests.ts";
import { resourceList, stream } from "../../support/yaml.ts";

const running = (image, rest?) => deployment("d", [{ name: "c", image, ...rest }]);
const inOrder = (specs, ...input) =>
  outcomeOf(specs.map((spec, index) => config(spec, "Overrides", { name: `c${index}` })).join("---\n"), input);
const STAR = { "*": "corp.example/mirror" };
const target = { kind: "Deployment" };
const IMAGE = "spec.template.spec.containers[c].image";
const input = [running("up.example/a:1"), configMap("c", { a: "b" })];
const writers = {
  edits: (image) => ({ edits: [{ target, path: IMAGE, set: image }] }),
  patches: (image) => ({
    patches: [{ target, merge: { spec: { template: { spec: { initContainers: [{ name: "i", image }] } } } } }],
  }),
  pod: (image) => ({ workloads: [{ name: "d", pod: { containers: [{ name: "c", image }] } }] }),
  env: (value) => ({ workloads: [{ name: "d", env: [{ container: "c", envVars: [{ name: "X", value }] }] }] }),
  args: (image) => ({ workloads: [{ name: "d", args: [{ args: [`--helper=${image}`] }] }] }),
  config: (image) => ({ config: { c: { helper: image } } }),
  sidecars: (image) => ({ workloads: [{ name: "d", sidecars: [{ name: "s", image }] }] }),
};

describe.each(Object.entries(writers))("an image that %s writes", (_, write) => {
  const result = (registry, image) =>
    /[\w./]+late:v3[\w@:]*/.exec(JSON.stringify(cleanlyTogether({ registry, ...write(image) }, input)))?.[0];

  test("is mirrored, by a rule that fits nothing else too, and then pinned", () => {
    expect(result({ mirrors: { "new.example": "m.example" } }, "new.example/late:v3")).toBe("m.example/late:v3");
    const digests = { "new.example/late:v3": DIGEST, "up.example/a:1": DIGEST };
    expect(result({ mirrors: STAR, pin: true, digests }, "new.example/late:v3")).toBe(
      `corp.example/mirror/new.example/late:v3@${DIGEST}`,
    );
  });

  test.each([
    ["corp.example/mirror/late:v3", {}],
    ["corp.example/team/late:v3", {}],
    ["new.example/late:v3", { mirrors: { ...STAR, "new.example": "new.example" } }],
    ["new.example/late:v3", { ignore: ["new.example/late"] }],
  ])("stays as %s under %j", (image, rules) => expect(result({ mirrors: STAR, ...rules }, image)).toBe(image));
});

test.each([
  [{ override: { c: "up.example/own:2" } }, "up.example/own:2"],
  [{ overrides: [{ from: "up.example/a", repository: "up.example/own" }] }, "up.example/own:1"],
  [{ default: "up.example/${NAME}:2" }, "up.example/c:2"],
])("what %j names in full is final", (rule, image) => {
  const [workload] = cleanlyTogether({ registry: { mirrors: STAR, ...rule }, ...writers.env("x.example/y:1") }, input);
  expect(mainOf(workload).image).toBe(image);
});

test.each([
  ["m.example/a:1", "m.example/a:2", "m.example/a:2"],
  ["up.example/a:1", "up.example/b:2", "m.example/b:2"],
  ["up.example/a", "other.example/a", "other.example/a:1"],
])("replace finds an image as %s", (from, to, image) => {
  const spec = {
    registry: { mirrors: { "up.example": "m.example" } },
    edits: [{ target, path: IMAGE, replace: { from, to } }],
  };
  expect(mainOf(cleanlyTogether(spec, input)[0]).image).toBe(image);
});

describe('"*" and upstream\'s image on its own host', () => {
  const own = running("corp.example/team/a:1");
  const imageAfter = (specs, workload = own) => mainOf(inOrder(specs, workload).items[0]).image;

  test("moves it, unless allow covers it or a config wrote it", () => {
    const mirror = { registry: { mirrors: STAR } };
    expect(imageAfter([mirror])).toBe("corp.example/mirror/corp.example/team/a:1");
    expect(imageAfter([{ registry: { mirrors: STAR, allow: ["corp.example"] } }])).toBe("corp.example/team/a:1");
    expect(imageAfter([{ ...mirror, ...writers.pod("corp.example/team/a:1") }])).toBe("corp.example/team/a:1");
    const earlier = { registry: { mirrors: { "up.example": "corp.example/up" } } };
    expect(imageAfter([earlier, mirror], running("up.example/a:1"))).toBe("corp.example/up/a:1");
  });
});

test.each([
  ["q.example/keep/a:1", "q.example/keep/a:1"],
  ["q.example/keep/deep/a:1", "m.example/deep/a:1"],
  ["q.example/other:1", "m.example/q/other:1"],
  ["redis:7", "redis:7"],
])("beside prefixes that map to themselves, %s becomes %s", (before, after) => {
  const kept = { "q.example/keep": "q.example/keep/", redis: "docker.io/redis" };
  const mirrors = { ...STAR, ...kept, "q.example": "m.example/q", "q.example/keep/deep": "m.example/deep" };
  expect(mainOf(cleanly({ optional: true, registry: { mirrors } }, running(before))[0]).image).toBe(after);
});

test.each(Object.keys(writers))("an image that %s of a later config writes does not pass a mirror", (name) => {
  const [mirror, later] = [{ registry: { mirrors: STAR } }, writers[name]("other.example/b:2")];
  expect(inOrder([mirror, later], ...input).report).toMatch(/^error \[image-left-behind\].*put this config last/);
  expect(inOrder([later, mirror], ...input).report).toBe("");
  expect(inOrder([mirror, writers[name]("corp.example/b:2")], ...input).report).toBe("");
});

test("a later config may name an image in full, or change a resource with one that the mirror spared", () => {
  const registry = { overrides: [{ workload: "d", image: "other.example/b:2" }] };
  expect(inOrder([{ registry: { mirrors: STAR } }, { registry }], ...input).report).toBe("");
  expect(inOrder([{ registry: { ...registry, mirrors: STAR } }, { labels: { a: "b" } }], ...input).codes).not.toContain(
    "error image-left-behind",
  );
});

test("find and ignore hold for the later configs", () => {
  const says = { registry: { find: [{ kind: "ConfigMap", path: "data.hub" }], ignore: ["up.example/demo"] } };
  const data = { hub: "up.example/mesh", image: "up.example/demo:1" };
  const { find, report } = inOrder([says, { registry: { mirrors: STAR } }], input[0], configMap("c", data));
  expect([find("ConfigMap").data, report]).toEqual([{ ...data, hub: "corp.example/mirror/up.example/mesh" }, ""]);
});

test.each(["up.example/a:1", "up.example/go:$(V)"])(
  "derive writes no mirror that would move the fork's %s",
  (image) => {
    const bundle = (own) => [running(own), configMap("c", { helper: image })];
    const derived = derive(stream(bundle("up.example/a:1")), stream(bundle("m.example/a:1")));
    expect(outcomeOf(derived.text, bundle("up.example/a:1")).items).toEqual(bundle("m.example/a:1"));
  },
);

describe("stops", () => {
  const pod = deployment("d", [container("a"), container("b")]);
  const twins = (tag) =>
    deployment("d", [container("a", { image: "a.example/x:1" }), container("b", { image: `b.example/x:${tag}` })]);
  const flat = { registry: { mirrors: { "a.example": "m.example", "b.example": "m.example" } } };
  const database = resource("example.com/v1", "Database", "db", { spec: { image: "corp.example/mirror/a/db:1" } });
  const retag = (entry) => ({ registry: { overrides: [{ workload: "d", tag: "2", ...entry }] } });

  test.each([
    ["ambiguous", retag({}), pod],
    ["image-collision", flat, twins(1)],
    ["image-invalid", writers.pod("up.example/A b"), input],
    ["no-effect", { registry: { allow: [] } }, pod],
    ["no-effect", { registry: { allow: null } }, pod],
    ["no-effect", { registry: { mirrors: STAR, imagePullSecrets: [{ name: "p" }] } }, [pod, database]],
  ])("%s for %j, and the printed entry settles it", (code, spec, resources) => {
    const { codes, results } = attempt(spec, resources);
    expect(codes).toEqual([`error ${code}`]);
    expect(attempt({ ...spec, accept: [results[0].accept] }, resources).codes).toEqual([]);
  });

  test.each([
    [retag({ container: "*" }), pod],
    [retag({}), deployment("d", [container("a"), { ...container("a"), name: "b" }])],
    [flat, twins(2)],
  ])("not for %j", (spec, resources) => expect(attempt(spec, resources).codes).toEqual([]));
});

test.each([
  { registry: { imagePullSecrets: [{ name: "corp" }] } },
  { workloads: [{ name: "*", pod: { imagePullSecrets: [{ name: "corp" }] } }] },
])("%j keeps the ServiceAccount's pull secrets in force", (spec) => {
  const account = resource("v1", "ServiceAccount", "a", { imagePullSecrets: [{ name: "vendor" }] });
  const using = (name, pod) => deployment(name, undefined, { pod: { serviceAccountName: "a", ...pod } });
  const items = cleanly(
    spec,
    using("x", {}),
    using("y", { imagePullSecrets: [{ name: "own" }] }),
    deployment("z"),
    account,
  );
  expect(
    items.slice(0, 3).map((item) =>
      podOf(item)
        .imagePullSecrets.map(({ name }) => name)
        .sort(),
    ),
  ).toEqual([["corp", "vendor"], ["corp", "own"], ["corp"]]);
});

describe("a number that kustomize may have rounded", () => {
  const FUNCTION = { "config.kubernetes.io/function": "exec: {path: x}" };
  function stops(spec, kind = "Overrides", annotations: object = FUNCTION) {
    const { functionConfig } = readResourceList(resourceList(config(spec, kind, { name: "c", annotations })));
    const { configs, results } = readConfigs([functionConfig], {});
    return apply([], configs, { results }).results.some(
      ({ code, severity }) => code === "ambiguous" && severity === "error",
    );
  }
  const tagged = (tag) => ({ registry: { overrides: [{ from: "a", tag }] } });

  test.each([
    [tagged(1.2), true],
    [tagged(7), true],
    [tagged("1.2"), false],
    [{ labels: { "app.kubernetes.io/version": 1.2 } }, true],
    [{ edits: [{ target, path: "spec.image.tag", set: 1.2 }] }, true],
    [{ edits: [{ target, path: "spec.postgresVersion", set: 15 }] }, false],
    [{ config: { c: { rate: 0.5, port: 80 } } }, false],
  ])("in %j stops: %s", (spec, expected) => expect(stops(spec)).toBe(expected));

  test("stops a Knative version that may have ended in a zero", () =>
    expect([1.2, 1.23].map((version) => stops({ version }, "KnativeServing"))).toEqual([true, false]));

  test("is taken as typed under kpt", () =>
    expect(stops(tagged(1.2), "Overrides", { ...FUNCTION, "config.kubernetes.io/path": "c.yaml" })).toBe(false));
});
