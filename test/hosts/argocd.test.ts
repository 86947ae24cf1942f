import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startArgoCd } from "../rigs/argocd.ts";
import { cli, expectFailure, folder, ok, sharedTest } from "../support/command.ts";
import { exampleFolder } from "../support/examples.ts";
import { WITH_RELEASES } from "../support/hosts.ts";
import { config, configMap, deployment, mainOf, podOf } from "../support/manifests.ts";
import { parse } from "../support/yaml.ts";

const shipped = (name) => join(exampleFolder("argocd"), name);
const scale = config({ workloads: [{ name: "web", replicas: 2 }] });
let argo;
let repository;

beforeAll(async () => {
  repository = folder({
    "base/kustomization.yaml": { resources: ["web.yaml"] },
    "base/web.yaml": deployment("web"),
    "overlay/kustomization.yaml": { resources: ["../base"], namespace: "prod" },
    "overlay/overrides.yaml": scale,
    "vendored/kustomization.yaml": {
      helmCharts: [{ name: "c", releaseName: "store", namespace: "prod", valuesInline: { path: "/metrics" } }],
    },
    "vendored/overrides.yaml": scale,
    "vendored/charts/c/Chart.yaml": { apiVersion: "v2", name: "c", version: "1.0.0" },
    "vendored/charts/c/values.yaml": { path: "/" },
    "vendored/charts/c/templates/web.yaml": deployment("web"),
    "vendored/charts/c/templates/a.yaml":
      "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}\ndata: {{ toJson .Values }}\n",
    "named/prod.yaml": scale,
    "named/web.yaml": deployment("web"),
    "knative/overrides.yaml": config({}, "KnativeEventing"),
    "bad/overrides.yaml": scale.replace("web", "wbe"),
    "bad/web.yaml": deployment("web"),
    "shop/overrides.yaml": config({}),
    "shop/Chart.yaml": { apiVersion: "v2", name: "shop", version: "1.0.0" },
    "shop/values.yaml": { a: "chart", b: "chart", c: "chart", d: "chart" },
    "shop/prod,eu.yaml": { b: "file" },
    "shop/prod.yaml": { b: "file", c: "file", d: "file" },
    "envs/z.yaml": { a: "z", b: "z", c: "z" },
    "envs/a.yaml": { a: "a", b: "a", d: "a" },
    "envs/.hidden.yaml": { e: "hidden" },
    "envs/nested/c.yml": { b: "nested" },
    "envs/destination/d.yaml": { b: "namespace", c: "namespace" },
    "shared.yaml": { c: "root", d: "root" },
    "shop/crds/a.yaml": configMap("from-crds"),
    "shop/templates/a.yaml":
      "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}\ndata: {{ toJson .Values }}\n",
    "shop/templates/test.yaml": configMap("a-test", {}, { annotations: { "helm.sh/hook": "test" } }),
  });
  cpSync(exampleFolder("air-gapped"), join(repository, "examples/air-gapped"), { recursive: true });
  cpSync(join(exampleFolder("helm"), "chart"), join(repository, "chart"), { recursive: true });
  cpSync(join(exampleFolder("helm"), "overrides.yaml"), join(repository, "chart/overrides.yaml"));
  argo = await startArgoCd(shipped("plugin.yaml"), WITH_RELEASES);
});
afterAll(() => argo?.stop());

test("the example Application renders its plain folder", async () => {
  const [operator, ...rest] = await argo.generate(
    repository,
    parse(readFileSync(shipped("application.yaml"), "utf8")).spec.source,
  );
  expect([operator.spec.replicas, mainOf(operator).image, rest.map(({ kind }) => kind)]).toEqual([
    2,
    expect.stringMatching(/^registry.corp/),
    ["ConfigMap"],
  ]);
});

test("a kustomization is discovered and built", async () => {
  expect(await argo.generate(repository, { path: "overlay" })).toMatchObject([
    { metadata: { name: "web", namespace: "prod" }, spec: { replicas: 2 } },
  ]);
});

test("a chart is rendered for the destination namespace", async () => {
  const [operator, made] = await argo.generate(repository, { path: "chart" });
  expect([podOf(operator).volumes.length, operator.metadata.namespace, made.metadata.namespace]).toEqual([
    3,
    "destination",
    "destination",
  ]);
});

sharedTest("a lone Knative resource gives an install, and is not among it", async () => {
  const kinds = (await argo.generate(repository, { path: "knative" })).map(({ kind }) => kind);
  expect([kinds.length > 100, kinds.includes("Job"), kinds.includes("KnativeEventing")]).toEqual([true, true, false]);
});

test("the config parameter names another file, and plugin.env needs $$ for ${NAME}", async () => {
  const env = [{ name: "APPLY_OVERRIDES_SET", value: "registry.default=r.example/$${NAME}:1" }];
  const [web] = await argo.generate(repository, {
    path: "named",
    plugin: { name: "apply-overrides", env, parameters: [{ name: "config", string: "prod.yaml" }] },
  });
  expect([web.spec.replicas, mainOf(web).image]).toEqual([2, "r.example/web:1"]);
});

test("a bad config is the application's error, in our words", async () => {
  await expect(argo.generate(repository, { path: "bad" })).rejects.toThrow(
    /overrides.yaml:6 spec.workloads\[0\]: no workload is named "wbe"/,
  );
});

test.each([false, true])("a Helm application keeps its resources when it moves, with skipping %s", async (skip) => {
  const helm = {
    releaseName: "store",
    valueFiles: ["prod.yaml", "/shared.yaml"],
    values: "d: inline",
    skipCrds: skip,
    skipTests: skip,
  };
  const parameters = Object.entries(helm).map(([name, value]) =>
    Array.isArray(value) ? { name, array: value } : { name, string: String(value) },
  );
  const native = await argo.generate(repository, { path: "shop", helm });
  expect(await argo.generate(repository, { path: "shop", plugin: { name: "apply-overrides", parameters } })).toEqual(
    native,
  );
  expect([native.length, native.find(({ metadata }) => metadata.name === "store").data]).toEqual([
    skip ? 1 : 3,
    { a: "chart", b: "file", c: "root", d: "inline" },
  ]);
});

test.each([
  [["../envs/*.yaml"], { a: "z", e: "hidden" }],
  [["/envs/**/*.y*ml"], { b: "nested", c: "namespace" }],
  [["/envs/**/*.{yaml,yml}"], { b: "z", c: "z" }],
  [["/envs/?.yaml", "/envs/a.yaml"], { a: "a", c: "z" }],
  [["/envs/z.yaml", "/envs/[a-z].yaml", "/envs/z.yaml"], { a: "a", c: "z" }],
  [["/envs/[!a].yaml"], { a: "z", d: "chart" }],
  [["/envs/$ARGOCD_APP_NAMESPACE/*.yaml"], { b: "namespace" }],
  [["../${ARGOCD_APP_SOURCE_PATH}/prod$HOME.yaml"], { b: "file" }],
])("the value files %j are those that Argo CD takes", async (valueFiles, values) => {
  const plugin = { name: "apply-overrides", parameters: [{ name: "valueFiles", array: valueFiles }] };
  const native = await argo.generate(repository, { path: "shop", helm: { valueFiles } });
  expect(await argo.generate(repository, { path: "shop", plugin })).toEqual(native);
  expect(native.find(({ data }) => data?.a).data).toMatchObject(values);
});

test("a kustomization may list a folder of plugins, and a file with @ in its name", async () => {
  const cwd = folder({
    "overrides.yaml": config({}),
    "kustomization.yaml": { transformers: ["plugins"], configMapGenerator: [{ name: "a", files: ["k=logo@2x"] }] },
    "logo@2x": "logo",
    "plugins/kustomization.yaml": { resources: ["t.yaml"] },
    "plugins/t.yaml": {
      apiVersion: "builtin",
      kind: "PrefixTransformer",
      metadata: { name: "t" },
      prefix: "team-",
      fieldSpecs: [{ path: "metadata/name" }],
    },
  });
  expect(await ok("apply-overrides", ["argocd"], { cwd })).toContain("name: team-a-");
});

test("a kustomization's vendored chart is rendered, and overridden", async () => {
  expect(await argo.generate(repository, { path: "vendored" })).toMatchObject([
    { metadata: { name: "store", namespace: "prod" }, data: { path: "/metrics" } },
    { metadata: { name: "web" }, spec: { replicas: 2 } },
  ]);
});

test("a comma in a value file's name starts no second path, and several configs are discovered", async () => {
  const parameters = [{ name: "valueFiles", array: ["prod,eu.yaml"] }];
  expect(
    (await argo.generate(repository, { path: "shop", plugin: { parameters } })).map(({ data }) => data?.b),
  ).toContain("file");
  const [web] = await argo.generate(repository, {
    path: "named",
    plugin: { parameters: [{ name: "config", array: ["prod.yaml"] }] },
  });
  expect(web.spec.replicas).toBe(2);
});

const chart = (values, template) => ({
  "Chart.yaml": { apiVersion: "v2", name: "shop", version: "1.0.0" },
  "values.yaml": values,
  "templates/a.yaml": template,
});

test.each([
  [
    {
      "kustomization.yaml": { resources: ["c.yaml"], transformers: ["overrides.yaml"] },
      "c.yaml": configMap("notes", { a: "Put it in a Secret. All external plugins load later." }),
    },
    /external plugins disabled; unable to load external plugin.*take the config out of the kustomization/,
  ],
  [
    {
      "kustomization.yaml": {
        resources: ["web.yaml"],
        patches: [{ path: "p.yaml" }],
        secretGenerator: [{ name: "s", literals: ["a=failed"] }],
      },
      "web.yaml": deployment("web"),
      "p.yaml": deployment("wbe"),
    },
    /Deployment.v1.apps\/wbe.\[noNs\]/,
  ],
  [
    chart({ app: "shop", note: "a nil pointer", n: 1 }, "{{ .Values.image.tag }}"),
    /shop\/templates\/a.yaml:1:.*<.Values.image.tag>.*nil pointer evaluating interface \{\}.tag/s,
  ],
  [
    chart({ storage: "memory" }, '{{ fail "storage [memory] needs one replica" }}'),
    /storage \[memory\] needs one replica/,
  ],
  [chart({ imagePullSecrets: 5 }, "{{ .Values.imagePullSecrets.name }}"), /<.Values.imagePullSecrets.name>/],
  [chart({ DATABASE_URL: 5 }, "{{ .Values.DATABASE_URL.host }}"), /<.Values.DATABASE_URL.host>/],
  [
    chart({ passwordKey: "password", existingSecret: "database" }, '{{ fail "set database.password" }}'),
    /set database.password/,
  ],
])("a tool's message stays readable: %#", async (files, message) => {
  const failure = await cli(["argocd"], { cwd: folder({ ...files, "overrides.yaml": config({}) }) });
  expectFailure(failure, message);
  expect(failure.stderr).not.toMatch(/\(hidden\)|\\n|--debug/);
});

test.each([
  [
    "a literal",
    { "kustomization.yaml": { secretGenerator: [{ name: "s", literals: ["a=swordfish", "b"] }] } },
    /literal/,
  ],
  [
    "an environment file",
    { "kustomization.yaml": { secretGenerator: [{ name: "s", envs: ["e"] }] }, e: "a=swordfish\na=swordfish\n" },
    /repeats the key/,
  ],
  [
    "a nameless Secret",
    {
      "kustomization.yaml": { resources: ["s.yaml"] },
      "s.yaml": { apiVersion: "v1", kind: "Secret", stringData: { a: "swordfish" } },
    },
    /missing metadata.name/,
  ],
  [
    "a patch",
    { "kustomization.yaml": { patches: [{ patch: "kind: Secret\nstringData:\n  a: swordfish\n" }] } },
    /kustomize build failed/,
  ],
  [
    "a chart's value",
    {
      "Chart.yaml": { apiVersion: "v2", name: "c", version: "1.0.0" },
      "values.yaml": "dsn: swordfish",
      "templates/a.yaml": '{{ fail (print "too short: " .Values.dsn) }}',
    },
    /a.yaml.*too short/,
  ],
  ...[{ env: [{ name: "A", value: "swordfish" }] }, { env: [{ name: "A", value: 47110815 }] }].map((values) => [
    `the variable ${values.env[0].value}`,
    chart(values, '{{ range .Values.env }}{{ fail (print .name " is " .value) }}{{ end }}'),
    /a.yaml.*A is \(hidden\)/,
  ]),
  ["a dump of values", chart({ db: { pin: 12, dsn: "swordfish" } }, "{{ fail (print .Values.db) }}"), /\): \(hidden\)/],
  ["a password in capitals", chart({ password: "swordfish" }, "{{ fail (upper .Values.password) }}"), /\): \(hidden\)/],
  ["a short password", chart({ password: 12 }, "{{ fail (print .Values.password) }}"), /\): \(hidden\)/],
  ["a value that YAML takes for an alias", chart({ a: "*swordfish" }, "a: {{ .Values.a }}"), /unknown anchor/],
  [
    "a subchart's value",
    {
      ...chart({}, "{{ fail .Values.db.dsn }}"),
      "charts/db/Chart.yaml": { apiVersion: "v2", name: "db", version: "1.0.0" },
      "charts/db/values.yaml": { dsn: "swordfish" },
    },
    /\): \(hidden\)/,
  ],
  ["a value in base64", chart({ a: "swordfish" }, "{{ fail (b64enc .Values.a) }}"), /\): \(hidden\)/],
])("a tool's message does not show %s", async (_, files, message) => {
  const failure = await cli(["argocd"], { cwd: folder({ ...files, "overrides.yaml": config({}) }) });
  expectFailure(failure, message);
  expect(failure.stderr).not.toContain("sword");
});

test("Argo CD takes the Eventing example's ignoreDifferences to mean the adapter's count and variables", async () => {
  const [{ jqPathExpressions }] = parse(
    readFileSync(join(exampleFolder("knative-eventing"), "application.yaml"), "utf8"),
  ).spec.ignoreDifferences;
  const env = [
    { name: "K_SINK_TIMEOUT", value: "-1" },
    { name: "OWN", value: "a" },
  ];
  const cwd = folder({
    "cm.yaml": configMap("argocd-cm", {
      "resource.customizations.ignoreDifferences.apps_Deployment": JSON.stringify({ jqPathExpressions }),
    }),
    "d.yaml": deployment("adapter", [{ name: "dispatcher", env }], { spec: { replicas: 0 } }),
  });
  const shown = await ok(
    "argocd",
    ["admin", "settings", "resource-overrides", "ignore-differences", "d.yaml", "--argocd-cm-path=cm.yaml"],
    { cwd },
  );
  expect(shown.match(/^<.*(?:replicas|name).*/gm).map((line) => line.replace(/^[< -]+/, ""))).toEqual([
    "replicas: 0",
    "name: K_SINK_TIMEOUT",
  ]);
});
