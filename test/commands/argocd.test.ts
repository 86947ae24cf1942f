// The `argocd` command on its own. test/hosts/argocd.test.ts runs it under Argo CD.

import { mkdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { PARAMETER_TYPES } from "../../fn/hosts/argocd/parameters.ts";
import { cli, expectFailure, folder, ROOT, write } from "../support/command.ts";
import { config, configMap, deployment } from "../support/manifests.ts";
import { serve } from "../support/server.ts";
import { parseAll, toText } from "../support/yaml.ts";

const scale = config({ workloads: [{ name: "web", replicas: 2 }] });
const chart = { "overrides.yaml": config({}), "Chart.yaml": "name: c\n" };
const parameters = (...list) => ({ ARGOCD_APP_PARAMETERS: JSON.stringify(list) });

/** The application is `app` in the repository `repo`, beside a folder that is not in the repository. */
function application(files) {
  const inApp = Object.entries(files).map(([name, content]) => [join("repo/app", name), content]);
  const root = folder({
    "outside/a.yaml": configMap("outside"),
    "repo/common/a.yaml": configMap("common"),
    ...Object.fromEntries(inApp),
  });
  return {
    root,
    generate: (env) => cli(["argocd"], { cwd: join(root, "repo/app"), env: { ARGOCD_APP_SOURCE_PATH: "app", ...env } }),
  };
}
const loading = (URL) => application({ "overrides.yaml": config({ additionalManifests: [{ URL }] }) });

test("prints only real manifests, with parameters over plugin.env over the config", async () => {
  const tracked = deployment("web", undefined, {
    metadata: { annotations: { "internal.config.kubernetes.io/path": "web.yaml" } },
  });
  const local = configMap("local", {}, { annotations: { "config.kubernetes.io/local-config": "true" } });
  const { generate } = application({
    "overrides.yaml": config({}),
    "prod.yaml": scale,
    "web.yaml": tracked,
    "local.yaml": local,
  });
  const replicas = (count) => [deployment("web", undefined, { spec: { replicas: count } })];
  const prod = { name: "config", string: "prod.yaml" };
  const viaEnv = { ARGOCD_ENV_APPLY_OVERRIDES_SET: "workloads.web.replicas=3" };
  expectFailure(await generate({ ARGOCD_APP_PARAMETERS: "null" }), /would never run.*list prod.yaml in the plugin/);
  expect(parseAll((await generate({ ...parameters(prod), ...viaEnv })).stdout)).toEqual(replicas(3));
  expect(
    parseAll(
      (await generate({ ...parameters(prod, { name: "set", map: { "workloads.web.replicas": "4" } }), ...viaEnv }))
        .stdout,
    ),
  ).toEqual(replicas(4));
});

test.each([
  ["no config", { "web.yaml": deployment("web") }, {}, /has no overrides.yaml/],
  ["an empty application", { "overrides.yaml": config({}) }, {}, /no-resources/],
  [
    "no Knative base",
    { "overrides.yaml": config({}, "KnativeEventing"), "web.yaml": deployment("web") },
    {},
    /error \[no-base\]/,
  ],
  [
    "a misspelt parameter",
    { "overrides.yaml": scale },
    parameters({ name: "confg", string: "x" }),
    /did you mean "config"/,
  ],
  [
    "a parameter of the wrong type",
    { "overrides.yaml": scale },
    parameters({ name: "set", string: "a=b" }),
    /takes a map/,
  ],
  ["Jsonnet", { "overrides.yaml": scale, "sub/a.jsonnet": "{}" }, {}, /would render sub\/a.jsonnet/],
  [
    "a chart's parameter for a plain folder",
    { "overrides.yaml": scale },
    parameters({ name: "values", string: "a: b" }),
    /is for a chart/,
  ],
  [
    "a template as the release name",
    chart,
    parameters({ name: "releaseName", string: '{{ env "HOME" }}' }),
    /takes at most 53/,
  ],
  [
    "a value file from another source",
    chart,
    parameters({ name: "valueFiles", array: ["$values/a.yaml"] }),
    /another source/,
  ],
  [
    "a value file that is missing",
    chart,
    parameters({ name: "valueFiles", array: ["no.yaml"] }),
    /no.yaml: there is no such file/,
  ],
  [
    "a pattern that matches no value file",
    chart,
    parameters({ name: "valueFiles", array: ["envs/*.yaml"] }),
    /envs\/\*.yaml is a pattern that matches no file/,
  ],
  ["a malformed pattern", chart, parameters({ name: "valueFiles", array: ["[a.yaml"] }), /is malformed/],
  [
    "a sidecar's variable in a value file, which is empty",
    chart,
    { ...parameters({ name: "valueFiles", array: ["a${TOKEN}$$.yaml"] }), TOKEN: "hidden" },
    /\/a\$.yaml: there is no such file/,
  ],
  [
    "a switch that is neither true nor false",
    chart,
    parameters({ name: "skipCrds", string: "ja" }),
    /"true" or "false"/,
  ],
])("fails on %s", async (_, files, env, message) => expectFailure(await application(files).generate(env), message));

test("applies several configs in order, reads dot files, and skips marked ones", async () => {
  const { generate } = application({
    "a.yaml": scale,
    "b.yaml": config({ workloads: [{ name: "web", replicas: 3 }] }, "Overrides", { name: "b" }),
    ".web.yaml": deployment("web"),
    ".argocd-source.yaml": "plugin: {}\n",
    "sample.yaml": `# +argocd:skip-file-rendering\n${toText(configMap("sample"))}`,
    "lib.jsonnet": "// +argocd:skip-file-rendering\n",
  });
  const { stdout, stderr } = await generate(parameters({ name: "config", array: ["a.yaml", "b.yaml"] }));
  expect([parseAll(stdout), stderr]).toEqual([
    [deployment("web", undefined, { spec: { replicas: 3 } })],
    expect.not.stringContaining("warning"),
  ]);
});

describe("a subfolder", () => {
  const own = { "overrides.yaml": config({}), "web.yaml": deployment("web") };
  const names = ({ stdout }) => parseAll(stdout).map(({ metadata }) => metadata.name);
  const recurse = (string) => parameters({ name: "recurse", string });

  test("that holds manifests stops the run, until recurse says what is meant", async () => {
    const { generate } = application({ ...own, "examples/demo.yaml": configMap("demo") });
    expectFailure(await generate(), /examples\/demo.yaml; set the plugin parameter "recurse"/);
    expect(names(await generate(recurse("true")))).toEqual(["demo", "web"]);
    expect(names(await generate(recurse("false")))).toEqual(["web"]);
  });

  test("that holds templates is asked about, and not read under recurse: false", async () => {
    const { generate } = application({ ...own, "c/templates/a.yaml": "apiVersion: v1\n{{ end }}: [" });
    expectFailure(await generate(), /"recurse"/);
    expect(names(await generate(recurse("false")))).toEqual(["web"]);
  });

  test("needs no answer for configs, what they load, marked files and other data", async () => {
    const { generate } = application({
      "web.yaml": deployment("web"),
      "envs/prod.yaml": config({ additionalManifests: [{ URL: "../extra" }] }),
      "extra/a.yaml": configMap("extra"),
      "docs/sample.yaml": `# +argocd:skip-file-rendering\n${toText(configMap("sample"))}`,
      "docs/dashboard.json": '{"panels": []}',
    });
    expect(names(await generate(parameters({ name: "config", string: "envs/prod.yaml" })))).toEqual(["web", "extra"]);
  });
});

test("the plugin's config announces every parameter", () => {
  const [{ spec }] = parseAll(readFileSync(join(ROOT, "examples/argocd/plugin.yaml"), "utf8"));
  expect(spec.parameters.static.map(({ name }) => name)).toEqual([...PARAMETER_TYPES.keys()]);
});

describe("reads only inside the repository", () => {
  const OUTSIDE = /is outside the repository/;

  test("which reaches above the application's folder", async () =>
    expect((await loading("../common").generate()).stdout).toContain("name: common"));

  test("unless the sidecar, and not the application, allows more", async () => {
    const { root, generate } = loading("../../outside");
    expectFailure(await generate({ ARGOCD_ENV_APPLY_OVERRIDES_ROOTS: root }), OUTSIDE);
    expect((await generate({ APPLY_OVERRIDES_ROOTS: join(root, "outside") })).stdout).toContain("name: outside");
  });

  test("which is the common folder when Argo CD hands over only that", async () => {
    const env = { ARGOCD_APP_SOURCE_PATH: "teams/shop/app" };
    expect((await loading("../common").generate(env)).stdout).toContain("name: common");
    expectFailure(await loading("../../outside").generate(env), OUTSIDE);
  });

  test.each([
    "../../outside/a.yaml",
    "/../outside/a.yaml",
    "../../outside/../repo/link.yaml",
    "../../outside/*.yaml",
    "../../outside/none*",
    "../../*/a.yaml",
    "/l*.yaml",
    "/**/a.yaml",
    "$ARGOCD_APP_SOURCE_PATH/../../../outside/a.yaml",
    ".${NONE}./../outside/a.yaml",
  ])("for the value file %s", async (file) => {
    const { root, generate } = application(chart);
    symlinkSync("../outside/a.yaml", join(root, "repo/link.yaml"));
    expectFailure(await generate(parameters({ name: "valueFiles", array: [file] })), OUTSIDE);
  });

  describe.each([
    ["a folder", {}],
    ["a chart", chart],
    ["a kustomization", { "kustomization.yaml": "resources: [link.yaml]" }],
  ])("in %s", (_, files) => {
    test.each([
      ["a link, and then ..", "up/../outside/a.yaml"],
      ["the same to a file that does not exist", "up/../outside/none.yaml"],
      ["a link that leaves and comes back", "../../outside/../repo/common/a.yaml"],
      ["a loop", "link.yaml"],
    ])("past %s", async (_, target) => {
      const { root, generate } = application({ "overrides.yaml": config({}), ...files });
      symlinkSync("..", join(root, "repo/app/up"));
      symlinkSync(target, join(root, "repo/app/link.yaml"));
      expectFailure(await generate(), /outside the repository|form a loop/);
    });
  });

  test.each([
    ["a path with a newline", 'resources: ["a\\n/../../../outside"]', OUTSIDE],
    ["a path that starts with a brace", 'resources: ["{/../../../outside"]', OUTSIDE],
    ["a plugin's path with a newline", 'transformers: ["a\\n/../../../outside"]', OUTSIDE],
    ["a plugin's config on one line", `transformers: ["path: ../../outside/a.yaml"]`, OUTSIDE],
    ["a key that Go folds", "re\u017fources: [../../outside]", OUTSIDE],
    ["a merge above a key", "<<: {resources: [../../outside]}\nnamePrefix: a", OUTSIDE],
    ["a binary path", `resources: [!!binary ${btoa("../../outside")}]`, /holds a tag/],
    ["a binary key", `!!binar%79 ${btoa("resources")}: [../../outside]`, /holds a tag/],
    ["a merge below a key", "resources: []\n<<: {resources: [../../outside]}", /holds a << below/],
    ["a quoted merge", '"<<": {resources: [../common]}', /holds a quoted/],
    ["a repeated key", "resources: [../../outside]\nresources: []", /stands twice/],
    ["a line break in a comment", "# a\u0085resources: [../../outside]", /unusual line break/],
    ["a number for a folder", "resources: [1e3]", /is not text/],
    ["a local repository", "resources: ['file:///srv/other.git']", /remote resource/],
  ])("past %s in a kustomization", async (_, text, message) =>
    expectFailure(await application({ "overrides.yaml": config({}), "kustomization.yaml": text }).generate(), message),
  );

  describe.each([".", "base"])("past a kustomization in %s that kustomize skips for the next name", (place) => {
    test.each([
      ["a link out of its folder", (path, root) => symlinkSync(join(root, "repo/common/a.yaml"), path)],
      ["a dangling link", (path) => symlinkSync("none", path)],
      ["a folder", (path) => mkdirSync(path)],
    ])("%s", async (_, make) => {
      const { root, generate } = application({
        "overrides.yaml": config({}),
        ...(place === "base" && { "kustomization.yaml": "resources: [base]" }),
        [join(place, "kustomization.yml")]: `resources: [${place === "base" ? "../" : ""}../../outside]`,
      });
      make(join(root, "repo/app", place, "kustomization.yaml"), root);
      expectFailure(await generate(), /are both kustomizations/);
    });
  });

  test("past a lone kustomization that is a link out of its folder", async () => {
    const { root, generate } = application({ "overrides.yaml": config({}) });
    symlinkSync("../common/a.yaml", join(root, "repo/app/kustomization.yaml"));
    expectFailure(await generate(), /kustomize cannot load kustomization.yaml/);
  });

  describe("past a name that is not UTF-8", () => {
    const odd = (before, after = "") => Buffer.concat([Buffer.from(before), Buffer.of(0xff), Buffer.from(after)]);

    test.each([
      ["a folder", {}, "link.yaml"],
      ["a chart", chart, "link.yaml"],
      ["a kustomization", { "kustomization.yaml": "resources: [base]" }, "base"],
    ])("as a link's target in %s", async (_, files, link) => {
      const { root, generate } = application({ "overrides.yaml": config({}), ...files });
      symlinkSync(link === "base" ? "../outside" : "../outside/a.yaml", odd(`${root}/repo/`));
      symlinkSync(odd("../"), join(root, "repo/app", link));
      expectFailure(await generate(), /not UTF-8/);
    });

    test.each([
      ["a link", ""],
      ["a folder that holds a link", "/a.yaml"],
    ])("of %s in a chart", async (_, below) => {
      const { root, generate } = application(chart);
      if (below) mkdirSync(odd(`${root}/repo/app/`));
      symlinkSync(join(root, "outside/a.yaml"), odd(`${root}/repo/app/`, below));
      expectFailure(await generate(), /not UTF-8/);
    });

    test("of the application's own folder", async () => {
      const root = folder({ "outside/a.yaml": config({}) });
      mkdirSync(odd(`${root}/`));
      symlinkSync("../outside/a.yaml", odd(`${root}/`, "/overrides.yaml"));
      symlinkSync(odd(""), join(root, "app"));
      expectFailure(await cli(["argocd"], { cwd: join(root, "app") }), /not UTF-8/);
    });
  });

  test("past a link whose real path is too long to examine", async () => {
    const { root, generate } = loading("../second/link.yaml");
    // Each half is within the system's limit of 4,096 bytes for a path, and the whole is not.
    const half = Array(10).fill("d".repeat(250)).join("/");
    mkdirSync(join(root, "repo", half), { recursive: true });
    symlinkSync(half, join(root, "repo/first"));
    write(root, { [`repo/first/deep/${half}/keep`]: "" });
    onTestFinished(() => renameSync(join(root, "repo/first/deep"), join(root, "deep")));
    symlinkSync(`first/deep/${half}`, join(root, "repo/second"));
    symlinkSync(join(root, "outside/a.yaml"), join(root, "repo/second/link.yaml"));
    expectFailure(await generate(), /the name is too long/);
  });

  test.each(["x://../../../outside", "git@/../../../outside"])(
    "past %s, which only looks remote, where downloads are allowed",
    async (entry) => {
      const { generate } = application({ "overrides.yaml": config({}), "kustomization.yaml": { resources: [entry] } });
      expectFailure(await generate({ APPLY_OVERRIDES_FETCH: "1" }), OUTSIDE);
    },
  );

  test.each([
    ...["bases", "components", "crds", "configurations", "generators", "validators", "patchesStrategicMerge"].map(
      (field) => `${field}: [../../outside]`,
    ),
    ...["patches", "patchesJson6902", "replacements"].map((field) => `${field}: [{path: ../../outside/a.yaml}]`),
    "openapi: {path: ../../outside/a.yaml}",
    "secretGenerator: [{name: a, env: ../../outside/a.yaml}]",
    "resources: []\nRESOURCES: [../../outside]",
  ])("past %j", async (text) =>
    expectFailure(await application({ "overrides.yaml": config({}), "kustomization.yaml": text }).generate(), OUTSIDE),
  );

  test("through a link in a chart's dependency, which is a link itself", async () => {
    const { root, generate } = application({ ...chart, "charts/keep": "" });
    symlinkSync("../../common", join(root, "repo/app/charts/common"));
    symlinkSync("../../outside/a.yaml", join(root, "repo/common/values.yaml"));
    expectFailure(await generate(), OUTSIDE);
  });

  test("for the config too", async () => {
    expectFailure(await loading("x").generate(parameters({ name: "config", string: "../../outside/a.yaml" })), OUTSIDE);
  });

  test.each([
    ["a folder", {}],
    ["a chart", { "Chart.yaml": "name: c\n" }],
  ])("through links in %s", async (_, files) => {
    const { root, generate } = application({ "overrides.yaml": config({}), ...files });
    symlinkSync(join(root, "outside/a.yaml"), join(root, "repo/app/link.yaml"));
    expectFailure(await generate(), OUTSIDE);
  });

  test.each([
    [{ "kustomization.yaml": "resources: [../../outside]" }],
    [
      {
        "kustomization.yaml": "Components: [sub]",
        "sub/kustomization.yaml": "configMapGenerator: [{name: a, files: [k=../../../outside/a.yaml]}]",
      },
    ],
    [
      {
        "kustomization.yaml": "transformers: [t.yaml]",
        "t.yaml": "kind: PatchTransformer\npath: ../../outside/a.yaml",
      },
    ],
  ])("in the kustomization %j", async (files) =>
    expectFailure(await application({ "overrides.yaml": config({}), ...files }).generate(), OUTSIDE),
  );
});

test("downloads only if the sidecar allows it", async () => {
  const { url, requests } = await serve(() => toText(configMap("remote")));
  const { generate } = loading(`${url}/a.yaml`);
  expectFailure(await generate({ ARGOCD_ENV_APPLY_OVERRIDES_FETCH: "1" }), /not-in-store/);
  expectFailure(
    await application({
      "overrides.yaml": config({}),
      "kustomization.yaml": `resources: ["${url}/a.yaml"]`,
    }).generate(),
    /names a remote resource/,
  );
  expect(requests).toEqual([]);
  expect((await generate({ APPLY_OVERRIDES_FETCH: "1", APPLY_OVERRIDES_RELEASES: folder() })).stdout).toContain(
    "name: remote",
  );
});

test("no patch can put a URL into a plugin's config", async () => {
  const { url, requests } = await serve(() => toText(configMap("remote")));
  const patch = JSON.stringify([{ op: "add", path: "/path", value: `${url}/a.yaml` }]);
  const { generate } = application({
    "overrides.yaml": config({}),
    "kustomization.yaml": { transformers: ["plugins"] },
    "plugins/kustomization.yaml": { resources: ["t.yaml"], patches: [{ target: { name: "t" }, patch }] },
    "plugins/t.yaml": { apiVersion: "builtin", kind: "PatchTransformer", metadata: { name: "t" } },
  });
  expectFailure(await generate(), /"patches" could change which files/);
  expect(requests).toEqual([]);
});
