// The example policy is there to be copied, so it must do no harm to pods that its author never saw.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { applied, outcomeOf } from "../../support/core.ts";
import { container, deployment, podOf, resource } from "../../support/manifests.ts";

const POLICY = readFileSync(new URL("../../../examples/policy/company/policy.yaml", import.meta.url), "utf8");
const NO_PROXY = { name: "NO_PROXY", value: "vendor.example" };
const HOSTS = "localhost,127.0.0.1,.svc,.cluster.local,.corp,10.0.0.0/8";

function podUnderPolicy(labels, env = [NO_PROXY]) {
  const initContainers = [container("own-data", { securityContext: { runAsUser: 0 } })];
  const input = deployment("web", [container("web", { env })], {
    pod: { initContainers },
    metadata: { labels },
  });
  const { items, report } = applied(POLICY, [input]);
  expect(report).toBe("");
  return podOf(items[0]);
}

test("a pod that nobody has vouched for keeps its rights", () => {
  const { securityContext, containers } = podUnderPolicy({});
  expect([securityContext, containers[0].securityContext]).toEqual([undefined, undefined]);
});

test.each([
  [[], { name: "NO_PROXY", value: HOSTS }],
  [[{ name: "NO_PROXY" }], { name: "NO_PROXY", value: HOSTS }],
  [[NO_PROXY], { name: "NO_PROXY", value: `vendor.example,${HOSTS}` }],
  [[{ name: "no_proxy", value: "a,localhost" }], { name: "no_proxy", value: `a,${HOSTS}` }],
])("the variables %j get the company's hosts", (env, expected) => {
  const [web] = podUnderPolicy({}, env).containers;
  expect(web.env.filter(({ name }) => /no_proxy/i.test(name))).toEqual([expected]);
});

test("a NO_PROXY from valueFrom stops the run, and stays once that is accepted", () => {
  const variable = { name: "NO_PROXY", valueFrom: { configMapKeyRef: { name: "proxy", key: "hosts" } } };
  const input = [deployment("web", [container("web", { env: [variable] })])];
  const { codes, results } = outcomeOf(POLICY, input);
  expect(codes).toEqual(["error no-effect"]);
  const { accept } = results.find(({ code }) => code === "no-effect");
  const { items } = applied(`${POLICY}  accept: [${JSON.stringify({ ...accept, reason: "added there" })}]\n`, input);
  expect(podOf(items[0]).containers[0].env).toContainEqual(variable);
});

test("a labelled pod is hardened, and its root init container can still do its work", () => {
  const { containers, initContainers } = podUnderPolicy({ "policy.corp/non-root": "true" });
  expect(containers[0].securityContext).toMatchObject({ runAsNonRoot: true, capabilities: { drop: ["ALL"] } });
  expect(initContainers[0].securityContext).toEqual({ runAsUser: 0, allowPrivilegeEscalation: false });
});

test("a CRD stays as it is, since no post-renderer could change it", () => {
  const crd = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "tanks.acme.io");
  const { items } = applied(POLICY, [crd, deployment("web")]);
  expect([items[0], items[1].metadata.labels]).toMatchObject([crd, { "cost-centre": "4711" }]);
  expect(items[0].metadata.labels).toBeUndefined();
});
