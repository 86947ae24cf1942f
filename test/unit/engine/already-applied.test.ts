import { describe, expect, test } from "vitest";
import { attempt, outcomeOf, override, together } from "../../support/core.ts";
import { config, configMap, deployment } from "../../support/manifests.ts";

const vendor = { metadata: { namespace: "vendor" } };
const web = deployment("web", undefined, vendor);
const input = [web, configMap("settings", { a: "1" }, { namespace: "vendor", labels: { tier: "a" } })];
const inline = (manifest) => [{ inline: manifest }];

describe.each([
  ["a mirror", { registry: { mirrors: { "example.com": "m.example" } } }],
  ["a new repository", { registry: { overrides: [{ from: "example.com/acme/web", repository: "m.example/web" }] } }],
  ["a new image", { registry: { overrides: [{ from: "example.com/acme/web", image: "m.example/web:2" }] } }],
  ["a move", { namespace: { name: "platform", from: ["vendor"] } }],
  ["a rename", { edits: [{ target: { name: "settings" }, path: "metadata.name", set: "app" }] }],
  ["a relabelling", { edits: [{ target: { labelSelector: "tier=a" }, path: "metadata.labels.tier", set: "b" }] }],
])("%s", (_, spec) => {
  const second = () => outcomeOf(config(spec), override(spec, input).items);

  test("warns on its own output", () => {
    expect(second().codes).toEqual(["warning unmatched"]);
    expect(second().report).toMatch(/already holds what this entry writes/);
  });

  test("is settled there by optional", () =>
    expect(attempt({ ...spec, optional: true }, override(spec, input).items).report).toBe(""));

  test("has matched where an earlier config of the run did its work", () => {
    const both = `${config(spec)}---\n${config(spec, "Overrides", { name: "again" })}`;
    expect(outcomeOf(both, input).report).toBe("");
  });
});

describe.each([
  ["a sidecar", { workloads: [{ name: "web", sidecars: [{ name: "logs", image: "m.example/logs:1" }] }] }],
  ["an inline resource", { additionalManifests: inline(configMap("more", { image: "m.example/patched:1" })) }],
  ["a variable", { env: [{ name: "TOOL_IMAGE", value: "example.com/acme/web:1" }] }],
  ["a text that mentions the image", { config: { settings: { notes: "see example.com/acme/web:1" } } }],
])("%s does not excuse", (_, extra) => {
  test.each([
    ["a misspelt mirror", { mirrors: { "exmaple.com": "m.example" } }],
    [
      "an override of an image that is gone",
      { overrides: [{ from: "old.example/web", repository: "m.example/patched" }] },
    ],
    ["a pattern to ignore", { ignore: ["old.example/*"] }],
  ])("%s", (_name, registry) => expect(attempt({ ...extra, registry }, input).codes).toContain("error unmatched"));
});

test("what the config adds in the new namespace, or under the new name, excuses nothing", () => {
  const additionalManifests = inline(configMap("app", {}, { namespace: "platform" }));
  const move = { namespace: { name: "platform", from: ["other"] } };
  const rename = { edits: [{ target: { name: "setings" }, path: "metadata.name", set: "app" }] };
  for (const spec of [move, rename])
    expect(attempt({ ...spec, additionalManifests }, input).codes).toEqual(["error unmatched"]);
});

test("a misspelt source namespace is reported, though the target holds a resource", () => {
  const given = [web, configMap("app", {}, { namespace: "platform" })];
  expect(attempt({ namespace: { name: "platform", from: ["vendro"] } }, given).report).toMatch(/did you mean "vendor"/);
});

test("a misspelt rename is an error, though a resource has the new name", () => {
  const edits = [{ target: { name: "setings" }, path: "metadata.name", set: "web" }];
  expect(attempt({ edits }, input).report).toMatch(/^error.*did you mean "settings"/);
});

describe.each([
  ["a move", { namespace: { name: "platform" } }, "platform/settings"],
  ["a listed move", { namespace: { name: "platform", from: ["vendor"] } }, "platform/settings"],
  ["a rename", { edits: [{ target: { name: "settings" }, path: "metadata.name", set: "app" }] }, "vendor/app"],
  [
    "a move and a rename",
    {
      namespace: { name: "platform" },
      edits: [{ target: { kind: "ConfigMap" }, path: "metadata.name", replace: { from: "settings", to: "app" } }],
    },
    "platform/app",
  ],
])("with %s, an inline resource is there once on every run", (_, spec, place) => {
  const additionalManifests = inline(configMap("settings", { a: "mine" }, { namespace: "vendor" }));
  test.each([
    ["where it replaces one", input],
    ["where it is new", [web]],
  ])("%s", (_name, given) => {
    const found = together({ ...spec, additionalManifests }, given).items.filter(({ kind }) => kind === "ConfigMap");
    expect(found.map(({ metadata, data }) => `${metadata.namespace}/${metadata.name} ${data.a}`)).toEqual([
      `${place} mine`,
    ]);
  });
});
