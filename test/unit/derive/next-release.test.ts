// A derived config does what the fork meant on the next release too, or says where it will not.
import { expect, test } from "vitest";
import { derive, formatResult } from "../../../fn/index.ts";
import { configMap, container, deployment, resource } from "../../support/manifests.ts";
import { parse, stream } from "../../support/yaml.ts";

const specOf = (upstream, fork) => parse(derive(stream(upstream), stream(fork)).text).spec;
const web = (fields) => deployment("web", [container("web", fields)]);
const target = { kind: "Deployment", name: "web" };

test.each([
  ["command", ["/old"], ["/new"]],
  ["command", ["/old"], ["/new", "-d", "/bin"]],
  ["args", ["serve"], ["run"]],
  ["args", ["serve", "--a"], ["run", "--b"]],
])("%s that keeps no word is set whole: %j to %j", (field, before, after) => {
  expect(specOf([web({ [field]: before })], [web({ [field]: after })])).toEqual({
    edits: [{ target, path: `spec.template.spec.containers[web].${field}`, set: after }],
  });
});

test("a subcommand before flags is set in its place", () => {
  expect(specOf([web({ args: ["serve", "--a"] })], [web({ args: ["run", "--a"] })])).toEqual({
    edits: [{ target, path: "spec.template.spec.containers[web].args[serve]", set: "run" }],
  });
});

const binding = (kind, name, user) =>
  resource("rbac.authorization.k8s.io/v1", kind, name, {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "view" },
    subjects: [{ kind: "User", name: user }],
  });

test("an entry is removed from no more resources than get its replacement", () => {
  const side = (user) => [
    configMap("c", { k: "1" }),
    configMap("d", { k: "2" }),
    binding("RoleBinding", "a", user),
    binding("ClusterRoleBinding", "b", user),
    binding("ClusterRoleBinding", "c", user),
    binding("RoleBinding", "other", "guest"),
    binding("RoleBinding", "another", "guest"),
  ];
  const { edits } = specOf(side("old"), side("new"));
  const targetsOf = (operation) => edits.filter((edit) => operation in edit).map((edit) => edit.target);
  expect(targetsOf("remove")).toEqual(targetsOf("add"));
  expect(targetsOf("remove").map(({ name }) => name)).toEqual(["a", "b", "c"]);
});

test("a replacement in every resource of a kind stays general", () => {
  const side = (user) => ["a", "b", "c"].map((name) => binding("RoleBinding", name, user));
  expect(specOf(side("old"), side("new")).edits.map((edit) => edit.target)).toEqual([
    { kind: "RoleBinding" },
    { kind: "RoleBinding" },
  ]);
});

const tiesOf = (upstream, fork) =>
  derive(stream(upstream), stream(fork))
    .results.filter(({ code }) => code === "tied-to-release")
    .map(formatResult);
const versioned = (name, version) => configMap(name, { name }, { labels: { "app.kubernetes.io/version": version } });
const again = container("again", { image: container("web").image });

test.each([
  ["a new workload", [web(), deployment("worker", [again])], /image example.com\/acme\/web:1.*Deployment worker/],
  [
    "a new container",
    [deployment("web", undefined, { pod: { initContainers: [again] } })],
    /acme\/web:1.*Deployment web/,
  ],
  ["a version label", [web(), versioned("more", "v1")], /version: v1.*ConfigMap more/],
])("%s that repeats upstream's release is told of", (_, fork, message) => {
  const base = versioned("base", "v1");
  expect(tiesOf([base, web()], [base, ...fork])).toEqual([expect.stringMatching(message)]);
});

test("the fork's own images and versions are not", () => {
  const upstream = [web(), versioned("base", "v1")];
  expect(tiesOf(upstream, [...upstream, deployment("mine"), versioned("more", "v7")])).toEqual([]);
});

test("a prefix on most names is told of once", () => {
  const side = (prefix) => ["one", "two", "three"].map((name) => configMap(prefix + name, { name }));
  expect(tiesOf(side(""), side("team-"))).toEqual([expect.stringContaining("3 resources to team-NAME")]);
});
