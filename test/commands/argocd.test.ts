// The `argocd` command on its own. test/hosts/argocd.test.ts runs it under Argo CD.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, expectFailure, folder } from "../support/command.ts";
import { config, configMap, deployment } from "../support/manifests.ts";
import { serve } from "../support/server.ts";
import { parseAll, toText } from "../support/yaml.ts";

const scale = config({ workloads: [{ name: "web", replicas: 2 }] });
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
  expect(parseAll((await generate({ ARGOCD_APP_PARAMETERS: "null" })).stdout)).toEqual([deployment("web")]);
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
])("fails on %s", async (_, files, env, message) => expectFailure(await application(files).generate(env), message));

describe("reads only inside the repository", () => {
  const OUTSIDE = /is outside the repository/;

  test("which reaches above the application's folder", async () =>
    expect((await loading("../common").generate()).stdout).toContain("name: common"));

  test("unless the sidecar, and not the application, allows more", async () => {
    const { root, generate } = loading("../../outside");
    expectFailure(await generate({ ARGOCD_ENV_APPLY_OVERRIDES_ROOTS: root }), OUTSIDE);
    expect((await generate({ APPLY_OVERRIDES_ROOTS: join(root, "outside") })).stdout).toContain("name: outside");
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
