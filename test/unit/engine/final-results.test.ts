import { expect, test } from "vitest";
import { readConfigs } from "../../../fn/configs.ts";
import { resultAt } from "../../../fn/core/result.ts";
import { finalResults } from "../../../fn/engine/final-results.ts";
import { readManifests } from "../../../fn/index.ts";
import { formatResults, toKrmResults } from "../../../fn/report/results.ts";
import { config } from "../../support/manifests.ts";
import { parse } from "../../support/yaml.ts";

const configOf = (spec, kind, name = "site") =>
  readConfigs(readManifests(config(spec, kind, { name }), "c.yaml").resources, {}).configs[0];
const at = (kind, name, field) => ({ resourceRef: { apiVersion: "v1", kind, name }, field });
const found = (own, level, places) =>
  places.map((place) => resultAt(level, "no-effect", "does nothing", { cause: own.causeAt(["labels"]), ...place }));
const settled = (results, ...configs) => finalResults(results, { configs, histories: [] });

test.each([
  ["stop", "Overrides", {}, "error"],
  ["stop", "Overrides", { strict: false }, "warning"],
  ["stop", "KnativeServing", {}, "warning"],
  ["hazard", "KnativeServing", {}, "error"],
  ["hazard", "KnativeServing", { strict: false }, "warning"],
  ["warning", "Overrides", {}, "warning"],
])("a %s under %s with %j is an %s", (level, kind, spec, severity) => {
  const own = configOf(spec, kind);
  expect(settled(found(own, level, [{}]), own)).toMatchObject([{ severity }]);
});

test("the config that a stop comes from decides, and another may accept it", () => {
  const policy = configOf({});
  const stops = found(policy, "stop", [{}]);
  expect(settled(stops, configOf({ strict: false }, "Overrides", "app"), policy)).toMatchObject([
    { severity: "error" },
  ]);
  expect(settled(stops, configOf({ accept: [{ code: "no-effect" }] }, "Overrides", "app"), policy)).toEqual([]);
});

test.each([
  [[{}], { path: "spec.labels" }],
  [[at("Pod", "a", 'data["a.b"]')], { target: { kind: "Pod", name: "a" }, path: 'data["a.b"]' }],
  [[at("Pod", "a", "spec.x"), at("Pod", "b", "spec.x")], { target: { kind: "Pod" }, path: "spec.x" }],
  [[at("Pod", "a", "spec.x"), at("Job", "b", "spec.y")], { path: "spec.labels" }],
])("equal stops at %j are one error, which its last line settles", (places, narrowing) => {
  const own = configOf({});
  const results = settled(found(own, "stop", places), own);
  const [line, settlement, rest] = formatResults(results).split("\n");
  expect([line.startsWith("error"), parse(settlement), rest]).toEqual([
    true,
    { accept: [{ code: "no-effect", ...narrowing }] },
    "",
  ]);
  expect(toKrmResults(results).map(({ message }) => message.endsWith(settlement.trim()))).toEqual([true]);
  const accepting = configOf(settlement.trim());
  expect(settled(found(accepting, "stop", places), accepting)).toEqual([]);
});

test("a stop about a file is settled for that file alone", () => {
  const stops = ["a.yaml", "b.yaml"].map((file) => resultAt("hazard", "skipped-file", "is empty", { file: { file } }));
  const [{ accept }] = settled(stops, configOf({}));
  expect(settled(stops, configOf({ accept: [accept] }))).toMatchObject([{ file: { file: "b.yaml" } }]);
});

test("what two configs say of one place is said once", () => {
  const configs = ["app", "policy"].map((name) => configOf({}, "Overrides", name));
  const stops = configs.flatMap((own) => found(own, "stop", [at("Pod", "a", "spec.x")]));
  expect(settled(stops, ...configs)).toMatchObject([{ cause: { config: "Overrides/app" } }]);
});
