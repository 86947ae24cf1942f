// Runs the manual's commands as written, in a fresh copy, beginning with the README's own set-up.
import { beforeAll, expect, test } from "vitest";
import { exec, folder, HAS_SHARED, ok } from "../support/command.ts";
import { blocksOf } from "../support/docs.ts";
import { freshCopy, WITH_RELEASES } from "../support/hosts.ts";

const TESTS = "npm ci && npm test\n";
const [[, firstCommand], ...rest] = blocksOf("sh");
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

test("the README's first command shows a change and its cause", () => {
  expect(firstOutput).toMatch(/overrides.yaml:\d+ spec.registry.mirrors.*\+ registry.corp\/mirror\//s);
});

// .ci/run is what runs the README's test command.
test.each(rest.filter(([, script]) => script !== TESTS && (HAS_SHARED || !script.includes("examples/knative-"))))(
  "%s: %s",
  async (_, script) => {
    const { status, stderr } = await exec(...shell(script));
    expect([status, stderr]).toEqual([0, expect.not.stringMatching(/^(?:error|warning) \[/m)]);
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
