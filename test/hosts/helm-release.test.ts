// `compile --into`, on small charts under real Helm and kustomize.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, expectFailure, folder, ok, write } from "../support/command.ts";
import { helmRelease, templateRelease } from "../support/flux.ts";
import { config, configMap, container, deployment, mainOf, resource } from "../support/manifests.ts";
import { parse, parseAll, stream, toText } from "../support/yaml.ts";

const MIRROR = { registry: { mirrors: { "*": "m.example" } } };
const RANDOM = "{{ randAlphaNum 12 | lower }}";
const job = (name, hook) =>
  resource("batch/v1", "Job", name, {
    metadata: hook && { annotations: { "helm.sh/hook": hook } },
    spec: { template: { spec: { restartPolicy: "Never", containers: [container("job")] } } },
  });

/** A chart with the Deployment `web` and any further files, its HelmRelease, and a config. */
function project({ chart, release = helmRelease({}), spec = MIRROR, files } = {}) {
  const cwd = folder({ "release.yaml": release, "c.yaml": config(spec), ...files });
  write(join(cwd, "chart"), {
    "Chart.yaml": { apiVersion: "v2", name: "shop", version: "1.2.3" },
    "templates/web.yaml": deployment("web"),
    ...chart,
  });
  const text = () => readFileSync(join(cwd, "release.yaml"), "utf8");
  const compile = (...flags) => cli(["compile", "-c", "c.yaml", "chart", "--into", "release.yaml", ...flags], { cwd });
  async function install(...flags) {
    const { status, stdout, stderr } = await templateRelease(parse(text()), join(cwd, "chart"), { flags });
    expect(status, stderr).toBe(0);
    return parseAll(stdout);
  }
  return { cwd, text, compile, install };
}

const imagesOf = (resources) =>
  resources.filter(({ spec }) => spec?.template).map((workload) => mainOf(workload).image);

test.each([
  [{}, { namespace: "apps" }, "shop", "apps"],
  [{ targetNamespace: "prod" }, {}, "prod-shop", "prod"],
  [{ targetNamespace: "prod", releaseName: "own" }, { namespace: "apps" }, "own", "prod"],
  // This is the example of Flux's own manual.
  [
    { targetNamespace: "a-very-lengthy-target-namespace" },
    { name: "with-a-nice-object-name" },
    "a-very-lengthy-target-namespace-with-a-n-97af5d7f41f3",
    "a-very-lengthy-target-namespace",
  ],
])("%j under %j is the release %s in %s", async (spec, metadata, name, namespace) => {
  const web = deployment("{{ .Release.Name }}", [container("web")], {
    metadata: { namespace: "{{ .Release.Namespace }}" },
  });
  const { compile, text } = project({ chart: { "templates/web.yaml": web }, release: helmRelease(spec, metadata) });
  await compile();
  expect(parse(text()).spec.postRenderers[0].kustomize.patches.at(-2).target).toMatchObject({ name, namespace });
});

test.each(["\n", "\r\n"])("only our entry changes, and it goes first, with the line end %j", async (lineEnd) => {
  const head = `# mine\napiVersion: v1\nkind: Namespace\nmetadata: {name: apps}\n---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: &app shop,   namespace: apps}
spec:
    releaseName: *app # why
    chart: {spec: {chart: shop}}
    postRenderers:
`;
  const tail = `        # theirs
        - kustomize: {patches: []}
    values: {on: 1.10}
---
kind: Other
apiVersion: v1`;
  const { cwd, compile, text } = project({ release: (head + tail).replaceAll("\n", lineEnd) });
  for (const spec of [MIRROR, { workloads: [{ name: "web", replicas: 2 }] }]) {
    write(cwd, { "c.yaml": config(spec) });
    const before = text();
    expectFailure(await compile("--check"), /stale-file.*release.yaml/);
    expect(text()).toBe(before);
    await compile();
    const [start, end] = [head, tail].map((part) => part.replaceAll("\n", lineEnd));
    expect([text().slice(0, start.length), text().slice(-end.length)]).toEqual([start, end]);
    expect(parseAll(text())[1].spec.postRenderers).toHaveLength(2);
    expect(await compile("--check")).toMatchObject({ status: 0, stderr: "" });
  }
  expect(text()).not.toContain("m.example");
});

test("random values and names are never tested, so the patches fit every rendering", async () => {
  const web = container("web", { args: [`--token=${RANDOM}`, "--image=example.com/acme/helper:1"] });
  const chart = { "templates/web.yaml": deployment("web", [web]), "templates/job.yaml": job(`setup-${RANDOM}`) };
  const { compile, install } = project({ chart });
  await compile();
  expect((await compile("--check")).status).toBe(0);
  const resources = await install();
  expect(imagesOf(resources).sort()).toEqual(["m.example/example.com/acme/job:1", "m.example/example.com/acme/web:1"]);
  expect(JSON.stringify(resources)).toContain("--image=m.example/");
});

test.each([
  ["{{ .Release.Revision }}", "migrate-7"],
  ["r{{ .Release.Revision }}-db", "migrate-r1024-db"],
  ["{{ now | date `2006-01-02` }}", "migrate-2051-07-31"],
  ["{{ now | date `20060102-1504` }}", "migrate-20510731-0900"],
  ["{{ now | unixEpoch }}", "migrate-2574400000"],
])("the Job migrate-%s is patched as %s too", async (suffix, later) => {
  const { cwd, compile, install } = project({
    chart: {
      "charts/db/Chart.yaml": { apiVersion: "v2", name: "db", version: "1.0.0" },
      "charts/db/templates/job.yaml": job(`migrate-${suffix}`),
      "templates/other.yaml": job("migrate-other"),
    },
  });
  await compile();
  expect((await compile("--check")).status).toBe(0);
  write(cwd, { "chart/charts/db/templates/job.yaml": job(later) });
  expect(imagesOf(await install()).map((image) => image.split("/")[0])).toEqual(Array(3).fill("m.example"));
});

test("the revision is never tested, even if the chart refuses an upgrade with no cluster", async () => {
  const web = (revision) => deployment("web", [container("web", { args: [`--revision=${revision}`] })]);
  const { cwd, compile, install } = project({
    chart: {
      "templates/web.yaml": web("{{ .Release.Revision }}"),
      "templates/check.yaml": '{{ if .Release.IsUpgrade }}{{ fail "give the old password" }}{{ end }}',
    },
    spec: { workloads: [{ name: "web", args: [{ container: "web", args: ["--new"] }] }] },
  });
  await compile();
  write(cwd, { "chart/templates/web.yaml": web(2) });
  expect(mainOf((await install())[0]).args).toEqual(["--revision=2", "--new"]);
});

test("what only an upgrade or only an install has is patched too, or removed", async () => {
  const only = (phase, name) => `{{ if .Release.${phase} }}\n${toText(job(name))}{{ end }}`;
  const { compile, install } = project({
    chart: { "templates/a.yaml": only("IsUpgrade", "migrate"), "templates/b.yaml": only("IsInstall", "seed") },
    spec: { ...MIRROR, remove: [{ kind: "Job", name: "seed" }] },
  });
  await compile();
  expect(imagesOf(await install())).toEqual(["m.example/example.com/acme/web:1"]);
  expect(imagesOf(await install("--is-upgrade"))).toEqual([
    "m.example/example.com/acme/web:1",
    "m.example/example.com/acme/job:1",
  ]);
});

test("tests are left out, and may be there, unless Flux runs them", async () => {
  const chart = { "templates/test.yaml": job(`test-${RANDOM}`, "test") };
  for (const [enable, image] of [
    [false, "example.com/acme/job:1"],
    [true, "m.example/example.com/acme/job:1"],
  ]) {
    const release = helmRelease({ test: { enable }, postRenderStrategy: "combined" });
    const { compile, install } = project({ chart, release });
    expect((await compile()).stderr).toMatch(/^info/);
    expect(imagesOf(await install())).toContain(image);
  }
});

test.each([
  [undefined, 1, /^error \[hook-not-patched\].*before 2.9.*Job setup/],
  ["nohooks", 1, /^error \[hook-not-patched\]/],
  ["separate", 0, /^info/],
])("a hook under postRenderStrategy %s", async (postRenderStrategy, status, message) => {
  const chart = { "templates/hook.yaml": job("setup", "pre-install") };
  const { compile } = project({ chart, release: helmRelease({ postRenderStrategy }) });
  expect(await compile()).toMatchObject({ status, stderr: expect.stringMatching(message) });
});

const CRD = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "tanks.acme.io");
const LABELS = { labels: { team: "a" } };
const withImage = (image) => ({ "templates/web.yaml": deployment("web", [{ name: "web", image }]) });

test.each([
  ["an added resource", { spec: { additionalManifests: [{ inline: configMap("new") }] } }, /cannot add a resource/],
  ["a resource beside the config", { files: { "c.yaml": stream(config(MIRROR), configMap("new")) } }, /cannot add/],
  [
    "a change under crds/",
    {
      chart: { "crds/a.yaml": CRD },
      spec: { edits: [{ target: { kind: CRD.kind }, path: "metadata.labels.a", set: "b" }] },
    },
    /under the chart's crds.*show crds.*--set optional=true.*tanks.acme.io/,
  ],
  [
    "a Secret's data",
    {
      chart: { "templates/s.yaml": resource("v1", "Secret", "s", { stringData: { a: "old-password" } }) },
      spec: { edits: [{ target: { kind: "Secret" }, path: "stringData.a", set: "new-password" }] },
    },
    /would put this Secret's data/,
  ],
  ["an image outside allow", { spec: { registry: { allow: ["m.example"] } } }, /image-not-allowed/],
  ["a random value in a write", { chart: withImage(`example.com/a:${RANDOM}`) }, /would freeze this/],
  [
    "a postBuild variable in a write",
    { chart: withImage("example.com/a:{{ .Values.tag }}"), release: helmRelease({ values: { tag: "${TAG}" } }) },
    /would freeze this/,
  ],
  ["valuesFrom", { release: helmRelease({ valuesFrom: [{ kind: "Secret", name: "a" }] }) }, /--values FILE/],
  ["no namespace", { release: helmRelease({}, {}) }, /metadata.namespace/],
  ["a variable as the namespace", { release: helmRelease({ targetNamespace: "${NS}" }) }, /cannot be a variable/],
  ["an encrypted file", { release: { ...helmRelease({}), sops: {} } }, /SOPS/],
  ["no HelmRelease", { release: configMap("a") }, /holds no HelmRelease/],
  ["two HelmReleases", { release: stream(helmRelease({}), helmRelease({}, { name: "b" })) }, /pick one with --name/],
  [
    "another version of the chart",
    {
      release: helmRelease({
        chart: { spec: { chart: "shop", version: "1.3.0", sourceRef: { kind: "HelmRepository" } } },
      }),
    },
    /Flux installs 1.3.0, but the chart that you named is 1.2.3/,
  ],
  [
    "a chart that fails",
    { chart: { "templates/a.yaml": '{{ fail "set a host" }}' } },
    /helm template failed.*set a host/,
  ],
])("%s is an error, and the file stays", async (_, given, message) => {
  const { compile, text } = project(given);
  const before = text();
  const result = await compile();
  expectFailure(result, message);
  expect([text(), result.stderr.includes("-password")]).toEqual([before, false]);
});

test("the line that the error prints makes labels spare crds/", async () => {
  const chart = { "crds/a.yaml": CRD };
  const { stderr } = await project({ chart, spec: LABELS }).compile();
  const [line] = parseAll(/to the config's spec: (.*\})/.exec(stderr)[1]);
  const { compile, text } = project({ chart, spec: { ...LABELS, ...line } });
  expect(await compile()).toMatchObject({ status: 0 });
  expect(text()).toContain("team");
});

test("CRDs that Flux skips are no obstacle, and --name picks a release from an archive's file", async () => {
  const release = stream(helmRelease({}, { name: "b" }), helmRelease({ install: { crds: "Skip" } }));
  const { cwd, text } = project({ chart: { "crds/a.yaml": CRD }, spec: LABELS, release });
  await ok("helm", ["package", "chart"], { cwd });
  await ok(
    "apply-overrides",
    ["compile", "-c", "c.yaml", "shop-1.2.3.tgz", "--into", "release.yaml", "--name", "shop"],
    { cwd },
  );
  expect(parseAll(text()).map(({ spec }) => spec.postRenderers?.length)).toEqual([undefined, 1]);
});

test("--values lies under spec.values, and the cluster's versions reach Helm", async () => {
  const args = [
    "{{ .Values.a }}",
    "{{ .Values.b }}",
    "{{ .Capabilities.KubeVersion.Minor }}",
    "{{ .Capabilities.APIVersions.Has `x.io/v1` }}",
  ];
  const { compile, text } = project({
    chart: { "templates/web.yaml": deployment("web", [container("web", { args })]) },
    release: helmRelease({ values: { b: "inline" }, valuesFrom: [{ kind: "ConfigMap", name: "a" }] }),
    spec: { workloads: [{ name: "web", args: [{ container: "web", args: ["--new"] }] }] },
    files: { "v.yaml": { a: "from-a-map", b: "file" } },
  });
  await compile("--values", "v.yaml", "--kube-version", "1.31.0", "--api-versions", "x.io/v1");
  expect(text()).toContain('[from-a-map, inline, "31", "true"]');
});

describe("values from a Secret", () => {
  const NEW_FLAG = { workloads: [{ name: "web", args: [{ container: "web", args: ["--level=debug"] }] }] };
  const IN_TEXT = { edits: [{ target: { kind: "ConfigMap" }, path: 'data["a.yaml"].level', set: "debug" }] };
  const release = helmRelease({ valuesFrom: [{ kind: "Secret", name: "a" }] });
  /** The chart prints the expression in a flag of `web`, and in the text of a ConfigMap. */
  const printing = (expression, values, spec, more = {}) =>
    project({
      release,
      spec,
      files: { "v.yaml": values },
      chart: {
        "templates/web.yaml": toText(
          deployment("web", [container("web", { args: ["--level=info", "FLAG", "--last"] })]),
        ).replace("FLAG", `{{ print "--x=" (${expression}) | quote }}`),
        "templates/c.yaml": `${toText(configMap("c"))}data:\n  a.yaml: |\n    level: info\n    x: {{ ${expression} | quote }}\n`,
        ...more,
      },
    });
  const CASES = [
    ["dollar signs", ".Values.a", { a: "pa$$word${X}" }],
    ["backslashes", ".Values.a", { a: "pa\\ss\\word" }],
    ["no letter", ".Values.a", { a: "$$%!" }],
    ["base64", "b64enc .Values.a", { a: "swordfish" }],
    ["a value that the chart decodes", "b64dec .Values.a", { a: btoa("swordfish") }],
    ["a hash", "sha256sum .Values.a", { a: "swordfish" }],
    ["a list named env", "(first .Values.env).value", { env: [{ name: "A", value: "swordfish" }] }],
    ["a name in a list", "(first .Values.users).name", { users: [{ name: "swordfish" }] }],
    ["a number", ".Values.pin", { pin: 4711 }],
    ["one letter", ".Values.a", { a: "q" }],
    [
      "a text that the chart parses",
      "(fromYaml .Values.a).login | required `none` | b64enc",
      { a: "login: swordfish" },
    ],
    [
      "a value that the chart checks",
      'ternary .Values.a "" (hasPrefix "key-" .Values.a) | required `bad`',
      { a: "key-swordfish" },
    ],
  ];

  test.each(CASES)("with %s are not tested, and the patches fit", async (_, expression, values) => {
    const { cwd, compile, text, install } = printing(expression, values, NEW_FLAG);
    expect(await compile("--values", "v.yaml")).toMatchObject({ status: 0, stderr: expect.stringMatching(/^info/) });
    expect(text()).not.toContain("--x=");
    expect(text()).toContain("--level=info");
    const web = (await install("--values", join(cwd, "v.yaml"))).find(({ kind }) => kind === "Deployment");
    expect(mainOf(web).args).toEqual(["--level=debug", expect.stringMatching(/^--x=./), "--last"]);
  });

  test.each(CASES)("with %s are not written", async (_, expression, values) => {
    const { compile, text } = printing(expression, values, IN_TEXT);
    const before = text();
    expectFailure(
      await compile("--values", "v.yaml"),
      /^error \[secret-in-file\](?!.*swordfish).*accept: .*ConfigMap/s,
    );
    expect(text()).toBe(before);
  });

  test("are written if the user says so", async () => {
    const accept = [{ code: "secret-in-file", target: { kind: "ConfigMap", name: "c" } }];
    for (const [spec, flags] of [
      [{ ...IN_TEXT, accept }, []],
      [IN_TEXT, ["--no-strict"]],
    ]) {
      const { compile, text } = printing(".Values.a", { a: "no-secret" }, spec);
      expect((await compile("--values", "v.yaml", ...flags)).status).toBe(0);
      expect(text()).toContain("no-secret");
    }
  });

  test("that switch a part on, name the resources or pass allow stop nothing, and hide no other secret", async () => {
    const values = { mode: "cluster", fullnameOverride: "shop", host: "r.example", a: "swordfish" };
    const api = deployment("{{ .Values.fullnameOverride }}-api", [{ name: "api", image: "{{ .Values.host }}/api:1" }]);
    const more = { "templates/api.yaml": `{{ if eq .Values.mode "cluster" }}\n${toText(api)}{{ end }}` };
    const spec = {
      registry: { allow: ["r.example", "example.com"] },
      workloads: [...NEW_FLAG.workloads, { name: "shop-api", replicas: 2 }],
    };
    const { compile, text } = printing("sha1sum .Values.a", values, spec, more);
    expect(await compile("--values", "v.yaml")).toMatchObject({ status: 0, stderr: expect.stringMatching(/^info/) });
    expect(text()).toContain("shop-api");
    expect(text()).not.toContain("--x=");
  });

  test("leave no hash in a name", async () => {
    const more = { "templates/job.yaml": job("setup-{{ sha256sum .Values.a | trunc 8 }}") };
    const { compile, text } = printing(".Values.a", { a: "swordfish" }, MIRROR, more);
    expect(await compile("--values", "v.yaml")).toMatchObject({ status: 0, stderr: expect.stringMatching(/^info/) });
    expect(text()).toContain("setup-[^-]{8}");
  });
});

test("another post-renderer must come later, and is told when it loses its image", async () => {
  const images = [{ name: "example.com/acme/web", newTag: "2" }];
  const { cwd, compile, text } = project({ release: helmRelease({ postRenderers: [{ kustomize: { images } }] }) });
  expectFailure(await compile(), /no-effect.*no longer finds example.com\/acme\/web/);
  expect((await compile("--no-strict")).status).toBe(0);
  write(cwd, { "release.yaml": helmRelease({ postRenderers: parse(text()).spec.postRenderers.reverse() }) });
  expectFailure(await compile(), /move it to the top/);
});
