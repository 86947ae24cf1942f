// What `allow` and the `images` command say of the output, and the grammar of a reference.
import { expect, test } from "vitest";
import { readConfig, readManifests } from "../../../fn/index.ts";
import { parseReference } from "../../../fn/k8s/image-reference.ts";
import { inventoryOf } from "../../../fn/list-images.ts";
import { IMAGE_FORMATS } from "../../../fn/report/image-formats.ts";
import { attempt, cleanly, outcomeOf, override } from "../../support/core.ts";
import { config, configMap, container, DIGEST, deployment, resource } from "../../support/manifests.ts";
import { stream } from "../../support/yaml.ts";

const registry = { mirrors: { "*": "m.example" }, allow: ["m.example"] };
const running = (image) => deployment("web", [{ name: "web", image }]);
const thing = (spec) => resource("example.com/v1", "Thing", "t", { spec });

function listing(format, spec, ...input) {
  const configs = [readConfig(readManifests(config(spec)).resources[0]).config];
  const { text, results } = IMAGE_FORMATS[format](inventoryOf(attempt(spec, input), configs).rows);
  return [text, results.map(({ code }) => code)];
}

test("allow judges what a later config writes", () => {
  const late = config({ workloads: [{ name: "web", env: [{ envVars: [{ name: "JOB_IMAGE", value: "alpine:3" }] }] }] });
  const { report } = outcomeOf(stream(config({ registry }, "Overrides", { name: "policy" }), late), [
    deployment("web"),
  ]);
  expect(report).toMatch(/^error \[image-not-allowed\].*alpine:3/);
});

test("a doubt stays once the images that raised it have moved, on the next run too", () => {
  const first = override(
    { registry, strict: false },
    running("own.example/a/web:1"),
    configMap("c", { dbRepository: "own.example/a/db" }),
  );
  expect([first.report, attempt({ registry }, first.text).report]).toEqual(
    Array(2).fill(expect.stringContaining("a/db")),
  );
});

test("find settles a prefix, and mirrors then move it", () => {
  const find = [{ kind: "Thing", path: "spec.hub" }];
  expect(cleanly({ registry: { ...registry, find } }, thing({ hub: "reg.example/mesh" }))[0].spec.hub).toBe(
    "m.example/reg.example/mesh",
  );
});

test.each([
  ["stringData", { stringData: { "values.yaml": "image: reg.example/a/private:1\n" } }],
  ["data", { data: { image: btoa("reg.example/a/private:1") } }],
])("an image in a Secret's %s is reported by its place alone", (_, body) => {
  const secret = resource("v1", "Secret", "s", body);
  const { report, find } = override({ registry, strict: false }, deployment("web"), secret);
  expect(attempt({ registry }, deployment("web"), secret).codes).toEqual(["error image-not-allowed"]);
  expect(report).toMatch(/^warning \[image-not-allowed\].*Secret s/);
  expect([report.includes("private"), find("Secret")]).toEqual([false, secret]);
});

test("a result gives the line inside a block", () => {
  const input =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  a: |\n    one: 1\n    two: 2\n    image: reg.example/a/b:1\n";
  expect(attempt({ registry: { allow: ["m.example"] } }, input).report).toMatch(/input:8\)$/);
});

test("a container that a patch adds is mirrored, on the next run too", () => {
  const merge = { spec: { template: { spec: { containers: [container("side")] } } } };
  const spec = { registry: { mirrors: registry.mirrors }, patches: [{ target: { name: "web" }, merge }] };
  expect(override(spec, deployment("web")).text).toContain("image: m.example/example.com/acme/side:1");
});

test("a target with no tag stops the run", () => {
  expect(attempt({ registry: { override: { web: "m.example/web" } } }, deployment("web")).codes).toEqual([
    "error image-untagged",
  ]);
});

test("a pair pushes a pinned image to its tag", () => {
  expect(listing("pairs", { registry }, running(`a.example/web:1@${DIGEST}`))).toEqual([
    `a.example/web:1@${DIGEST} m.example/a.example/web:1\n`,
    [],
  ]);
});

test.each([
  ["another version", { registry: { override: { web: "m.example/web:2" } } }, running("a.example/web:1")],
  ["a variable tag", { registry }, thing({ steps: [{ name: "s", image: "a.example/go:$(params.v)" }] })],
])("a pair is left out, with a warning, for %s", (_, spec, input) =>
  expect(listing("pairs", spec, input)).toEqual(["", ["image-not-listed"]]),
);

test.each(["a:1\nevil.example/x:1", "a:1 --insecure", "-rf", "a:1\u001b[2J"])(
  "%j adds no line or word to a list",
  (image) => expect(listing("list", {}, running(image))).toEqual(["", ["image-not-listed"]]),
);

test.each([
  ["a_b/c__d/e---f.g", true],
  ["a___b", false],
  ["a/B", false],
  ["Registry/a", true],
  ["[2001:db8::1]:5000/a", true],
  ["a.example:port/b", false],
  ["-a.example/b", false],
  [`a:${"t".repeat(128)}`, true],
  [`a:${"t".repeat(129)}`, false],
  [`a.example/${"p".repeat(255)}`, true],
  [`a.example/${"p".repeat(256)}`, false],
  [`a@sha512:${"f".repeat(128)}`, true],
  [`a@sha256:${"f".repeat(63)}`, false],
  [`a@sha256:${"F".repeat(64)}`, false],
  [`a@md5:${"f".repeat(32)}`, false],
  ["f".repeat(64), false],
])("by the distribution project's rules, %s is a reference: %s", (text, isValid) =>
  expect(parseReference(text) !== undefined).toBe(isValid),
);

test("a domain in an image's path is no registry", () => {
  const input = deployment("web", [
    {
      name: "web",
      image: "a.example/releases/vendor.dev/cmd:1",
      env: [{ name: "METRICS_DOMAIN", value: "vendor.dev/internal/web" }],
    },
  ]);
  expect(override({ registry }, input).report).toBe("");
});
