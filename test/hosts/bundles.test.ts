// Other projects' real manifests, read in place from the shared data.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { render } from "../../fn/index.ts";
import { HAS_SHARED, RELEASES, SHARED, sharedTest } from "../support/command.ts";
import { config } from "../support/manifests.ts";
import { parseAll } from "../support/yaml.ts";

const below = (folder) =>
  (HAS_SHARED ? readdirSync(folder, { recursive: true }) : [])
    .filter((name) => name.endsWith(".yaml"))
    .map((name) => [name, readFileSync(join(folder, name), "utf8")]);
const MIRROR = config({ strict: false, registry: { mirrors: { "*": "mirror.example" } } });

/** Every string, less `_example` keys and CRD schemas. */
function stringsIn(value) {
  if (typeof value === "string") return [value];
  return Object.entries(value ?? {}).flatMap(([key, item]) =>
    key === "_example" || key === "openAPIV3Schema" ? [] : stringsIn(item),
  );
}

sharedTest.each([...below(RELEASES), ...below(join(SHARED, "images"))])(
  "%s: an empty spec keeps every byte, and a mirror every other line",
  (_, text) => {
    expect(render(config({}), text).text).toBe(text.replace(/\n?$/, "\n"));
    const mirrored = render(MIRROR, text).text;
    const before = text.replace(/\n?$/, "\n").split("\n");
    const after = mirrored.split("\n");
    expect(after.filter((line, index) => line !== before[index] && !line.includes("mirror.example/"))).toEqual([]);
    expect([after.length, render(MIRROR, mirrored).text === mirrored]).toEqual([before.length, true]);
  },
);

sharedTest.each(below(RELEASES))("%s: nothing points upstream after one mirror", (_, text) => {
  // By the hosts that Knative pulls from, which the finder does not know.
  const upstream = /(?<![\w./-])(?:(?:gcr|ghcr|quay|docker)\.io|registry\.k8s\.io)\/\S+|\S+@sha256:/g;
  const references = parseAll(render(MIRROR, text).text)
    .flatMap(stringsIn)
    .flatMap((value) => value.replace(/^\s*#.*/gm, "").match(upstream) ?? []);
  expect(references.filter((reference) => !reference.startsWith("mirror.example/"))).toEqual([]);
});

test("the shared data, if it is here, is not empty", () => expect(below(RELEASES).length > 0).toBe(HAS_SHARED));
