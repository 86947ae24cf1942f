// A PATH that holds a kustomization is what kustomize builds of it.
import { expect, test } from "vitest";
import { cli, expectFailure, folder } from "../support/command.ts";
import { config, deployment } from "../support/manifests.ts";
import { parseAll } from "../support/yaml.ts";

const FILES = {
  "overrides.yaml": config({ labels: { a: "b" } }),
  "all/base/kustomization.yaml": "resources: [web.yaml]",
  "all/base/web.yaml": deployment("web"),
  "all/base/unused.yaml": deployment("demo"),
  "all/prod/kustomization.yaml": "{resources: [../base], namespace: prod}",
};
const run = (call, files, env) => cli(call.split(" "), { cwd: folder({ ...FILES, ...files }), env });
const rendered = async (path, files, env) => {
  const { stdout, stderr } = await run(`render -c overrides.yaml ${path}`, files, env);
  expect(stderr).not.toMatch(/error|warning/);
  return parseAll(stdout).map(({ metadata }) => [metadata.namespace, metadata.name].join("/"));
};
const NO_TOOLS = { PATH: folder() };

test("an overlay is built", async () => expect(await rendered("all/prod")).toEqual(["prod/web"]));

test("a list of files needs no kustomize, and anything else says that it does", async () => {
  expect(await rendered("all/base", {}, NO_TOOLS)).toEqual(["/web"]);
  expectFailure(await run("render -c overrides.yaml all/prod", {}, NO_TOOLS), /put kustomize or kubectl on PATH/);
});

test("its configs run in its order, also from a folder", async () => {
  const named = (name) => config({ labels: { last: name } }, "Overrides", { name });
  const files = {
    "app/kustomization.yaml": "{resources: [../all/base], transformers: [z.yaml, ../policy]}",
    "app/z.yaml": named("z"),
    "policy/kustomization.yaml": "resources: [a.yaml]",
    "policy/a.yaml": named("a"),
  };
  expect(parseAll((await run("render app", files, NO_TOOLS)).stdout)).toMatchObject([
    { metadata: { labels: { last: "a" } } },
  ]);
  expectFailure(await run("render -c overrides.yaml app", files), /would never run.*add -c app\/z.yaml/);
  expectFailure(await run("derive all/base app", files), /derive would never run/);
});

test("a plugin is not run, and the error shows the pipe", async () => {
  const files = {
    "app/kustomization.yaml": "{resources: [../all/base], namespace: a, transformers: [o.yaml]}",
    "app/o.yaml": config({}, "Overrides", {
      name: "o",
      annotations: { "config.kubernetes.io/function": "exec: {path: apply-overrides}" },
    }),
  };
  expectFailure(await run("render app", files), /kustomize build --enable-alpha-plugins .* app \| apply-overrides/s);
});

test("a remote base needs --fetch", async () => {
  const files = { "app/kustomization.yaml": "resources: [http://127.0.0.1:1/web.yaml]" };
  expectFailure(await run("render -c overrides.yaml app", files), /remote resource.*--fetch/);
});

test("a subfolder is built too, unless it shares files with another", async () => {
  const files = { "apps/db.yaml": deployment("db"), "apps/web/kustomization.yaml": "resources: [../../all/prod]" };
  expect(await rendered("apps", files)).toEqual(["/db", "prod/web"]);
  expectFailure(await run("render -c overrides.yaml all"), /all\/prod: this kustomization shares .*web.yaml/);
});

test("derive and compare build both sides", async () => {
  expect(parseAll((await run("derive all/base all/prod")).stdout)[0].spec).toEqual({ namespace: { name: "prod" } });
  const { status, stdout } = await run("compare -c overrides.yaml all/prod all/prod");
  expect([status, stdout]).toEqual([0, expect.not.stringContaining("demo")]);
});

test("compile reads a kustomization without the Component that it writes", async () => {
  const cwd = folder({ ...FILES, "all/base/kustomization.yaml": "{resources: [web.yaml], components: [site]}" });
  const compile = (...flags) =>
    cli(["compile", "-c", "overrides.yaml", "all/base", "--to", "all/base/site", ...flags], { cwd });
  expect([(await compile()).status, (await compile("--check")).status]).toEqual([0, 0]);
});

test("compile tries its Component once on a kustomization that is named twice", async () => {
  const { status, stderr } = await run("compile -c overrides.yaml all/prod ./all/prod --to site");
  expect([status, stderr]).toEqual([0, expect.not.stringContaining("not-compilable")]);
});

test.each(["charts", "charts/web"])("a chart under %s is an error that shows the pipe", async (path) => {
  const files = { "charts/web/Chart.yaml": "name: web", "charts/web/templates/web.yaml": deployment("web") };
  expectFailure(
    await run(`render -c overrides.yaml ${path}`, files),
    /helm template NAME charts\/web \| apply-overrides/,
  );
});
