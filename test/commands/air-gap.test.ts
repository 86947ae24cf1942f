// What `lock`, `copy` and `images` decide with no registry. test/hosts has the rest.
import { describe, expect, test } from "vitest";
import { cli, expectFailure, folder, snapshot } from "../support/command.ts";
import { kptfile } from "../support/hosts.ts";
import { config, DIGEST, deployment } from "../support/manifests.ts";
import { parse } from "../support/yaml.ts";

const running = (...images) =>
  deployment(
    "web",
    images.map((image, index) => ({ name: `c${index}`, image })),
  );
const ALL = { "*": "m.example/all" };

function project(spec, images, files) {
  const cwd = folder({ "c.yaml": config(spec), "app/up.yaml": running(...images), ...files });
  return { cwd, run: (call) => cli([...call.split(" "), "-c", "c.yaml", "app"], { cwd }) };
}

describe("a lock with another application's entry", () => {
  const registry = { pin: true, digests: { "a.example/mine:1": DIGEST, "a.example/theirs:1": DIGEST } };
  const keysIn = (cwd) => Object.keys(parse(snapshot(cwd)["c.yaml"]).spec.registry.digests);

  test("keeps it in an optional config, until --prune", async () => {
    const { cwd, run } = project({ optional: true, registry }, ["a.example/mine:1"]);
    expect([(await run("lock --check")).status, (await run("lock")).status]).toEqual([0, 0]);
    expect(keysIn(cwd)).toHaveLength(2);
    expectFailure(await run("lock --check --prune"), /no image uses this entry/);
    await run("lock --prune");
    expect(keysIn(cwd)).toEqual(["a.example/mine:1"]);
  });

  test("drops it from any other config", async () => {
    const { cwd, run } = project({ registry }, ["a.example/mine:1"]);
    await run("lock");
    expect(keysIn(cwd)).toEqual(["a.example/mine:1"]);
  });
});

describe("registry.extra", () => {
  const web = [`a.example/web@${DIGEST}`];

  test("is mirrored and pinned, counts as a use of both, and changes no manifest", async () => {
    const mirrors = { "a.example": "m.example/a", "docker.io": "m.example/hub" };
    const digests = { "docker.io/library/pause:3": DIGEST };
    const extra = ["pause:3", "dev/tool:1"];
    const { run } = project({ registry: { mirrors, pin: true, digests, extra, unpinned: ["dev/*"] } }, web);
    expect(await run("lock --check")).toMatchObject({ status: 0, stderr: "" });
    expect((await run("images -o pairs")).stdout.split("\n").slice(1, 3)).toEqual([
      "docker.io/dev/tool:1 m.example/hub/dev/tool:1",
      `docker.io/library/pause:3@${DIGEST} m.example/hub/library/pause:3`,
    ]);
    expect((await run("render")).stdout).not.toContain("pause");
  });

  test("passes the mirrors of an earlier config", async () => {
    const app = config({ registry: { extra: ["b.example/job:1"] } }, "Overrides", { name: "app" });
    const { cwd } = project({ optional: true, registry: { mirrors: ALL } }, web, { "app.yaml": app });
    const { stdout } = await cli(["copy", "--dry-run", "-c", "c.yaml", "-c", "app.yaml", "app"], { cwd });
    expect(stdout).toContain("b.example/job:1 m.example/all/b.example/job:1\n");
  });

  test.each([
    ["lock --check", { pin: true }, /b.example\/job:1 has no entry/],
    ["copy --dry-run", { pin: true, mirrors: ALL }, /image-not-pinned.*spec.registry.extra\[0\]/],
    ["images", { allow: ["a.example"] }, /image-not-allowed.*b.example\/job:1 is outside/],
    ["render", { extra: ["b.example/*"] }, /must be a whole image reference/],
  ])("%s fails under %j", async (call, registry, message) => {
    expectFailure(await project({ registry: { extra: ["b.example/job:1"], ...registry } }, web).run(call), message);
  });
});

describe("a kpt package with no record", () => {
  const KPTFILE = { "app/Kptfile": kptfile() };

  test.each([
    [{ mirrors: ALL }, ["m.example/all/a.example/web:1", "a.example/new:1"]],
    [{ mirrors: ALL, maxDepth: 2 }, [`m.example/all/a.example-web@${DIGEST}`]],
    [{ mirrors: { "a.example": "m.example" } }, ["m.example/web:1"]],
    [{ overrides: [{ container: "c0", repository: "m.example/web" }] }, ["m.example/web:1"]],
  ])("has lost its images' sources once it is rendered under %j", async (registry, images) => {
    for (const call of ["copy --dry-run", "images -o pairs"])
      expectFailure(await project({ registry }, images, KPTFILE).run(call), /no-record.*changelog/);
  });

  test("is copied from before its first render, apart from the user's own image in the mirror", async () => {
    const { run } = project({ registry: { mirrors: ALL } }, ["m.example/all/team/app:1", "a.example/web:1"], KPTFILE);
    expect(await run("copy --dry-run")).toMatchObject({
      status: 0,
      stdout: "a.example/web:1 m.example/all/a.example/web:1\n",
    });
  });
});
