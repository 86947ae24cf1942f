// The folder of `copy --to`: damage, shared layers, upgrades, and what an earlier release wrote.
import { existsSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { digestOf, startFront } from "../rigs/front.ts";
import { startRegistry } from "../rigs/registry.ts";
import { earlierRelease, mirrorProject, putImage, putManifest, running } from "../support/air-gap.ts";
import { cli, expectFailure, folder, ok, snapshot, write } from "../support/command.ts";

const BASE = "a layer that all images share ".repeat(100);
const NAMES = ["a", "b", "c", "d"];
let [upstream, inside] = [];
beforeAll(async () => {
  [upstream, inside] = await Promise.all([startRegistry(folder()), startRegistry(folder())]);
  for (const name of NAMES) await putImage(upstream, `lib/${name}:1`, [BASE, name]);
});
afterAll(() => Promise.all([upstream?.stop(), inside?.stop()]));

const imagesAt = ({ host }, names) => running(...names.map((name) => `${host}/lib/${name}:1`));
const project = (names, more) => mirrorProject(imagesAt(upstream, names), upstream, inside, more);
const blobFile = (cwd, digest) => join(cwd, "images/blobs", digest.replace(":", "/"));

test("each blob is downloaded once, and --size has said how much that is", async () => {
  const source = await startFront(upstream);
  const { cwd, succeed } = mirrorProject(imagesAt(source, NAMES), source, inside);
  const size = async (flags) => Number(/(\d+) bytes/.exec((await succeed(`copy --dry-run --size${flags}`)).stderr)[1]);
  await succeed("lock");
  const [direct, carried] = [await size(""), await size(" --to images")];
  expect([direct - carried, existsSync(join(cwd, "images"))]).toEqual([3 * BASE.length, false]);
  await succeed("copy --to images", "copy --to images");
  const downloads = source.requests.filter((line) => /^GET .*blobs/.test(line)).map((line) => line.split("/").at(-1));
  expect([downloads.length, new Set(downloads).size]).toEqual([9, 9]);
  expect(Object.values(snapshot(join(cwd, "images/blobs"))).join("").length).toBe(carried);
  await succeed("copy --from images");
  expect([await size(""), await size(" --to images")]).toEqual([0, 0]);
});

test.each([
  ["a cut layer", (file) => truncateSync(file, 10)],
  ["an altered layer", (file) => writeFileSync(file, BASE.toUpperCase())],
  ["a missing layer", (file) => rmSync(file)],
  ["an altered manifest", (_, manifest) => writeFileSync(manifest, `${readFileSync(manifest)} `)],
])("%s is found offline, is never pushed, and is mended", async (_, damage) => {
  const { cwd, run, succeed } = project(["a"]);
  await succeed("lock", "copy --to images");
  const [{ digest }] = JSON.parse(readFileSync(join(cwd, "images/index.json"))).manifests;
  damage(blobFile(cwd, digestOf(BASE)), blobFile(cwd, digest));
  const message = /lib\/a:1.*missing or damaged; run copy --to/;
  expectFailure(await cli(["verify", "--from", "images"], { cwd, env: { PATH: folder() } }), message);
  expectFailure(await run("copy --from images"), message);
  expect((await succeed("copy --to images")).stderr).toContain("1 copied");
  await succeed("verify --from images", "copy --from images", "verify");
});

test.each([
  ["a cut index", (file) => truncateSync(file, 40), /index.json is no OCI index.*copy --to/],
  ["an index that is no text", (file) => writeFileSync(file, Buffer.from([255, 0])), /is no OCI index.*copy --to/],
  ["a missing index", (file) => rmSync(file), /index.json is missing.*copy --to on it/],
])("%s is named, and is mended with no layer downloaded", async (_, damage, message) => {
  const { cwd, run, succeed } = project(["a"]);
  await succeed("lock", "copy --to images");
  damage(join(cwd, "images/index.json"));
  expectFailure(await run("verify --from images"), message);
  expect((await succeed("copy --to images")).stderr).toContain("0 bytes moved");
  await succeed("verify --from images");
});

test("a folder that has lost its marker gets it back", async () => {
  const { cwd, succeed } = project(["a"]);
  await succeed("lock", "copy --to images");
  rmSync(join(cwd, "images/oci-layout"));
  expect((await succeed("copy --to images")).stderr).toContain("1 already there");
  expect(readdirSync(join(cwd, "images")).sort()).toEqual(["blobs", "index.json", "oci-layout"]);
});

test.each(["copy --to", "copy --from", "verify --from"])("%s says that an archive is no folder", async (call) => {
  const { cwd, run } = project(["a"], { pin: false });
  write(cwd, { "images.tar": "" });
  expectFailure(await run(`${call} images.tar`), /images.tar is a file; name a folder/);
});

test("a referrer that is damaged in the folder fails the copy until it is mended", async () => {
  const subject = await putImage(upstream, "lib/signed:1");
  const referrer = await putImage(upstream, "lib/signed", ["signature"], { subject });
  const list = { mediaType: "application/vnd.oci.image.index.v1+json", manifests: [referrer] };
  await putManifest(upstream, `lib/signed:${subject.digest.replace(":", "-")}`, list);
  const { cwd, run, succeed } = project(["signed"]);
  await succeed("lock", "copy --to images");
  truncateSync(blobFile(cwd, referrer.digest), 10);
  expectFailure(await run("copy --from images"), /lib\/signed:1.*missing or damaged; run copy --to/);
  expect((await succeed("copy --to images", "copy --from images")).stderr).toContain("attachments: 1 copied");
});

test("of two copies into one folder, the earlier fails, and the later loses nothing", async () => {
  const source = await startFront(upstream);
  const { cwd, run, succeed } = mirrorProject(imagesAt(source, ["a"]), source, inside, { pin: false });
  let release;
  source.answer = ({ url }) =>
    url.includes("/lib/a/") &&
    !release &&
    new Promise((resolve) => {
      release = resolve;
    });
  const earlier = run("copy --to images");
  while (!release) await sleep(20);
  write(cwd, { "upstream.yaml": imagesAt(source, ["b"]) });
  await succeed("copy --to images");
  release();
  expectFailure(await earlier, /another run has begun to write images/);
  await succeed("verify --from images");
});

test("an extra image is pulled by its tag, so the tag must stand for the locked digest", async () => {
  const first = await putImage(upstream, "lib/helper:1", ["first"]);
  const { cwd, run, succeed, config, target } = project(["a"], { extra: [`${upstream.host}/lib/helper:1`] });
  await succeed("lock", "copy");
  const earlier = config();
  await putImage(upstream, "lib/helper:1", ["second"]);
  await succeed("lock --update", "copy --force", "verify");
  write(cwd, { "overrides.yaml": earlier });
  expectFailure(await run("verify"), /tag-conflict.*helper:1.*pulled by its tag.*copy --force/);
  expectFailure(await run("copy"), /tag-conflict.*helper:1/);
  await succeed("copy --force", "verify");
  expect(await inside.crane("digest", `${target}/lib/helper:1`)).toBe(first.digest);
});

test("a shared lock's unused entry names the flag that drops it", async () => {
  const { cwd, run, succeed, config } = project(["a", "b"]);
  await succeed("lock");
  write(cwd, { "overrides.yaml": config().replace("spec:\n", "spec:\n  optional: true\n") });
  write(cwd, { "upstream.yaml": imagesAt(upstream, ["a"]) });
  expectFailure(await run("lock --prune --check"), /lib\/b:1.*run lock --prune without --check/);
});

test.each([true, false])("an upgrade carries only what is new, with pin: %s", async (pin) => {
  const { cwd, run, succeed } = project(["a", "b"], { pin });
  const lock = pin ? ["lock"] : [];
  write(cwd, {
    "old.txt": (await succeed(...lock, "copy --to old", "images -o pairs")).stdout.replaceAll("\n", "\r\n"),
  });
  write(cwd, { "upstream.yaml": imagesAt(upstream, ["b", "c"]) });
  expect((await succeed(...lock, "copy --to new --since old.txt")).stderr).toMatch(
    pin ? /1 copied.*1 images left out, which old.txt lists$/m : /1 copied.*1 images left out.*1 by tag alone/,
  );
  expect(readFileSync(join(cwd, "new/index.json"), "utf8").match(/ref.name": "\S+lib\/\w/g)).toHaveLength(1);
  await succeed("verify --from new");
  expectFailure(await run("verify --from old"), /lib\/c:1\S* old does not hold it/);
  expectFailure(
    await run("copy --from new"),
    /lib\/b:1\S* --since has left it out of new, but the mirror lacks it too/,
  );
  await succeed("copy --from old", "copy --from new", "verify");
});

test("--since refuses a list that is no pairs", async () => {
  const { cwd, run } = project(["a"], { pin: false });
  write(cwd, { "old.txt": "# release 1\na.example/a:1\n" });
  expectFailure(await run("copy --to new --since old.txt"), /old.txt:2: each line must be SOURCE TARGET/);
});

test("a terminal is shown the bytes as they move", async () => {
  const { cwd } = project(["a"], { pin: false });
  for (const flags of ["", "--to images"]) {
    const command = `apply-overrides copy -c overrides.yaml upstream.yaml ${flags}`;
    expect(await ok("script", ["-qec", command, "/dev/null"], { cwd })).toMatch(/copying: 0 of 1 images, [\d.]+ kB/);
  }
});

test("a lock and a folder that the release 54ec920 wrote still work", async () => {
  const release = await earlierRelease("54ec920");
  const [, bare] = await upstream.pushIndex("lib/multi:1");
  const input = running(...["a:1", "b:1", "multi:1", `multi@${bare}`].map((name) => `${upstream.host}/lib/${name}`));
  const { cwd, succeed, config } = mirrorProject(input, upstream, inside, { unpinned: ["*/b"] });
  for (const call of ["lock", "copy --to images"]) await release(call, cwd);
  const locked = config();
  await succeed("lock --check", "lock", "verify --from images", "copy --from images", "verify");
  expect((await succeed("copy --to images")).stderr).toContain("0 copied, 4 already there");
  expect(config()).toBe(locked);
});
