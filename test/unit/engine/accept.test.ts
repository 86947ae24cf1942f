// `accept` and `failOnWarnings`.
import { describe, expect, test } from "vitest";
import { formatResults } from "../../../fn/report/results.ts";
import { attempt, outcomeOf } from "../../support/core.ts";
import { config, container, deployment } from "../../support/manifests.ts";

const code = "dangling-reference";
const watcher = (name) =>
  deployment(name, [container(name, { args: ["--watch=vendor"] })], {
    metadata: { namespace: "vendor", labels: { tier: name } },
  });
const INPUT = [watcher("web"), watcher("api")];
const MOVE = {
  strict: false,
  namespace: { name: "platform" },
  edits: [{ target: { name: "web" }, path: "metadata.name", set: "front" }],
};
const warned = ({ results }) =>
  results.flatMap(({ severity, resourceRef }) => (severity === "warning" ? resourceRef.name : []));
const idle = ({ results }) => results.filter(({ severity, code }) => severity === "info" && code === "no-effect");
const CONTAINERS = "spec.template.spec.containers";

describe("an entry leaves the warnings that it does not cover", () => {
  test.each([
    [{}, []],
    [{ target: { name: "web" } }, ["api"]],
    [{ target: { name: "front" } }, ["api"]],
    [{ target: { name: "web", namespace: "platform" } }, ["api"]],
    [{ target: { name: "f*", namespace: "vendor" } }, ["api"]],
    [{ target: { labelSelector: "tier=api" } }, ["front"]],
    [{ target: { kind: "Deployment", except: [{ name: "web" }] } }, ["front"]],
    [{ path: "spec.template" }, []],
    [{ path: `${CONTAINERS}[*].args` }, []],
    [{ path: `${CONTAINERS}[0].args["--watch=vendor"]`, target: { name: "api" } }, ["front"]],
    [{ path: `${CONTAINERS}[web]` }, ["api"]],
    [{ path: `${CONTAINERS}[image=example.com/acme/api:1].args[0]` }, ["front"]],
  ])("%j", (entry, left) => {
    const outcome = attempt({ ...MOVE, accept: [{ code, ...entry }] }, INPUT);
    expect([warned(outcome), idle(outcome)]).toEqual([left, []]);
  });

  test.each([
    { code: "no-effect" },
    { code, target: { kind: "Service" } },
    { code, path: "spec.temp" },
    { code, path: `${CONTAINERS}[*].env` },
    { code, path: "spec.edits" },
  ])("%j silences nothing, and says so", (entry) => {
    const outcome = attempt({ ...MOVE, accept: [entry] }, INPUT);
    expect(warned(outcome)).toEqual(["front", "api"]);
    expect(idle(outcome)).toMatchObject([{ cause: { path: ["spec", "accept", 0] } }]);
  });
});

test("a warning that names no resource is narrowed by what its entry wrote, or by its place in the config", () => {
  const patches = [{ target: { name: "web" }, merge: { spec: { futureField: 1 } } }];
  const codes = (entry) => attempt({ patches, accept: [{ code: "unknown-field", ...entry }] }, INPUT).codes;
  for (const entry of [{ target: { name: "web" }, path: "spec.futureField" }, { path: "spec.patches[0]" }])
    expect(codes(entry)).toEqual([]);
  for (const entry of [{ target: { name: "api" } }, { path: "spec.patches[1]" }])
    expect(codes(entry)).toEqual(["error unknown-field"]);
});

test("the warnings that remain fail the run, and the resources come back as they were", () => {
  const outcome = attempt({ ...MOVE, failOnWarnings: true, accept: [{ code, target: { name: "web" } }] }, INPUT);
  expect(outcome.codes).toEqual(["error warnings-remain", `warning ${code}`]);
  expect([outcome.text, outcome.changes]).toEqual(["", []]);
  expect(outcome.resources.map(({ ref }) => ref.namespace)).toEqual(["vendor", "vendor"]);
  expect(outcomeOf(config(MOVE), INPUT, { failOnWarnings: true }).report).toMatch(/^error .*2 warnings remain/);
  expect(attempt({ ...MOVE, failOnWarnings: true, accept: [{ code }, { code: "ambiguous" }] }, INPUT).codes).toEqual(
    [],
  );
});

test("an error cannot be accepted", () => {
  const outcome = attempt({ workloads: [{ name: "wbe", replicas: 2 }], accept: [{ code: "unmatched" }] }, INPUT);
  expect(outcome.codes).toEqual(["error unmatched"]);
  expect(idle(outcome)[0].message).toContain("cannot be accepted");
});

test.each([
  [{ code: "dangling-refrence" }, /invalid-config.*did you mean "dangling-reference"/],
  [{ reason: "none" }, /accept\[0\]\.code: is required/],
  [{ code, path: "/spec/replicas" }, /must be a path/],
  [{ code, tagret: { name: "web" } }, /^error \[unknown-field\].*"target"/],
])("%j is an error, even without strict", (entry, message) => {
  expect(attempt({ strict: false, accept: [entry] }, INPUT).report).toMatch(message);
});

test("a Knative kind takes both fields, for the warnings of reading it too", () => {
  const run = (accept) =>
    outcomeOf(config({ replicsa: 1, failOnWarnings: true, accept }, "KnativeServing"), INPUT).codes;
  expect(run([{ code: "no-base" }])).toEqual(["error warnings-remain", "warning unknown-field"]);
  expect(run([{ code: "no-base" }, { code: "unknown-field", path: "spec.replicsa" }])).toEqual([]);
});

test("both fields hold for all configs of a run, in any order", () => {
  const named = (name, spec) => config(spec, "Overrides", { name });
  const [move, gate, accepting] = [
    named("a", MOVE),
    named("b", { failOnWarnings: true }),
    named("c", { accept: [{ code }] }),
  ];
  expect(outcomeOf([gate, move].join("---\n"), INPUT).codes).toContain("error warnings-remain");
  expect(outcomeOf([accepting, move, gate].join("---\n"), INPUT).codes).toEqual([]);
});

test("many equal warnings from one entry are printed as one", () => {
  const lines = (count) => {
    const input = Array.from({ length: count }, (_, index) => watcher(`w${index}`));
    const warnings = attempt({ strict: false, namespace: MOVE.namespace }, input).results.filter(
      (result) => result.code === code,
    );
    expect(warnings).toHaveLength(count);
    return formatResults(warnings).trimEnd().split("\n");
  };
  expect(lines(2)).toHaveLength(1);
  expect(lines(40)).toEqual([expect.stringMatching(/\(40 times, in Deployment platform\/w0, .*and 35 more\)$/)]);
});
