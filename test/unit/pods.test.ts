// `pod`, `podDefaults`, `sidecars`, `initContainers` and `args[].remove`.
import { expect, test } from "vitest";
import { attempt, cleanly, override } from "../support/core.ts";
import { container, deployment, mainOf, podOf, resource } from "../support/manifests.ts";

const web = (main = {}, pod = {}) => deployment("web", [container("web", main)], { pod });
const entry = (fields) => ({ workloads: [{ name: "web", ...fields }] });
const onMain = (field, update, shipped) =>
  mainOf(cleanly(entry({ [field]: { containers: [{ name: "web", ...update }] } }), web(shipped))[0]);
const secret = { secretKeyRef: { name: "s", key: "k" } };
const MIRROR = { registry: { mirrors: { "*": "m.example" } } };

test.each([
  [
    "a flag repeats, with its value",
    { args: ["--to", "a"] },
    { args: ["--to", "b", "--to", "a"] },
    { args: ["--to", "a", "--to", "b"] },
  ],
  ["a command is replaced", { command: ["a"] }, { command: ["b"] }, { command: ["b"] }],
  [
    "a variable changes its source",
    { env: [{ name: "A", value: "1" }] },
    {
      env: [
        { name: "A", valueFrom: secret },
        { name: "B", value: 2 },
      ],
    },
    {
      env: [
        { name: "A", valueFrom: secret },
        { name: "B", value: "2" },
      ],
    },
  ],
  [
    "a probe changes its handler",
    { livenessProbe: { exec: { command: ["a"] }, periodSeconds: 3 } },
    { livenessProbe: { grpc: { port: 1 } } },
    { livenessProbe: { periodSeconds: 3, grpc: { port: 1 } } },
  ],
  [
    "null removes",
    { resources: { limits: { cpu: 1 } }, tty: true },
    { resources: { limits: { cpu: null } }, tty: null },
    {},
  ],
  [
    "a list with no key gains what it lacks",
    { securityContext: { capabilities: { drop: ["A"] } } },
    { securityContext: { capabilities: { drop: ["A", "B"] } } },
    { securityContext: { capabilities: { drop: ["A", "B"] } } },
  ],
  [
    "a port is told by its protocol too",
    { ports: [{ containerPort: 53 }] },
    { ports: [{ containerPort: 53, protocol: "UDP" }] },
    { ports: [{ containerPort: 53 }, { containerPort: 53, protocol: "UDP" }] },
  ],
])("pod: %s", (_, shipped, update, result) => expect(onMain("pod", update, shipped)).toEqual(container("web", result)));

test.each([
  ["a list with no key stays", { args: ["a"] }, { args: ["b"] }, { args: ["a"] }],
  [
    "a list with a key is filled",
    { env: [{ name: "A", valueFrom: secret }] },
    {
      env: [
        { name: "A", value: "1" },
        { name: "B", value: "2" },
      ],
    },
    {
      env: [
        { name: "A", valueFrom: secret },
        { name: "B", value: "2" },
      ],
    },
  ],
  [
    "no limit below a request",
    { resources: { requests: { cpu: 2 } } },
    { resources: { limits: { cpu: 1 } } },
    { resources: { requests: { cpu: 2 } } },
  ],
  ["false is a value", { tty: false }, { tty: true, stdin: true }, { tty: false, stdin: true }],
  [
    "a privileged container may escalate",
    { securityContext: { privileged: true } },
    { securityContext: { allowPrivilegeEscalation: false } },
    { securityContext: { privileged: true } },
  ],
])("podDefaults: %s", (_, shipped, update, result) =>
  expect(onMain("podDefaults", update, shipped)).toEqual(container("web", result)),
);

test("a spread constraint is told by its whenUnsatisfiable too", () => {
  const hard = { topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule", maxSkew: 1 };
  const soft = { ...hard, whenUnsatisfiable: "ScheduleAnyway", labelSelector: {} };
  const spread = (update, ...shipped) =>
    podOf(
      cleanly(
        entry({ pod: { topologySpreadConstraints: [update] } }),
        web({}, { topologySpreadConstraints: shipped }),
      )[0],
    ).topologySpreadConstraints;
  expect(spread(soft, hard)).toEqual([hard, soft]);
  expect(spread({ ...hard, maxSkew: 2 }, hard, soft)).toEqual([{ ...hard, maxSkew: 2 }, soft]);
  expect(spread({ topologyKey: "zone", maxSkew: 2 }, hard, soft).map(({ maxSkew }) => maxSkew)).toEqual([2, 2]);
});

test("env replaces a variable whole, and pod merges it", () => {
  const shipped = { env: [{ name: "A", valueFrom: { secretKeyRef: { name: "old", key: "k", optional: true } } }] };
  const variables = [{ name: "A", valueFrom: secret }];
  expect(mainOf(cleanly(entry({ env: [{ envVars: variables }] }), web(shipped))[0]).env).toEqual(variables);
  expect(onMain("pod", { env: variables }, shipped).env[0].valueFrom.secretKeyRef).toEqual({
    ...secret.secretKeyRef,
    optional: true,
  });
});

test("an empty list replaces one with no key, in a volume and in a sidecar", () => {
  const volume = (items) => ({ name: "v", configMap: { name: "c", items } });
  const fields = { volumes: [volume([])], sidecars: [{ name: "web", args: [] }] };
  const [item] = cleanly(entry(fields), web({ args: ["a"] }, { volumes: [volume([{ key: "k", path: "p" }])] }));
  expect([podOf(item).volumes, mainOf(item).args]).toEqual([[volume([])], []]);
});

test("defaults come after every entry, and a named entry's win", () => {
  const workloads = [
    { name: "web", podDefaults: { priorityClassName: "own", schedulerName: "own" } },
    { name: "*", podDefaults: { priorityClassName: "all" }, pod: { schedulerName: "set" } },
  ];
  expect(podOf(cleanly({ workloads }, web())[0])).toMatchObject({ priorityClassName: "own", schedulerName: "set" });
});

test("an init container gets all but the fields that it may not have, in a custom resource too", () => {
  const livenessProbe = { tcpSocket: { port: 1 } };
  const input = resource("example.com/v1", "Set", "web", {
    spec: web({}, { initContainers: [container("wait")] }).spec,
  });
  const pod = {
    containers: [{ name: "*", tty: true, livenessProbe }],
    initContainers: [{ name: "wait", stdin: true }],
  };
  expect(podOf(cleanly(entry({ pod }), input)[0])).toEqual({
    containers: [container("web", { tty: true, livenessProbe })],
    initContainers: [container("wait", { tty: true, stdin: true })],
  });
});

test.each([
  [{ tolerattions: [] }, /unknown-field.*did you mean "tolerations"/],
  [{ hostNetwork: "sometimes" }, /must be true or false/],
  [{ volumes: [{ emptyDir: {} }] }, /needs name/],
  [{ containers: [{ name: "web", volumeMounts: [{ mountPath: "/a" }] }] }, /name is required/],
  [{ initContainers: [{ name: "web", tty: true }] }, /unmatched.*no init container/],
])("pod: %j is an error", (pod, message) => expect(attempt(entry({ pod }), web()).report).toMatch(message));

test("an image that pod or podDefaults brings is taken as written, on a second run too", () => {
  const containers = [
    { name: "*", args: ["--job-image=a.example/job:1"], env: [{ name: "JOB_IMAGE", value: "a.example/job:1" }] },
  ];
  for (const field of ["pod", "podDefaults"])
    expect(mainOf(cleanly({ ...MIRROR, ...entry({ [field]: { containers } }) }, web())[0]).args).toEqual(
      containers[0].args,
    );
});

test("a sidecar is mirrored once, and leaves a workload's name for its own container", () => {
  const spec = {
    registry: { ...MIRROR.registry, override: { web: "m.example/web:2" } },
    ...entry({
      sidecars: [container("log", { args: ["--job-image=a.example/job:1"] })],
      initContainers: [container("wait")],
    }),
  };
  const { containers, initContainers } = podOf(cleanly(spec, deployment("web", [container("app")]))[0]);
  expect([containers.map(({ image }) => image), containers[1].args, initContainers.length]).toEqual([
    ["m.example/web:2", "m.example/example.com/acme/log:1"],
    ["--job-image=m.example/a.example/job:1"],
    1,
  ]);
});

test.each([
  ["--v", ["--v", "2", "-v=3", "--w"], ["--w"]],
  ["--to=b", ["--to", "a", "--to", "b", "--to=b"], ["--to", "a"]],
  ["--debug=true", ["--a=1", "--debug", "serve"], ["--a=1", "serve"]],
  ["--v", ["--v", "--", "--v"], ["--", "--v"]],
  ["serve", ["serve"], undefined],
])("removing %s from %j", (flag, args, left) =>
  expect(mainOf(cleanly(entry({ args: [{ remove: [flag] }] }), web({ args }))[0]).args).toEqual(left),
);

test("a removal warns of a miss, and of a word that may have been no value", () => {
  const removing = (flag) =>
    override(entry({ args: [{ remove: [flag] }] }), web({ args: ["--a=1", "--debug", "serve"] })).report;
  expect([removing("--debgu"), removing("--debug")]).toEqual([
    expect.stringMatching(/^warning.*did you mean "--debug"/),
    expect.stringMatching(/"serve" went too/),
  ]);
});
