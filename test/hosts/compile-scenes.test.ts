// Compiled patches in a team's daily work, and over kustomizations, under real kustomize and Helm.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, exec, expectFailure, folder, ok, write } from "../support/command.ts";
import { helmRelease, templateRelease } from "../support/flux.ts";
import { comparable } from "../support/hosts.ts";
import { config, configMap, container, deployment, mainOf, resource } from "../support/manifests.ts";
import { parse, parseAll, stream } from "../support/yaml.ts";

const MIRROR = { registry: { mirrors: { "*": "m.example" } } };
const SITE = { "kustomization.yaml": { resources: ["in.yaml"], components: ["site"] } };
const TO_SITE = "compile -c c.yaml in.yaml --to site";
const INTO_RELEASE = "compile -c c.yaml chart --into release.yaml";

const web = (image, name = "web") => deployment(name, [container("web", { image })]);
const run = (cwd, call) => cli(call.split(" "), { cwd });
const passes = (cwd, call) => ok("apply-overrides", call.split(" "), { cwd });
const read = (cwd, file) => readFileSync(join(cwd, file), "utf8");
const built = async (cwd, path = ".") => parseAll(await ok("kustomize", ["build", path], { cwd }));
const failureOf = async (cwd) => (await exec("kustomize", ["build", "."], { cwd })).stderr;

describe("a Component", () => {
  async function compiled(spec, ...input) {
    const cwd = folder({ "c.yaml": config(spec), "in.yaml": stream(input), ...SITE });
    await passes(cwd, TO_SITE);
    return cwd;
  }

  test("holds for a new tag, and not for another repository", async () => {
    const cwd = await compiled(MIRROR, web("example.com/web:1.0"));
    const next = `example.com/web:2.0@sha256:${"1f".repeat(32)}`;
    await passes(write(cwd, { "in.yaml": web(next) }), `${TO_SITE} --check`);
    expect(await built(cwd)).toEqual([web(`m.example/${next}`)]);

    write(cwd, { "in.yaml": web("example.com/web-next:2.0") });
    expectFailure(await run(cwd, `${TO_SITE} --check`), /is out of date/);
    expect(await failureOf(cwd)).toContain("Deployment web changed, compile again");
  });

  test("owes nothing to a comment in the config, nor to the input's order", async () => {
    const workloads = [{ name: "*", replicas: 2 }];
    const spec = { ...MIRROR, workloads, remove: [{ kind: "ConfigMap" }] };
    const input = [web("example.com/a:1", "a"), web("example.com/b:1", "b"), configMap("a"), configMap("b")];
    const cwd = await compiled(spec, ...input);
    write(cwd, { "c.yaml": `# The platform team's.\n${read(cwd, "c.yaml")}`, "in.yaml": stream(input.toReversed()) });
    await passes(cwd, `${TO_SITE} --check`);
  });

  test("has one patch for what a kind gets alike, whose guard names the resources", async () => {
    const cwd = await compiled({ labels: { team: "a" } }, configMap("a"), configMap("b"));
    expect(existsSync(join(cwd, "site/patches"))).toBe(false);
    expect((await built(cwd)).map(({ metadata }) => metadata.labels)).toEqual([{ team: "a" }, { team: "a" }]);
    write(cwd, { "in.yaml": stream(configMap("a"), configMap("b", {}, { labels: { app: "b" } })) });
    expect(await failureOf(cwd)).toContain("a ConfigMap among a, b changed, compile again");
  });

  test("fails on a new kind in the namespace that it moves out of", async () => {
    const metadata = { namespace: "vendor" };
    const old = deployment("web", undefined, { metadata });
    const cwd = await compiled({ namespace: { name: "mine" } }, old);
    write(cwd, { "in.yaml": stream(old, configMap("new", {}, metadata)) });
    expect(await failureOf(cwd)).toContain("a resource is new or renamed");
  });
});

describe("a post-renderer", () => {
  const SOURCE = { chart: { spec: { chart: "shop", version: "1.0.0" } } };
  const project = (spec) =>
    folder({
      "c.yaml": config(spec),
      "chart/Chart.yaml": { apiVersion: "v2", name: "shop", version: "1.0.0" },
      "chart/templates/web.yaml": web("example.com/web:{{ .Values.tag | default `1.0` }}"),
      "release.yaml": helmRelease({ ...SOURCE, values: {} }),
      "kustomization.yaml": { resources: ["release.yaml"], components: ["site"] },
    });
  async function installedImage(cwd, release) {
    const { status, stdout, stderr } = await templateRelease(release, join(cwd, "chart"));
    expect(status, stderr).toBe(0);
    return mainOf(parseAll(stdout)[0]).image;
  }

  test("holds for a new tag", async () => {
    const cwd = project(MIRROR);
    await passes(cwd, INTO_RELEASE);
    write(cwd, { "release.yaml": read(cwd, "release.yaml").replace("values: {}", "values: {tag: v2}") });
    await passes(cwd, `${INTO_RELEASE} --check`);
    expect(await installedImage(cwd, parse(read(cwd, "release.yaml")))).toBe("m.example/example.com/web:v2");
  });

  test("is left alone by a Component", async () => {
    const cwd = project({ ...MIRROR, optional: true, labels: { team: "a" } });
    await passes(cwd, INTO_RELEASE);
    await passes(cwd, "compile -c c.yaml release.yaml --to site");
    const [release] = await built(cwd);
    expect(release.spec).toEqual(parse(read(cwd, "release.yaml")).spec);
    expect(await installedImage(cwd, release)).toBe("m.example/example.com/web:1.0");
  });

  test("is not compiled from an overlay's fragment", async () => {
    const cwd = write(project(MIRROR), { "patch.yaml": { ...helmRelease({}), spec: { values: { zone: "b" } } } });
    expectFailure(await run(cwd, "compile -c c.yaml chart --into patch.yaml"), /--release/);
  });
});

describe("over a kustomization", () => {
  const OVER = "compile -c c.yaml upstream --to site";
  const reader = container("web", { envFrom: [{ configMapRef: { name: "settings" } }] });
  const binding = resource("rbac.authorization.k8s.io/v1", "RoleBinding", "web", {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "view" },
    subjects: [{ kind: "ServiceAccount", name: "web" }],
  });
  const project = (kustomization, spec) =>
    folder({
      "c.yaml": config(spec),
      "base/all.yaml": stream(
        deployment("web", [reader], { pod: { serviceAccountName: "web" } }),
        resource("v1", "ServiceAccount", "web"),
        binding,
      ),
      "base/kustomization.yaml": { resources: ["all.yaml"] },
      "canary/kustomization.yaml": { resources: ["../base"], namePrefix: "canary-" },
      "upstream/kustomization.yaml": kustomization,
      "kustomization.yaml": { resources: ["upstream"], components: ["site"] },
    });
  const WITH_CANARY = { resources: ["../base", "../canary"] };
  const GENERATING = { resources: ["../base"], configMapGenerator: [{ name: "settings", literals: ["A=1"] }] };
  const containers = [{ name: "web", envFrom: [{ secretRef: { name: "mine" } }] }];

  test.each([
    ["a base and its prefixed copy", WITH_CANARY, { workloads: [{ name: "web", replicas: 10 }] }],
    [
      "a prefix and a namespace",
      { resources: ["../base"], namespace: "vendor", namePrefix: "acme-" },
      { namespace: { name: "mine" } },
    ],
    ["a generated ConfigMap", GENERATING, { workloads: [{ name: "web", pod: { containers } }] }],
  ])("patches that would go wrong over %s are refused", async (_, kustomization, spec) => {
    const cwd = project(kustomization, spec);
    expectFailure(await run(cwd, OVER), /not-compilable.*render --to/);
    expect(existsSync(join(cwd, "site"))).toBe(false);
  });

  test("those that fit are written", async () => {
    const cwd = project(WITH_CANARY, MIRROR);
    await passes(cwd, OVER);
    const rendered = parseAll(await passes(cwd, "render -c c.yaml upstream"));
    const workloadsIn = (resources) => comparable(resources.filter(({ kind }) => kind === "Deployment"));
    expect(workloadsIn(await built(cwd))).toEqual(workloadsIn(rendered));
  });

  test("a generated ConfigMap may get a new hash", async () => {
    const cwd = project(GENERATING, { config: { "settings-*": { A: "2" } } });
    await passes(cwd, OVER);
    expect((await built(cwd)).find(({ kind }) => kind === "ConfigMap").data).toEqual({ A: "2" });
  });
});
