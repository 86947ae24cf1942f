// Other projects' real manifests, read in place from the shared data.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readManifests, render } from "../../fn/index.ts";
import { folder, HAS_SHARED, RELEASES, SHARED, sharedTest } from "../support/command.ts";
import { GO_PRINTERS, readByKubectl } from "../support/hosts.ts";
import { config } from "../support/manifests.ts";
import { parseAll } from "../support/yaml.ts";

const below = (root) =>
  (HAS_SHARED ? readdirSync(root, { recursive: true }) : [])
    .filter((name) => name.endsWith(".yaml"))
    .map((name) => [name, readFileSync(join(root, name), "utf8")]);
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

const asKubectlReads = (text) => readByKubectl(folder({ "all.yaml": text }));
const PRINTED = below(join(SHARED, "images")).flatMap(([name, text]) =>
  Object.keys(GO_PRINTERS).map((printer) => [name, printer, text]),
);

sharedTest.each(PRINTED)("%s, as %s prints it, is read as kubectl reads it and mirrored alike", async (_, by, text) => {
  const printed = await GO_PRINTERS[by](text);
  expect(render(config({}), printed).text === printed).toBe(true);
  const read = await asKubectlReads(printed);
  expect(readManifests(printed).resources.map((manifest) => manifest.get([]))).toEqual(read);
  const fromJson = readManifests(render(MIRROR, read.map((one) => JSON.stringify(one)).join("\n---\n")).text);
  expect(await asKubectlReads(render(MIRROR, printed).text)).toEqual(
    fromJson.resources.map((manifest) => manifest.get([])),
  );
});

sharedTest.each(below(RELEASES))("%s: nothing points upstream after one mirror", (_, text) => {
  // By the hosts that Knative pulls from, which the finder does not know.
  const upstream = /(?<![\w./-])(?:(?:gcr|ghcr|quay|docker)\.io|registry\.k8s\.io)\/\S+|\S+@sha256:/g;
  const references = parseAll(render(MIRROR, text).text)
    .flatMap(stringsIn)
    .flatMap((value) => value.replace(/^\s*#.*/gm, "").match(upstream) ?? []);
  expect(references.filter((reference) => !reference.startsWith("mirror.example/"))).toEqual([]);
});

test("the shared data, if it is here, is not empty", () => expect(below(RELEASES).length > 0).toBe(HAS_SHARED));
