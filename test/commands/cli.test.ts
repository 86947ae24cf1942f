import { createHash } from "node:crypto";
import { readFileSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { cli, expectFailure, folder, ok, ROOT, snapshot } from "../support/command.ts";
import { config, configMap, container, deployment, mainOf, resource } from "../support/manifests.ts";
import { STORE } from "../support/releases.ts";
import { parse, parseAll, stream, toText } from "../support/yaml.ts";

const scale = config({ workloads: [{ name: "web", replicas: 2 }] });
const names = ({ stdout }) => parseAll(stdout).map(({ metadata }) => metadata.name);
const run = (files, args, options) => cli(args.split(" "), { cwd: folder(files), ...options });

test("--help and --version answer on stdout", async () => {
  expect(await cli(["--help"])).toMatchObject({ status: 0, stdout: expect.stringContaining("Usage:") });
  expect((await cli(["--version"])).stdout.trim()).toBe(JSON.parse(readFileSync(join(ROOT, "package.json"))).version);
});

test.each([
  ["rendr", 'did you mean "render"'],
  ["render --confg x", 'did you mean "--config"'],
  ["render -c", "-c needs a value"],
  ["render --set replicas", "PATH=VALUE"],
  ["images -o yaml", "table, list, pairs, json"],
  ["render --exit-code", "does not take --exit-code"],
  ["fetch", "needs -c"],
  ["-c x.yaml", "needs a command"],
])("the wrong call `%s` exits with 2", async (args, message) => {
  expect(await cli(args.split(" "))).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});

describe("render", () => {
  test("reads files, folders and stdin in order, after the config file's other documents", async () => {
    const files = {
      "o.yaml": stream(resource("v1", "Namespace", "ns"), scale),
      "in/b.yml": configMap("b"),
      "in/a/deep.json": JSON.stringify(configMap("a")),
      "in/.hidden.yaml": configMap("hidden"),
      "in/README.md": "# no manifest",
      "in/values.yaml": "replicas: 1\n",
    };
    const result = await run(files, "render -c o.yaml in -", { input: toText(deployment("web")) });
    expect(names(result)).toEqual(["ns", "a", "b", "web"]);
    expect(result.stderr).not.toContain("values.yaml");
  });

  test("takes the configs among the input, and does not count what they load as given", async () => {
    const files = {
      "o.yaml": config({ additionalManifests: [{ URL: "extra" }] }, "KnativeEventing"),
      "extra/a.yaml": configMap("audit"),
    };
    const result = await run(files, "render .", { env: { APPLY_OVERRIDES_RELEASES: folder(STORE) } });
    expect(names(result).filter((name) => /^(audit|test|eventing-controller)$/.test(name))).toEqual([
      "eventing-controller",
      "audit",
    ]);
  });

  test("needs only a setting", async () => {
    expect(
      parse((await run({ "a.yaml": deployment("web") }, "render a.yaml --set workloads.web.replicas=3")).stdout).spec
        .replicas,
    ).toBe(3);
  });

  test.each(["utf16le", "utf16be"])("reads %s", async (encoding) => {
    const encode = (text) =>
      encoding === "utf16le"
        ? Buffer.from(`\ufeff${text}`, "utf16le")
        : Buffer.from(`\ufeff${text}`, "utf16le").swap16();
    expect(
      parse(
        (await run({ "o.yaml": encode(scale), "a.yaml": encode(toText(deployment("web"))) }, "render -c o.yaml a.yaml"))
          .stdout,
      ).spec.replicas,
    ).toBe(2);
  });

  test.each([
    ["render -c o.yaml", /no-resources/],
    ["render a.yaml", /there is no config/],
    ["render -c missing.yaml a.yaml", /missing.yaml: there is no such file/],
    ["render -c o.yaml missing", /missing: there is no such file/],
    ["render -c a.yaml a.yaml", /a.yaml:2 kind: "Deployment" of "apps\/v1" is not a config/],
    ["render -c o.yaml a.yaml --set workloads.api.replicas=1", /error \[unmatched\] --set/],
    ["diff -c o.yaml bad.yaml", /bad.yaml:1: .*unrendered template/],
  ])("`%s` fails with nothing on stdout", async (args, message) => {
    expectFailure(
      await run({ "o.yaml": scale, "a.yaml": deployment("web"), "bad.yaml": "{{- if .x }}\n" }, args),
      message,
    );
  });
});

describe("additionalManifests", () => {
  const text = toText(configMap("extra"));
  const loading = (entry) => ({
    "sub/o.yaml": config({ additionalManifests: [entry] }),
    "sub/extra/..2026/a.yaml": text,
  });
  function mounted(entry) {
    const cwd = folder(loading(entry));
    symlinkSync("..2026", join(cwd, "sub/extra/..data"));
    symlinkSync("..data/a.yaml", join(cwd, "sub/extra/a.yaml"));
    return cli(["render", "-c", "sub/o.yaml"], { cwd });
  }

  test("read a mounted ConfigMap's folder once, from the config's folder, and check its sum", async () => {
    expect(names(await mounted({ URL: "extra", sha256: createHash("sha256").update(text).digest("hex") }))).toEqual([
      "extra",
    ]);
    expectFailure(await mounted({ URL: "extra", sha256: "f".repeat(64) }), /sub\/o.yaml:6 .*has the sha256/);
  });

  test("read a file URL", async () => {
    expect(names(await mounted({ URL: pathToFileURL(join(folder({ "a b.yaml": text }), "a b.yaml")).href }))).toEqual([
      "extra",
    ]);
  });

  test.each([
    ["nowhere", /no such file/],
    ["oci://a/b", /must be a path/],
    ["a-${VERSION}", /has no version/],
  ])("refuse %s", async (URL, message) => {
    expectFailure(await mounted({ URL }), message);
  });
});

describe("images", () => {
  const env = [
    { name: "TOOL_IMAGE", value: "redis:7" },
    { name: "MODEL", value: "acme/model:1.5" },
  ];
  const files = {
    "a.yaml": deployment("web", [container("web", { env })]),
    "o.yaml": config({ registry: { mirrors: { "docker.io": "m.example" } } }),
  };
  const print = async (args) => (await run(files, `images a.yaml ${args}`)).stdout;

  test("lists references before and after a config, and pairs those that move", async () => {
    expect(await print("-o list")).toBe("example.com/acme/web:1\nredis:7\n");
    expect(await print("-c o.yaml -o list")).toBe("example.com/acme/web:1\nm.example/library/redis:7\n");
    expect(await print("-c o.yaml -o pairs")).toBe("docker.io/library/redis:7 m.example/library/redis:7\n");
  });

  test("shows places, reasons and doubts in the table and in JSON", async () => {
    expect(await print("-o table")).toMatch(
      /Deployment web +spec.template.spec.containers\[web\].env\[MODEL\].value +doubtful: .* acme\/model:1.5/,
    );
    expect(JSON.parse(await print("-c o.yaml -o json"))[1]).toMatchObject({
      sources: ["redis:7"],
      resource: { name: "web" },
      why: "named by TOOL_IMAGE",
      certain: true,
    });
  });
});

describe("diff", () => {
  const secret = resource("v1", "Secret", "s", { stringData: { password: "old-secret", same: "kept-secret" } });
  const spec = {
    workloads: [{ name: "web", replicas: 2 }],
    patches: [{ target: { kind: "Secret" }, merge: { stringData: { password: "new-secret" } } }],
    additionalManifests: [{ URL: "more.yaml" }],
  };
  const files = {
    "a.yaml": stream(deployment("web"), secret),
    "o.yaml": config(spec),
    "more.yaml": { ...secret, metadata: { name: "more" } },
    "empty.yaml": config({}),
  };
  const diff = (args, env) => run(files, `diff a.yaml ${args}`, { env });

  test.each(["fields", "unified", "json"])("as %s names the cause, and masks Secrets", async (format) => {
    const { stdout } = await diff(`-c o.yaml -o ${format}`);
    expect(stdout).toContain("spec.workloads[0].replicas");
    expect(stdout).toContain("(hidden, changed)");
    expect(stdout).toContain("2 changed, 1 added");
    expect(stdout).not.toContain("-secret");
  });

  test("has real hunks when unified, and data for scripts as JSON", async () => {
    expect((await diff("-c o.yaml -o unified")).stdout).toMatch(
      /^--- a\/Deployment\/web\n\+\+\+ b\/Deployment\/web\n@@ -\d+,3 \+\d+,4 @@\n( .*\n){3}\+ {2}replicas: 2\n/m,
    );
    const causes = [{ spec: "spec.workloads[0].replicas", file: "o.yaml", line: 7 }];
    expect(JSON.parse((await diff("-c o.yaml -o json")).stdout).resources[0].changes).toEqual([
      { field: "spec.replicas", after: 2, causes },
    ]);
  });

  test("exits with 1 on a change only if asked", async () => {
    const statuses = await Promise.all(
      ["-c o.yaml", "-c o.yaml --exit-code", "-c empty.yaml --exit-code"].map(
        async (args) => (await diff(args)).status,
      ),
    );
    expect(statuses).toEqual([0, 1, 0]);
  });

  test("is coloured only on request when piped, and never under NO_COLOR", async () => {
    const coloured = await Promise.all(
      [{}, { FORCE_COLOR: "1" }, { FORCE_COLOR: "1", NO_COLOR: "1" }].map(async (env) =>
        (await diff("-c o.yaml", env)).stdout.includes("\x1b["),
      ),
    );
    expect(coloured).toEqual([false, true, false]);
  });

  test("of a run on its own output shows nothing", async () => {
    const { stdout } = await run(files, "render a.yaml -c o.yaml");
    expect((await run(files, "diff -c o.yaml", { input: stdout })).stdout).toBe("No changes (3 unchanged).\n");
  });
});

describe("under a 512 MiB heap", () => {
  const env = { NODE_OPTIONS: "--max-old-space-size=512" };
  const spec = config({ registry: { mirrors: { "*": "m.example" } }, config: { big: { added: "yes" } } });
  const withData = (lines) =>
    run(
      { "o.yaml": spec, "a.yaml": `${stream(deployment("web"))}---\n${toText(configMap("big"))}data:\n${lines}` },
      "render -c o.yaml a.yaml",
      { env },
    );

  test.each([
    ["one word", "a".repeat(1e6)],
    ["a run of separators", "a.-/:".repeat(2e5)],
    ["many references", "example.com/a/b:1.0 ".repeat(5e4).trim()],
    ["many names", "image=".repeat(2e5)],
  ])("a 1 MB scalar of %s passes", async (_, text) => {
    const { status, stdout } = await withData(`  text: "${text}"\n`);
    expect([status, stdout.includes(`"${text.replaceAll("example.com", "m.example/example.com")}"`)]).toEqual([
      0,
      true,
    ]);
  });

  test("a map of 50,000 images passes", async () => {
    const { stdout } = await withData(
      Array.from({ length: 50_000 }, (_, index) => `  key${index}: example.com/a/b:1.${index}\n`).join(""),
    );
    expect(stdout.match(/m\.example/g)).toHaveLength(50_001);
    expect(mainOf(parse(stdout.split("---")[0])).image).toMatch(/^m\.example/);
  });

  test("input just under 256 MiB passes", async () => {
    const big = `---\n${toText(configMap("filler"))}data:\n  text: |\n${`    ${"x".repeat(1019)}\n`.repeat(1024)}`;
    const cwd = folder({ "o.yaml": scale, "a.yaml": toText(deployment("web")) + big.repeat(250) });
    const count = await ok("bash", ["-o", "pipefail", "-c", "apply-overrides render -c o.yaml a.yaml | wc -c"], {
      cwd,
      env,
    });
    expect(Number(count)).toBe(statSync(join(cwd, "a.yaml")).size + "  replicas: 2\n".length);
  });

  test("input over 256 MiB is refused", async () => {
    const cwd = folder({ "o.yaml": spec, "a.yaml": "" });
    truncateSync(join(cwd, "a.yaml"), 257 * 2 ** 20);
    expectFailure(await cli(["render", "-c", "o.yaml", "a.yaml"], { cwd, env }), /invalid-input.*larger than 256 MiB/);
  });
});

test("-c takes a folder of configs in name order, and stops at another file there that nothing reads", async () => {
  const scaling = (name, replicas) => config({ workloads: [{ name: "web", replicas }] }, "Overrides", { name });
  const cwd = folder({
    "c/2.yaml": scaling("a", 3),
    "c/1.yaml": scaling("b", 2),
    "c/web.yaml": deployment("web"),
    "c/stray.yaml": "a: b\n",
    "none/a.txt": "",
  });
  expectFailure(await cli(["render", "-c", "c", "c/web.yaml"], { cwd }), /error \[skipped-file\] c\/stray.yaml/);
  const { stdout, stderr } = await cli(["render", "--no-strict", "-c", "c", "c/web.yaml"], { cwd });
  expect([stdout, stderr.match(/^warning.*/gm)]).toEqual([
    expect.stringContaining("replicas: 3"),
    [expect.stringContaining("stray.yaml")],
  ]);
  expectFailure(await cli(["render", "-c", "none", "c/web.yaml"], { cwd }), /there is no config here/);
});

describe("--results", () => {
  const files = { "c.yaml": config({ workloads: [{ name: "wbe", replicas: 2 }] }), "in.yaml": deployment("web") };

  test.each([["render", "-c", "c.yaml", "in.yaml"], ["derive", "in.yaml", "none.yaml"], ["compare", "in.yaml"], []])(
    "is written when %s fails",
    async (...args) => {
      const cwd = folder(files);
      const { status } = await cli([...args, "--results", "r.json"], { cwd });
      expect([status > 0, JSON.parse(snapshot(cwd)["r.json"])[0]]).toMatchObject([
        true,
        { severity: "error", message: expect.any(String) },
      ]);
    },
  );

  test("names the config's line, and never overwrites an input", async () => {
    const cwd = folder(files);
    await cli(["diff", "--no-strict", "-c", "c.yaml", "in.yaml", "--results=r.json"], { cwd });
    expect(JSON.parse(snapshot(cwd)["r.json"])).toMatchObject([
      { code: "unmatched", cause: { spec: "spec.workloads[0]", file: "c.yaml", line: 6 } },
    ]);
    const before = snapshot(cwd);
    expect([
      (await cli(["render", "-c", "c.yaml", "in.yaml", "--results", "./in.yaml"], { cwd })).status,
      snapshot(cwd),
    ]).toEqual([2, before]);
  });
});

test("derive reads a side from stdin and writes the extra file, which the config then loads", async () => {
  const cwd = folder({ "up/web.yaml": deployment("web") });
  const { stdout } = await cli(["derive", "up", "-", "--extra", "extra.yaml"], {
    cwd,
    input: stream(deployment("web"), deployment("more")),
  });
  expect((await cli(["render", "-c", "-", "up"], { cwd, input: stdout })).stdout).toContain("name: more");
});
