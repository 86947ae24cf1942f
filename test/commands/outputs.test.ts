// No command overwrites what it reads, and no two outputs share a file.

import { linkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, exec, folder, snapshot } from "../support/command.ts";
import { config, configMap, deployment } from "../support/manifests.ts";
import { stream } from "../support/yaml.ts";

function project() {
  const cwd = folder({
    "c.yaml": config({ additionalManifests: [{ URL: "loaded.yaml" }, { URL: "more" }] }),
    "broken.yaml": config({ additionalManifests: [{ URL: "loaded.yaml" }], workloads: 3 }),
    "configs/a.yaml": config({}),
    "loaded.yaml": configMap("loaded"),
    "more/a.yaml": configMap("more"),
    "vendor/web.yaml": deployment("web"),
    "vendor/README.md": "Notes.\n",
    "fork/web.yaml": stream(deployment("web"), deployment("api")),
    "elsewhere/a.yaml": configMap("elsewhere"),
    "layout/oci-layout": "{}",
    "layout/index.json": '{"manifests": []}',
    "notes.txt": "Notes.\n",
  });
  symlinkSync("vendor", join(cwd, "alias"));
  symlinkSync("vendor/web.yaml", join(cwd, "soft"));
  symlinkSync("new.yaml", join(cwd, "dangling"));
  symlinkSync("../elsewhere", join(cwd, "more/linked"));
  linkSync(join(cwd, "vendor/web.yaml"), join(cwd, "hard"));
  return cwd;
}

test.each([
  "render -c c.yaml vendor --results vendor/web.yaml",
  "render -c c.yaml vendor --results vendor/README.md",
  "render -c c.yaml vendor --results alias/../vendor//web.yaml",
  "render -c c.yaml alias --results vendor/web.yaml",
  "render -c c.yaml vendor --results soft",
  "render -c c.yaml vendor --results hard",
  "render -c c.yaml vendor --results c.yaml",
  "render -c configs vendor --results configs/a.yaml",
  "render -c c.yaml vendor --results loaded.yaml",
  "render -c c.yaml vendor --results more/a.yaml",
  "render -c c.yaml vendor --results elsewhere/a.yaml",
  "render -c broken.yaml vendor --results loaded.yaml",
  "render -c notes.txt vendor --results loaded.yaml",
  "render -c c.yaml vendor --check --results vendor/README.md",
  "render -c c.yaml --results fork/web.yaml vendor",
  "render -c c.yaml vendor --results notes.txt",
  "render -c c.yaml new.yaml --results new.yaml",
  "render -c c.yaml vendor --check --results vendor/web.yaml",
  "compare -c c.yaml vendor fork --results fork/web.yaml",
  "derive vendor fork --extra fork/web.yaml",
  "derive vendor fork --extra hard",
  "derive vendor fork --extra notes.txt --results ./notes.txt",
  "derive vendor fork --extra new.yaml --results dangling",
  "copy -c c.yaml vendor --dry-run --to layout --results layout/index.json",
  "copy -c c.yaml vendor --dry-run --from layout --results layout/oci-layout",
])("%s is refused, and writes nothing", async (call) => {
  const cwd = project();
  const before = snapshot(cwd);
  const { status, stdout, stderr } = await cli(call.split(" "), { cwd });
  expect([status, stdout, stderr, snapshot(cwd)]).toEqual([2, "", expect.stringContaining("would overwrite"), before]);
});

test.each([
  "render -c c.yaml --results vendor/web.yaml < vendor/web.yaml",
  "derive vendor - --extra fork/web.yaml < fork/web.yaml",
  "render -c c.yaml vendor --results notes.txt >> notes.txt",
])("%s is refused, although only the shell opens the file", async (call) => {
  const cwd = project();
  const before = snapshot(cwd);
  const { status } = await exec("sh", ["-c", `apply-overrides ${call}`], { cwd });
  expect([status, snapshot(cwd)]).toEqual([2, before]);
});

test.each(["vendor/results.json", "more/results.json", "results.txt", "/dev/null"])(
  "a second run with --results %s is the same as the first",
  async (file) => {
    const cwd = project();
    const run = async () => [await cli(["diff", "-c", "c.yaml", "vendor", "--results", file], { cwd }), snapshot(cwd)];
    const first = await run();
    expect(first[0].status).toBe(0);
    expect(await run()).toEqual(first);
  },
);

test("a layout in the input folder is no input, and results may lie beside its parts", async () => {
  const cwd = folder({
    "c.yaml": config({}),
    "web.yaml": deployment("web"),
    "images/oci-layout": "{}",
    "images/index.json": '{"manifests": []}',
  });
  const call = "copy -c c.yaml . --dry-run --to images --results images/results.json";
  expect(await cli(call.split(" "), { cwd })).toMatchObject({ status: 0, stderr: "" });
});

test("the refusal of one output is written into the results", async () => {
  const cwd = project();
  await cli(["derive", "vendor", "fork", "--extra", "fork/web.yaml", "--results", "r.json"], { cwd });
  expect(JSON.parse(snapshot(cwd)["r.json"])).toMatchObject([{ message: expect.stringContaining("would overwrite") }]);
});
