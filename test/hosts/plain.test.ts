// The examples for hosts that run no plugin, under real Flux, kubectl and Helm.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout, exec, folder, ok, write } from "../support/command.ts";
import { fluxBuild, templateRelease } from "../support/flux.ts";
import { comparable, readByKubectl } from "../support/hosts.ts";
import { deployment, mainOf } from "../support/manifests.ts";
import { parse, parseAll, toText } from "../support/yaml.ts";

const resourcesOf = ({ status, stdout, stderr }) => {
  expect(status, stderr).toBe(0);
  return comparable(parseAll(stdout));
};
const renderBackups = (cwd) => exec("apply-overrides", ["render", "-c", "overrides.yaml", "upstream.yaml"], { cwd });

test.each(["flux/compile.sh", "argocd-plain/render.sh"])("the files of examples/%s are fresh", async (script) => {
  expect(await exec(`examples/${script}`, ["--check"])).toEqual({ status: 0, stdout: "", stderr: "" });
});

test.each([
  ["kubectl kustomize", (path) => exec("kubectl", ["kustomize", path])],
  ["flux build", (path) => fluxBuild(path)],
  ["flux build under postBuild", (path) => fluxBuild(path, { CLUSTER: "east" })],
])("%s gives what render gives, and fails on a new workload until it is compiled again", async (_, build) => {
  const root = join(checkout(), "examples/flux");
  const path = join(root, "backups");
  async function expectSame() {
    const rendered = folder({
      "all.yaml": (await renderBackups(path)).stdout,
      "kustomization.yaml": { resources: ["all.yaml"] },
    });
    const built = resourcesOf(await build(path));
    expect(built).toEqual(resourcesOf(await build(rendered)));
    return Object.values(built).map((workload) => mainOf(workload).image.split("/")[0]);
  }
  expect(await expectSame()).toEqual(["registry.corp"]);
  appendFileSync(join(path, "upstream.yaml"), `---\n${toText(deployment("new"))}`);
  expect(await build(path)).toMatchObject({ status: 1, stderr: expect.stringContaining("compile again") });
  expect((await exec(join(root, "compile.sh"), ["--check"])).status).toBe(1);
  await ok(join(root, "compile.sh"), []);
  expect(await expectSame()).toEqual(["registry.corp", "registry.corp"]);
});

test.each(["helm", "helm3"])("%s gives what render gives for the HelmRelease, as Flux delivers that", async (helm) => {
  const root = join(checkout(), "examples/flux");
  const chart = join(root, "../helm/chart");
  const delivered = async () => resourcesOf(await fluxBuild(root, { CLUSTER: "east" }))["HelmRelease/gateway/gateway"];
  async function expectSame() {
    const input = await ok(helm, ["template", "gateway", chart, "--namespace", "gateway"]);
    const rendered = await exec("apply-overrides", ["render", "-c", "gateway/overrides.yaml"], { cwd: root, input });
    expect(resourcesOf(await templateRelease(await delivered(), chart, { helm }))).toEqual(resourcesOf(rendered));
  }
  await expectSame();

  const added = deployment("new", [
    { name: "new", image: "example.com/new:1", args: ["${HOME}", "$$", "--a=example.com/b/c:1"] },
  ]);
  write(chart, { "templates/new.yaml": added });
  const stale = await templateRelease(await delivered(), chart, { helm });
  expect(stale).toMatchObject({ status: 1, stderr: expect.stringContaining("compile again") });
  await ok(join(root, "compile.sh"), []);
  await expectSame();
});

test("kubectl reads the folder that the Argo CD example names", async () => {
  const { path } = parse(readFileSync("examples/argocd-plain/application.yaml", "utf8")).spec.source;
  const [settings, operator] = await readByKubectl(path);
  expect([settings.data, mainOf(operator).image]).toEqual([
    { default: "apps.corp" },
    "registry.corp/mirror/example.com/gateway/operator:0.3.0",
  ]);
});
