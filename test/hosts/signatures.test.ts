// Real cosign 2 and 3 sign and attest at the source, and verify at the mirror.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startFront } from "../rigs/front.ts";
import { startRegistry } from "../rigs/registry.ts";
import { earlierRelease, FILES, mirrorProject, NO_INTERNET, putImage, running } from "../support/air-gap.ts";
import { COMMAND, exec, folder, ok, start } from "../support/command.ts";

const keys = folder({ "predicate.json": '{"scanned": true}' });
const options = { cwd: keys, env: { ...NO_INTERNET, COSIGN_PASSWORD: "", HOME: folder() } };
let [upstream, inside, images] = [undefined, undefined, 0];

beforeAll(async () => {
  [upstream, inside] = await Promise.all([startRegistry(folder()), startRegistry(folder())]);
  for (const name of ["vendor", "corp"])
    await ok("cosign", ["generate-key-pair", `--output-key-prefix=${name}`], options);
});
afterAll(() => Promise.all([upstream?.stop(), inside?.stop()]));

/** With a key pair and no transparency log. cosign 3 also asks for a signing config unless it is told not to. */
function write(program, verb, key, ...args) {
  const offline = ["--tlog-upload=false", ...(program === "cosign" ? ["--use-signing-config=false"] : [])];
  return ok(program, [verb, "--yes", `--key=${key}.key`, ...offline, ...args], options);
}

async function passes(program, verb, image, key = "vendor") {
  return (await exec(program, [verb, `--key=${key}.pub`, "--insecure-ignore-tlog", image], options)).status === 0;
}

/** An index that is signed with its children, and attested, behind a front; and a project that mirrors it. */
async function signedProject(programs, sourceHasApi, mirrorHasApi) {
  const name = `signed/app${++images}`;
  const [index, ...children] = await upstream.pushIndex(`${name}:1`);
  const source = await startFront(upstream, { hasReferrers: sourceHasApi });
  const mirror = await startFront(inside, { hasReferrers: mirrorHasApi });
  const signed = `${source.host}/${name}@${index}`;
  for (const program of programs) {
    await write(program, "sign", "vendor", "--recursive", signed);
    await write(program, "attest", "vendor", "--predicate=predicate.json", signed);
  }
  source.pagesReferrers = true;
  const project = mirrorProject(running(`${source.host}/${name}:1`), source, mirror);
  const mirrored = (digest) => `${project.target}/${name}@${digest}`;
  const verdicts = () =>
    Promise.all(
      programs.flatMap((program) => [
        ...[index, ...children].map((digest) => passes(program, "verify", mirrored(digest))),
        passes(program, "verify-attestation", mirrored(index)),
      ]),
    );
  await project.succeed("lock");
  return {
    ...project,
    source,
    mirror,
    signed,
    mirrored: mirrored(index),
    /** Downloads and checks every layer of each platform. */
    pull: () => inside.crane("validate", "--remote", mirrored(index)),
    verdicts,
    all: programs.flatMap(() => [true, true, true, true]),
  };
}

describe.each([
  [false, false],
  [false, true],
  [true, false],
  [true, true],
])("with a referrers API at the source: %s, at the mirror: %s", (sourceHasApi, mirrorHasApi) => {
  test.each([
    ["cosign2", "directly"],
    ["cosign2", "through a folder"],
    ["cosign", "directly"],
    ["cosign", "through a folder"],
  ])("%s verifies what was copied %s, after a garbage collection", async (program, way) => {
    const { succeed, verdicts, all, source, pull } = await signedProject([program], sourceHasApi, mirrorHasApi);
    if (way !== "directly") {
      await succeed("copy --to images", "verify --from images");
      source.answer = () => ({ status: 418 });
    }
    const call = way === "directly" ? "copy" : "copy --from images";
    expect((await succeed(call)).stderr).toContain("attachments: 4 copied");
    await inside.collectGarbage();
    await pull();
    expect(await verdicts()).toEqual(all);
    expect((await succeed(call)).stderr).toContain(
      "0 copied, 1 already there, 0 failed; attachments: 0 copied; 0 bytes",
    );
  });
});

describe("what the release 4c1d909 wrote", () => {
  let release;
  beforeAll(async () => {
    release = await earlierRelease("4c1d909");
  }, 300_000);

  test.each([
    ["a folder", "copy --to images", ["verify --from images", "copy --from images"]],
    ["a mirror", "copy", ["verify", "copy"]],
  ])("%s still works, and after a copy the mirror outlasts a garbage collection", async (_, earlier, calls) => {
    const { cwd, succeed, verdicts, all, pull } = await signedProject(["cosign2", "cosign"], false, false);
    await release(earlier, cwd);
    await succeed(...calls);
    await inside.collectGarbage();
    await pull();
    expect(await verdicts()).toEqual(all);
    expect((await succeed("verify", "copy")).stderr).toContain("0 copied, 1 already there");
  });

  test("an image that --force displaces keeps its platforms, and all its signatures", async () => {
    const { cwd, succeed, verdicts, all, pull, mirrored } = await signedProject(["cosign"], false, false);
    await release("copy", cwd);
    await write("cosign", "sign", "corp", mirrored);
    await upstream.push(`signed/app${images}:1`, "the next");
    await succeed("lock --update", "copy --force");
    await inside.collectGarbage();
    await pull();
    expect([await verdicts(), await passes("cosign", "verify", mirrored, "corp")]).toEqual([all, true]);
  });
});

test("--no-attachments leaves them, and a later copy brings them", async () => {
  const { succeed, verdicts, all } = await signedProject(["cosign2", "cosign"], false, false);
  await succeed("copy --no-attachments");
  expect(await verdicts()).not.toContain(true);
  await succeed("copy");
  expect(await verdicts()).toEqual(all);
});

test.each(["cosign2", "cosign"])(
  "the mirror's own signatures by %s stay beside upstream's, old and new",
  async (program) => {
    const { succeed, signed, mirrored } = await signedProject([program], false, false);
    await succeed("copy --no-attachments");
    await write(program, "sign", "corp", mirrored);
    await succeed("copy");
    await write(program, "sign", "vendor", "--annotations=round=2", signed);
    expect((await succeed("copy")).stderr).toContain("attachments: 1 copied");
    expect([await passes(program, "verify", mirrored), await passes(program, "verify", mirrored, "corp")]).toEqual([
      true,
      true,
    ]);
    expect((await succeed("copy")).stderr).toContain("attachments: 0 copied");
  },
);

test.each([
  ["the first signature's tag", /^PUT .*\.sig$/],
  ["the list of referrers", /^PUT .*\/sha256-[\da-f]+$/],
])("a copy that is killed just before it writes %s goes on, and loses nothing", async (_, moment) => {
  const { cwd, mirror, succeed, verdicts, all } = await signedProject(["cosign2", "cosign"], false, false);
  let release;
  mirror.answer = ({ method, url }) =>
    moment.test(`${method} ${url}`) &&
    new Promise((resolve) => {
      release = () => resolve({ status: 418 });
    });
  const { child, ended } = start(process.execPath, [COMMAND, "copy", ...FILES], { cwd, env: NO_INTERNET });
  while (!release) await sleep(20);
  child.kill("SIGKILL");
  await ended;
  release();
  mirror.answer = undefined;
  await succeed("copy");
  expect(await verdicts()).toEqual(all);
});

test("an SBOM and its own signature are carried", async () => {
  const { digest } = await putImage(upstream, "sbom/app:1");
  const image = `${upstream.host}/sbom/app@${digest}`;
  await ok("cosign2", ["attach", "sbom", "--sbom", join(keys, "predicate.json"), image], options);
  await write("cosign2", "sign", "vendor", "--attachment=sbom", image);
  const { succeed, target } = mirrorProject(running(image), upstream, inside);
  await succeed("copy --to images", "copy --from images");
  const args = [
    "verify",
    "--key=vendor.pub",
    "--insecure-ignore-tlog",
    "--attachment=sbom",
    `${target}/sbom/app@${digest}`,
  ];
  expect(await ok("cosign2", args, options)).toContain("cosign container image signature");
});
