import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startArgoCd } from "../rigs/argocd.ts";
import { folder, sharedTest } from "../support/command.ts";
import { exampleFolder } from "../support/examples.ts";
import { WITH_RELEASES } from "../support/hosts.ts";
import { config, deployment, mainOf, podOf } from "../support/manifests.ts";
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
    "named/prod.yaml": scale,
    "named/web.yaml": deployment("web"),
    "knative/overrides.yaml": config({}, "KnativeEventing"),
    "bad/overrides.yaml": scale.replace("web", "wbe"),
    "bad/web.yaml": deployment("web"),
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
