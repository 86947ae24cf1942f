// `compile --into` renders the chart that Flux would, with the values that Flux would.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, expectFailure, folder, ok, write } from "../support/command.ts";
import { helmRelease, templateRelease } from "../support/flux.ts";
import { config, container, deployment, mainOf, resource } from "../support/manifests.ts";
import { parse, parseAll, stream, toText } from "../support/yaml.ts";

const CHART = { apiVersion: "v2", name: "shop", version: "1.2.3" };
const NEW_FLAG = { workloads: [{ name: "*", args: [{ container: "web", args: ["--new"] }] }] };
const FROM_OCI = { chartRef: { kind: "OCIRepository", name: "shop" } };
const fromRepository = (spec) => ({
  chart: { spec: { chart: "shop", version: "1.2.3", sourceRef: { kind: "HelmRepository" }, ...spec } },
});
const source = (kind, spec) => resource("source.toolkit.fluxcd.io/v1", kind, "shop", { spec });

/** The chart prints each expression as a flag, and the config adds one, so the guards show what the chart was given. */
function project(release, { prints = [], name = "web", files } = {}) {
  const args = prints.map((expression) => `--is={{ ${expression} }}`);
  const cwd = folder({
    "c.yaml": config(NEW_FLAG),
    "release.yaml": release,
    "chart/Chart.yaml": CHART,
    "chart/templates/web.yaml": deployment(name, [container("web", { args })]),
    ...files,
  });
  const text = () => readFileSync(join(cwd, "release.yaml"), "utf8");
  const compile = (...flags) => cli(["compile", "-c", "c.yaml", "chart", "--into", "release.yaml", ...flags], { cwd });
  async function guarded(...flags) {
    const { status, stderr } = await compile(...flags);
    expect(status, stderr).toBe(0);
    return [...new Set(text().match(/(?<=--is=)[\w.]+/g))];
  }
  return { cwd, text, compile, guarded };
}

describe("the chart's version", () => {
  test("is in no guard and no name under a chartRef, where Flux adds a digest", async () => {
    const name = "web-{{ regexReplaceAll `[.+]` .Chart.Version `-` }}";
    const { cwd, text, guarded } = project(helmRelease(FROM_OCI), { name, prints: [".Chart.Version", ".Chart.Name"] });
    expect(await guarded()).toEqual(["shop"]);
    write(cwd, { "chart/Chart.yaml": { ...CHART, version: "1.2.3+9f86d081884c" } });
    const { stdout, stderr } = await templateRelease(parse(text()), join(cwd, "chart"));
    expect(mainOf(parseAll(stdout)[0]).args, stderr).toEqual(["--is=1.2.3+9f86d081884c", "--is=shop", "--new"]);
  });

  test.each([
    [{}, ["1.2.3"]],
    [{ reconcileStrategy: "Revision" }, []],
    [{ valuesFiles: ["./values.yaml"] }, []],
  ])("under %j is guarded as %j", async (spec, expected) => {
    const { guarded } = project(helmRelease(fromRepository(spec)), { prints: [".Chart.Version"] });
    expect(await guarded()).toEqual(expected);
  });

  test.each([
    ["OCIRepository", { ref: { tag: "9.9.9" } }, /Flux installs 9.9.9, but the chart that you named is 1.2.3/],
    ["OCIRepository", { ref: { tag: "1.2.3", semver: "1.x" } }, /by "1.x".*pin it: semver: 1.2.3/],
    ["OCIRepository", {}, /the newest version.*pin it: tag: 1.2.3/],
    ["HelmChart", fromRepository({ version: "v2.0.0" }).chart.spec, /Flux installs v2.0.0/],
  ])("is read from the %s in the next file, with %j", async (kind, spec, message) => {
    const files = { "source.yaml": source(kind, spec), "broken.yaml": "source.toolkit.fluxcd.io: [" };
    expectFailure(await project(helmRelease({ chartRef: { kind, name: "shop" } }), { files }).compile(), message);
  });

  test.each([{ tag: "1.2.3_build.1" }, { digest: `sha256:${"1f".repeat(32)}` }])("is pinned by %j", async (ref) => {
    const { compile } = project(stream(source("OCIRepository", { ref }), helmRelease(FROM_OCI)));
    expect(await compile()).toMatchObject({ status: 0 });
  });

  test("may be a range only with the accept entry that the stop prints", async () => {
    const { cwd, compile } = project(helmRelease(fromRepository({ version: ">=1.0.0" })));
    const stopped = await compile();
    expectFailure(stopped, /version-mismatch.*pin it: version: 1.2.3/);
    write(cwd, { "c.yaml": config({ ...NEW_FLAG, ...parse(/accept: .*/.exec(stopped.stderr)[0]) }) });
    expect(await compile()).toMatchObject({ status: 0 });
  });
});

describe("the values", () => {
  test("hold a bare off as text, as kustomize hands it on", async () => {
    const release = toText(helmRelease({ values: "VALUES" })).replace("VALUES", "{a: off, on: [Y, False]}");
    const { guarded } = project(release, { prints: [".Values.a", "first .Values.on", "last .Values.on"] });
    expect(await guarded()).toEqual(["off", "Y", "false"]);
  });

  test("of a targetPath win over spec.values, and stay secret if they are a Secret's", async () => {
    const release = (kind) =>
      helmRelease({
        values: { "a.b": "inline", list: [{ name: "kept", value: "inline" }] },
        valuesFrom: ["a\\.b", "list[0].value"].map((targetPath) => ({ kind, name: "a", targetPath })),
      });
    const given = {
      prints: ["get .Values `a.b`", "(first .Values.list).name", "(first .Values.list).value"],
      files: { "v.yaml": { "a.b": "one", list: [{ value: "two" }] }, "none.yaml": "{}" },
    };
    const open = project(release("ConfigMap"), given);
    expectFailure(await open.compile("--values", "none.yaml"), /--values has nothing at a\\\.b/);
    expect(await open.guarded("--values", "v.yaml")).toEqual(["one", "kept", "two"]);
    expect(await project(release("Secret"), given).guarded("--values", "v.yaml")).toEqual(["kept"]);
  });

  test.each([
    [["prod.yaml"], ["none", "prod"]],
    [
      ["values.yaml", "prod.yaml"],
      ["own", "prod"],
    ],
  ])("of the valuesFiles %j are %j", async (valuesFiles, expected) => {
    const { compile, guarded } = project(helmRelease(fromRepository({ valuesFiles })), {
      prints: [".Values.a | default `none`", ".Values.b"],
      files: { "chart/values.yaml": { a: "own" }, "chart/prod.yaml": { b: "prod" } },
    });
    expectFailure(await compile(), /gets prod.yaml as valuesFiles/);
    expect(await guarded("--values", "chart/prod.yaml")).toEqual(expected);
  });

  test("keep a last line of 4096 bytes, which Helm 4 would drop", async () => {
    const line = (key) => JSON.stringify({ [key]: "x".repeat(4096 - '{"a":""}'.length) });
    const valuesFrom = [{ kind: "ConfigMap", name: "a" }];
    const prints = ["len .Values.a"];
    expect(await project(helmRelease({ values: JSON.parse(line("a")) }), { prints }).guarded()).toEqual(["4088"]);
    const fromFile = project(helmRelease({ valuesFrom }), { prints, files: { "v.yaml": line("a") } });
    expect(await fromFile.guarded("--values", "v.yaml")).toEqual(["4088"]);
  });

  test("keep their variables where a label switches substitution off", async () => {
    const metadata = { namespace: "apps", labels: { "kustomize.toolkit.fluxcd.io/substitute": "disabled" } };
    const release = helmRelease({ values: { a: "${HOME}" } }, metadata);
    expect(await project(release, { prints: ["len .Values.a"] }).guarded()).toEqual(["7"]);
  });
});

describe("an overlay's patch", () => {
  const patch = (spec) => ({ ...helmRelease({}, {}), spec });
  function overlay(written, base = {}) {
    const files = {
      "base/kustomization.yaml": { resources: ["release.yaml"] },
      "base/release.yaml": helmRelease({ values: { a: "base" }, ...base }, {}),
      "kustomization.yaml": {
        resources: ["base"],
        namespace: "prod",
        namePrefix: "eu-",
        patches: [{ path: "./release.yaml" }],
      },
    };
    const given = project(written, { prints: [".Values.a", ".Values.b", ".Release.Namespace"], files });
    const build = async () => write(given.cwd, { "built.yaml": await ok("kustomize", ["build"], { cwd: given.cwd }) });
    return { ...given, build };
  }

  test("is compiled from what kustomize builds, and stays fresh once that holds the patches", async () => {
    const { compile, guarded, build } = overlay(patch({ values: { b: "overlay" } }));
    expectFailure(await compile(), /only a part of a HelmRelease.*--release FILE/);
    await build();
    expect(await guarded("--release", "built.yaml")).toEqual(["base", "overlay", "prod"]);
    await build();
    expect(await compile("--release", "built.yaml", "--check")).toMatchObject({ status: 0 });
  });

  test("that names the chart is known by its kustomization", async () => {
    expectFailure(await overlay(helmRelease({})).compile(), /only a part of a HelmRelease/);
  });

  test("does not lose the post-renderers of its base", async () => {
    const { compile, build } = overlay(patch({ interval: "1h" }), { postRenderers: [{ kustomize: { patches: [] } }] });
    await build();
    expectFailure(await compile("--release", "built.yaml"), /copy the base's post-renderers/);
  });
});

describe("the kustomization that lists the HelmRelease", () => {
  const prints = [".Values.a", ".Release.Namespace", ".Release.Name | replace `-` `_`"];
  const release = (name, namespace) => helmRelease({ values: { a: "own" } }, { name, namespace });
  const listed = (fields, files) =>
    project(release("shop", "apps"), {
      prints,
      files: { "kustomization.yaml": { resources: ["./release.yaml"], ...fields }, ...files },
    });
  const patch = JSON.stringify([{ op: "replace", path: "/spec/values/a", value: "patched" }]);

  test.each([
    [{ namespace: "prod" }, ["own", "prod", "shop"]],
    [{ namePrefix: "eu-", resources: ["cart.yaml", "release.yaml"] }, ["own", "apps", "eu_shop"]],
    [{ patches: [{ target: { kind: "HelmRelease" }, patch }] }, ["patched", "apps", "shop"]],
    [{ components: ["move"] }, ["own", "moved", "shop"]],
    [{ components: ["not-yet-compiled"] }, ["own", "apps", "shop"]],
  ])("with %j gives the chart %j", async (fields, expected) => {
    const { compile, guarded } = listed(fields, {
      "cart.yaml": release("cart", "apps"),
      "move/kustomization.yaml": { kind: "Component", namespace: "moved" },
    });
    expect(await guarded()).toEqual(expected);
    expect(await compile("--check")).toMatchObject({ status: 0 });
  });

  test("may not put its own post-renderers in the place of ours", async () => {
    const patches = [
      { patch: toText(helmRelease({ postRenderers: [{ kustomize: {} }] }, { name: "shop", namespace: "apps" })) },
    ];
    expectFailure(await listed({ patches }).compile(), /would drop ours; name that patch in --into/);
  });

  test("has to build only if it may change the release, and --release stands in for it", async () => {
    const resources = ["release.yaml", "missing.yaml"];
    expect(await listed({ resources, namespace: "apps" }).guarded()).toEqual(["own", "apps", "shop"]);
    const { compile, guarded } = listed({ resources, namespace: "prod" }, { "built.yaml": release("shop", "prod") });
    expectFailure(await compile(), /may change the HelmRelease.*--release FILE/s);
    expect(await guarded("--release", "built.yaml")).toEqual(["own", "prod", "shop"]);
  });

  test("may build namesakes, which only their namespace tells apart", async () => {
    const built = (...namespaces) => stream(...namespaces.map((namespace) => release("shop", namespace)));
    const { compile, guarded } = listed({}, { "both.yaml": built("dev", "apps"), "moved.yaml": built("dev", "prod") });
    expect(await guarded("--release", "both.yaml")).toEqual(["own", "apps", "shop"]);
    expectFailure(await compile("--release", "moved.yaml"), /any of dev\/shop.*prod\/shop.*only the right one/);
  });
});

describe("a hook", () => {
  const account = (hook) =>
    resource("v1", "ServiceAccount", "web", { metadata: hook && { annotations: { "helm.sh/hook": hook } } });
  const LABELS = config({ labels: { team: "a" } });

  test("that runs after an install, and as a test too, is patched", async () => {
    const files = { "c.yaml": LABELS, "chart/templates/hook.yaml": account("post-install,test") };
    const { cwd, text, compile } = project(helmRelease({ postRenderStrategy: "combined" }), { files });
    await compile();
    const { stdout } = await templateRelease(parse(text()), join(cwd, "chart"));
    expect(parseAll(stdout).find(({ kind }) => kind === "ServiceAccount").metadata.labels).toEqual({ team: "a" });
  });

  test("with the name of a resource needs the strategy separate, and then gets its own patch", async () => {
    const hook = { ...account("pre-install"), imagePullSecrets: [{ name: "old" }] };
    const edits = [{ target: { kind: "ServiceAccount" }, path: "imagePullSecrets", set: [{ name: "new" }] }];
    const files = { "c.yaml": config({ edits }), "chart/templates/accounts.yaml": stream(hook, account()) };
    const combined = project(helmRelease({ postRenderStrategy: "combined" }), { files });
    expectFailure(await combined.compile(), /set spec.postRenderStrategy: separate/);
    const { text, compile } = project(helmRelease({ postRenderStrategy: "separate" }), { files });
    expect(await compile()).toMatchObject({ status: 0 });
    const [{ kustomize }] = parse(text()).spec.postRenderers;
    for (const given of [hook, account()]) {
      const cwd = folder({ "a.yaml": given, "kustomization.yaml": { resources: ["a.yaml"], ...kustomize } });
      expect(parse(await ok("kustomize", ["build"], { cwd }))).toEqual({
        ...given,
        imagePullSecrets: [{ name: "new" }],
      });
    }
  });
});

test("--check passes where the chart prints random names in a random order", async () => {
  const named = deployment("{{ . }}-{{ randAlpha 8 | lower }}", [container("web", { args: ["--is={{ . }}"] })]);
  const all = `{{ range splitList "" (shuffle "abcdef") }}\n---\n${toText(named)}{{ end }}`;
  const { compile, guarded } = project(helmRelease({}), { files: { "chart/templates/web.yaml": all } });
  expect(await guarded()).toEqual([..."abcdef"]);
  expect(await compile("--check")).toMatchObject({ status: 0 });
});

test("a mirror and a move over the HelmRelease leave our post-renderer alone, and report nothing in it", async () => {
  const spec = { registry: { mirrors: { "*": "m.example" } }, ...NEW_FLAG };
  const web = deployment("web", [container("web", { args: ["--peer=db.apps.svc", "--image=example.com/a/b:1"] })], {
    metadata: { namespace: "apps" },
  });
  const files = { "c.yaml": config(spec), "chart/templates/web.yaml": web };
  const { cwd, text, compile } = project(helmRelease({}), { files });
  expect(await compile()).toMatchObject({ status: 0 });
  const fleet = { registry: { mirrors: { "*": "other.example" } }, namespace: { name: "mine" }, optional: true };
  write(cwd, { "fleet.yaml": config(fleet) });
  const { status, stdout, stderr } = await cli(["render", "-c", "fleet.yaml", "release.yaml"], { cwd });
  expect([status, stderr]).toEqual([0, expect.not.stringContaining("postRenderers")]);
  expect(parse(stdout).spec.postRenderers).toEqual(parse(text()).spec.postRenderers);
});
