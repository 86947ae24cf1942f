// Input that is empty, or has lost a part, stops the run.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, exec, expectFailure, folder } from "../support/command.ts";
import { config, configMap, deployment } from "../support/manifests.ts";
import { STORE } from "../support/releases.ts";
import { parseAll, toText } from "../support/yaml.ts";

const ADDING = { additionalManifests: [{ inline: configMap("extra") }] };
const project = (files, spec = ADDING) =>
  folder({ "overrides.yaml": config(spec), "web.yaml": deployment("web"), ...files });
const run = (call, cwd, options) => cli([...call.split(" "), "-c", "overrides.yaml"], { cwd, ...options });
const shell = (call, cwd) => exec("sh", ["-c", call], { cwd });
const names = ({ stdout }) => parseAll(stdout).map(({ metadata }) => metadata.name);

describe("a source that gives nothing", () => {
  test.each(["render", "diff", "images", "lock", "render --to out", "compile --to out", "render --no-strict"])(
    "stops %s, although the config adds a resource",
    async (call) =>
      expectFailure(await run(call, project(), { input: "" }), /error \[no-resources\] stdin.*<\/dev\/null/),
  );

  test.each([
    ["comments", "---\n# Source: a.yaml\n"],
    ["an empty list", "{apiVersion: v1, kind: List, items: []}"],
    ["a kustomization", "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}"],
  ])("may hold %s", async (_, input) => expectFailure(await run("render", project(), { input }), /no-resources/));

  test.each([
    "true | apply-overrides render -c overrides.yaml",
    "true | apply-overrides render -c overrides.yaml web.yaml -",
    "apply-overrides render -c overrides.yaml < empty.yaml",
    "apply-overrides render -c overrides.yaml web.yaml empty.yaml",
    "apply-overrides render -c overrides.yaml vendor",
    "apply-overrides compare -c overrides.yaml web.yaml empty.yaml",
  ])("stops `%s`", async (call) =>
    expectFailure(await shell(call, project({ "empty.yaml": "", "vendor/README.md": "Notes." })), /no-resources/),
  );

  test.each([
    ["helm", { "Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}" }],
    ["kustomize", { "kustomization.yaml": "resources: []" }],
  ])("stops the Argo CD plugin, if it is %s", async (tool, files) => {
    const cwd = project({ ...files, [`bin/${tool}`]: "#!/bin/sh\n" });
    await exec("chmod", ["+x", join(cwd, "bin", tool)]);
    const env = { PATH: `${join(cwd, "bin")}:${process.env.PATH}` };
    expectFailure(await cli(["argocd"], { cwd, env }), new RegExp(`no-resources\\] ${tool}`));
  });

  test.each(["render -c overrides.yaml </dev/null", "render -c overrides.yaml /dev/null", "render .", "argocd"])(
    "is not what `%s` has",
    async (call) =>
      expect(names(await shell(`apply-overrides ${call}`, folder({ "overrides.yaml": config(ADDING) })))).toEqual([
        "extra",
      ]),
  );

  test("is no error beside a config that loads its own release", async () => {
    const cwd = project({ "k.yaml": config({}, "KnativeEventing") });
    const env = { APPLY_OVERRIDES_RELEASES: folder(STORE) };
    expect(names(await run("render -c k.yaml", cwd, { input: "", env }))).toContain("eventing-controller");
  });
});

describe("a file in a folder that holds no resource", () => {
  const vendor = (name, text, spec = {}) => project({ "v/web.yaml": deployment("web"), [`v/${name}`]: text }, spec);

  test.each(["404: Not Found", "<!DOCTYPE html>\n<p>a: b: c</p>", "Not Found", '{"message": "Not Found"}', ""])(
    "is an error if it is %j",
    async (text) =>
      expectFailure(
        await run("render v", vendor("crds.yaml", text)),
        /error \[skipped-file\] v\/crds.yaml.*\n {2}accept: \[\{code: skipped-file, file: v\/crds.yaml\}\]\n/,
      ),
  );

  test.each(["images v", "derive v web.yaml", "compare v web.yaml", "compare web.yaml v"])("stops %s", async (call) =>
    expectFailure(await cli(call.split(" "), { cwd: vendor("crds.yaml", "404: Not Found") }), /error \[skipped-file\]/),
  );

  test("is an error in a folder that the config loads", async () => {
    const cwd = vendor("crds.yaml", "404: Not Found", { additionalManifests: [{ URL: "v" }] });
    expectFailure(await run("render", cwd), /error \[skipped-file\]/);
  });

  test("is settled by accept, and is a warning with --no-strict", async () => {
    const accepted = await run("render v", vendor("a.yaml", "a: b", { accept: [{ code: "skipped-file" }] }));
    expect([names(accepted), accepted.stderr]).toEqual([["web"], expect.not.stringContaining("skipped-file")]);
    const lenient = await run("render v --no-strict", vendor("a.yaml", "a: b"));
    expect([names(lenient), lenient.stderr]).toEqual([["web"], expect.stringContaining("warning [skipped-file]")]);
  });

  test.each([
    ["Chart.yaml", "apiVersion: v2\nname: c"],
    ["values-prod.yaml", "kind: DaemonSet"],
    ["values.yaml", ""],
    ["values.schema.json", "{}"],
    ["docker-compose.yml", "services: {}"],
    ["renovate.json", "{}"],
    ["off.yaml", "---\n# Nothing in this release.\n"],
  ])("is skipped in silence if it is %s", async (name, text) => {
    const result = await run("render v --fail-on-warnings", vendor(name, text));
    expect([result.status, names(result)]).toEqual([0, ["web"]]);
  });
});

describe("two resources with no marker between them", () => {
  const joined = toText(configMap("a")) + toText(configMap("b"));
  const list = (name) => toText({ apiVersion: "v1", kind: "List", items: [configMap(name)] });

  test.each([
    ["a file", "render two.yaml", {}],
    ["stdin", "render", {}, joined],
    ["lists", "render", {}, list("a") + list("b")],
    ["a loaded file", "render web.yaml", { additionalManifests: [{ URL: "two.yaml" }] }],
  ])("are an error in %s", async (_, call, spec, input) =>
    expectFailure(await run(call, project({ "two.yaml": joined }, spec), { input }), /error \[invalid-input\].*---/),
  );
});

describe("a config among the input, beside -c", () => {
  const files = { "policy.yaml": config({ labels: { a: "b" } }, "Overrides", { name: "policy" }) };

  test("stops the run, until it is named or accepted", async () => {
    expectFailure(await run("render .", project(files)), /\[no-effect\].*add -c policy.yaml.*file: policy.yaml/s);
    expect((await run("render . -c policy.yaml", project(files))).status).toBe(0);
    const accept = [{ code: "no-effect", file: "policy.yaml" }];
    expect((await run("render .", project(files, { accept }))).status).toBe(0);
  });

  test("is a kpt package's own affair", async () => {
    const Kptfile = "{apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: a}}";
    expect((await run("render .", project({ ...files, Kptfile }))).status).toBe(0);
  });
});

test("compare prints its report where the config would stop a render", async () => {
  const cwd = project(
    {
      "old.yaml": deployment("web", undefined, { metadata: { namespace: "vendor" } }),
      "new.yaml": toText(
        deployment("web", undefined, { metadata: { namespace: "vendor", annotations: { watch: "vendor" } } }),
      ),
    },
    { namespace: { name: "platform" } },
  );
  expectFailure(await run("render new.yaml", cwd), /error \[dangling-reference\]/);
  expect(await run("compare --strict old.yaml new.yaml", cwd)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("web"),
    stderr: expect.stringContaining("warning [dangling-reference]"),
  });
});
