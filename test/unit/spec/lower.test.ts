import { expect, test } from "vitest";
import { readConfig, readManifests } from "../../../fn/index.ts";
import { attempt } from "../../support/core.ts";
import { config, deployment } from "../../support/manifests.ts";

test("an alias joins its section, and each cause points at the spelling that was written", () => {
  const spec = {
    workloads: [{ name: "web", labels: { b: "c" } }, { name: "gone" }],
    deployments: [
      { name: "web", replicas: 2 },
      { name: "lost", optional: true },
    ],
    env: [{ name: "B", value: "b" }],
    envvar: { overrides: [{ name: "A", value: "a" }] },
    strict: false,
  };
  const { config: read } = readConfig(readManifests(config(spec)).resources[0]);
  expect(read.spec).toEqual({
    workloads: [...spec.deployments, ...spec.workloads],
    env: [...spec.envvar.overrides, ...spec.env],
    strict: false,
  });
  const { changes, results } = attempt(spec, deployment("web"));
  expect([...new Set(changes.map(({ cause }) => cause.path.join(".")))]).toEqual([
    "spec.envvar.overrides.0",
    "spec.env.0",
    "spec.deployments.0.replicas",
    "spec.workloads.0.labels.b",
  ]);
  expect(results.flatMap(({ code, cause }) => (code === "unmatched" ? cause.path.join(".") : []))).toEqual([
    "spec.workloads.1",
  ]);
});

test("in registry.overrides, deployment becomes workload, and may not contradict it", () => {
  const read = (entry) => readConfig(readManifests(config({ registry: { overrides: [entry] } })).resources[0]);
  const { config: lowered, results } = read({ deployment: "web", tag: "v2" });
  expect([lowered.spec.registry.overrides, results]).toEqual([[{ workload: "web", tag: "v2" }], []]);
  expect(read({ deployment: "web", workload: "api", tag: "v2" }).results).toMatchObject([{ code: "invalid-config" }]);
});
