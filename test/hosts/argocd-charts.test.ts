// The charts of an Argo CD application, with the real kustomize and Helm: what they render, and what they may reach.

import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, expectFailure, folder, ok, write } from "../support/command.ts";
import { config, configMap } from "../support/manifests.ts";
import { serve } from "../support/server.ts";
import { parseAll, toText } from "../support/yaml.ts";

const OUTSIDE = /is outside the repository/;
const ONLINE = { APPLY_OVERRIDES_FETCH: "1" };
const TEMPLATE = `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
data: {level: {{ .Values.level }}, kube: {{ .Capabilities.KubeVersion.Version }}, api: "{{ .Capabilities.APIVersions.Has "x/v1" }}"}
`;
const ONLY_INFO = { properties: { level: { enum: ["info"] } } };

const under = (path, files) =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [join(path, name), content]));
const chart = (files, name = "c") => ({
  "Chart.yaml": { apiVersion: "v2", name, version: "1.0.0" },
  "values.yaml": { level: "info" },
  "templates/a.yaml": TEMPLATE,
  ...files,
});
const listing = (fields, helmGlobals) => ({ helmGlobals, helmCharts: [{ name: "c", releaseName: "r", ...fields }] });
const vendored = (fields, files) => ({ "kustomization.yaml": listing(fields), ...under("charts/c", chart(files)) });

/** The application is `repo/app`, and `outside` is no part of the repository. */
function application(files) {
  const root = folder({
    ...under("outside/c", chart()),
    ...under("repo/app", { "overrides.yaml": config({}), ...files }),
  });
  const cwd = join(root, "repo/app");
  const generate = (env) => cli(["argocd"], { cwd, env: { ARGOCD_APP_SOURCE_PATH: "app", ...env } });
  async function data(env) {
    const { status, stdout, stderr } = await generate(env);
    expect(status, stderr).toBe(0);
    return parseAll(stdout)[0].data;
  }
  return { root, cwd, generate, data };
}

async function archive(files) {
  const cwd = folder(under("source", files));
  await ok("tar", ["czf", "a.tgz", "source"], { cwd });
  return readFileSync(join(cwd, "a.tgz"));
}

async function chartRepository(files) {
  const index = { apiVersion: "v1", entries: { c: [{ ...chart()["Chart.yaml"], urls: ["c.tgz"] }] } };
  const bodies = { "/index.yaml": toText(index), "/c.tgz": await archive(chart(files)) };
  return serve((path) => bodies[path]);
}

test.each([
  { releaseName: undefined },
  { namespace: "shop", includeCRDs: true, skipTests: true, kubeVersion: "1.31.0", apiVersions: ["w/v1", "x/v1"] },
  { skipHooks: true, valuesFile: "a.yaml", valuesInline: { level: "inline", resources: [1], path: "/" } },
  { releaseName: undefined, nameTemplate: "named", additionalValuesFiles: ["a.yaml"] },
])("a vendored chart with %j gives what kustomize gives", async (fields) => {
  const hook = (name) => configMap(name, {}, { annotations: { "helm.sh/hook": name } });
  const extras = {
    "crds/a.yaml": configMap("crd"),
    "templates/t.yaml": hook("test"),
    "templates/h.yaml": hook("pre-install"),
  };
  const { cwd, generate } = application({ ...vendored(fields, extras), "a.yaml": { level: "file" } });
  expect(parseAll((await generate()).stdout)).toEqual(
    parseAll(await ok("kustomize", ["build", "--enable-helm"], { cwd })),
  );
});

test("the cluster's versions win, as under Argo CD", async () => {
  const env = { KUBE_VERSION: "1.33.1", KUBE_API_VERSIONS: "v1,x/v1" };
  expect(await application(vendored({ kubeVersion: "1.31.0" })).data(env)).toMatchObject({
    kube: "v1.33.1",
    api: "true",
  });
});

test("a chart's error hides its values", async () => {
  const template = { "templates/a.yaml": '{{ fail (print "too short: " .Values.dsn) }}' };
  const failure = await application(vendored({ valuesInline: { dsn: "swordfish" }, debug: true }, template)).generate();
  expectFailure(failure, /a.yaml.*too short: \(hidden\)$/m);
  expect(failure.stderr).not.toContain("sword");
});

test("so does kustomize's error about what a chart has rendered", async () => {
  const nameless = {
    "templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {annotations: {a: {{ .Values.dsn }}}}",
  };
  const failure = await application(vendored({ valuesInline: { dsn: "swordfish" } }, nameless)).generate();
  expectFailure(failure, /missing metadata.name/);
  expect(failure.stderr).not.toContain("sword");
});

test.each([
  ["a chart", chart()],
  ["a kustomization", vendored()],
])("a policy beside %s is not passed over", async (_, files) => {
  const policy = config({ labels: { team: "a" } }, "Overrides", { name: "policy" });
  const { generate } = application({ ...files, "policy.yaml": policy });
  expectFailure(await generate(), /list policy.yaml in the plugin parameter "config"/);
  const ARGOCD_APP_PARAMETERS = JSON.stringify([{ name: "config", array: ["overrides.yaml", "policy.yaml"] }]);
  expect(parseAll((await generate({ ARGOCD_APP_PARAMETERS })).stdout)).toMatchObject([
    { metadata: { labels: { team: "a" } } },
  ]);
});

describe("a remote chart", () => {
  test("is pulled only where the sidecar allows it, and the error says how to vendor it", async () => {
    const { url, requests } = await chartRepository();
    const files = { "kustomization.yaml": listing({ repo: url, version: "1.0.0" }) };
    const { cwd, generate, data } = application(files);
    const failure = await generate({ ARGOCD_ENV_APPLY_OVERRIDES_FETCH: "1" });
    expectFailure(failure, /the chart c is not vendored/);
    expect(requests).toEqual([]);
    expect(await application(files).data(ONLINE)).toMatchObject({ level: "info" });

    await ok("sh", ["-c", /helm pull [^;]+/.exec(failure.stderr)[0]], { cwd, env: { HELM_CACHE_HOME: folder() } });
    requests.length = 0;
    expect([(await data()).level, requests]).toEqual(["info", []]);
  });

  test("cannot have its schema read a file", async () => {
    const $ref = `file://${folder({ "schema.json": '{"not": {}}' })}/schema.json`;
    const { url } = await chartRepository({ "values.schema.json": JSON.stringify({ $ref }) });
    const { data } = application({ "kustomization.yaml": listing({ repo: url }) });
    expect(await data(ONLINE)).toMatchObject({ level: "info" });
  });

  test("is not written into a folder that the sidecar shares", async () => {
    const [{ url }, shared] = [await chartRepository(), folder()];
    const { generate } = application({ "kustomization.yaml": listing({ repo: url }, { chartHome: shared }) });
    expectFailure(await generate({ ...ONLINE, APPLY_OVERRIDES_ROOTS: shared }), OUTSIDE);
    expect(readdirSync(shared)).toEqual([]);
  });

  test("is in no file:// repository", async () => {
    const { generate } = application({ "kustomization.yaml": listing({ repo: `file://${folder()}` }) });
    expectFailure(await generate(ONLINE), /is no http, https or oci URL/);
  });

  test("is no excuse for values at a URL", async () => {
    const { url, requests } = await serve(() => "level: remote");
    for (const fields of [{ valuesFile: url }, { additionalValuesFiles: [url] }])
      expectFailure(await application(vendored(fields)).generate(), /names a remote resource/);
    expect(requests).toEqual([]);
  });
});

describe.each([
  ["the application", ".", "../../outside", {}],
  ["a base", "part", "../../../outside", { "kustomization.yaml": { resources: ["part"] } }],
  ["a component", "part", "../../../outside", { "kustomization.yaml": { components: ["part"] } }],
])("a chart of %s", (role, place, outside, parent) => {
  const kind = role === "a component" ? "Component" : "Kustomization";
  const withKustomization = (fields, files) =>
    application({ ...parent, ...under(place, { ...vendored({}, files), "kustomization.yaml": { kind, ...fields } }) });
  const values = `${outside}/c/values.yaml`;
  const generator = { apiVersion: "builtin", kind: "HelmChartInflationGenerator", metadata: { name: "g" }, name: "c" };

  test.concurrent.each([
    ["chartHome", listing({ valuesFile: "charts/c/values.yaml" }, { chartHome: outside }), OUTSIDE],
    ["a chartHome that does not exist", listing({}, { CHARTHOME: `${outside}/none` }), OUTSIDE],
    ["valuesFile", listing({ valuesFile: values }), OUTSIDE],
    ["additionalValuesFiles", listing({ additionalValuesFiles: [values] }), OUTSIDE],
    ["its name", listing({ name: `../${outside}/c` }), /name holds a "\/"/],
    ["its version", listing({ repo: "file:///none", version: `1/../../${outside}` }), OUTSIDE],
    ["the old chartHome", { helmChartInflationGenerator: [{ chartName: "c", chartHome: outside }] }, OUTSIDE],
    ["the old values", { helmChartInflationGenerator: [{ chartName: "c", values }] }, OUTSIDE],
    ["a generator's config", { generators: [toText({ ...generator, chartHome: outside })] }, OUTSIDE],
  ])("does not leave the repository by %s", async (_, fields, message) =>
    expectFailure(await withKustomization(fields).generate(), message),
  );

  test.concurrent.each([
    ["charts/linked", "c", "linked"],
    ["charts/c/templates/b.yaml", "c/templates/a.yaml", "c"],
  ])("does not leave it by the link %s", async (link, target, name) => {
    const { root, cwd, generate } = withKustomization(listing({ name }));
    symlinkSync(join(root, "outside", target), join(cwd, place, link));
    expectFailure(await generate(), OUTSIDE);
  });
});

test.each([
  [{ releaseName: "--dependency-update" }, /start with '?"?-/],
  [{ releaseName: "--namespace" }, /start with '?"?-/],
  [{ releaseName: undefined, nameTemplate: '{{ env "HOME" }}' }, /takes at most 53/],
])("%j does not reach Helm", async (fields, message) =>
  expectFailure(await application(vendored(fields)).generate(), message),
);

test("a file:// dependency is not followed", async () => {
  const dependencies = [{ name: "d", version: "1.0.0", repository: `file://${folder(chart({}, "d"))}` }];
  const { generate } = application(vendored({}, { "Chart.yaml": { ...chart()["Chart.yaml"], dependencies } }));
  expectFailure(await generate(ONLINE), /missing in charts\/ directory: d/);
});

test("configHome is neither written nor read", async () => {
  const { url } = await chartRepository();
  const home = folder();
  await application({ "kustomization.yaml": listing({ repo: url }, { configHome: home }) }).data(ONLINE);
  expect(readdirSync(home)).toEqual([]);

  const downloaders = [{ command: "get", protocols: ["own"] }];
  write(home, under(".data/plugins/p", { "plugin.yaml": { name: "p", version: "1.0.0", downloaders } }));
  write(home, { ".data/plugins/p/get": `#!/bin/sh\ntouch ${home}/ran\n` });
  chmodSync(join(home, ".data/plugins/p/get"), 0o755);
  const entries = { c: [{ ...chart()["Chart.yaml"], urls: ["own://c/c.tgz"] }] };
  const own = await serve(() => toText({ apiVersion: "v1", entries }));
  const { generate } = application({ "kustomization.yaml": listing({ repo: own.url }, { configHome: home }) });
  expectFailure(await generate(ONLINE), /helm pull failed.*own/);
  expect(existsSync(join(home, "ran"))).toBe(false);
});

describe.each([
  ["a chart", async (files) => chart(files)],
  ["a vendored chart", async (files) => vendored({}, files)],
  ["a packed subchart", async (files) => ({ ...chart(), "charts/d.tgz": await archive(chart(files, "d")) })],
])("the schema of %s", (_, filesOf) => {
  const withSchema = async (text) =>
    application(
      await filesOf({
        "values.yaml": "level: bad",
        "templates/a.yaml": toText(configMap("a")),
        "values.schema.json": text,
      }),
    );

  test("is applied where it names no other file", async () => {
    const schema = { $schema: "http://json-schema.org/draft-07/schema#", $ref: "#/$defs/a", $defs: { a: ONLY_INFO } };
    expectFailure(await (await withSchema(JSON.stringify(schema))).generate(), /level.*must be/);
  });

  test.each(["$ref", "\\u0024ref", "$schema"])("is left out where %s names one", async (key) => {
    const { url, requests } = await serve(() => JSON.stringify(ONLY_INFO));
    for (const target of [url, `file://${folder({ a: JSON.stringify(ONLY_INFO) })}/a`]) {
      const { status, stderr } = await (await withSchema(`{"${key}": "${target}"}`)).generate(ONLINE);
      expect([status, requests], stderr).toEqual([0, []]);
    }
  });
});
