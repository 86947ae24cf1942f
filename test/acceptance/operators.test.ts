// One policy on other projects' custom resources, held against the model-labelled places of their pods.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
import { folder, HAS_SHARED, ROOT, sharedTest } from "../support/command.ts";
import { config } from "../support/manifests.ts";
import { parseAll } from "../support/yaml.ts";
import { dataPath, readData, testEach } from "./support/data.ts";
import { outputOf, run } from "./support/run.ts";

const PROJECTS = HAS_SHARED ? JSON.parse(readData("operators", "sources.json")) : {};
const FIELDS = ["tolerations", "nodeSelector", "imagePullSecrets"];
const TOLERATION = { key: "platform", operator: "Exists" };
const POLICY = config({
  optional: true,
  registry: { imagePullSecrets: [{ name: "corp-pull" }] },
  workloads: [{ name: "*", pod: { nodeSelector: { pool: "infra" }, tolerations: [TOLERATION] } }],
});

function written(before, after, path = []) {
  if (isDeepStrictEqual(before, after)) return [];
  if (FIELDS.includes(path.at(-1)) || typeof after !== "object") return [path.join(".")];
  return Object.keys({ ...before, ...after }).flatMap((key) => written(before?.[key], after[key], [...path, key]));
}

/** Most of the text is CRDs, which are slow to parse. */
const withoutCrds = (text) =>
  text.split(/^---$/m).flatMap((part) => (/^kind: CustomResourceDefinition/m.test(part) ? [] : parseAll(part)));

testEach("a policy reaches every place of the pods, and no other", Object.keys(PROJECTS), async (project) => {
  const file = dataPath("operators", `${project}.yaml`);
  const outcome = await run(["render", "--no-strict", "-c", "policy.yaml", file], {
    cwd: folder({ "policy.yaml": POLICY }),
  });
  const states = [readData("operators", `${project}.yaml`), outputOf(outcome)].map(withoutCrds);
  for (const { kind, name, want, may } of PROJECTS[project].resources) {
    const [before, after] = states.map((all) => all.find((one) => one.kind === kind && one.metadata.name === name));
    const isHarmless = (place) => may.some((path) => `${place}.`.startsWith(`${path.join(".")}.`));
    const places = written(before, after).filter((place) => !isHarmless(place));
    expect(places.sort()).toEqual(want.map((path) => path.join(".")).sort());
    if (want.length === 0) expect(outcome.stderr).not.toContain("warning");
  }
});

sharedTest("the example policy reaches Prometheus and Alertmanager, with no accept", async () => {
  const args = ["render", "-c", join(ROOT, "examples/policy/company"), dataPath("images", "kube-prometheus.yaml")];
  const items = parseAll(outputOf(await run(args)));
  for (const kind of ["Prometheus", "Alertmanager"])
    expect(items.find((item) => item.kind === kind).spec).toMatchObject({
      tolerations: [TOLERATION],
      imagePullSecrets: [{ name: "corp-pull" }],
      podMetadata: { labels: { "cost-centre": "4711" } },
    });
});

sharedTest("images lists a resource whose operator chooses the image", async () => {
  const file = dataPath("operators", "strimzi.yaml");
  expect(outputOf(await run(["images", file]))).toMatch(/^Kafka my-cluster .* names no image/m);
  expect(await run(["images", "-o", "list", file])).toMatchObject({
    status: 0,
    stdout: "",
    stderr: expect.stringContaining("Kafka my-cluster"),
  });
});
