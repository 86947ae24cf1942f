import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exec, folder, ok, snapshot } from "../support/command.ts";
import { exampleFolder } from "../support/examples.ts";
import { execWith, kptfile, readByKubectl, settle } from "../support/hosts.ts";
import { config, mainOf, podOf } from "../support/manifests.ts";
import { parseAll } from "../support/yaml.ts";

const cwd = exampleFolder("helm");
const withArguments = (...args) => [
  "template",
  "chart",
  "--post-renderer",
  "apply-overrides",
  ...args.map((one) => `--post-renderer-args=${one}`),
];

async function helm4(...args) {
  const env = { HELM_DATA_HOME: folder() };
  await ok("helm", ["plugin", "install", "./apply-overrides"], { cwd, env });
  return exec("helm", withArguments(...args), { cwd, env });
}
const helm3 = (...args) => exec("helm3", withArguments("render", ...args), { cwd });

test.each([
  ["Helm 3", helm3, "[unmatched]"],
  // Helm 4 does not pass on a plugin's stderr.
  ["Helm 4", helm4, "exited with error"],
])("%s mounts three ConfigMaps into the unmodified chart, and fails with us", async (_, helm, message) => {
  const { stdout, stderr } = await helm("--config=overrides.yaml");
  const items = parseAll(stdout);
  const [operator, made] = ["Deployment", "ConfigMap"].map((kind) => items.find((item) => item.kind === kind));
  expect(items, stderr).toHaveLength(2);
  expect(podOf(operator).volumes.map(({ configMap }) => configMap.name)).toEqual(["corp-ca", "routes", "domains"]);
  expect([mainOf(operator).volumeMounts.length, made.metadata.name, made.data]).toEqual([
    3,
    "domains",
    { default: "apps.corp" },
  ]);
  expect(stdout).not.toContain("tracing");
  expect(await helm("--config=overrides.yaml", "--set=workloads.nope.replicas=1")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(message),
  });
});

test("the example gives its expected.diff", async () => {
  const diff = await ok("apply-overrides", ["diff", "-c", "overrides.yaml"], {
    cwd,
    input: await ok("helm", ["template", "chart"], { cwd }),
  });
  await expect(diff).toMatchFileSnapshot(join(cwd, "expected.diff"));
});

describe("a chart with a quoted value of several lines, whose closing quote Go prints at column 0", () => {
  const rules = (name) =>
    `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  expr: 'up == 0\n\n    '\n`;
  const root = folder({
    "chart/Chart.yaml": "apiVersion: v2\nname: rules\nversion: 1.0.0\n",
    "chart/templates/rules.yaml": `${rules("changed")}---\n${rules("kept")}`,
    "o.yaml": config({ config: { changed: { for: "5m" } } }),
  });
  const chart = join(root, "chart");
  const WANTED = [{ expr: "up == 0\n", for: "5m" }, { expr: "up == 0\n" }];
  const dataIn = async (text) => (await readByKubectl(folder({ "all.yaml": text }))).map(({ data }) => data);

  test("renders under Helm 4", async () => {
    const env = { HELM_DATA_HOME: folder() };
    await ok("helm", ["plugin", "install", "./apply-overrides"], { cwd, env });
    expect(await dataIn(await ok("helm", withArguments("--config=o.yaml"), { cwd: root, env }))).toEqual(WANTED);
  });

  test("renders under kpt, and settles", async () => {
    const files = await settle(
      folder({
        Kptfile: kptfile(execWith("o.yaml")),
        "o.yaml": snapshot(root)["o.yaml"],
        "rules.yaml": await ok("helm", ["template", chart]),
      }),
    );
    expect(files["rules.yaml"]).toMatch(/^'$/m);
    expect(await dataIn(files["rules.yaml"])).toEqual(WANTED);
  });
});
