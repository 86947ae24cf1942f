// Each command settles its warnings and masks its results, on every way out.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, expectFailure, folder } from "../support/command.ts";
import { config, container, deployment, resource } from "../support/manifests.ts";
import { parseAll, stream } from "../support/yaml.ts";

const watcher = (name) =>
  deployment(name, [container(name, { args: ["--watch=vendor"] })], { metadata: { namespace: "vendor" } });
const WATCHERS = ["a", "b", "c", "d"].map(watcher);
const MOVE = { strict: false, namespace: { name: "platform" } };
const run = (call, spec, input, files = {}) => {
  // The plugin reads only the application's own folder.
  const cwd = folder({
    "overrides.yaml": config(spec),
    [call.startsWith("argocd") ? "a.yaml" : "in/a.yaml"]: stream([input].flat()),
    ...files,
  });
  return cli(call.split(" "), { cwd }).then((answer) => ({ ...answer, cwd }));
};
const runFunction = (spec, items, ...args) => {
  const [functionConfig] = parseAll(config(spec));
  const list = { apiVersion: "config.kubernetes.io/v1", kind: "ResourceList", items, functionConfig };
  return cli(args, { input: JSON.stringify(list) });
};

test.each([
  "render -c overrides.yaml in",
  "diff -c overrides.yaml in",
  "images -c overrides.yaml in",
  "copy --dry-run -c overrides.yaml in",
  "compare -c overrides.yaml in in",
  "argocd",
])("%s fails on warnings unless they are accepted", async (call) => {
  expectFailure(await run(`${call} --fail-on-warnings`, MOVE, WATCHERS), /^error \[warnings-remain\].* 4 warnings/);
  const accepting = { ...MOVE, failOnWarnings: true, accept: [{ code: "dangling-reference" }] };
  expect(await run(call, accepting, WATCHERS)).toMatchObject({
    status: 0,
    stderr: expect.not.stringMatching(/warning/),
  });
});

test("the function returns its items as they were, with each warning, and prints equal ones once", async () => {
  const { status, stdout, stderr } = await runFunction(MOVE, WATCHERS, "--fail-on-warnings");
  const [{ items, results }] = parseAll(stdout);
  expect([status, items, results.length]).toEqual([1, WATCHERS, 5]);
  expect(stderr).toMatch(/^error [^\n]*\nwarning [^\n]*\(4 times, [^\n]*\n$/);
});

test("a warning from reading the input can be accepted, and fails a run with no config", async () => {
  const files = { "in/notes.yaml": "replicas: 2\n" };
  const spec = { failOnWarnings: true, accept: [{ code: "skipped-file" }] };
  expect(await run("render -c overrides.yaml in", spec, WATCHERS, files)).toMatchObject({ status: 0, stderr: "" });
  expectFailure(await run("images --no-strict --fail-on-warnings in", {}, WATCHERS, files), /skipped-file/);
});

test("a stop that only images gives is settled like any other", async () => {
  const input = deployment("web", [{ name: "web", image: "example.com/web:$(TAG)" }]);
  const call = "images -o list -c overrides.yaml in";
  expectFailure(await run(call, {}, input), /image-not-listed/);
  const accept = [{ code: "image-not-listed", target: { name: "web" } }];
  expect(await run(call, { failOnWarnings: true, accept }, input)).toMatchObject({ status: 0, stderr: "" });
});

test("a finding of compare is neither accepted nor a warning that fails", async () => {
  const spec = { workloads: [{ name: "a", replicas: 2 }], failOnWarnings: true, accept: [{ code: "unmatched" }] };
  const call = "compare --exit-code -c overrides.yaml in new.yaml";
  const answer = await run(call, spec, WATCHERS, { "new.yaml": stream(WATCHERS.slice(1)) });
  expect(answer).toMatchObject({ status: 3, stdout: expect.stringContaining("1 unmatched") });
});

test("stderr, --results and the ResourceList hide Secret data", async () => {
  const value = "Xk4-not-for-logs";
  const input = [
    resource("v1", "Secret", "keys", { stringData: { a: value } }),
    deployment("web", [container("web", { args: [`--dsn=${value}`] })]),
  ];
  const spec = { edits: [{ target: { name: "web" }, path: "spec.template.spec.containers[web].args[-v]", set: "x" }] };
  const { stderr, cwd } = await run("render -c overrides.yaml in --results r.json", spec, input);
  const [{ results }] = parseAll((await runFunction(spec, input)).stdout);
  for (const text of [stderr, readFileSync(join(cwd, "r.json"), "utf8"), JSON.stringify(results)])
    expect(text).toMatch(/^(?!.*Xk4).*--dsn=\(hidden\)/s);
});
