// What a write keeps, and what runs that are killed or run side by side leave behind.

import { createHash } from "node:crypto";
import {
  chmodSync,
  chownSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  watch,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { updateFile } from "../../fn/io/writer.ts";
import { COMMAND, cli, exec, expectFailure, folder, snapshot, start, write } from "../support/command.ts";
import { config, configMap, deployment } from "../support/manifests.ts";
import { reply, serve } from "../support/server.ts";
import { parse, stream } from "../support/yaml.ts";

const MANIFEST = "application/vnd.oci.image.manifest.v1+json";
const project = (files) => folder({ "c.yaml": config({}), "up.yaml": deployment("web"), ...files });
const render = (cwd, flags) => cli(`render -c c.yaml up.yaml ${flags}`.split(" "), { cwd });
const access = (path) => ["mode", "uid", "gid"].map((key) => statSync(path)[key]);

test.each([
  ["--to out", "out/deployment_web.yaml"],
  ["--results r.json", "r.json"],
])("%s keeps a file's mode and owner", async (flags, name) => {
  const cwd = project();
  const file = join(cwd, name);
  await render(cwd, flags);
  chmodSync(file, 0o640);
  if (process.getuid() === 0) chownSync(file, 1234, 4321);
  const [before, text] = [access(file), readFileSync(file, "utf8")];
  await render(cwd, `${flags} --set labels.a=b`);
  expect(readFileSync(file, "utf8")).not.toBe(text);
  expect(access(file)).toEqual(before);
});

test("a link stays a link, also one whose target is yet to be made", () => {
  const link = join(folder(), "link");
  symlinkSync("target", link);
  for (const text of ["one", "two"]) {
    updateFile(link, () => text);
    expect([lstatSync(link).isSymbolicLink(), readFileSync(link, "utf8")]).toEqual([true, text]);
  }
});

test("results can go to a descriptor that the shell has opened on a file", async () => {
  const cwd = project();
  await exec("sh", ["-c", "apply-overrides render -c c.yaml up.yaml --results /dev/fd/3 3>r.json"], { cwd });
  expect(JSON.parse(snapshot(cwd)["r.json"])).toBeInstanceOf(Array);
});

test.each([
  "--to up.yaml/out",
  "--to up.yaml/a/b --check",
  `--to ${"a".repeat(300)}`,
  "--results up.yaml/r",
  "--results none/r",
  "--results .",
])("%s is a clear error", async (flags) => expectFailure(await render(project(), flags), /load-failed/));

test("a write that is cut short changes no file", async () => {
  const cwd = project();
  await render(cwd, "--to out");
  write(cwd, { "up.yaml": stream(deployment("web"), deployment("api"), configMap("big", { a: "x".repeat(9000) })) });
  const before = snapshot(cwd);
  const call = "ulimit -f 4; apply-overrides render -c c.yaml up.yaml --to out --set labels.a=b";
  expectFailure(await exec("sh", ["-c", call], { cwd }), /load-failed.*size/);
  expect(snapshot(cwd)).toEqual(before);
});

test.each(["SIGINT", "SIGKILL"])(
  "render --to leaves every file in place after %s",
  { timeout: 60_000 },
  async (signal) => {
    const cwd = project({ "up.yaml": stream(Array.from({ length: 400 }, (_, index) => configMap(`c${index}`))) });
    const out = join(cwd, "out");
    await render(cwd, "--to out");
    const files = readdirSync(out);
    const args = [COMMAND, ..."render -c c.yaml up.yaml --to out --set labels.a=b".split(" ")];
    const { child, ended } = start(process.execPath, args, { cwd });
    const watcher = watch(out, (_, name) => name.endsWith(".yaml") && child.kill(signal));
    await ended;
    watcher.close();
    expect(readdirSync(out)).toEqual(expect.arrayContaining(files));
    expect((await render(cwd, "--to out")).status).toBe(0);
    expect(readdirSync(out)).toEqual(files);
  },
);

test("a run with nothing to write clears away the lock and the stage of a killed one", async () => {
  const cwd = project();
  await render(cwd, "--to out");
  write(cwd, { "out/.files.apply-overrides-abc123/new-0": "half" });
  mkdirSync(join(cwd, "out/.files.apply-overrides-lock"));
  utimesSync(join(cwd, "out/.files.apply-overrides-lock"), 0, 0);
  await render(cwd, "--to out");
  expect(readdirSync(join(cwd, "out"))).toEqual(["deployment_web.yaml"]);
});

test("a run that has lost its lock does not write over the next one's work", () => {
  const cwd = folder({ a: "old" });
  const slowly = () => {
    utimesSync(join(cwd, ".a.apply-overrides-lock"), 0, 0);
    updateFile(join(cwd, "a"), () => "fast");
    return "slow";
  };
  expect(() => updateFile(join(cwd, "a"), slowly)).toThrow(/another run/);
  expect(snapshot(cwd)).toEqual({ a: "fast" });
});

test("lock runs on one config lose no entry", async () => {
  const tags = ["1", "2", "3", "4"];
  const manifest = JSON.stringify({ schemaVersion: 2, mediaType: MANIFEST, layers: [] });
  const digest = `sha256:${createHash("sha256").update(manifest).digest("hex")}`;
  const waiting = [];
  const { url } = await serve((path, response) => {
    if (!path.includes("/manifests/")) return "{}";
    waiting.push(() => reply(response, 200, { "content-type": MANIFEST, "docker-content-digest": digest }, manifest));
    // No run gets its answer until all have read the config.
    if (waiting.length >= tags.length)
      for (const [index, answer] of waiting.entries()) waiting[index] = void answer?.();
    return true;
  });
  const images = tags.map((tag) => `${new URL(url).host}/lib/a:${tag}`);
  const cwd = folder({
    "c.yaml": config({ optional: true, registry: { pin: true } }),
    ...Object.fromEntries(
      images.map((image, index) => [`${tags[index]}.yaml`, deployment("a", [{ name: "a", image }])]),
    ),
  });
  const env = { DOCKER_CONFIG: cwd };
  const runs = await Promise.all(tags.map((tag) => cli(["lock", "-c", "c.yaml", `${tag}.yaml`], { cwd, env })));
  expect(runs).toMatchObject(tags.map(() => ({ status: 0 })));
  expect(parse(snapshot(cwd)["c.yaml"]).spec.registry.digests).toEqual(
    Object.fromEntries(images.map((image) => [image, digest])),
  );
  expect(readdirSync(cwd).filter((name) => name.startsWith("."))).toEqual([]);
});
