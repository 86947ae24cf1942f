// The fields for the whole bundle: `namespace.name`, `labels`, `checksums` and inline resources; and parts of an image.
import { describe, expect, test } from "vitest";
import { listImages, render } from "../../../fn/index.ts";
import { applied, attempt, cleanly, cleanlyTogether, outcomeOf, override } from "../../support/core.ts";
import { config, configMap, container, DIGEST, deployment, mainOf, resource } from "../../support/manifests.ts";
import { parseAll, stream } from "../../support/yaml.ts";

const RBAC = "rbac.authorization.k8s.io/v1";
const MOVE = { namespace: { name: "new" } };
const old = { namespace: "old" };
const web = (main, metadata = old) => deployment("web", [container("web", main)], { metadata });
const namespacesOf = (items) => items.map(({ metadata }) => metadata.namespace);

describe("namespace.name", () => {
  test("knows scope from built-in kinds and from definitions", () => {
    const definition = (kind, scope) =>
      resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${kind}s.example.com`, {
        spec: { scope, names: { kind } },
      });
    const input = [
      web(),
      definition("Zone", "Cluster"),
      definition("ClusterLink", "Namespaced"),
      resource("example.com/v1", "Zone", "a"),
      resource("example.com/v1", "ClusterLink", "a"),
      resource(RBAC, "ClusterRole", "a"),
      resource(RBAC, "Role", "a"),
    ];
    expect(namespacesOf(cleanly(MOVE, input))).toEqual([
      "new",
      undefined,
      undefined,
      undefined,
      "new",
      undefined,
      "new",
    ]);
  });

  test("needs from where workloads are in several namespaces, and joins their Namespaces", () => {
    const input = [
      web(),
      deployment("job", undefined, { metadata: { namespace: "b" } }),
      ...["old", "b"].map((name) => resource("v1", "Namespace", name, { metadata: { labels: { [name]: "1" } } })),
    ];
    expect(attempt(MOVE, input).report).toMatch(/^error \[ambiguous\].*from: \[old, b\]/);
    const namesake = deployment("web", undefined, { metadata: { namespace: "b" } });
    expect(attempt(MOVE, [...input, namesake]).report).toMatch(/\(old, b\).*from: \[old\]/);
    expect(cleanly({ namespace: { name: "new", from: ["old", "b"] } }, input).slice(2)).toEqual([
      resource("v1", "Namespace", "new", { metadata: { labels: { old: "1", b: "1" } } }),
    ]);
    expect(attempt({ namespace: { name: "new", from: ["odl"] } }, input).report).toMatch(/^error.*did you mean "old"/);
  });

  test("moves the subjects of accounts that name no namespace, and selectors of the Namespace's name", () => {
    const binding = resource(RBAC, "ClusterRoleBinding", "b", {
      subjects: [{ kind: "ServiceAccount", name: "a", namespace: "default" }],
    });
    const policy = resource("example.com/v1", "Policy", "p", {
      spec: { matchExpressions: [{ key: "kubernetes.io/metadata.name", operator: "NotIn", values: ["default", "x"] }] },
    });
    const [, , moved, { spec }] = cleanly(MOVE, web({}, {}), resource("v1", "ServiceAccount", "a"), binding, policy);
    expect([moved.subjects[0].namespace, spec.matchExpressions[0].values]).toEqual(["new", ["default", "x", "new"]]);
  });

  test("moves an inline resource on every run", () =>
    expect(
      namespacesOf(cleanlyTogether({ ...MOVE, additionalManifests: [{ inline: configMap("c", {}, old) }] }, web())),
    ).toEqual(["new", "new"]));

  test("is an error in a Knative kind", () =>
    expect(outcomeOf(config(MOVE, "KnativeServing"), [web()]).report).toMatch(
      /^error.*metadata.namespace does the move/,
    ));
});

test("labels reach what the config makes, yield to a workload's own, and may not break a selector", () => {
  const workloads = [
    { name: "web", labels: { team: "own" }, configMaps: [{ name: "c", mountPath: "/c", data: { a: "b" } }] },
  ];
  expect(cleanly({ labels: { team: "all" }, workloads }, web()).map(({ metadata }) => metadata.labels.team)).toEqual([
    "own",
    "all",
  ]);
  expect(attempt({ labels: { app: "x" } }, web()).codes).toEqual(["error selector-mismatch"]);
});

test("a checksum follows the final data of the ConfigMaps that a pod reads, and nothing else", () => {
  const reader = deployment("web", undefined, {
    pod: { volumes: [{ name: "v", projected: { sources: [{ configMap: { name: "c" } }] } }] },
  });
  const sum = (later, ...input) =>
    applied(stream(config({ checksums: true }), config(later, "Overrides", { name: "later" })), [reader, ...input])
      .items[0].spec.template.metadata.annotations?.["apply-overrides.dev/checksum"];
  const first = sum({}, configMap("c", { a: "1", b: "2" }));
  expect(first).toMatch(/^[\da-f]{64}$/);
  expect(
    sum({ labels: { a: "b" }, config: { c: { a: "1" } } }, configMap("c", { b: "2", a: "0" }), configMap("other", {})),
  ).toBe(first);
  expect([sum({}, configMap("c", { a: "2", b: "2" })) === first, sum({})]).toEqual([false, undefined]);
});

test("an inline resource keeps its text as typed, goes with its entry, and must be whole", () => {
  const first = override(
    "additionalManifests: [{inline: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {v: 1.10}}}]",
    web(),
  );
  expect([first.items[1].data, attempt({ strict: false }, first.text).items.length]).toEqual([{ v: "1.10" }, 1]);
  expect(attempt({ additionalManifests: [{ inline: { kind: "A" } }] }, web()).report).toMatch(
    /must be a whole resource/,
  );
});

describe("parts of an image", () => {
  const mirrors = { "*": "m.example" };
  test.each([
    [{ overrides: [{ from: "a.example/*", tag: "2" }] }, "a.example/x/y:2"],
    [{ overrides: [{ from: "a.example/x/y:1", tag: "2" }], mirrors }, "m.example/a.example/x/y:2"],
    [{ overrides: [{ from: "a.example/x/*", tag: "2" }], mirrors, maxDepth: 1 }, "m.example/a.example-x-y:2"],
    [{ overrides: [{ from: "a.example/x/y", repository: "b.example/y" }], mirrors }, `b.example/y:1@${DIGEST}`],
    [{ overrides: [{ container: "web", repository: "b.example/y", tag: "2" }] }, "b.example/y:2"],
    [{ mirrors: { "a.example": "m.example/p" }, maxDepth: 2 }, `m.example/p/x-y:1@${DIGEST}`],
  ])("%j gives %s", (registry, image) =>
    expect(mainOf(cleanlyTogether({ registry }, web({ image: `a.example/x/y:1@${DIGEST}` }))[0]).image).toBe(image),
  );

  test("a new tag behind a mirror is copied from that tag", () =>
    expect(
      listImages(attempt({ registry: { mirrors, overrides: [{ container: "web", tag: "2" }] } }, web()))[0].sources,
    ).toEqual(["example.com/acme/web:2"]));

  test.each([
    [{ overrides: [{ from: "a", image: "b:1", tag: "2" }] }, /either image/],
    [{ overrides: [{ from: "a", repository: "b:1" }] }, /no tag or digest/],
    [{ mirrors: { "*": "m.example/a/b" }, maxDepth: 2 }, /leaves no segment/],
  ])("%j is an error", (registry, message) => expect(attempt({ registry }, web()).report).toMatch(message));
});

test("a bare name in an inline resource is mirrored on a second run too, when its container has moved", () => {
  const spec = {
    registry: { mirrors: { "docker.io": "m.example" } },
    additionalManifests: [{ inline: configMap("jobs", { image: "redis" }) }],
  };
  for (const image of ["redis:7", "m.example/library/redis:7"]) {
    const { text } = render(config(spec), stream(deployment("web", [{ name: "web", image }])));
    expect(parseAll(text).at(-1).data).toEqual({ image: "m.example/library/redis" });
  }
});

test("labels for a missing Namespace print the entry that creates it", () => {
  const spec = { namespace: { name: "new", labels: { team: "shop" } } };
  const [printed] = parseAll(/add this under spec: (.*)/.exec(attempt(spec, web()).report)[1]);
  expect(cleanly({ ...spec, ...printed }, web())).toContainEqual(
    expect.objectContaining({ kind: "Namespace", metadata: expect.objectContaining(spec.namespace) }),
  );
});
