// Runs the manual's commands as written, in a fresh copy, beginning with the README's own set-up.
import { beforeAll, expect, test } from "vitest";
import { exec, folder, HAS_SHARED, ok } from "../support/command.ts";
import { blocksOf, SCRIPTS } from "../support/docs.ts";
import { freshCopy, WITH_RELEASES } from "../support/hosts.ts";

const TESTS = "npm ci && npm test\n";
const [[, firstCommand, firstLines], ...rest] = SCRIPTS;
const shell = (script, options) => [
  "bash",
  ["-euo", "pipefail", "-c", script],
  { cwd, env: { ...WITH_RELEASES, HELM_DATA_HOME: folder() }, ...options },
];
let cwd;
let firstOutput;

beforeAll(async () => {
  cwd = await freshCopy();
  firstOutput = await ok(...shell(firstCommand));
});

const missingFrom = (output, lines) => lines.filter((line) => !output.split("\n").includes(line));

test("the README's first command prints what the README shows", () => {
  expect([firstLines.length > 0, missingFrom(firstOutput, firstLines)]).toEqual([true, []]);
});

// .ci/run is what runs the README's test command.
test.each(rest.filter(([, script]) => script !== TESTS && (HAS_SHARED || !script.includes("examples/knative-"))))(
  "%s: %s",
  async (_, script, lines) => {
    // The block for Helm 3 is the one that names a command of ours in the post-renderer's arguments.
    const { status, stdout, stderr } = await exec(
      ...shell(script.includes("-args=render") ? script.replace("helm", "helm3") : script),
    );
    const errors = lines.filter((line) => line.startsWith("error ["));
    expect([status, stderr.match(/^(?:error|warning) \[.*/gm) ?? []]).toEqual([errors.length > 0 ? 1 : 0, errors]);
    expect(missingFrom(stdout + stderr, lines)).toEqual([]);
  },
);

test.each(blocksOf("ts"))("the program in %s runs", async (_, input) => {
  expect(await ok("node", ["--input-type=module"], { cwd, input })).toContain("replicas: 2");
});

test("on a terminal, no arguments give the help, and diff is coloured", async () => {
  const onTerminal = (command) =>
    ok("script", ["--quiet", "--return", "--command", command, "/dev/null"], { cwd, env: { TERM: "xterm" } });
  expect(await onTerminal("apply-overrides")).toContain("Usage:");
  expect(await onTerminal("apply-overrides diff examples/air-gapped")).toContain("\x1b[32m+ registry.corp");
});
