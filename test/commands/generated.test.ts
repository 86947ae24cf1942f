// The folders of `render --to` and `compile --to`. test/hosts/plain.test.ts builds them with the real tools.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, expectFailure, folder, snapshot, write } from "../support/command.ts";
import { config, configMap, deployment, resource } from "../support/manifests.ts";
import { parse, stream } from "../support/yaml.ts";

const MIRROR = config({ registry: { mirrors: { "*": "m.example" } } });
const project = (files) =>
  folder({ "c.yaml": MIRROR, "up.yaml": stream(deployment("web"), deployment("api")), ...files });

describe.each([
  ["render", "deployment_api.yaml"],
  ["compile", "patches/deployment_api.yaml"],
])("%s --to", (command, apiFile) => {
  const run = (cwd, ...flags) => cli([command, "-c", "c.yaml", "up.yaml", "--to", "out", ...flags], { cwd });
  const output = (cwd) => snapshot(join(cwd, "out"));

  test("marks each file with the call that writes it, and --check writes nothing", async () => {
    const cwd = project();
    const before = snapshot(cwd);
    expectFailure(await run(cwd, "--check"), `out/${apiFile}`);
    expect(snapshot(cwd)).toEqual(before);
    await run(cwd);
    expect(new Set(Object.values(output(cwd)).map((text) => text.split("\n")[0]))).toEqual(
      new Set([
        `# Generated, so do not edit. To refresh it, run: apply-overrides ${command} up.yaml -c c.yaml --to out`,
      ]),
    );
    expect(await run(cwd, "--check")).toMatchObject({ status: 0, stderr: "" });
  });

  test("prunes its own files, and no others", async () => {
    const cwd = project();
    await run(cwd);
    write(cwd, { "out/mine.yaml": configMap("mine"), "out/README.md": "mine", "up.yaml": deployment("web") });
    expectFailure(await run(cwd, "--check"), /deployment_api.yaml.*no longer needed/);
    await run(cwd);
    expect(Object.keys(output(cwd))).toEqual(expect.arrayContaining(["mine.yaml", "README.md"]));
    expect(output(cwd)).not.toHaveProperty([apiFile]);
  });

  test("refuses to replace a file of the user's, and then changes nothing", async () => {
    const cwd = project({ [`out/${apiFile}`]: "# mine\n" });
    expectFailure(await run(cwd), /is not this command's own file/);
    expect(output(cwd)).toEqual({ [apiFile]: "# mine\n" });
  });

  test.each([
    ["a typo", { "c.yaml": config({ workloads: [{ name: "wbe", replicas: 2 }] }) }, /unmatched/],
    ["an image outside allow", { "c.yaml": config({ registry: { allow: ["m.example"] } }) }, /image-not-allowed/],
    ["empty input", { "up.yaml": "" }, /no-resources/],
  ])("leaves the folder as it was after %s", async (_, files, message) => {
    const cwd = project();
    await run(cwd);
    const before = output(cwd);
    expectFailure(await run(write(cwd, files)), message);
    expect(output(cwd)).toEqual(before);
  });

  test("finds an edit by hand, but not Git's line ends", async () => {
    const cwd = project();
    await run(cwd);
    const file = join(cwd, "out", apiFile);
    writeFileSync(file, readFileSync(file, "utf8").replaceAll("\n", "\r\n"));
    expect((await run(cwd, "--check")).status).toBe(0);
    writeFileSync(file, readFileSync(file, "utf8").replace("containers", "others"));
    expectFailure(await run(cwd, "--check"), /is out of date/);
    rmSync(file);
    expectFailure(await run(cwd, "--check"), /is missing/);
  });

  test("does not read its earlier output from an input folder", async () => {
    const cwd = project();
    const call = () => cli([command, "-c", "c.yaml", ".", "--to", "out"], { cwd });
    await call();
    expect((await call()).stderr).toMatch(/^info \[summary\] out: 0 written, 0 removed/);
  });

  const withSecret = (value, spec = {}, kind = undefined) =>
    project({
      "up.yaml": resource("v1", "Secret", "login", { stringData: { user: "" } }),
      "c.yaml": config({ edits: [{ target: { kind: "Secret" }, path: "stringData.user", set: value }], ...spec }, kind),
    });

  test.each(["Overrides", "KnativeServing"])("under %s, stops before it writes Secret data", async (kind) => {
    const spec = kind === "Overrides" ? {} : { manifests: [{ URL: "other.yaml" }] };
    const cwd = withSecret("swordfish", spec, kind);
    write(cwd, { "other.yaml": configMap("other") });
    const before = snapshot(cwd);
    expectFailure(await run(cwd), /^error \[secret-in-file\](?!.*swordfish).*secret_login.yaml/);
    expect(snapshot(cwd)).toEqual(before);
  });

  test("writes Secret data with the accept entry that it prints, or with strict off", async () => {
    const { accept } = parse(/accept: \[.*\]/.exec((await run(withSecret("b"))).stderr)[0]);
    expect(await run(withSecret("b", { accept }))).toMatchObject({ status: 0, stderr: expect.stringMatching(/^info/) });
    const warned = { status: 0, stderr: expect.stringMatching(/^warning \[secret-in-file\]/) };
    expect(await run(withSecret("b"), "--no-strict")).toMatchObject(warned);
    expect(await run(withSecret("b", { strict: false }))).toMatchObject(warned);
    expectFailure(await run(withSecret("b", { strict: false }), "--strict"), /secret-in-file/);
  });

  test.each([
    [0, resource("v1", "Secret", "certs")],
    [0, resource("v1", "Secret", "certs", { data: { "tls.crt": "" } })],
    [0, resource("v1", "Secret", "s", { stringData: { a: "${PASSWORD}", b: "ENC[AES256_GCM,data:Zg==,type:str]" } })],
    [
      1,
      resource("acme.io/v1", "Bundle", "b", { objects: [resource("v1", "Secret", "s", { stringData: { a: "b" } })] }),
    ],
  ])("exits with %i on adding %j", async (status, added) => {
    const cwd = project({ "c.yaml": config({ additionalManifests: [{ URL: "s.yaml" }] }), "s.yaml": added });
    expect((await run(cwd)).status).toBe(status);
  });
});

test("file names outlast API versions, and are safe on Windows and on disks that ignore case", async () => {
  const role = (name) => resource("rbac.authorization.k8s.io/v1", "ClusterRole", name);
  const namesFor = async (version) => {
    const roles = ["system:a", "system-a", "View", "view", "con"].map(role);
    const cwd = project({
      "c.yaml": config({}),
      "up.yaml": stream(roles, resource(`acme.io/${version}`, "Tank", "a")),
    });
    await cli(["render", "-c", "c.yaml", "up.yaml", "--to", "out"], { cwd });
    return Object.keys(snapshot(join(cwd, "out")));
  };
  const names = await namesFor("v1beta1");
  expect(new Set(names.map((name) => name.toLowerCase())).size).toBe(6);
  expect(names.filter((name) => !/^[a-z]+[_@][\w.@+-]+$/.test(name))).toEqual([]);
  expect(await namesFor("v1")).toEqual(names);
});

test("a resource beside the config goes into the Component, unless PATH holds that file", async () => {
  const cwd = project({ "c.yaml": stream(MIRROR, configMap("beside")) });
  const resourcesFor = async (...paths) => {
    await cli(["compile", "-c", "c.yaml", ...paths, "--to", "out"], { cwd });
    return parse(snapshot(cwd)["out/kustomization.yaml"]).resources;
  };
  expect(await resourcesFor("up.yaml")).toEqual(["resources/configmap_beside.yaml"]);
  expect(await resourcesFor("up.yaml", "c.yaml")).toBeUndefined();
});

test.each([
  [["compile", "up.yaml"], /either --to DIR or --into FILE/],
  [["compile", "up.yaml", "--to", "a", "--into", "b"], /either --to DIR or --into FILE/],
  [["compile", "up.yaml", "--to", "a", "--values", "b"], /--values is for a chart/],
  [["compile", "--into", "b"], /needs one CHART/],
  [["render", "up.yaml", "--check"], /needs --to DIR/],
])("%j is a wrong call", async (args, message) => {
  const { status, stderr } = await cli([...args, "-c", "c.yaml"], { cwd: project() });
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});
