// How the API server's rules are applied. The rules themselves meet a real server in test/hosts.
import { expect, test, vi } from "vitest";
import * as refusals from "../../../fn/checks/refusals.ts";
import { Manifest } from "../../../fn/kio/resource.ts";
import { attempt, cleanly } from "../../support/core.ts";
import { configMap, container, deployment, podOf, resource } from "../../support/manifests.ts";

const onPod = (pod) => ({ workloads: [{ name: "web", pod }] });
const edit = (path, set) => ({ edits: [{ target: { name: "web" }, path, set }] });
const variable = (name) => `\${${name}}`;

test("a choice that a newer Kubernetes may have is a stop, and a typo an invalid config", () => {
  const tolerating = (operator) => attempt(onPod({ tolerations: [{ key: "a", operator }] }), deployment("web")).codes;
  expect(tolerating("Gt")).toEqual(["error unknown-field"]);
  expect(tolerating("exists")).toEqual(["error invalid-config"]);
});

const accepted = (spec, code = "unknown-field") => ({ ...spec, accept: [{ code }] });
const inline = (...args) => ({ additionalManifests: [{ inline: resource(...args) }] });

test.each([
  ["pod", onPod({ schedulingGroup: { name: "a" } })],
  ["podDefaults", { workloads: [{ name: "web", podDefaults: { schedulingGroup: { name: "a" } } }] }],
  ["edits", edit("pod.schedulingGroup", { name: "a" })],
  [
    "patches",
    {
      patches: [
        { target: { name: "web" }, merge: { spec: { template: { spec: { schedulingGroup: { name: "a" } } } } } },
      ],
    },
  ],
])("under %s, a field that is newer than our types stops, and is written once accepted", (_, spec) => {
  expect(attempt(spec, deployment("web")).report).toMatch(
    /^error .*PodSpec has no field "schedulingGroup" in the types/,
  );
  expect(podOf(cleanly(accepted(spec), deployment("web"))[0]).schedulingGroup).toEqual({ name: "a" });
});

test("a newer field deep in a pod is written too, and a typo is not", () => {
  const parts = { containers: [{ name: "web", novelty: 1 }], volumes: [{ name: "a", emptyDir: { novelty: 1 } }] };
  expect(podOf(cleanly(accepted(onPod(parts)), deployment("web"))[0])).toMatchObject(parts);
  expect(attempt(accepted(onPod({ hostNetwrok: true })), deployment("web")).codes).toEqual(["error unknown-field"]);
});

test.each([
  ["10.0.0.0/24", true],
  ["10.0.0.5/32", true],
  ["0.0.0.0/0", true],
  ["2001:0db8::/32", true],
  ["::/0", true],
  ["::1/128", true],
  ["10.0.0.5/24", false],
  ["010.0.0.0/8", false],
  ["2001:db8::1/64", false],
  ["2001:db8::/16", false],
  ["::ffff:10.0.0.0/120", false],
])("whether every Kubernetes takes the range %s: %s", (cidr, isTaken) => {
  const policy = { spec: { podSelector: {}, ingress: [{ from: [{ ipBlock: { cidr } }] }] } };
  const spec = inline("networking.k8s.io/v1", "NetworkPolicy", "office", policy);
  expect(attempt(spec, deployment("web")).codes).toEqual(isTaken ? [] : ["error unknown-field"]);
  expect(attempt(accepted(spec), deployment("web")).codes.filter((code) => code.startsWith("error"))).toEqual([]);
});

test.each([
  { hostUsers: false, hostNetwork: true },
  { hostAliases: [{ ip: "10.0.0.01", hostnames: ["a"] }] },
  {
    containers: [
      { name: "web", securityContext: { allowPrivilegeEscalation: false, capabilities: { add: ["CAP_SYS_ADMIN"] } } },
    ],
  },
])("a rule that differs between versions is a stop: %j", (pod) => {
  expect(attempt(onPod(pod), deployment("web")).codes).toEqual(["error unknown-field"]);
  cleanly(accepted(onPod(pod)), deployment("web"));
});

test("a Service's name may start with a digit, with a warning for older clusters", () => {
  const spec = inline("v1", "Service", "2fa", { spec: { ports: [{ port: 80 }] } });
  expect(attempt(spec, deployment("web")).codes).toEqual(["warning version-mismatch"]);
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

/** What is said of an inline Pod with one variable. A patch would drop the nulls before any rule saw them. */
function reportOnVariable(valueFrom) {
  const containers = [container("job", { env: [{ name: "A", valueFrom }] })];
  return attempt(inline("v1", "Pod", "job", { spec: { containers } }), deployment("web")).report;
}

test("a valueFrom of only nulls is refused", () => {
  expect(reportOnVariable({ fieldRef: null, secretKeyRef: null })).toMatch(
    /^error .invalid-config.*env\[A\]\.valueFrom names no source; add one, or set it to null/,
  );
});

test("a null source beside a real one does not make several", () => {
  const [fieldRef, secretKeyRef] = [{ fieldPath: "metadata.name" }, { name: "a", key: "b" }];
  expect(reportOnVariable({ fieldRef, secretKeyRef: null })).toBe("");
  expect(reportOnVariable({ fieldRef, secretKeyRef })).toMatch(/^error .*valueFrom has fieldRef and secretKeyRef/);

  const reportOnVolume = (secret) => {
    const spec = { containers: [container("job")], volumes: [{ name: "a", emptyDir: {}, secret }] };
    return attempt(inline("v1", "Pod", "job", { spec }), deployment("web")).report;
  };
  expect(reportOnVolume(null)).toBe("");
  expect(reportOnVolume({ secretName: "a" })).toMatch(/^error .*volumes\[name=a\] has several sources/);
});

test("a Service whose clusterIP is filled in later needs no ports, since it may be headless", () => {
  const reportOn = (clusterIP) =>
    attempt(inline("v1", "Service", "db", { spec: { clusterIP } }), deployment("web")).report;
  expect(reportOn("$X")).toBe("");
  expect(reportOn("10.0.0.1")).toMatch(/^error .invalid-config.*ports is required where/);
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
  const run = refusals.checkRefusals;
  let paths;
  const check = vi.spyOn(refusals, "checkRefusals").mockImplementation((...args) => {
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
