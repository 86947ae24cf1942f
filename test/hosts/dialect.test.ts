// Go is the judge of YAML. Real kubectl reads seeded random text, and what we make of it, and must agree with us.
import fc from "fast-check";
import { expect, test } from "vitest";
import { attempt } from "../../fn/core/result.ts";
import { printStream, readStream } from "../../fn/kio/stream.ts";
import { anyValue, blockLines, damaged, manifestText, samples } from "../properties/arbitraries.ts";
import { canonical, edited, edits } from "../properties/edits.ts";
import { folder } from "../support/command.ts";
import { GO_PRINTERS, readByKubectl } from "../support/hosts.ts";

const head = (index) => `apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: t${index}\n`;
const body = manifestText.map((text) => text.slice(text.search(/^["']?spec/m)));
const flowPiece = fc.constantFrom(
  ...["a", "b c", "a:", "a: ", "k: v", '"k":v', "'q'", '"x\ny"', "[a]", "{a: }", "{a:}", "[\n]", "a#b", "0644", "on"],
);
const flowGap = fc.constantFrom(", ", ",", ",\n", "\n,", ", # note\n", ",\n    ", " ");
const flow = fc
  .tuple(fc.constantFrom("[]", "{}"), fc.array(fc.tuple(flowPiece, flowGap), { maxLength: 4 }))
  .map(([[open, close], parts]) => `spec:\n  a: ${open}${parts.flat().join("")}${close}\n  b: 1\n`);

/** What kubectl reads from each text, or undefined where it refuses. One process reads them all, a file each. */
async function judge(texts) {
  const files = folder(Object.fromEntries(texts.map((text, index) => [`${index}.yaml`, text])));
  const read = await readByKubectl(files);
  const byName = new Map(read.map((value) => [value.metadata?.name, value]));
  return texts.map((_, index) => byName.get(`t${index}`));
}

const readByUs = (text) => attempt([], () => readStream(text, "test").resources[0]);

/** kubectl turns keys such as `on` and `010` into `true` and `8`, and kustomize does not; we keep them as written. */
const hasTypedKey = (value) => /"(?:true|false|-?[\d.]+(?:e[-+]\d+)?)":/.test(JSON.stringify(value));

/** The texts that kubectl reads otherwise than as `values`. */
const disagreements = (texts, values, judged) =>
  texts
    .map((text, index) => ({ text, ours: canonical(values[index]), kubectl: canonical(judged[index]) }))
    .filter(({ ours, kubectl }) => ours !== kubectl)
    .sort((one, other) => one.text.length - other.text.length)
    .slice(0, 5);

test.each([
  ["manifests in any layout", body],
  ["damaged manifests", damaged(body)],
  ["any lines", blockLines],
  ["damaged lines", damaged(blockLines)],
  ["brackets", flow],
])("we read whatever kubectl reads, and it reads our edits as meant: %s", async (_, bodies) => {
  const all = samples(bodies).map((text, index) => head(index) + text);
  const judged = (await judge(all)).map((value) => (hasTypedKey(value) ? undefined : value));
  expect(judged.filter(Boolean).length).toBeGreaterThan(all.length / 10);
  const read = all.map((text, index) => judged[index] && readByUs(text));
  const valuesOf = (manifests) => manifests.map((manifest) => manifest?.get([]));
  expect(disagreements(all, valuesOf(read), judged)).toEqual([]);

  const changed = samples(edits).map((steps, index) => read[index] && edited(read[index], steps));
  const written = changed.map((manifest) => (manifest ? printStream([manifest]) : ""));
  expect(disagreements(written, valuesOf(changed), await judge(written))).toEqual([]);
});

test("we read any value as kubectl's printer writes it", async () => {
  const asJson = (spec, index) => `${head(index)}spec: ${JSON.stringify({ spec })}\n`;
  const all = samples(anyValue).map(asJson);
  const readable = (await judge(all)).flatMap((value, index) => (value ? [all[index]] : []));
  const printed = await GO_PRINTERS.kubectl(readable.join("---\n"));
  const texts = printed.split(/^---\n/m).map((text, index) => text.replace(/^ {2}name: t\d+$/m, `  name: t${index}`));
  const values = texts.map((text) => readByUs(text)?.get([]));
  expect(texts).toHaveLength(readable.length);
  expect(disagreements(texts, values, await judge(texts))).toEqual([]);
});
