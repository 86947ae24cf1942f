// `lock`, `copy` and `verify` against real registries.
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { loginFor, PASSWORD, startRegistry } from "../rigs/registry.ts";
import { FILES, mirrorProject, running } from "../support/air-gap.ts";
import { COMMAND, expectFailure, folder, ok, start, write } from "../support/command.ts";
import { blocksOf, readPage } from "../support/docs.ts";
import { execWith, kptfile, settle } from "../support/hosts.ts";
import { resource } from "../support/manifests.ts";
import { serve } from "../support/server.ts";
import { parse } from "../support/yaml.ts";

let upstream;
let mirror;
beforeAll(async () => {
  [upstream, mirror] = await Promise.all([startRegistry(folder()), startRegistry(folder(), { isSecure: true })]);
});
afterAll(() => Promise.all([upstream?.stop(), mirror?.stop()]));

const project = (input, source = upstream, more = {}) => mirrorProject(input, source, mirror, more);

test.each(["directly", "through a folder"])("a bundle is locked, copied %s, verified and rendered", async (way) => {
  const source = await startRegistry(folder());
  onTestFinished(source.stop);
  const names = ["single", "bare", "variable", "split"];
  const [single, bare, variable, split] = await Promise.all(names.map((name) => source.push(`lib/${name}:1`)));
  const [multi, ...children] = await source.pushIndex("lib/multi:1");
  const bundle = (at, pin) => {
    const web = running(`${at}/lib/single:1${pin(single)}`, `${at}/lib/multi:1${pin(multi)}`, `${at}/lib/bare@${bare}`);
    web.spec.template.spec.containers[0].env = [{ name: "JOB_IMAGE", value: `${at}/lib/variable:1${pin(variable)}` }];
    return [
      web,
      resource("example.com/v1", "Release", "r", {
        spec: { image: { repository: `${at}/lib/split`, tag: "1", digest: pin(split).slice(1) } },
      }),
    ];
  };
  const {
    succeed,
    run,
    target,
    text,
    config: locked,
  } = project(
    bundle(source.host, () => ""),
    source,
  );
  await succeed("lock", "lock --check");
  expect([locked().startsWith(text), Object.keys(parse(locked()).spec.registry.digests).length]).toEqual([true, 4]);
  expect((await run("verify")).stderr.match(/^error \[image-missing\].*apply-overrides copy/gm)).toHaveLength(5);
  if (way === "directly") await succeed("copy");
  else {
    expect((await succeed("copy --to images", "copy --to images")).stderr).toContain("0 copied, 5 already there");
    await source.stop();
    await succeed("copy --from images");
  }
  const { stdout } = await succeed("verify", "render");
  expect(stdout.split("---\n").map(parse)).toEqual(bundle(target, (digest) => `@${digest}`));
  const copies = [
    "single:1",
    `bare:digest-${bare.slice(7)}`,
    "variable:1",
    "split:1",
    "multi:1",
    ...children.map((child) => `multi@${child}`),
  ];
  expect(await Promise.all(copies.map((name) => mirror.crane("digest", `${target}/lib/${name}`)))).toEqual([
    single,
    bare,
    variable,
    split,
    multi,
    ...children,
  ]);
});

test("a wrong login and an unknown CA are named, and no credential is printed", async () => {
  await upstream.push("login/app:1");
  const { succeed, run } = project(running(`${upstream.host}/login/app:1`));
  await succeed("lock");
  const refused = await run("copy", { DOCKER_CONFIG: loginFor(folder(), mirror.host, "wrong-horse") });
  expectFailure(refused, /registry-failed.*login\/app:1: the mirror refuses the login.*containers\[c0\].image/);
  expect(refused.stderr).not.toMatch(new RegExp(`horse|${btoa("tester:wrong-horse")}|${PASSWORD}`));
  expectFailure(await run("verify", { SSL_CERT_FILE: "/dev/null" }), /SSL_CERT_FILE/);
});

test("a missing image fails lock with the config as it was, and copy after the good ones", async () => {
  const digest = await upstream.push("some/good:1");
  const input = running(`${upstream.host}/some/gone:1`, `${upstream.host}/some/good:1`);
  const pinned = project(input);
  expectFailure(await pinned.run("lock"), /^error \[image-missing\] [^\n]*some\/gone:1[^\n]*\n$/);
  expect(pinned.config()).toBe(pinned.text);
  const { run, target } = project(input, upstream, { pin: false });
  expectFailure(await run("copy"), /image-missing.*some\/gone:1.*\n.*1 copied, 0 already there, 1 failed/);
  expect(await mirror.crane("digest", `${target}/some/good:1`)).toBe(digest);
});

test("a tag that moves upstream is copied as locked; after an update, only --force moves the mirror's", async () => {
  const first = await upstream.push("moving/app:1", "first");
  const { cwd, succeed, run, target, config } = project(running(`${upstream.host}/moving/app:1`));
  const mirrored = () => mirror.crane("digest", `${target}/moving/app:1`);
  await succeed("lock");
  const [inProduction, second] = [config(), await upstream.push("moving/app:1", "second")];
  await succeed("lock", "copy", "verify", "lock --update");
  expectFailure(await run("copy"), /tag-conflict.*exists with other content.*--force/);
  expect(await mirrored()).toBe(first);
  await succeed("copy --force", "verify");
  expect(await mirrored()).toBe(second);

  // Production still runs the first, so it must outlast a garbage collection.
  await mirror.collectGarbage();
  write(cwd, { "overrides.yaml": inProduction });
  await succeed("verify", "copy");
  expect(await mirrored()).toBe(second);
  await mirror.crane("validate", "--fast", "--remote", `${target}/moving/app@${first}`);
});

test("a pinned image that has lost its tag passes verify with a warning, which copy settles", async () => {
  await upstream.push("untagged/app:1");
  const { succeed, run, target } = project(running(`${upstream.host}/untagged/app:1`));
  await succeed("lock", "copy");
  const other = await mirror.push(`${target.split("/")[1]}/untagged/app:1`, "other");
  expect(await run("verify")).toMatchObject({ status: 0, stderr: expect.stringMatching(/^warning \[tag-conflict\]/) });
  await succeed("copy", "verify");
  expect(await mirror.crane("digest", `${target}/untagged/app:1`)).toBe(other);
});

test.each(["copy", "copy --from images"])(
  "verify finds a child that the mirror has lost, and %s mends it",
  async (mend) => {
    const [, , child] = await upstream.pushIndex("lost/app:1");
    const { succeed, run, target } = project(running(`${upstream.host}/lost/app:1`));
    await succeed("lock", "copy --to images", "copy");
    await mirror.crane("delete", `${target}/lost/app@${child}`);
    expectFailure(await run("verify"), /image-missing.*lacks the manifest of linux\/arm64/);
    expect((await succeed(mend)).stderr).toContain("1 copied");
    await succeed("verify");
  },
);

test.each(["copy", "copy --from images"])("verify finds a lost layer, and %s mends it", async (mend) => {
  await upstream.push("layer/app:1", "a layer of its own");
  const { succeed, run, target } = project(running(`${upstream.host}/layer/app:1`));
  await succeed("lock", "copy --to images", "copy");
  const [{ digest }] = JSON.parse(await mirror.crane("manifest", `${target}/layer/app:1`)).layers;
  rmSync(join(mirror.storage, "docker/registry/v2/blobs/sha256", digest.slice(7, 9), digest.slice(7)), {
    recursive: true,
  });
  expectFailure(await run("verify"), /image-missing.*lacks a layer.*run apply-overrides copy/);
  await succeed(mend, "verify");
});

test("an override's target is locked from its source, and one with another version is not copied", async () => {
  const digest = await upstream.push("own/app:1");
  await mirror.push("built/tool:2");
  const overrides = [
    { container: "c0", repository: `${mirror.host}/flat/app` },
    { container: "c1", image: `${mirror.host}/built/tool:2` },
  ];
  const { succeed, run } = project(running(`${upstream.host}/own/app:1`, `${upstream.host}/own/tool:1`), upstream, {
    overrides,
  });
  await succeed("lock");
  expect((await run("copy --dry-run")).stdout).toBe(`${upstream.host}/own/app:1@${digest} ${mirror.host}/flat/app:1\n`);
  expect(await run("copy")).toMatchObject({ status: 0, stderr: expect.stringContaining("another version") });
  await succeed("verify");
});

test("lock drops an unused entry, and keeps the file's encoding, line ends, mode and link", async () => {
  const digest = await upstream.push("file/app:1");
  const { cwd, run, succeed, text } = project(running(`${upstream.host}/file/app:1`));
  const saved = (entry) =>
    Buffer.from(
      `\ufeff${text}    digests: # the lock\n      ${entry}: ${digest}\n`.replaceAll("\n", "\r\n"),
      "utf16le",
    );
  rmSync(join(cwd, "overrides.yaml"));
  write(cwd, { "real.yaml": saved("a.example/old:1") });
  chmodSync(join(cwd, "real.yaml"), 0o640);
  symlinkSync("real.yaml", join(cwd, "overrides.yaml"));
  expectFailure(await run("lock --check"), /image-not-pinned.*\n.*no image uses this entry/);
  await succeed("lock");
  expect([readFileSync(join(cwd, "real.yaml"), "utf16le"), statSync(join(cwd, "real.yaml")).mode & 0o777]).toEqual([
    saved(`${upstream.host}/file/app:1`).toString("utf16le"),
    0o640,
  ]);
});

test("an interrupted lock leaves the config as it was, and an interrupted copy goes on", async () => {
  await upstream.push("cut/app:1");
  let isStalling = true;
  const slow = await serve(
    (url, response) =>
      isStalling || Boolean(response.writeHead(307, { location: `http://${upstream.host}${url}` }).end()),
  );
  const host = slow.url.slice("http://".length);
  const input = running(`${upstream.host}/cut/app:1`, `${host}/cut/app:1`);
  async function interrupt({ cwd }, args, isDue) {
    const { child, ended } = start(process.execPath, [COMMAND, ...args, ...FILES], { cwd, env: mirror.env });
    while (!isDue()) await sleep(20);
    child.kill("SIGKILL");
    child.stdout.destroy();
    await ended;
  }
  const locking = project(input);
  await interrupt(locking, ["lock"], () => slow.requests.length > 0);
  expect([locking.config(), readdirSync(locking.cwd).length]).toEqual([locking.text, 2]);

  const copying = project(input, upstream, { pin: false, mirrors: { "*": `${mirror.host}/cut` } });
  await interrupt(
    copying,
    ["copy", "--to", "images"],
    () =>
      existsSync(join(copying.cwd, "images/index.json")) &&
      readFileSync(join(copying.cwd, "images/index.json"), "utf8").includes("cut/app"),
  );
  isStalling = false;
  expect((await copying.succeed("copy --to images")).stderr).toContain("1 copied, 1 already there");
  await copying.succeed("copy --from images", "verify");
});

test("without crane, the three commands say how to get it, and the others work", async () => {
  const { run } = project(running(`${upstream.host}/no/crane:1`), upstream, { unpinned: ["*"] });
  for (const command of ["copy", "verify"])
    expectFailure(await run(command, { PATH: folder() }), /needs crane on the PATH; get it/);
  expectFailure(await project(running(`${upstream.host}/no/crane:1`)).run("lock", { PATH: folder() }), /needs crane/);
  expect((await run("render", { PATH: folder() })).status).toBe(0);
});

test("under kpt, in place, an updated lock replaces our own pins, and further renders change no file", async () => {
  const first = await upstream.push("kpt/app:1", "first");
  const { cwd, succeed, target } = project(running(`${upstream.host}/kpt/app:1`));
  write(cwd, { Kptfile: kptfile(execWith("overrides.yaml")) });
  const image = async () => /image: (\S+)/.exec((await settle(cwd))["upstream.yaml"])[1];
  await succeed("lock");
  expect(await image()).toBe(`${target}/kpt/app:1@${first}`);
  const second = await upstream.push("kpt/app:1", "second");
  await succeed("lock --check", "lock --update");
  expect(await image()).toBe(`${target}/kpt/app:1@${second}`);
  await succeed("copy", "verify");
});

test("after kpt has rendered in place, an image with only a digest is copied, and so is an extra one", async () => {
  const [bare, extra] = [await upstream.push("kn/queue:1"), await upstream.push("kn/hidden:1")];
  const more = { extra: [`${upstream.host}/kn/hidden:1`] };
  const { cwd, succeed, target } = project(running(`${upstream.host}/kn/queue@${bare}`), upstream, more);
  await settle(write(cwd, { Kptfile: kptfile(execWith("overrides.yaml")) }));
  expect((await succeed("lock", "copy", "verify")).stderr).toContain("2 of 2 images");
  expect(await mirror.crane("digest", `${target}/kn/hidden:1`)).toBe(extra);
});

test("the air-gap guide works as written, with registries that exist", async () => {
  const local = (text) =>
    text
      .replaceAll("example.com", upstream.host)
      .replace("busybox", `${upstream.host}/busybox`)
      .replaceAll("registry.corp", mirror.host);
  const names = ["busybox:1.36", ...["operator", "restore", "snapshot"].map((name) => `backup/${name}:3.1.0`)];
  const [digest] = await Promise.all(names.map((name) => upstream.push(name)));
  const cwd = folder({ "examples/air-gapped/upstream.yaml": local(readPage("examples/air-gapped/upstream.yaml")) });
  const blocks = [...blocksOf("sh"), ...blocksOf("shell")].filter(([page]) => page.endsWith("air-gap.md"));
  const script = local(blocks.map(([, text]) => text).join(""));
  expect(await ok("bash", ["-euc", script], { cwd, env: mirror.env })).toContain(
    `${mirror.host}/mirror/${upstream.host.replace(":", "-")}/busybox:1.36@${digest}`,
  );
});
