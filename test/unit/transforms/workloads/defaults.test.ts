// What a default yields to, and when it is left out.
import { expect, test } from "vitest";
import { attempt, cleanly, override } from "../../../support/core.ts";
import { configMap, container, deployment, mainOf, podOf } from "../../../support/manifests.ts";

const web = (main = {}, pod = {}) => deployment("web", [container("web", main)], { pod });
const defaults = (podDefaults) => ({ workloads: [{ name: "*", podDefaults }] });
const each = (fields) => ({ containers: [{ name: "*", ...fields }] });
const secure = (securityContext) => ({ securityContext });
const notes = ({ results }) => results.filter(({ code }) => code === "no-effect").map(({ message }) => message);
const RUNTIME = { type: "RuntimeDefault" };
const NON_ROOT = secure({ runAsNonRoot: true });
const NO_ESCALATION = each(secure({ allowPrivilegeEscalation: false }));

function annotated(key) {
  const workload = web();
  Object.assign(workload.spec.template.metadata, { annotations: { [key]: "unconfined" } });
  return workload;
}

function requiring(key, value) {
  const nodeSelectorTerms = [{ matchExpressions: [{ key, operator: "In", values: [value] }] }];
  return web(
    {},
    { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } } },
  );
}

test.each([
  [each(secure({ runAsUser: 1000 })), web({}, secure({ runAsUser: 999 }))],
  [each(NON_ROOT), web({}, secure({ runAsNonRoot: false }))],
  [each(secure({ seccompProfile: RUNTIME })), web({}, secure({ seccompProfile: { type: "Unconfined" } }))],
  [
    secure({ seccompProfile: { type: "Localhost", localhostProfile: "a" } }),
    web({}, secure({ seccompProfile: RUNTIME })),
  ],
  [secure({ seccompProfile: RUNTIME }), annotated("seccomp.security.alpha.kubernetes.io/pod")],
  [each(secure({ seccompProfile: RUNTIME })), annotated("container.seccomp.security.alpha.kubernetes.io/web")],
  [secure({ appArmorProfile: RUNTIME }), annotated("container.apparmor.security.beta.kubernetes.io/web")],
  [{ serviceAccountName: "ours" }, web({}, { serviceAccount: "theirs" })],
  [
    each({ livenessProbe: { tcpSocket: { port: 1 }, periodSeconds: 1 } }),
    web({ livenessProbe: { tcpSocket: { port: 2 } } }),
  ],
  [each({ env: [{ name: "A", value: "1" }] }), web({ env: [{ name: "A" }] })],
  [each({ env: [{ name: "NO_PROXY", value: "a" }] }), web({ env: [{ name: "no_proxy", value: "b" }] })],
  [each({ env: [{ name: "APP_A", value: "1" }] }), web({ envFrom: [{ prefix: "APP_", configMapRef: { name: "c" } }] })],
  [{ volumes: [{ name: "v", emptyDir: { medium: "Memory" } }] }, web({}, { volumes: [{ name: "v", emptyDir: {} }] })],
  [each({ resources: { requests: { cpu: "50m" } } }), web({ resources: { limits: { cpu: 1 } } })],
  [each({ resources: { limits: { cpu: 2 } } }), web({}, { resources: { limits: { cpu: 1 } } })],
  [each(secure({ capabilities: { add: ["NET_RAW"] } })), web(secure({ capabilities: { drop: ["ALL"] } }))],
  [{ nodeSelector: { "kubernetes.io/os": "linux" } }, web({}, { os: { name: "windows" } })],
  [{ nodeSelector: { "kubernetes.io/arch": "amd64" } }, requiring("beta.kubernetes.io/arch", "arm64")],
])("%j yields to what the pod says (%#)", (podDefaults, input) => {
  const outcome = override(defaults(podDefaults), input, configMap("c", { A: "0" }));
  expect([outcome.items[0], notes(outcome)]).toEqual([input, []]);
});

test.each([
  [NON_ROOT, web({}, { initContainers: [container("own", secure({ runAsUser: 0 }))] }), "container own runs as root"],
  [each(NON_ROOT), web({}, secure({ runAsUser: 0 })), "container web runs as root"],
  [NON_ROOT, web(secure({ privileged: true })), "is privileged"],
  [each(secure({ capabilities: { drop: ["ALL"] } })), web(secure({ runAsUser: 0 })), "runs as root"],
  [secure({ runAsUser: 0 }), web(NON_ROOT), "must not run as root"],
  [NO_ESCALATION, web(secure({ capabilities: { add: ["SYS_ADMIN"] } })), "CAP_SYS_ADMIN"],
  [NO_ESCALATION, web({}, { os: { name: "windows" } }), "Windows"],
  [secure({ fsGroup: 1 }), requiring("kubernetes.io/os", "windows"), "Windows"],
  [each({ resources: { limits: { cpu: 1 } } }), web({ resources: { requests: { cpu: 2 } } }), "above its limit"],
  [each({ volumeMounts: [{ name: "data", mountPath: "/data" }] }), web(), "which its pod lacks"],
  [
    each({ ports: [{ name: "http", containerPort: 1 }] }),
    web({ ports: [{ name: "http", containerPort: 2 }] }),
    "ports has the name http twice",
  ],
])("%j is left out, with an info (%#)", (podDefaults, input, reason) => {
  const outcome = override(defaults(podDefaults), input);
  expect([outcome.items, outcome.report, notes(outcome)]).toEqual([[input], "", [expect.stringContaining(reason)]]);
});

test("the other defaults apply beside one that is left out, also one that needs a later one", () => {
  const [volumeMounts, volumes] = [[{ name: "v", mountPath: "/v" }], [{ name: "v", emptyDir: {} }]];
  const podDefaults = { ...each({ volumeMounts, resources: { limits: { cpu: 1, memory: "1Gi" } } }), volumes };
  const [item] = cleanly(defaults(podDefaults), web({ resources: { requests: { cpu: 2 } } }));
  const resources = { requests: { cpu: 2 }, limits: { memory: "1Gi" } };
  expect(podOf(item)).toEqual({ containers: [container("web", { resources, volumeMounts })], volumes });
});

test("a default does not yield to another default", () => {
  const fields = { resources: { limits: { cpu: 2 }, requests: { cpu: 1 } }, ...secure({ runAsUser: 2 }) };
  const [item] = cleanly(defaults({ ...secure({ runAsUser: 1 }), ...each(fields) }), web());
  expect(mainOf(item)).toEqual(container("web", fields));
});

test("only the container that is root goes without its default", () => {
  const initContainers = [container("own", secure({ runAsUser: 0 }))];
  const [item] = cleanly(defaults(each(NON_ROOT)), web({}, { initContainers }));
  expect(podOf(item)).toEqual({ containers: [container("web", NON_ROOT)], initContainers });
});

test("a default that no pod could have stops", () =>
  expect(attempt(defaults(each({ resources: { requests: { memroy: "1Gi" } } })), web()).report).toMatch(
    /^error .no-effect.*did you mean "memory"/,
  ));

test.each([
  [RUNTIME, RUNTIME],
  [{ localhostProfile: "b" }, { type: "Localhost", localhostProfile: "b" }],
])("under pod, the profile %j gives %j", (update, result) => {
  const input = web({}, secure({ seccompProfile: { type: "Localhost", localhostProfile: "a" } }));
  const [item] = cleanly({ workloads: [{ name: "web", pod: secure({ seccompProfile: update }) }] }, input);
  expect(podOf(item).securityContext.seccompProfile).toEqual(result);
});

const REQUEST = { resources: { requests: { cpu: 1 } } };

test.each([
  ["makes it root", NON_ROOT, {}, secure({ runAsUser: 0 }), secure({ runAsUser: 0 })],
  [
    "makes it privileged",
    secure({ allowPrivilegeEscalation: false }),
    {},
    secure({ privileged: true }),
    secure({ privileged: true }),
  ],
  [
    "gives it a user",
    NON_ROOT,
    secure({ runAsUser: 0 }),
    secure({ runAsUser: 1 }),
    secure({ runAsUser: 1, runAsNonRoot: true }),
  ],
  [
    "drops its limit",
    REQUEST,
    { resources: { limits: { cpu: 2, memory: "1Gi" } } },
    { resources: { limits: { cpu: null } } },
    { resources: { limits: { memory: "1Gi" }, requests: { cpu: 1 } } },
  ],
  ["removes the default", { tty: true }, { stdin: true }, { tty: null }, { stdin: true }],
])("a container's default follows a patch that %s", (_, given, shipped, patch, result) => {
  const merge = { spec: { template: { spec: { containers: [{ name: "web", ...patch }] } } } };
  const spec = { ...defaults(each(given)), patches: [{ target: { name: "web" }, merge }] };
  expect(mainOf(cleanly(spec, web(shipped))[0])).toEqual(container("web", result));
});

test("a pod's default is taken back whole when an edit makes a container root", () => {
  const edits = [
    { target: { name: "web" }, path: "spec.template.spec.containers[web].securityContext.runAsUser", set: 0 },
  ];
  expect(cleanly({ ...defaults(NON_ROOT), edits }, web())).toEqual([web(secure({ runAsUser: 0 }))]);
});

test("a default is taken back also where it filled a null of upstream's", () => {
  const edits = [{ target: { name: "web" }, path: "pod.containers[web].securityContext.runAsUser", set: 0 }];
  const shipped = web(secure({ runAsNonRoot: null }));
  const [item] = cleanly({ ...defaults(each(NON_ROOT)), edits }, shipped);
  expect(mainOf(item).securityContext).toEqual({ runAsUser: 0 });
});
