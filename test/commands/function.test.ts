// The KRM function, as a process.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { COMMAND, cli, collect, exec, folder, start } from "../support/command.ts";
import { config, configMap, deployment, resource } from "../support/manifests.ts";
import { parse, resourceList } from "../support/yaml.ts";

const scale = config({ workloads: [{ name: "web", replicas: 2 }] });
const fromFile = (path) => ({
  annotations: { "internal.config.kubernetes.io/path": path, "internal.config.kubernetes.io/index": "1" },
});
const call = (input, env, args = []) => cli(args, { input, env });

test("an empty spec returns the list as it came", async () => {
  const input = resourceList(
    config({}),
    deployment("web"),
    "# kept\napiVersion: v1\nkind: Pod\nmetadata: {name: é😀}\n",
  );
  expect(await call(input)).toEqual({ status: 0, stdout: input, stderr: "" });
});

test("20 MB of UTF-8 comes through a pipe whole, less its byte order mark", async () => {
  const item = (index) =>
    `apiVersion: v1\nkind: Note\nmetadata:\n  name: n${index}\ntext: ${"é’😀 ".repeat(index * 100)}.\n`;
  const input = resourceList(
    config({}),
    Array.from({ length: 200 }, (_, index) => item(index)),
  );
  const { status, stdout } = await call(`\ufeff${input}`);
  expect([status, stdout === input]).toEqual([0, true]);
});

test.each([
  ["on the line of its dash", "- data: {a: b}\n  apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: c\n"],
  ["one column below its dash", "-\n data: {a: b}\n apiVersion: v1\n kind: ConfigMap\n metadata:\n  name: c\n"],
])("an item may lose a first key that stands %s", async (_, item) => {
  const input = resourceList(config({ config: { c: { a: null } } })).replace("items: []\n", `items:\n${item}`);
  expect(parse((await call(input)).stdout).items).toEqual([resource("v1", "ConfigMap", "c")]);
});

test("a clean run has one info result and a silent stderr, and its output is input again", async () => {
  const { stdout, stderr } = await call(resourceList(scale, deployment("web")));
  expect([parse(stdout).results, stderr]).toEqual([
    [{ message: "resources: 1 changed", severity: "info", tags: { code: "summary" } }],
    "",
  ]);
  expect((await call(stdout)).stdout).toBe(stdout.replace(/^results:.*/ms, ""));
});

test("JSON is answered in JSON", async () => {
  const { stdout } = await call(JSON.stringify(parse(resourceList(scale, deployment("web"))), null, 2));
  expect(JSON.parse(stdout)).toMatchObject({ items: [{ spec: { replicas: 2 } }], results: [{ severity: "info" }] });
});

test("an error returns the items as they were, with results that kpt can place", async () => {
  const items = [deployment("web", undefined, { metadata: fromFile("web.yaml") })];
  const spec = {
    strict: false,
    services: [{ name: "none" }],
    workloads: [{ name: "web", replicas: 2, labels: { app: "x" } }],
  };
  const { status, stdout, stderr } = await call(resourceList(config(spec), items));
  expect([status, parse(stdout).items]).toEqual([1, items]);
  expect(parse(stdout).results).toMatchObject([
    {
      severity: "error",
      resourceRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
      field: { path: "spec.template.metadata.labels" },
      file: { path: "web.yaml", index: 1 },
      tags: { code: "selector-mismatch", spec: "spec.workloads[0].labels.app" },
    },
    { severity: "warning" },
  ]);
  expect(stderr).toMatch(/^error \[selector-mismatch\].*\nwarning \[unmatched\].*\n$/);
});

describe("input that is no whole ResourceList fails, and still gets one back", () => {
  const whole = resourceList(scale, deployment("web"), configMap("c", { a: "b" }));
  test.each([
    ["empty", "", /the input is empty/],
    ["cut between items", whole.slice(0, whole.indexOf("- apiVersion: v1")), /no functionConfig/],
    ["cut before the items", whole.slice(0, whole.indexOf("items")), /no list of items/],
    ["cut in the config", whole.slice(0, whole.indexOf('"test"')), /not valid YAML/],
    ["malformed in an item that nothing reads", whole.replace("a: b", "a: [b"), /stdin:\d+: not valid YAML/],
    ["with an item that is no resource", whole.replace("  kind: ConfigMap\n", ""), /has no kind/],
    ["with an item that a lone carriage return ends", whole.replace("- apiVersion: v1", "- \rapiVersion: v1"), /stdin/],
    ["twice", `${whole}---\n${whole}`, /several documents/],
    ["a plain manifest", "apiVersion: v1\nkind: Pod\n", /use `apply-overrides render`/],
    ["not text", Buffer.from([0x61, 0x3a, 0xff, 0xfe]), /not valid UTF-8/],
  ])("%s", async (_, input, message) => {
    const { status, stdout, stderr } = await call(input);
    expect(stderr).toMatch(message);
    expect([status, parse(stdout)]).toMatchObject([
      1,
      {
        kind: "ResourceList",
        items: expect.any(Array),
        results: [{ severity: "error", tags: { code: "invalid-input" } }],
      },
    ]);
  });
});

test("the config, the Kptfile and local config among the items come back untouched", async () => {
  const settings = configMap("settings", {
    "registry.mirrors.*": "m.example",
    "registry.override.web": "example.com/a/b:2",
  });
  const local = configMap(
    "local",
    { image: "example.com/a/b:1" },
    { annotations: { "config.kubernetes.io/local-config": "true" } },
  );
  const inert = [
    settings,
    local,
    resource("kpt.dev/v1", "Kptfile", "k", { pipeline: { mutators: [{ image: "example.com/a/fn:1" }] } }),
  ];
  expect(parse((await call(resourceList(settings, inert, deployment("web")))).stdout).items.slice(0, 3)).toEqual(inert);
});

test("a flag wins over the variable, and that over the config", async () => {
  const env = { APPLY_OVERRIDES_SET: "workloads.web.replicas=3\nworkloads.web.labels.a=b\n" };
  const [byVariable, byFlag] = await Promise.all(
    [[], ["--set", "workloads.web.replicas=4"]].map(async (args) =>
      parse((await call(resourceList(scale, deployment("web")), env, args)).stdout),
    ),
  );
  expect([byVariable.items[0].spec.replicas, byFlag.items[0].spec.replicas]).toEqual([3, 4]);
  expect(byVariable.results[0]).toMatchObject({
    severity: "info",
    message: expect.stringContaining("workloads.web.replicas, workloads.web.labels.a"),
  });
});

test("a loaded resource with no name is refused, since hosts would refuse it", async () => {
  const cwd = folder({ "job.yaml": { apiVersion: "batch/v1", kind: "Job", metadata: { generateName: "job-" } } });
  const { status, stderr } = await cli([], {
    cwd,
    input: resourceList(config({ additionalManifests: [{ URL: "job.yaml" }] })),
  });
  expect([status, stderr]).toEqual([1, expect.stringContaining("no metadata.name")]);
});

describe("output larger than a pipe", () => {
  const input = resourceList(
    config({}),
    Array.from({ length: 40 }, (_, index) => configMap(`c${index}`, { text: "é".repeat(30_000) })),
  );
  async function writing() {
    const running = start(process.execPath, [COMMAND]);
    running.child.stdin.end(input);
    await once(running.child.stdout, "readable");
    return running;
  }

  test("reaches a slow reader whole", async () => {
    const { child, ended } = await writing();
    await sleep(200);
    expect([await collect(child.stdout), (await ended).status]).toEqual([input, 0]);
  });

  test("leaves a socket open for the caller's next command", async () => {
    const { status, stdout } = await exec("sh", ["-c", "apply-overrides --version && echo next"]);
    expect([status, stdout.split("\n")[1]]).toEqual([0, "next"]);
  });

  test("to a closed pipe is a quiet failure", async () => {
    const { child, ended } = await writing();
    child.stdout.destroy();
    expect([await collect(child.stderr), (await ended).status]).toEqual(["", 1]);
  });

  test("to a file that cannot hold it is no success", async () => {
    const { status, stderr } = await exec("sh", ["-c", "trap '' XFSZ; ulimit -f 64; apply-overrides > out"], {
      cwd: folder(),
      input,
    });
    expect([status, stderr]).toEqual([1, expect.stringContaining("the output is incomplete")]);
  });

  test.each(["SIGTERM", "SIGINT"])("cut by %s is no success", async (signal) => {
    const { child, ended } = await writing();
    child.kill(signal);
    await collect(child.stdout);
    expect(await ended).toEqual({ status: null, signal });
  });
});
