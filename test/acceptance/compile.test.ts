// Holds `compile` against `render`, with real kustomize and Helm as judges.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { exec, folder, sharedTest, write } from "../support/command.ts";
import { config, resource } from "../support/manifests.ts";
import { parse, toText } from "../support/yaml.ts";
import { CHARTS, KUBE_VERSION, openChart, readAsGo } from "./support/charts.ts";
import { bundles, dataPath, forksWith, namesIn, readData, testEach } from "./support/data.ts";
import { expectSame } from "./support/differences.ts";
import { outputOf, run, runLeniently } from "./support/run.ts";

const MIRROR = config({ optional: true, registry: { mirrors: { "*": "m.example" } } });
const POLICY = config({
  optional: true,
  registry: { mirrors: { "*": "m.example" }, imagePullSecrets: [{ name: "pull" }] },
  env: [{ name: "SITE", value: "on" }],
  workloads: [{ name: "*", pod: { tolerations: [{ key: "platform", operator: "Exists" }] } }],
});
const WITH_COMPONENT = { components: ["site"] };

const succeed = async (cwd, ...args) => outputOf(await runLeniently(args, { cwd }));

function kustomize(base, kustomization = {}, cwd = folder()) {
  write(cwd, {
    "base.yaml": base,
    "kustomization.yaml": JSON.stringify({ resources: ["base.yaml"], ...kustomization }),
  });
  return exec("kustomize", ["build", cwd]);
}

/** The resources of a build that succeeded, by identity. */
async function resourcesOf(build) {
  const resources = await readAsGo(outputOf(build));
  for (const { metadata } of resources) {
    delete metadata.annotations?.["apply-overrides.dev/source"];
    for (const key of ["annotations", "labels"])
      if (Object.keys(metadata[key] ?? {}).length === 0) delete metadata[key];
  }
  return Object.fromEntries(
    resources.map((one) => [`${one.kind} ${one.metadata.namespace}/${one.metadata.name}`, one]),
  );
}

async function expectSameAsRender(build, cwd, file) {
  const compiled = await resourcesOf(build);
  const rendered = await succeed(cwd, "render", "-c", "c.yaml", file);
  expectSame(await resourcesOf(await kustomize(rendered)), compiled);
}

/** Compiles, and expects that `--check` then passes. */
async function compile(cwd, ...args) {
  await succeed(cwd, "compile", "-c", "c.yaml", ...args);
  await succeed(cwd, "compile", "-c", "c.yaml", ...args, "--check");
}

async function checkComponent(configText, upstream) {
  const cwd = folder({ "c.yaml": configText, "upstream.yaml": upstream });
  await compile(cwd, "upstream.yaml", "--to", "site");
  await expectSameAsRender(await kustomize(upstream, WITH_COMPONENT, cwd), cwd, "upstream.yaml");
}

// kustomize refuses kuberay as it is, for two resources of one identity.
const BUNDLES = bundles().filter((file) => file !== "kuberay.yaml");

testEach("a policy as a Component", BUNDLES, (file) => checkComponent(POLICY, readData("images", file)));

testEach("a derived config as a Component", namesIn("forks"), async (name) => {
  const derived = await succeed(dataPath("forks", name), "derive", "upstream.yaml", "fork.yaml");
  await checkComponent(derived, readData("forks", name, "upstream.yaml"));
});

testEach("stale patches are right on the next release, or fail", forksWith("next-upstream.yaml"), async (name) => {
  const next = readData("forks", name, "next-upstream.yaml");
  const cwd = folder({ "c.yaml": MIRROR, "old.yaml": readData("forks", name, "upstream.yaml"), "new.yaml": next });
  await compile(cwd, "old.yaml", "--to", "site");
  const build = await kustomize(next, WITH_COMPONENT, cwd);
  if (build.status === 0) return expectSameAsRender(build, cwd, "new.yaml");
  const { status } = await run(["compile", "-c", "c.yaml", "new.yaml", "--to", "site", "--check", "--no-strict"], {
    cwd,
  });
  expect(status, "the exit code of --check, on patches that fail the build").toBe(1);
});

function releaseWith(values) {
  const chartRef = { kind: "OCIRepository", name: "chart" };
  return resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", "app", {
    metadata: { namespace: "flux-system" },
    spec: { interval: "1h", releaseName: "demo", targetNamespace: "vendor-ns", chartRef, values },
  });
}

testEach("a policy in a HelmRelease", CHARTS, async (name) => {
  const { path, values, template } = openChart(name);
  const release = releaseWith(values);
  const manifests = await template("demo", "vendor-ns", "--skip-tests");
  const cwd = folder({ "c.yaml": POLICY, "release.yaml": `# keep me\n${toText(release)}`, "chart.yaml": manifests });
  await compile(cwd, path, "--into", "release.yaml", ...KUBE_VERSION);
  const text = readFileSync(join(cwd, "release.yaml"), "utf8");
  expect(text).toMatch(/^# keep me/);
  const [postRenderer] = parse(text).spec.postRenderers;
  await expectSameAsRender(await kustomize(manifests, postRenderer.kustomize), cwd, "chart.yaml");
});

/** What release 4c1d909 adds to the HelmReleases of all the charts, under the config below. */
const EARLIER_LINES = 5214;

sharedTest("a mirror, a label and a pull secret take at most half the lines that they did", async () => {
  const registry = { mirrors: { "*": "m.example" }, imagePullSecrets: [{ name: "pull" }] };
  const policy = config({ optional: true, registry, labels: { team: "a" } });
  async function linesFor(name) {
    const { path, values } = openChart(name);
    const before = toText(releaseWith(values));
    const cwd = folder({ "c.yaml": policy, "release.yaml": before });
    await succeed(cwd, "compile", "-c", "c.yaml", path, "--into", "release.yaml", ...KUBE_VERSION);
    return readFileSync(join(cwd, "release.yaml"), "utf8").split("\n").length - before.split("\n").length;
  }
  const lines = await Promise.all(CHARTS.map(linesFor));
  expect(lines.reduce((sum, count) => sum + count)).toBeLessThanOrEqual(EARLIER_LINES / 2);
});
