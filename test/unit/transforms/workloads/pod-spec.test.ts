// `pod`, `podDefaults`, `sidecars`, `initContainers` and `args[].remove`.
import { expect, test } from "vitest";
import { attempt, cleanly, cleanlyTogether, override, together } from "../../../support/core.ts";
import { configMap, container, deployment, mainOf, podOf, resource } from "../../../support/manifests.ts";
import { parse } from "../../../support/yaml.ts";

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
  const hard = {
    topologyKey: "zone",
    whenUnsatisfiable: "DoNotSchedule",
    maxSkew: 1,
    labelSelector: { matchLabels: { a: "b" } },
  };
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

test("a removal reports a miss, and a word that may have been no value", () => {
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
  ["--log-level info --port=80", "--log-level", undefined],
  ["--timeout 30s --port=80", "--timeout", undefined],
])("in %s, removing %s doubts %s", (line, flag, word) => {
  const { report } = attempt(entry({ args: [{ remove: [flag] }] }), web({ args: line.split(" ") }));
  expect(report).toMatch(word ? `"${word}" went too` : /^$/);
});

test("a flag that an earlier entry has just removed is no miss", () => {
  const workloads = ["*", "web"].map((name) => ({ name, args: [{ remove: ["--debug"] }] }));
  expect(mainOf(cleanly({ workloads }, web({ args: ["--debug", "--a=1"] }))[0]).args).toEqual(["--a=1"]);
});

const podArgs = (args) => ({ pod: { containers: [{ name: "web", args }] } });

const SH = ["sh", "-c"];

test.each([
  [{ args: ["--level=info", "serve"] }, ["--level=debug", "--new"], { args: ["--level=debug", "serve", "--new"] }],
  [{ args: ["-level", "info"] }, ["--level", "debug"], { args: ["--level", "debug"] }],
  [{ command: ["tini", "--", "web", "--v=1"] }, ["--v=2"], { command: ["tini", "--", "web", "--v=2"] }],
  [{ args: ["--level"] }, ["--level=false"], { args: ["--level=false"] }],
  [{ args: ["--level", "serve"] }, ["--level"], {}],
  [{ args: ["--level=info"] }, ["--level=info", "--level=debug"], { args: ["--level=info", "--level=debug"] }],
  [{ args: ["--level=a", "--level=b"] }, ["--level=c"], { args: ["--level=a", "--level=b", "--level=c"] }],
  [{ args: ["--source=a"] }, ["--source=b"], { args: ["--source=a", "--source=b"] }],
  [{ args: ["--env", "A=1"] }, ["--env", "B=2"], { args: ["--env", "A=1", "--env", "B=2"] }],
  [{ args: ["--env", "A=1"] }, ["--env", "A=2"], { args: ["--env", "A=2"] }],
  [{ args: ["--", "--level=info"] }, ["--level=debug"], { args: ["--level=debug", "--", "--level=info"] }],
  [{ command: SH, args: ["exec old"] }, ["exec new"], { args: ["exec new"] }],
  [{ command: ["bash"], args: ["-c", "old"] }, ["-ec", "new"], { args: ["-ec", "new"] }],
  [{ args: [...SH, "old"] }, [...SH, "new"], { args: [...SH, "new"] }],
  [{ command: ["python3", "-c"], args: ["import a"] }, ["import b"], { args: ["import b"] }],
  [{ command: SH, args: ['app "$@"', "app"] }, ["serve"], { args: ['app "$@"', "app", "serve"] }],
  [{ command: [...SH, 'app "$@"', "app"] }, ["-c", "a.yaml"], { args: ["-c", "a.yaml"] }],
])("on %j, pod's %j gives %j", (upstream, args, changed) =>
  expect(onMain("pod", { args }, upstream)).toEqual(container("web", { ...upstream, ...changed })),
);

test.each([
  [
    { command: ["b"], args: ["--y"] },
    { command: ["b"], args: ["--y"] },
  ],
  [{ args: [], command: ["b"] }, { command: ["b"] }],
  [{ command: null, args: ["--y"] }, { args: ["--y"] }],
])("beside a command, args replace the old: %j", (update, result) =>
  expect(onMain("pod", update, { command: ["a"], args: ["--x"] })).toEqual(container("web", result)),
);

test.each([
  [{ command: [...SH, "exec app"] }],
  [{ command: SH, args: ["exec app"] }],
  [{ command: ["tini", "--", "/bin/bash", "-euo", "pipefail", "-c", "exec app"] }],
])("a flag for the script in %j stops", (upstream) => {
  for (const fields of [podArgs(["--debug"]), { args: [{ args: ["--debug"] }] }])
    expect(attempt(entry(fields), web(upstream)).report).toMatch(/^error .no-effect.*script/);
});

test("a flag with no container goes to the only one that can be meant, or stops", () => {
  const pair = deployment("web", [
    container("proxy", { args: ["--v=1"] }),
    container("web", { args: ["--v=1", "--a=1"] }),
  ]);
  const setting = (args, more?) => entry({ args: [{ args }], ...more });
  const linesOf = ([item]) => podOf(item).containers.map(({ args = [] }) => args.join(" "));
  expect(linesOf(cleanly(setting(["--a=2", "--b"]), pair))).toEqual(["--v=1", "--v=1 --a=2 --b"]);
  expect(linesOf(cleanly(setting(["--b"], { sidecars: [container("log")] }), web()))).toEqual(["--b", ""]);
  for (const flag of ["--v=2", "--b"])
    expect(attempt(setting([flag]), pair).report).toMatch(/^error .ambiguous.*could mean proxy, web/);
});

test.each([
  { tolerations: [] },
  { initContainers: [] },
  { containers: [{ name: "*", securityContext: { capabilities: { add: [] } } }] },
])("the empty list in %j stops only where the vendor has entries", (pod) => {
  const full = web(
    { securityContext: { capabilities: { add: ["A"] } } },
    { tolerations: [{ key: "a" }], initContainers: [container("wait")] },
  );
  expect(attempt(entry({ pod }), full).report).toMatch(/^error .no-effect.*write null/);
  expect(cleanly(entry({ pod }), web())).toEqual([web()]);
});

test("a port of the same name gets the new number, and a variable that is set stands once", () => {
  const variable = (name, value) => ({ name, value });
  const upstream = {
    ports: [{ name: "dns", containerPort: 53, protocol: "UDP" }],
    env: [variable("A", "1"), variable("B", "$(A)"), variable("A", "2")],
  };
  const update = { ports: [{ name: "dns", containerPort: 5353 }], env: [variable("A", "3")] };
  const env = [variable("A", "3"), variable("B", "$(A)")];
  expect(onMain("pod", update, upstream)).toMatchObject({ ports: [{ containerPort: 5353, protocol: "UDP" }], env });
  expect(mainOf(cleanly({ env: update.env }, web(upstream))[0]).env).toEqual(env);
});

test.each([
  [{ name: "APP_HOST" }, true],
  [{ name: "APP_HOST", value: "corp" }, false],
  [{ name: "APP_HOST", value: "$(APP_HOST):25" }, false],
  [{ name: "HOST", value: "other" }, false],
])("the vendor's variable %j hides a key of an added envFrom: %s", (variable, hides) => {
  const spec = entry({
    pod: { containers: [{ name: "web", envFrom: [{ prefix: "APP_", configMapRef: { name: "mail" } }] }] },
  });
  const input = [web({ env: [variable] }), configMap("mail", { HOST: "corp" })];
  const fix = /^error .*add this under spec: (edits: .*?null\}\])/.exec(attempt(spec, input).report)?.[1];
  expect(fix !== undefined).toBe(hides);
  expect(attempt({ ...spec, ...parse(fix ?? "{}") }, input).report).toBe("");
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
