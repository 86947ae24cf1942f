// The record under real kpt: subpackages, selectors, fn eval, and the commands that read a rendered package.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, exec, folder, ok, snapshot, write } from "../support/command.ts";
import { execWith, kptfile, kptRender, resourcesIn, settle } from "../support/hosts.ts";
import { RECORD } from "../support/kpt.ts";
import { config, configMap, container, DIGEST, deployment, mainOf, podOf, resource } from "../support/manifests.ts";
import { stream } from "../support/yaml.ts";

const mirror = (target, name = "test") => config({ registry: { mirrors: { "*": target } } }, "Overrides", { name });
const named = (files, name) => resourcesIn(files).find(({ metadata }) => metadata.name === name);
const imageIn = (files, name = "web") => mainOf(named(files, name)).image;
const ONE_STEP = { Kptfile: kptfile(execWith("o.yaml")), "a.yaml": deployment("web") };

test("empty configs give upstream's files back, with their comments and their order", async () => {
  const upstream = `# The demo.\n${stream(configMap("demo", { text: "a\nb\n" }), deployment("web"), configMap("last", {}))}`;
  const steps = {
    Kptfile: kptfile(execWith("o.yaml"), execWith("p.yaml")),
    "a.yaml": upstream,
    "b.yaml": configMap("alone", {}),
  };
  const empty = { "o.yaml": config({}), "p.yaml": config({}, "Overrides", { name: "policy" }) };
  const path = folder({ ...steps, ...empty });
  const before = await settle(path);
  const changed = await settle(
    write(path, {
      "o.yaml": config({ labels: { team: "a" }, namespace: { name: "apps" } }),
      "p.yaml": config({ remove: [{ name: "demo" }, { name: "alone" }] }, "Overrides", { name: "policy" }),
    }),
  );
  expect(Object.keys(changed).sort()).toEqual(["Kptfile", "a.yaml", RECORD, "o.yaml", "p.yaml"]);
  expect(await settle(write(path, empty))).toEqual(before);
});

test("a package and its subpackage each change the same image, and each may change its mind", async () => {
  const sub = { "sub/Kptfile": kptfile(execWith("o.yaml")), "sub/a.yaml": deployment("web") };
  const path = folder({
    Kptfile: kptfile(execWith("o.yaml")),
    "o.yaml": mirror("outer.example"),
    ...sub,
    "sub/o.yaml": mirror("inner.example"),
  });
  expect(imageIn(await settle(path))).toBe("outer.example/inner.example/example.com/acme/web:1");
  expect(imageIn(await settle(write(path, { "sub/o.yaml": config({}) })))).toBe("outer.example/example.com/acme/web:1");
  expect(imageIn(await settle(write(path, { "o.yaml": mirror("new.example") })))).toBe(
    "new.example/example.com/acme/web:1",
  );
  expect(
    Object.keys(await settle(write(path, { "o.yaml": config({}) }))).filter((name) => name.endsWith(RECORD)),
  ).toEqual([]);
});

test("what a config has removed returns whole after an update, also in a subpackage, which has no commit", async () => {
  const fields = (tag) => ({
    args: [`--release=${tag}`],
    env: [
      { name: "SAME", value: "a" },
      { name: "RELEASE", value: tag },
    ],
    ports: [
      { containerPort: 53, protocol: "TCP" },
      { containerPort: 53, protocol: "UDP", name: tag },
    ],
    volumeMounts: [
      { name: "a", mountPath: "/a", subPath: tag },
      { name: "b", mountPath: "/b" },
    ],
  });
  const containers = (tag) => [container("proxy", fields(tag)), container("web", fields(tag))];
  const release = (tag) => ({
    "pkg/sub/a.yaml": stream(deployment("web", containers(tag)), configMap("demo", { tag })),
  });
  const vendor = folder({ "pkg/Kptfile": kptfile(), "pkg/sub/Kptfile": kptfile(execWith("o.yaml")) });
  const git = (...args) => ok("git", ["-C", vendor, "-c", "user.name=a", "-c", "user.email=a@example.com", ...args]);
  await git("init");
  for (const tag of ["v1", "v2"]) {
    write(vendor, release(tag));
    for (const call of ["add .", `commit -m ${tag}`, `tag ${tag}`]) await git(...call.split(" "));
  }
  const options = { cwd: folder({}), env: { KPT_CACHE_DIR: folder({}) } };
  await ok("kpt", ["pkg", "get", `file://${vendor}/.git/pkg@v1`, "site"], options);
  const path = join(options.cwd, "site");
  const gone = ["[proxy]", "[web].env", "[web].ports[protocol=UDP]", "[web].volumeMounts[a]"];
  const edits = gone.map((path) => ({ target: { name: "web" }, path: `pod.containers${path}`, set: null }));
  await settle(write(path, { "sub/o.yaml": config({ edits, remove: [{ name: "demo" }] }) }));
  await ok("kpt", ["pkg", "update", "site@v2"], options);
  await settle(path);
  const { stderr } = await kptRender(write(path, { "sub/o.yaml": config({}) }));
  expect(stderr).toContain("demo is back as it was");
  expect(podOf(named(snapshot(path), "web")).containers).toEqual(containers("v2"));
});

test("new settings in the Kptfile replace the old", async () => {
  const withSettings = (configMap) => ({ Kptfile: kptfile({ exec: "apply-overrides", configMap }) });
  const path = folder({ "a.yaml": deployment("web"), ...withSettings({ "labels.old": "on" }) });
  await settle(path);
  expect(named(await settle(write(path, withSettings({ "labels.new": "1.10" }))), "web").metadata.labels).toEqual({
    new: "1.10",
  });
});

test("fn eval is an edit by hand, unless its config is in the pipeline", async () => {
  const path = folder({ ...ONE_STEP, "o.yaml": mirror("old.example") });
  const { [RECORD]: record } = await settle(path);
  await ok("kpt", ["fn", "eval", path, "--exec", "apply-overrides", "--", "workloads.web.replicas=5"]);
  expect(snapshot(path)[RECORD]).toBe(record);
  write(path, { "o.yaml": mirror("new.example") });
  await ok("kpt", ["fn", "eval", path, "--exec", "apply-overrides", "--fn-config", join(path, "o.yaml")]);
  expect(imageIn(snapshot(path))).toBe("new.example/example.com/acme/web:1");
  expect(named(await settle(write(path, { "o.yaml": config({}) })), "web")).toEqual(
    deployment("web", undefined, { spec: { replicas: 5 } }),
  );
});

describe("selectors", () => {
  const OURS = [{ kind: "Kptfile" }, { kind: "RenderRecord" }];
  const input = { "a.yaml": stream(configMap("demo", {}), deployment("web"), configMap("kept", {})) };
  const selecting = (selectors, ...more) => ({ Kptfile: kptfile({ ...execWith("o.yaml"), selectors }, ...more) });

  test.each([[[{ kind: "Deployment" }]], [[{ kind: "Deployment" }, OURS[0]]]])("%j stop the run", async (selectors) => {
    const path = folder({ ...input, ...selecting(selectors), "o.yaml": mirror("m.example") });
    const before = snapshot(path);
    const { status, stderr } = await kptRender(path);
    expect([status, snapshot(path)]).toEqual([1, before]);
    expect(stderr).toContain("[{kind: Kptfile}, {kind: RenderRecord}]");
  });

  test("that let both through work beside a step that sees all", async () => {
    const policy = (spec) => ({ "p.yaml": config(spec, "Overrides", { name: "policy" }) });
    const path = folder({
      ...input,
      ...selecting([{ kind: "Deployment" }, ...OURS], execWith("p.yaml")),
      "o.yaml": config({ labels: { first: "a" } }),
      ...policy({ annotations: { second: "b" }, remove: [{ name: "demo" }] }),
    });
    await settle(path);
    const files = await settle(write(path, { "o.yaml": config({ labels: { first: "c" } }), ...policy({}) }));
    expect(["demo", "web", "kept"].map((name) => named(files, name).metadata)).toEqual([
      { name: "demo" },
      { name: "web", labels: { first: "c" } },
      { name: "kept" },
    ]);
  });

  test("that go by what the config changes stop the run", async () => {
    const path = folder({
      "a.yaml": deployment("web", undefined, { metadata: { namespace: "vendor" } }),
      ...selecting([{ namespace: "vendor" }, ...OURS]),
      "o.yaml": config({ namespace: { name: "apps" } }),
    });
    expect(await kptRender(path)).toMatchObject({ status: 1, stderr: expect.stringMatching(/select by kind/) });
  });
});

test("a warning shows once", async () => {
  const path = folder({ ...ONE_STEP, "o.yaml": config({ strict: false, workloads: [{ name: "wbe", replicas: 2 }] }) });
  expect((await kptRender(path)).stderr.match(/did you mean/g)).toHaveLength(1);
});

describe("a command on a rendered package", () => {
  const spec = (digest) => ({
    registry: {
      overrides: [{ from: "example.com/acme/web", repository: "m.example/web" }],
      pin: true,
      digests: { "m.example/web:1": digest },
    },
    remove: [{ name: "demo" }],
  });
  const files = { ...ONE_STEP, "b.yaml": resource("v1", "Service", "demo"), "o.yaml": config(spec(DIGEST)) };

  test("knows upstream's names", async () => {
    const cwd = folder(files);
    await settle(cwd);
    for (const call of ["images -o pairs .", "images -o pairs -c o.yaml a.yaml", "copy --dry-run ."])
      expect((await cli(call.split(" "), { cwd })).stdout).toBe(`example.com/acme/web:1@${DIGEST} m.example/web:1\n`);
    expect((await cli(["diff", "."], { cwd })).stdout).toMatch(/- example.com\/acme\/web:1.*Service demo/s);
    expect(await cli(["lock", "--check", "-c", "o.yaml", "."], { cwd })).toMatchObject({ status: 0, stderr: "" });
  });

  test("shows what a config adds as added, wherever a later step has moved it", async () => {
    const cwd = folder({
      ...files,
      Kptfile: kptfile(execWith("o.yaml"), execWith("p.yaml")),
      "o.yaml": config({ additionalManifests: [{ inline: resource("v1", "ConfigMap", "mine") }] }),
      "p.yaml": config({ namespace: { name: "team" } }, "Overrides", { name: "policy" }),
    });
    await settle(cwd);
    const { stdout, stderr } = await cli(["diff", "."], { cwd });
    expect([stdout, stderr]).toEqual([expect.stringContaining("+ ConfigMap team/mine"), ""]);
  });

  test("with another config starts from the package as it stands", async () => {
    const cwd = folder(files);
    await settle(cwd);
    const other = join(folder({ "c.yaml": config({ labels: { a: "b" } }, "Overrides", { name: "other" }) }), "c.yaml");
    const { stdout } = await cli(["render", "-c", other, "."], { cwd });
    expect([stdout.includes("image: m.example/web:1@"), stdout.includes("RenderRecord")]).toEqual([true, false]);
  });

  test("stops on the markers of a merge conflict, and so does kpt", async () => {
    const cwd = folder(files);
    await settle(cwd);
    const record = readFileSync(join(cwd, RECORD), "utf8");
    const before = snapshot(
      write(cwd, { [RECORD]: record.replace(/^ +was:.*\n/m, "<<<<<<< HEAD\n$&=======\n$&>>>>>>> other\n") }),
    );
    expect(await cli(["diff", "."], { cwd })).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/record.yaml.*conflict/),
    });
    expect((await exec("kpt", ["fn", "render", "--allow-exec"], { cwd })).status).toBe(1);
    expect(snapshot(cwd)).toEqual(before);
  });
});
