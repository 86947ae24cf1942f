// The example policy is there to be copied, so it must do no harm to pods that its author never saw.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { applied } from "../../support/core.ts";
import { container, deployment, podOf } from "../../support/manifests.ts";

const POLICY = readFileSync(new URL("../../../examples/policy/company/policy.yaml", import.meta.url), "utf8");
const NO_PROXY = { name: "NO_PROXY", value: "vendor.example" };

function podUnderPolicy(labels) {
  const initContainers = [container("own-data", { securityContext: { runAsUser: 0 } })];
  const input = deployment("web", [container("web", { env: [NO_PROXY] })], {
    pod: { initContainers },
    metadata: { labels },
  });
  const { items, report } = applied(POLICY, [input]);
  expect(report).toBe("");
  return podOf(items[0]);
}

test("a pod that nobody has vouched for keeps its rights, and its NO_PROXY", () => {
  const { securityContext, containers } = podUnderPolicy({});
  expect([securityContext, containers[0].securityContext]).toEqual([undefined, undefined]);
  expect(containers[0].env.filter(({ name }) => name === "NO_PROXY")).toEqual([NO_PROXY]);
});

test("a labelled pod is hardened, and its root init container can still do its work", () => {
  const { containers, initContainers } = podUnderPolicy({ "policy.corp/non-root": "true" });
  expect(containers[0].securityContext).toMatchObject({ runAsNonRoot: true, capabilities: { drop: ["ALL"] } });
  expect(initContainers[0].securityContext).toEqual({ runAsUser: 0, allowPrivilegeEscalation: false });
});
