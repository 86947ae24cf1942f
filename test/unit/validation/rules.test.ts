// How the API server's rules are applied. The rules themselves meet a real server in test/hosts.
import { expect, test, vi } from "vitest";
import { refusalCheck } from "../../../fn/checks/refusals.ts";
import { Manifest } from "../../../fn/kio/resource.ts";
import { attempt, cleanly } from "../../support/core.ts";
import { configMap, container, deployment, resource } from "../../support/manifests.ts";

const onPod = (pod) => ({ workloads: [{ name: "web", pod }] });
const edit = (path, set) => ({ edits: [{ target: { name: "web" }, path, set }] });
const variable = (name) => `\${${name}}`;

test("a choice that a newer Kubernetes may have is a stop, and a typo an invalid config", () => {
  const tolerating = (operator) => attempt(onPod({ tolerations: [{ key: "a", operator }] }), deployment("web")).codes;
  expect(tolerating("Gt")).toEqual(["error unknown-field"]);
  expect(tolerating("exists")).toEqual(["error invalid-config"]);
});

test.each([
  [onPod({ serviceAccountName: variable("ACCOUNT"), dnsPolicy: variable("DNS") }), deployment("web")],
  [onPod({ volumes: [{ name: `${variable("APP")}-cache`, emptyDir: {} }] }), deployment("web")],
  [edit("metadata.name", `web-${variable("STAGE")}`), configMap("web", {})],
  [edit("data.token", variable("TOKEN")), resource("v1", "Secret", "web", { data: {} })],
  [
    edit("spec.type", variable("TYPE")),
    resource("v1", "Service", "web", {
      spec: { type: "NodePort", externalTrafficPolicy: "Local", ports: [{ port: 80, nodePort: 30_080 }] },
    }),
  ],
])("a variable that is filled in later passes: %j", (spec, shipped) => {
  expect(attempt(spec, shipped).report).toBe("");
});

test("a shipped fault stays quiet when its entry moves or its neighbour changes", () => {
  const tolerations = [{ key: "a" }, { key: "b c" }];
  const shipped = deployment("web", [container("web", { imagePullPolicy: "always" })], { pod: { tolerations } });
  expect(cleanly(edit("spec.template.spec.tolerations", tolerations.slice(1)), shipped)).not.toEqual([shipped]);
  expect(cleanly(onPod({ containers: [{ name: "web", tty: true }] }), shipped)).not.toEqual([shipped]);
});

test("the pod of a custom resource is held to the rules", () => {
  const rollout = { ...deployment("web"), apiVersion: "argoproj.io/v1alpha1", kind: "Rollout" };
  expect(attempt(onPod({ dnsPolicy: "None" }), rollout).report).toMatch(
    /^error .*nameservers is required where dnsPolicy is None/,
  );
});

test("a role's name may hold a colon", () => {
  const role = resource("rbac.authorization.k8s.io/v1", "ClusterRole", "web");
  expect(attempt(edit("metadata.name", "system:Web"), role).report).toBe("");
});

test("a replica count that the server cannot hold is refused", () => {
  const { report } = attempt({ workloads: [{ name: "web", replicas: 2 ** 31 }] }, deployment("web"));
  expect(report).toMatch(/^error .*replicas cannot be 2147483648/);
});

test("a new kind brings its rules to the parts that are as shipped", () => {
  const job = { ...deployment("web"), apiVersion: "batch/v1" };
  expect(attempt(edit("kind", "Job"), job).report).toMatch(/restartPolicy is required/);
});

/** The paths that the check reads while it judges a config. */
function readByCheck(spec, shipped) {
  const { run } = refusalCheck;
  let paths;
  const check = vi.spyOn(refusalCheck, "run").mockImplementation((...args) => {
    const peek = vi.spyOn(Manifest.prototype, "peek");
    run(...args);
    paths = peek.mock.calls.map(([path]) => path.join("."));
    peek.mockRestore();
  });
  expect(attempt(spec, shipped).report).toBe("");
  check.mockRestore();
  return paths;
}

test("the check reads only what a change can have broken", () => {
  const registry = { mirrors: { "*": "mirror.example" } };
  const read = (fields) =>
    readByCheck({ registry, workloads: [{ name: "web", replicas: 3, ...fields }] }, deployment("web"));
  const inPod = (path) => path === "spec" || path.startsWith("spec.template.spec");
  expect(read({})).toEqual([]);
  expect(read({ labels: { team: "a" } }).filter(inPod)).toEqual([]);
  expect(read({ pod: { hostNetwork: true } }).filter(inPod)).not.toEqual([]);
});

test.each([
  ["a Pod", resource("v1", "Pod", "web", { spec: { containers: [container("web")] } })],
  ["a Deployment", deployment("web")],
])("a default that no pod could have is a stop in %s", (_, shipped) => {
  const { report } = attempt({ workloads: [{ name: "web", podDefaults: { subdomain: "a.b" } }] }, shipped);
  expect(report).toMatch(/^error .no-effect.*no pod could have it: .*subdomain cannot be "a.b"/);
});
