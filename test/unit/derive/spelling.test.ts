// A change that many resources share, or that replaces a whole flag, is written once.
import { expect, test } from "vitest";
import { derive, formatResult } from "../../../fn/index.ts";
import { configMap, container, deployment, resource } from "../../support/manifests.ts";
import { parse, stream } from "../../support/yaml.ts";

function specOf(upstream, fork) {
  const { text, results } = derive(stream(upstream), stream(fork));
  expect(results.map(formatResult)).toEqual([]);
  return parse(text).spec;
}
const service = (name, metadata) => resource("v1", "Service", name, { metadata, spec: { ports: [{ port: 80 }] } });
const bundle = (metadata, ofServices = metadata) => [
  deployment("web", undefined, { metadata }),
  configMap("a", { k: "1" }, metadata),
  configMap("b", { k: "2" }, metadata),
  ...["x", "y", "z"].map((name) => service(name, ofServices)),
];

test("a label on every resource but no pod is one edit, which no section repeats", () => {
  const labels = { stage: "test" };
  const namespace = (metadata) => resource("v1", "Namespace", "n", { metadata });
  expect(
    specOf(
      [namespace(), ...bundle()],
      [namespace({ labels }), ...bundle({ labels }, { labels: { ...labels, exposed: "all" } })],
    ),
  ).toEqual({
    services: [{ name: "*", labels: { exposed: "all" } }],
    edits: [{ target: { name: "*" }, path: "metadata.labels.stage", set: "test" }],
  });
});

test("a fork that names no namespace takes one edit", () => {
  expect(specOf(bundle({ namespace: "shop" }), bundle())).toEqual({
    edits: [{ target: { name: "*" }, path: "metadata.namespace", set: null }],
  });
});

test("a resource that keeps its namespace is an exception to that edit", () => {
  const kept = configMap("shared", { k: "3" }, { namespace: "kube-public" });
  expect(specOf([kept, ...bundle({ namespace: "shop" })], [kept, ...bundle()]).edits).toEqual([
    { target: { name: "*", except: [{ kind: "ConfigMap", name: "shared" }] }, path: "metadata.namespace", set: null },
  ]);
});

test.each([
  [["--mode=a", "--mode=b"], ["--mode=c"], { remove: ["--mode=a", "--mode=b"] }],
  [["--mode=a"], ["--mode=b", "--mode=c"], {}],
])("a repeated flag that keeps none of its uses is set: %j to %j", (before, after, removal) => {
  const web = (args) => deployment("web", [container("web", { args: ["--quiet", ...args] })]);
  expect(specOf(web(before), web(after))).toEqual({
    workloads: [{ name: "web", args: [{ container: "web", args: after, ...removal }] }],
  });
});

test("text that becomes a number inside a file is changed by path", () => {
  const file = (text) => configMap("c", { k: text });
  expect(
    specOf(file("pool:\n  size: auto\n  idle: 1\n"), file("pool:\n  size: 8\n  idle: 1\n  wait: 2\n")).edits,
  ).toEqual(
    [
      { path: "data.k.pool.size", set: null },
      { path: "data.k.pool.size", set: 8 },
      { path: "data.k.pool.wait", set: 2 },
    ].map((edit) => ({ target: { kind: "ConfigMap", name: "c" }, ...edit })),
  );
});

test("a warning about a word of a command line is accepted for the line, since words shift", () => {
  const side = (name) => [
    resource("v1", "Service", name, { spec: { selector: { app: "store" }, ports: [{ port: 80, name: "http" }] } }),
    deployment("web", [container("web", { args: ["--quiet", "--url=http://store:80"] })]),
  ];
  const { text } = derive(stream(side("store")), stream(side("new-store")));
  expect(parse(text).spec.accept.map(({ path }) => path)).toEqual(["spec.template.spec.containers[web].args"]);
});

test("a change to every container takes a custom resource along, if `*` reaches its container", () => {
  const side = (fields) => [
    ...["a", "b", "c"].map((name) => deployment(name, [container(name, fields)])),
    resource("example.com/v1", "Cache", "d", { spec: { image: "example.com/d:1", tolerations: [], ...fields } }),
  ];
  const [before, after] = ["1", "2"].map((cpu) => ({ resources: { limits: { cpu } } }));
  expect(specOf(side(before), side(after))).toEqual({
    workloads: [{ name: "*", pod: { containers: [{ name: "*", ...after }] } }],
  });
});

test("flags that stand twice are set under args, wherever the fork has put them", () => {
  const web = (...args) => deployment("web", [container("web", { args })]);
  expect(Object.keys(specOf(web("--a=1", "--b=1"), web("--a=1", "--b=1", "--a=1")))).toEqual(["workloads"]);
});

test.each(["1", "2"])("an image that leaves a list has not moved to the next one, beside the tag %s", (tag) => {
  const [one, two] = ["one", "two"].map((name) => `--image=example.com/acme/${name}:1`);
  const web = (version, ...args) =>
    deployment("web", [container("web", { image: `example.com/web:${version}`, args })]);
  const { registry, ...rest } = specOf(web("1", one, two), web(tag, two));
  expect(registry?.overrides).toEqual(tag === "1" ? undefined : [{ from: "example.com/web", tag }]);
  expect(rest).toEqual({ workloads: [{ name: "web", args: [{ container: "web", remove: [one] }] }] });
});
