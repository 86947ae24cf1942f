// Runs the built command and other programs, in folders that go away after the tests.
import { spawn } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, test } from "vitest";
import { TEST_DATA } from "./test-data.ts";
import { toText } from "./yaml.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const COMMAND = join(ROOT, "dist/apply-overrides.cjs");

const scratch = mkdtempSync(join(tmpdir(), "ao-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }), 120_000);

export function write(root, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content instanceof Uint8Array ? content : toText(content));
  }
  return root;
}

export const folder = (files = {}) => write(mkdtempSync(join(scratch, "t")), files);

export const HAS_SHARED = TEST_DATA !== undefined;
/** The folder of other projects' manifests, or an empty one. */
export const SHARED = TEST_DATA ?? folder();
export const RELEASES = join(SHARED, "knative/releases");
/** A test that reads other projects' manifests, and is skipped without them. */
export const sharedTest = test.runIf(HAS_SHARED);

/** The text of every file below a folder, by its path. */
export function snapshot(root) {
  const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name)).sort();
  return Object.fromEntries(paths.map((path) => [relative(root, path), readFileSync(path, "utf8")]));
}

/** A copy of the examples beside the build, laid out as in a checkout. */
export function checkout() {
  const root = folder();
  for (const name of ["examples", "Kptfile", ".krmignore"])
    cpSync(join(ROOT, name), join(root, name), { recursive: true });
  symlinkSync(join(ROOT, "dist"), join(root, "dist"));
  return root;
}

const bin = folder();
symlinkSync(COMMAND, join(bin, "apply-overrides"));

/** The command is on PATH, the store is empty, and nothing of the caller's could send a test elsewhere. */
export const ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(?:APPLY_OVERRIDES|ARGOCD|GITHUB_TOKEN|npm_(?!config_(?:registry|cafile|userconfig)))|COLOR$/i.test(name),
    ),
  ),
  PATH: bin + delimiter + process.env.PATH,
  APPLY_OVERRIDES_RELEASES: folder(),
  APPLY_OVERRIDES_RELEASE_URL: "http://127.0.0.1:0",
  APPLY_OVERRIDES_RELEASE_API: "http://127.0.0.1:0",
  no_proxy: "127.0.0.1",
};

export function start(program, args, { env, cwd = ROOT, stdin = "pipe" } = {}) {
  const child = spawn(program, args, { cwd, env: { ...ENV, ...env }, stdio: [stdin, "pipe", "pipe"] });
  child.stdin?.on("error", () => {});
  const ended = new Promise((resolve, reject) =>
    child.on("error", reject).on("close", (status, signal) => resolve({ status, signal })),
  );
  return { child, ended };
}

export async function collect(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return Buffer.concat(chunks).toString();
}

/** Rejects if the program is missing. With no `input`, stdin is /dev/null. */
export async function exec(program, args, { input, ...options } = {}) {
  const { child, ended } = start(program, args, { ...options, stdin: input === undefined ? "ignore" : "pipe" });
  child.stdin?.end(input);
  const [stdout, stderr, { status }] = await Promise.all([collect(child.stdout), collect(child.stderr), ended]);
  return { status, stdout, stderr };
}

/** Expects exit code 0, and gives stdout. */
export async function ok(program, args, options) {
  const { status, stdout, stderr } = await exec(program, args, options);
  expect(status, `${program} ${args.join(" ")}\n${stderr}`).toBe(0);
  return stdout;
}

export const cli = (args, options) => exec(process.execPath, [COMMAND, ...args], options);

/** Expects exit code 1, nothing on stdout, and a message with no stack trace. */
export function expectFailure({ status, stdout, stderr }, message) {
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at |internal-error/);
  expect([status, stdout]).toEqual([1, ""]);
}
