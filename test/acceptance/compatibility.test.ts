// Holds this build against each released commit: its interface, its examples, and what it wrote.
// COMPAT_COMMIT names one commit instead. COMPAT_SAME_BYTES=1 also wants equal output on every bundle, which only a
// pure refactoring keeps; it takes the last release unless a commit is named.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { COMMAND, exec, folder, ok, ROOT, sharedTest, snapshot, write } from "../support/command.ts";
import { helmRelease } from "../support/flux.ts";
import { kptfile, kptRender, resourcesIn, settle } from "../support/hosts.ts";
import { RECORD } from "../support/kpt.ts";
import { config, configMap, container, deployment, resource } from "../support/manifests.ts";
import { stream } from "../support/yaml.ts";
import { bundles, dataPath, namesIn, testEach } from "./support/data.ts";
import { expectSame, isObject } from "./support/differences.ts";
import { normaliseInstall } from "./support/knative.ts";
import { outputOf, RUN_ENV } from "./support/run.ts";

const RELEASED = [
  "9b6e18dc7d0476b03ff536a06b4d6389358ea905",
  "54ec920024f4c772afbb80de790b44ba683f8f55",
  "4c1d9097ec3ac2d3c1122c5fd6f3d729f07c3016",
];
const { COMPAT_COMMIT, COMPAT_SAME_BYTES } = process.env;
const COMMITS = COMPAT_COMMIT ? [COMPAT_COMMIT] : RELEASED.slice(COMPAT_SAME_BYTES ? -1 : 0);

const exampleArgs = (name) => ["-c", `examples/${name}/overrides.yaml`, `examples/${name}/upstream.yaml`];
const EXAMPLES = ["air-gapped", "kpt", "kustomize", "olm"];
/** The changelog's step for an example that meets a break: `replicas` no longer raises an autoscaler's maximum. */
const UPGRADE_STEPS = { kustomize: ["--set", "workloads.storefront.autoscaling.maxReplicas=9"] };
const AIR_GAPPED = exampleArgs("air-gapped");
const FORKS = [
  "ingress-nginx-kind",
  "metrics-server-ha",
  "metallb-frr",
  "neco-eck",
  "kubeflow-katib",
  "intel-operator-prefix",
];

const read = (root, path) => readFileSync(join(root, path), "utf8");
const packageOf = (root) => JSON.parse(read(root, "package.json"));
const configFile = (text) => join(folder({ "c.yaml": text }), "c.yaml");
const reports = (outcomes) => outcomes.map(({ stdout }) => JSON.parse(stdout));

const expectNoneLost = (before, after) => expect(before.filter((name) => !after.includes(name))).toEqual([]);

/** `after` holds all that `before` does, and perhaps more keys. Wording may change. */
function expectCovered(before, after, path = "") {
  if (!isObject(before) || !isObject(after)) return expect(after, path).toStrictEqual(before);
  for (const key of Object.keys(before)) {
    if (!["why", "message", "id"].includes(key)) expectCovered(before[key], after[key], `${path}/${key}`);
  }
}

/** A folder for a commit's checkout, and ways to call its command and ours there. */
function releaseOf(commit) {
  const root = folder();
  const oldCommand = join(root, "dist/apply-overrides.cjs");
  const call = (command, args) => exec(process.execPath, [command, ...args], { cwd: root, env: RUN_ENV });
  const old = (...args) => call(oldCommand, args);
  const both = async (...args) => [await old(...args), await call(COMMAND, args)];

  async function expectSameOutput(...args) {
    let [before, after] = await both(...args);
    // The changelog's step for a config that now stops on what was a warning.
    if (before.status === 0 && after.status === 1) after = await call(COMMAND, [...args, "--no-strict"]);
    expect(after.status, `${args.join(" ")}\n${after.stderr}`).toBe(before.status);
    expect(after.stdout, args.join(" ")).toBe(before.stdout);
  }

  const script = 'git archive "$0" | tar -x -C "$1" && cd "$1" && npm ci --prefer-offline --no-audit --no-fund';
  async function build() {
    await ok("bash", ["-o", "pipefail", "-c", script, commit, root]);
  }
  return { root, oldCommand, build, old, both, expectSameOutput };
}

function testLibrary({ root }) {
  test("exports and result codes", async () => {
    const load = (from) => import(join(from, packageOf(from).exports["."].default));
    const [before, after] = [await load(root), await load(ROOT)];
    expectNoneLost(Object.keys(before), Object.keys(after));
    expectNoneLost(before.RESULT_CODES, after.RESULT_CODES);

    const texts = ["overrides", "upstream"].map((name) => read(root, `examples/air-gapped/${name}.yaml`));
    function resultOf({ render }) {
      const { text, changes } = render(...texts);
      return JSON.parse(JSON.stringify({ text, changes }));
    }
    expectCovered(resultOf(before), resultOf(after));
  });

  test("exported types", () => {
    const declarations = (from) => read(from, packageOf(from).types).replace(/from ".*"|\/\/.*/g, "");
    const typesOf = (from) => declarations(from).match(/\b[A-Z]\w+/g);
    const manual = read(root, "docs/library.md");
    const documented = typesOf(root).filter((name) => manual.includes(`\`${name}\``));
    expectNoneLost(documented, typesOf(ROOT));
  });
}

function testCommands({ both, expectSameOutput }) {
  test("config fields", async () => {
    const fieldsOf = (schema) =>
      isObject(schema) ? [...Object.keys(schema.properties ?? {}), ...Object.values(schema).flatMap(fieldsOf)] : [];
    expectNoneLost(...reports(await both("schema")).map(fieldsOf));
  });

  test.each(EXAMPLES)("the example %s, and its reports for scripts", async (name) => {
    const args = [...exampleArgs(name), ...(UPGRADE_STEPS[name] ?? [])];
    await expectSameOutput("render", ...args);
    for (const command of ["diff", "images"]) expectCovered(...reports(await both(command, "-o", "json", ...args)));
    await expectSameOutput("images", "-o", "list", ...args);
  });

  test("flags and exit codes", async () => {
    const calls = [
      ["diff", "--exit-code", ...AIR_GAPPED],
      ["render", "--no-strict", "--set=workloads.none.replicas=1", ...AIR_GAPPED],
      ["render", "--strict", "--set", "workloads.none.replicas=1", ...AIR_GAPPED],
      ["--releases", "none", "render", ...exampleArgs("kpt")],
      ["render", "--bogus"],
      ["--version"],
      ["-h"],
    ];
    for (const args of calls) {
      const [before, after] = await both(...args);
      expect(after.status, args.join(" ")).toBe(before.status);
    }
  });
}

function testKptPackage({ oldCommand }) {
  sharedTest("a kpt package that the release rendered", async () => {
    const configMaps = [{ name: "made", mountPath: "/made", data: { a: "b" } }];
    const path = folder({
      Kptfile: resource("kpt.dev/v1", "Kptfile", "p"),
      "config.yaml": resource("operator.knative.dev/v1beta1", "KnativeEventing", "e", {
        metadata: { namespace: "events" },
        spec: { version: "1.23", workloads: [{ name: "imc-controller", configMaps }] },
      }),
    });
    async function renderWith(command) {
      const flags = ["--exec", `${process.execPath} ${command}`, "--fn-config", join(path, "config.yaml")];
      await ok("kpt", ["fn", "eval", path, ...flags], { env: RUN_ENV });
      const files = snapshot(path);
      const names = Object.keys(files).filter((name) => name.endsWith(".yaml"));
      return { names, resources: normaliseInstall(resourcesIn(files)) };
    }
    const before = await renderWith(oldCommand);
    expect(before.names.length).toBeGreaterThan(50);
    expectSame(before, await renderWith(COMMAND));
  });
}

function testRenderedInPlace({ oldCommand }) {
  const configs = (mirror) => ({
    "app.yaml": config(
      {
        namespace: { name: "apps" },
        remove: [{ kind: "ConfigMap", name: "demo" }],
        workloads: [
          {
            name: "web",
            sidecars: [{ name: "log", image: "example.com/log:1" }],
            args: [{ container: "web", remove: ["--v"] }],
          },
        ],
      },
      "Overrides",
      { name: "app" },
    ),
    "policy.yaml": config({ registry: { mirrors: { "*": mirror } }, labels: { team: "a" } }),
  });
  const pipeline = (command, names) => ({
    Kptfile: kptfile(...names.map((configPath) => ({ exec: `${process.execPath} ${command}`, configPath }))),
  });
  const upstream = {
    "all.yaml": stream(
      deployment("web", [container("web", { args: ["--v=2", "--a"] })], { metadata: { namespace: "vendor" } }),
      configMap("demo", {}, { namespace: "vendor" }),
    ),
  };

  test("a package that the release rendered stays as it is, and the changelog's step gives it a record", async () => {
    // The first release has no move, sidecars or labels.
    const knowsAll = (await ok(process.execPath, [oldCommand, "schema"])).includes('"sidecars"');
    const own = knowsAll
      ? configs
      : (mirror) => ({ "app.yaml": config({ remove: [{ name: "demo" }], registry: { mirrors: { "*": mirror } } }) });
    const names = Object.keys(own(""));
    const path = folder({ ...upstream, ...own("old.example"), ...pipeline(oldCommand, names) });
    await settle(path);
    const rendered = snapshot(write(path, pipeline(COMMAND, names)));
    expect({ ...(await settle(path)), Kptfile: "" }).toEqual({ ...rendered, Kptfile: "" });

    const changed = snapshot(write(path, own("new.example")));
    expect(await kptRender(path)).toMatchObject({ status: 1, stderr: expect.stringContaining("changelog") });
    expect(snapshot(path)).toEqual(changed);

    const fresh = await settle(folder({ ...upstream, ...own("new.example"), ...pipeline(COMMAND, names) }));
    expect(await settle(write(path, upstream))).toEqual(fresh);
    expect(fresh).toHaveProperty([RECORD]);
  });
}

/** What came with `derive` and `compare`, which the first release lacks. */
function testLaterCommands({ old, both, expectSameOutput }) {
  test("compare's report", async () => {
    const files = ["overrides", "upstream", "next"].map((name) => `examples/fork/${name}.yaml`);
    const [before, after] = await both("compare", "--exit-code", "-o", "json", "-c", ...files);
    expect(after.status).toBe(before.status);
    expectCovered(...reports([before, after]));
  });

  testEach("a config that the release derived", FORKS, async (name) => {
    const [upstream, fork] = ["upstream.yaml", "fork.yaml"].map((file) => dataPath("forks", name, file));
    const derived = outputOf(await old("derive", upstream, fork));
    await expectSameOutput("render", "-c", configFile(derived), upstream);
  });

  test("a policy", async () => {
    const configs = ["-c", "examples/policy/wiki/overrides.yaml", "-c", "examples/policy/company"];
    await expectSameOutput("render", ...configs, "examples/policy/wiki/vendor");
  });

  test("a lock", async () => {
    const pairs = (await old("images", "-o", "pairs", ...AIR_GAPPED)).stdout.trim().split("\n");
    const digests = Object.fromEntries(pairs.map((pair) => [pair.split(" ")[0], `sha256:${"1f".repeat(32)}`]));
    const settings = ["registry.pin=true", `registry.digests=${JSON.stringify(digests)}`, "checksums=true"];
    await expectSameOutput("render", ...AIR_GAPPED, ...settings.flatMap((setting) => ["--set", setting]));
  });
}

function testCompiled({ root, old }) {
  test("a folder and a HelmRelease that the release compiled are replaced whole", async () => {
    const upstream = stream(deployment("web"), configMap("a"), configMap("b"));
    const chart = { spec: { chart: "shop", version: "1.0.0" } };
    const files = {
      "c.yaml": config({ registry: { mirrors: { "*": "m.example" } }, labels: { team: "a" } }),
      "chart/Chart.yaml": { apiVersion: "v2", name: "shop", version: "1.0.0" },
      "chart/templates/all.yaml": upstream,
      "upstream.yaml": upstream,
      "release.yaml": helmRelease({ chart }),
    };
    const calls = [
      "compile -c shop/c.yaml shop/upstream.yaml --to shop/site",
      "compile -c shop/c.yaml shop/chart --into shop/release.yaml",
    ].map((call) => call.split(" "));
    const fresh = folder();
    for (const cwd of [root, fresh]) write(join(cwd, "shop"), files);
    for (const args of calls) {
      outputOf(await old(...args));
      for (const cwd of [root, fresh]) await ok(process.execPath, [COMMAND, ...args], { cwd, env: RUN_ENV });
    }
    expect(snapshot(join(root, "shop"))).toEqual(snapshot(join(fresh, "shop")));
  });
}

function testSameBytes({ expectSameOutput }) {
  const policy = configFile(
    config({
      strict: false,
      registry: { mirrors: { "*": "m.example" }, imagePullSecrets: [{ name: "pull" }] },
      env: [{ name: "A", value: "b" }],
      workloads: [{ name: "*", labels: { a: "b" }, nodeSelector: { pool: "infra" } }],
    }),
  );
  testEach("the same bytes for a bundle", bundles(), async (file) => {
    for (const command of ["render", "diff", "images"]) {
      await expectSameOutput(command, "-c", policy, dataPath("images", file));
    }
  });
  testEach("the same bytes for a Knative config", namesIn("knative/cases"), (name) =>
    expectSameOutput("render", "-c", dataPath("knative/cases", name, "config.yaml")),
  );
}

for (const commit of COMMITS) {
  describe.concurrent(`compatible with ${commit.slice(0, 7)}:`, async () => {
    const release = releaseOf(commit);
    beforeAll(release.build);
    testLibrary(release);
    testCommands(release);
    testKptPackage(release);
    testRenderedInPlace(release);
    if (await ok("git", ["ls-tree", commit, "examples/fork"])) testLaterCommands(release);
    if (await ok("git", ["ls-tree", commit, "examples/flux"])) testCompiled(release);
    if (COMPAT_SAME_BYTES) testSameBytes(release);
  });
}
