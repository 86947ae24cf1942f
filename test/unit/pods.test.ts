// `pod`, `podDefaults`, `sidecars`, `initContainers` and `args[].remove`.
import { expect, test } from "vitest";
import { attempt, cleanly, cleanlyTogether, override, together } from "../support/core.ts";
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

test("an image that pod or podDefaults brings is mirrored, on a second run too", () => {
  const containers = [
    { name: "*", args: ["--job-image=a.example/job:1"], env: [{ name: "JOB_IMAGE", value: "a.example/job:1" }] },
  ];
  for (const field of ["pod", "podDefaults"]) {
    const { items, codes } = together({ ...MIRROR, ...entry({ [field]: { containers } }) }, web());
    expect(mainOf(items[0]).args).toEqual(["--job-image=m.example/a.example/job:1"]);
    expect(codes).toEqual([]);
  }
});

test("a sidecar is mirrored once, and leaves a workload's name for its own container", () => {
  const spec = {
    registry: { ...MIRROR.registry, override: { web: "m.example/web:2" } },
    ...entry({
      sidecars: [container("log", { args: ["--job-image=a.example/job:1"] })],
      initContainers: [container("wait")],
    }),
  };
  const { containers, initContainers } = podOf(cleanlyTogether(spec, deployment("web", [container("app")]))[0]);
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
    attempt(entry({ args: [{ remove: [flag] }] }), web({ args: ["--a=1", "--debug", "serve"] })).report;
  expect([removing("--debgu"), removing("--debug")]).toEqual([
    expect.stringMatching(/^error.*did you mean "--debug"/),
    expect.stringMatching(/"serve" went too/),
  ]);
});

test.each([
  ["--debug serve --port=80", "--debug", "serve"],
  ["--debug serve --port 80", "--debug", "serve"],
  ["--pprof migrate", "--pprof", "migrate"],
  ["--pprof run --port 80", "--pprof", "run"],
  ["--enable-tls /etc/app.yaml", "--enable-tls", "/etc/app.yaml"],
  ["--port=80 --pprof /etc/app.yaml", "--pprof", "/etc/app.yaml"],
  ["--debug serve --port=80", "--debug=true", undefined],
  ["--level info --port=80", "--level=info", undefined],
  ["--level info --port 80", "--level", undefined],
  ["--config /etc/app.yaml --port=80", "--config", undefined],
  ["--timeout 30s --port=80", "--timeout", undefined],
])("in %s, removing %s doubts %s", (line, flag, word) => {
  const { report } = override(entry({ args: [{ remove: [flag] }] }), web({ args: line.split(" ") }));
  expect(report).toMatch(word ? `"${word}" went too` : /^$/);
});

test("a flag that an earlier entry has just removed is no miss", () => {
  const workloads = ["*", "web"].map((name) => ({ name, args: [{ remove: ["--debug"] }] }));
  expect(mainOf(cleanly({ workloads }, web({ args: ["--debug", "--a=1"] }))[0]).args).toEqual(["--a=1"]);
});

const podArgs = (args) => ({ pod: { containers: [{ name: "web", args }] } });

test.each([
  [{ args: ["--level=info"] }, ["--level=debug"], true],
  [{ args: ["-level", "info"] }, ["--level", "debug"], true],
  [{ command: ["tini", "--", "web", "--level=info"] }, ["--level=debug"], true],
  [{ args: ["--level"] }, ["--level=false"], true],
  [{ args: ["--level", "info"] }, ["--level=info"], false],
  [{ args: ["--level", "serve"] }, ["--level"], false],
  [{ args: ["--level=info"] }, ["--level=info", "--level=debug"], false],
  [{ args: ["--level=a", "--level=b"] }, ["--level=c"], false],
  [{ args: ["--set", "a=1"] }, ["--set", "b=2"], false],
  [{ args: ["--", "--level=info"] }, ["--level=debug"], false],
])("on %j, pod's %j warns of two values: %s", (shipped, args, warns) =>
  expect(override(entry(podArgs(args)), web(shipped)).report).toMatch(warns ? /has --level with another value/ : /^$/),
);

test.each([
  [{ pod: { tolerations: [] } }, /pod\.tolerations.*write null/],
  [{ pod: { containers: [] } }, /pod\.containers.*drop it(?!,)/],
  [
    { pod: { containers: [{ name: "*", securityContext: { capabilities: { add: [] } } }] } },
    /capabilities\.add.*empty/,
  ],
  [{ podDefaults: { volumes: [] } }, /podDefaults\.volumes.*drop it(?!,)/],
])("the empty list in %j warns", (fields, message) => {
  const { codes, report } = override(entry(fields), web());
  expect([codes, report]).toEqual([["warning no-effect"], expect.stringMatching(message)]);
});

const REMOVE = { remove: ["--x"] };
const adding = (add) => ({
  edits: [{ target: { name: "web" }, path: "spec.template.spec.containers[web].args", add }],
});

test.each([
  ["in one item", entry({ args: [{ ...REMOVE, args: ["--x=1", "--y"] }] }), "--a --x=1 --y"],
  ["in two items", entry({ args: [REMOVE, { args: ["--x", "1"] }, { args: ["--y"] }] }), "--a --x 1 --y"],
  [
    "in two entries",
    { workloads: [{ name: "*", args: [REMOVE] }, ...entry({ args: [{ args: ["--x=1", "--y"] }] }).workloads] },
    "--a --x=1 --y",
  ],
  ["by pod", entry({ args: [REMOVE], ...podArgs(["--x=1", "--x=2", "--y=1", "file"]) }), "--a --x=1 --x=2 --y=1 file"],
  ["as one of two uses", entry({ args: [{ remove: ["--x=0"] }], ...podArgs(["--x=0", "--x=1"]) }), "--a --x=0 --x=1"],
  ["by an edit", { ...entry({ args: [REMOVE] }), ...adding(["--x=1", "--y"]) }, "--a --x=1 --y"],
  ["as the only flag", entry({ args: [{ remove: ["--a", "--x"], args: ["--x=1"] }] }), "--x=1"],
])("a flag that is removed and added again %s stands still on a second run", (_, spec, line) =>
  expect(mainOf(cleanlyTogether(spec, web({ args: ["--x=0", "--a"], tty: true }))[0]).args.join(" ")).toBe(line),
);

test.each([
  ["--x=1 serve", "serve --x=1"],
  ["--x=1 --x=2", "--x=2 --x=1"],
])("a flag that is removed and added again passes the vendor's words in %s", (shipped, line) => {
  const spec = entry({ args: [{ remove: ["--x=1"] }], ...podArgs(["--x=1"]) });
  expect(mainOf(override(spec, web({ args: shipped.split(" ") })).items[0]).args.join(" ")).toBe(line);
});
