// The package as users get it, outside the checkout.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { exec, folder, ok, ROOT } from "../support/command.ts";
import { readPage } from "../support/docs.ts";
import { expectEveryCommand } from "../support/every-command.ts";
import { freshCopy } from "../support/hosts.ts";

const QUIET = ["--no-audit", "--no-fund"];
const [, INSTALL] = /^npm (install .*) GIT_URL$/m.exec(readPage("README.md"));
let repository;
let tarball;

beforeAll(async () => {
  repository = await freshCopy();
  const git = (...args) =>
    ok("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd: repository });
  await git("init");
  await git("add", ".");
  await git("commit", "-m", "Copy");
  const cwd = folder();
  await ok("npm", ["pack", `git+file://${repository}`], { cwd });
  tarball = join(cwd, readdirSync(cwd)[0]);
});

test("the tarball holds the build, the schema and the licences, and nothing else", async () => {
  const files = (await ok("tar", ["-tzf", tarball]))
    .trim()
    .split("\n")
    .map((file) => file.replace("package/", ""));
  expect(files.filter((file) => !file.startsWith("dist/")).sort()).toEqual([
    "LICENSE",
    "README.md",
    "docs/overrides.schema.json",
    "package.json",
  ]);
  expect(files).toEqual(expect.arrayContaining(["dist/THIRD-PARTY-NOTICES.txt", "dist/lib/index.d.ts"]));
});

test("installed globally from the tarball, every command runs", async () => {
  const prefix = folder();
  await ok("npm", ["install", "--global", "--prefix", prefix, ...QUIET, tarball], { cwd: prefix });
  await expectEveryCommand(join(prefix, "bin/apply-overrides"));
});

test("installed globally from a git URL, it needs --install-links, and says so", async () => {
  const prefix = folder();
  const url = `git+file://${repository}`;
  const install = ["install", "--global", "--prefix", prefix, ...QUIET, url];
  const { status, stderr } = await exec("npm", install, { cwd: prefix });
  expect([status, existsSync(join(prefix, "bin/apply-overrides"))]).toEqual([1, false]);
  expect(stderr).toContain(`npm ${INSTALL} ${url}`);
});

test.each(["npm", "npm12"])("installed by the README's line with %s, every command runs", async (npm) => {
  const prefix = folder();
  await ok(npm, [...INSTALL.split(" "), `git+file://${repository}`, "--prefix", prefix, ...QUIET], { cwd: prefix });
  await expectEveryCommand(join(prefix, "bin/apply-overrides"));
});

test("installed globally from a clone that has no build tools, it runs from there", async () => {
  const prefix = folder();
  await ok("npm", ["install", "--global", "--prefix", prefix, ...QUIET, "."], { cwd: await freshCopy() });
  expect(await ok(join(prefix, "bin/apply-overrides"), ["render", "examples/air-gapped"])).toContain("registry.corp");
});

test("installed in a project from a git URL, every command runs, and TypeScript can import it", async () => {
  const program = `import { type OverrideSpec, render } from "apply-overrides";
const spec: OverrideSpec = { workloads: [{ name: "web", replicas: 2 }] };
// @ts-expect-error: the types are real
export const wrong: OverrideSpec = { workloads: [{ name: "web", replicas: "two" }] };
const config = { apiVersion: "apply-overrides.dev/v1alpha1", kind: "Overrides", metadata: { name: "a" }, spec };
console.log(render(JSON.stringify(config), "apiVersion: apps/v1\\nkind: Deployment\\nmetadata: {name: web}\\n").text);
`;
  const cwd = folder({ "package.json": '{"type": "module"}', "main.ts": program });
  await ok("npm", ["install", ...QUIET, `git+file://${repository}`], { cwd });
  await expectEveryCommand(join(cwd, "node_modules/.bin/apply-overrides"));
  await ok(join(ROOT, "node_modules/.bin/tsc"), ["--strict", "--module", "nodenext", "main.ts"], { cwd });
  expect(await ok("node", ["main.js"], { cwd })).toContain("replicas: 2");
});
