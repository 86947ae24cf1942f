// What `checksums` covers and spares, and how a later run renews one.
import { expect, test } from "vitest";
import { derive } from "../../../fn/index.ts";
import { attempt, cleanly } from "../../support/core.ts";
import { configMap, container, deployment, resource } from "../../support/manifests.ts";
import { parse, stream } from "../../support/yaml.ts";

const envFrom = [{ configMapRef: { name: "c" } }, { secretRef: { name: "s" } }];
const web = deployment("web", [container("web", { envFrom })], { pod: { imagePullSecrets: [{ name: "pull" }] } });
const secret = (name) => resource("v1", "Secret", name, { stringData: { key: "example" } });
const INPUT = [web, configMap("c", { a: "1" }), secret("s"), secret("pull")];
const sumOf = ([workload]) => workload.spec.template.metadata.annotations?.["apply-overrides.dev/checksum"];
const inSecret = (name) => ({ edits: [{ target: { kind: "Secret", name }, path: "stringData.key", set: "other" }] });
const IN_CONFIG_MAP = { config: { c: { a: "2" } } };

test("a checksum keeps its value from release to release", () =>
  expect(sumOf(cleanly({ checksums: true }, INPUT))).toBe(
    "0de426fad43a7925f193b4fd67440d341ed2ab379b108022a7d8a021832a57c1",
  ));

test.each([
  [true, IN_CONFIG_MAP, true],
  [true, inSecret("s"), false],
  [true, { remove: [{ kind: "ConfigMap" }], accept: [{ code: "dangling-reference" }] }, true],
  [{ secrets: true }, IN_CONFIG_MAP, true],
  [{ secrets: true }, inSecret("s"), true],
  [{ secrets: true }, inSecret("pull"), false],
])("after checksums: %j, a later %j gives what one run would; a change: %s", (checksums, later, changes) => {
  const first = cleanly({ checksums }, INPUT);
  const renewed = sumOf(attempt(later, first).items);
  expect(renewed).toBe(sumOf(attempt({ checksums, ...later }, INPUT).items));
  expect(renewed !== sumOf(first)).toBe(changes);
});

test("a later run adds no checksum, and keeps one whose ConfigMap it lacks", () => {
  const first = cleanly({ checksums: true }, INPUT);
  expect(sumOf(cleanly(IN_CONFIG_MAP, INPUT))).toBeUndefined();
  expect(sumOf(cleanly({ labels: { a: "b" } }, first[0]))).toBe(sumOf(first));
});

test("a Job is left alone, with a checksum or without", () => {
  const jobs = [web, cleanly({ checksums: true }, INPUT)[0]].map(({ spec: { template } }, index) =>
    resource("batch/v1", "Job", `job-${index}`, { spec: { template } }),
  );
  for (const checksums of [true, false])
    expect(cleanly({ checksums, ...IN_CONFIG_MAP }, jobs, INPUT).slice(0, 2)).toEqual(jobs);
});

test("except takes a checksum away", () =>
  expect(cleanly({ checksums: { except: [{ name: "web" }] } }, cleanly({ checksums: true }, INPUT))).toEqual(INPUT));

test.each([
  [{ except: [{ name: "wbe" }] }, /^error .unmatched.*did you mean "web"/],
  [{ secret: true }, /^error .unknown-field.*did you mean "secrets"/],
  ["sometimes", /must be true, false, or a map/],
  ["yes", /^$/],
])("checksums: %j reports %s", (checksums, message) => expect(attempt({ checksums }, INPUT).report).toMatch(message));

test.each([
  [{ "checksum/config": "abc" }, IN_CONFIG_MAP, true],
  [{ "example.com/config-hash": "0123abcd" }, { edits: [{ target: { name: "c" }, path: "data.b", set: "1" }] }, true],
  [{ "example.com/hash-by": "cookie" }, IN_CONFIG_MAP, false],
  [{ "checksum/config": "abc" }, { ...IN_CONFIG_MAP, checksums: false }, false],
  [{ "checksum/config": "abc" }, { config: { c: { a: "1" }, unread: { a: "2" } }, labels: { a: "b" } }, false],
])("a pod with %j, after %j, gets our checksum: %s", (annotations, spec, gets) => {
  const input = [structuredClone(web), ...INPUT.slice(1), configMap("unread", {})];
  input[0].spec.template.metadata.annotations = annotations;
  expect(sumOf(cleanly(spec, input))).toBe(gets ? sumOf(cleanly({ ...spec, checksums: true }, input)) : undefined);
});

test.each([
  ["*", false],
  ["quay.io", true],
])("a mirror for %s changes the ConfigMap, and the pod needs our checksum: %s", (source, needs) => {
  const input = [structuredClone(web), configMap("c", { image: "quay.io/acme/job:1" })];
  input[0].spec.template.metadata.annotations = { "checksum/config": "abc" };
  expect(sumOf(cleanly({ registry: { mirrors: { [source]: "m.example" } } }, input)) !== undefined).toBe(needs);
});

test("derive switches that off for a fork that has kept its chart's checksum", () => {
  const summed = structuredClone(web);
  summed.spec.template.metadata.annotations = { "checksum/config": "0123abcd" };
  const [upstream, fork] = ["1", "2"].map((a) => stream([summed, configMap("c", { a })]));
  expect(parse(derive(upstream, fork).text).spec).toEqual({ ...IN_CONFIG_MAP, checksums: false });
});
