import { join } from "node:path";
import { expect, test } from "vitest";
import { exec, folder, ok } from "../support/command.ts";
import { exampleFolder } from "../support/examples.ts";
import { mainOf, podOf } from "../support/manifests.ts";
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
