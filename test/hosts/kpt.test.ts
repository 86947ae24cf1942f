import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkout, folder, HAS_SHARED, ok, sharedTest, snapshot, write } from "../support/command.ts";
import {
  comparable,
  eventingFiles,
  execWith,
  kptfile,
  kptRender,
  renderExample,
  resourcesIn,
  settle,
} from "../support/hosts.ts";
import { autoscaler, budget, config, configMap, deployment, mainOf } from "../support/manifests.ts";
import { parseAll, stream, toText } from "../support/yaml.ts";

const ONE_FUNCTION = kptfile(execWith("o.yaml"));
const named = (files, kind, name) => resourcesIn(files).find((one) => one.kind === kind && one.metadata.name === name);

async function expectRefusal(path, message) {
  const before = snapshot(path);
  expect(await kptRender(path)).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
  expect(snapshot(path)).toEqual(before);
}

test("the example renders to what render gives, with its comments and spelling", async () => {
  const cwd = checkout();
  const files = await settle(join(cwd, "examples/kpt"), { cwd });
  expect(comparable(resourcesIn(files))).toEqual(comparable(parseAll(await renderExample("kpt"))));
  expect(files["upstream.yaml"]).toMatch(/^# The mail relay.*replicas: 2 # raise.*defaultMode: 0644.*tls: "on"/s);
});

test("the root Kptfile is a working pipeline", async () => {
  expect(await ok("kpt", ["fn", "render", "--allow-exec", "--output", "unwrap"])).toContain(
    "registry.corp/mirror/example.com/backup/operator",
  );
});

sharedTest("a real release takes its overrides and settles", async () => {
  const override = {
    "imc-dispatcher/dispatcher": "r.example/d:1",
    "pingsource-mt-adapter/dispatcher": "r.example/p:1",
    DISPATCHER_IMAGE: "r.example/env:1",
  };
  const spec = {
    registry: { override, mirrors: { "*": "m.example" }, allow: ["r.example", "m.example"] },
    "high-availability": { replicas: 2 },
  };
  const files = await settle(folder({ ...eventingFiles(), Kptfile: ONE_FUNCTION, "o.yaml": config(spec) }));
  const main = (name) => mainOf(named(files, "Deployment", name));
  expect([
    main("imc-dispatcher").image,
    main("pingsource-mt-adapter").image,
    main("imc-controller").env.find(({ name }) => name === "DISPATCHER_IMAGE").value,
  ]).toEqual(Object.values(override));
});

test("every workload field, patches and remove settle", async () => {
  const web = {
    name: "web",
    autoscaling: { minReplicas: 2, maxReplicas: 6 },
    priorityClassName: "high",
    args: [{ args: ["--level", "debug", "--fast"] }],
    volumes: [{ name: "scratch", emptyDir: {} }],
    volumeMounts: [{ name: "scratch", mountPath: "/scratch" }],
    resources: [{ limits: { cpu: null, memory: "1Gi" } }],
    configMaps: [{ name: "made", mountPath: "/made", data: { on: "on", text: "a\nb\n" } }],
  };
  const patches = [
    {
      target: { name: "web", kind: "Deployment" },
      merge: { spec: { template: { spec: { containers: [{ name: "side", image: "example.com/side:1" }] } } } },
    },
  ];
  const spec = { workloads: [web, { name: "idle", replicas: 0 }], patches, remove: [{ name: "demo" }] };
  const input = stream(
    deployment("web"),
    autoscaler("web", 1, 2),
    deployment("idle"),
    autoscaler("idle", 1, 2),
    deployment("demo"),
    budget("demo"),
  );
  const files = await settle(folder({ "a.yaml": input, Kptfile: ONE_FUNCTION, "o.yaml": config(spec) }));
  expect(
    resourcesIn(files)
      .map(({ metadata }) => metadata.name)
      .sort(),
  ).toEqual(["idle", "made", "scales-web", "test", "web"]);
});

test("settings work as a configMap, and under fn eval", async () => {
  const path = folder({
    "a.yaml": deployment("web"),
    Kptfile: kptfile({ exec: "apply-overrides", configMap: { "workloads.web.labels.tls": "on" } }),
  });
  await settle(path);
  await ok("kpt", ["fn", "eval", path, "--exec", "apply-overrides", "--", "workloads.web.replicas=5"]);
  expect(named(snapshot(path), "Deployment", "web")).toMatchObject({
    metadata: { labels: { tls: "on" } },
    spec: { replicas: 5 },
  });
});

test.each([
  ["a misspelt name", ONE_FUNCTION, { workloads: [{ name: "wbe", replicas: 2 }] }, /did you mean "web"/],
  ["a misspelt field", ONE_FUNCTION, { workloads: [{ name: "web", replcas: 2 }] }, /did you mean "replicas"/],
  ["no config", kptfile({ exec: "apply-overrides" }), {}, /no functionConfig/],
  ...[0, 400].map((bytes) => [
    `a list cut to ${bytes} bytes`,
    kptfile({ exec: `sh -c "head -c ${bytes} | apply-overrides"`, configPath: "o.yaml" }),
    {},
    /invalid-input/,
  ]),
  [
    "a malformed list",
    kptfile({ exec: `sh -c "sed 's/app: web/app: [/' | apply-overrides"`, configPath: "o.yaml" }),
    {},
    /not valid YAML/,
  ],
])("%s changes no file", (_, Kptfile, spec, message) =>
  expectRefusal(folder({ "a.yaml": deployment("web"), Kptfile, "o.yaml": config(spec) }), message),
);

describe.runIf(HAS_SHARED)("a package that holds only a Knative resource", () => {
  const eventing = (spec) => ({ "o.yaml": config(spec, "KnativeEventing") });
  const level = (files) => named(files, "ConfigMap", "config-logging").data["loglevel.controller"];

  test("is installed, upgraded and restored, and keeps hand-written files", async () => {
    const path = folder({
      Kptfile: ONE_FUNCTION,
      ...eventing({ version: "1.22", config: { logging: { "loglevel.controller": "debug" } } }),
    });
    expect(level(await settle(path))).toBe("debug");
    const own = {
      "knative-eventing/own.yaml": toText(configMap("own", { a: "b" }, { namespace: "knative-eventing" })),
    };
    const upgraded = await settle(write(path, { ...own, ...eventing({ version: "1.23" }) }));
    const fresh = await settle(folder({ Kptfile: ONE_FUNCTION, ...own, ...eventing({ version: "1.23" }) }));
    expect(comparable(resourcesIn(upgraded))).toEqual(comparable(resourcesIn(fresh)));
    expect([level(upgraded), upgraded]).toMatchObject(["info", own]);
  });

  test("refuses a jump of two minor versions, and a store that has gone", async () => {
    const path = folder({ Kptfile: ONE_FUNCTION, ...eventing({ version: "1.21" }) });
    expect((await kptRender(path)).status).toBe(0);
    await expectRefusal(write(path, eventing({ version: "1.23" })), /go to 1.22/);
    await expectRefusal(write(path, eventing({ version: "1.21.0" })), /not-in-store/);
  });

  test("shares its Kptfile with another", async () => {
    const serving = { "s.yaml": config({ ingress: { kourier: { enabled: true } } }, "KnativeServing") };
    const own = eventing({ config: { logging: { "loglevel.controller": "debug" } } });
    const both = await settle(folder({ Kptfile: kptfile(execWith("o.yaml"), execWith("s.yaml")), ...own, ...serving }));
    const alone = [
      await settle(folder({ Kptfile: ONE_FUNCTION, ...own })),
      await settle(folder({ Kptfile: kptfile(execWith("s.yaml")), ...serving })),
    ];
    expect(comparable(resourcesIn(both))).toEqual(comparable(alone.flatMap(resourcesIn)));
  });
});

test("a parent package leaves what a subpackage's config of the same name made", async () => {
  const making = config({
    workloads: [{ name: "web", configMaps: [{ name: "made", mountPath: "/m", data: { a: "b" } }] }],
  });
  const sub = {
    "sub/Kptfile": { ...ONE_FUNCTION, metadata: { name: "sub" } },
    "sub/o.yaml": making,
    "sub/a.yaml": deployment("web"),
  };
  expect(
    named(await settle(folder({ Kptfile: ONE_FUNCTION, "o.yaml": config({}), ...sub })), "ConfigMap", "made"),
  ).toBeDefined();
});
