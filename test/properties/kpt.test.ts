import fc from "fast-check";
import { expect, test } from "vitest";
import { printableJson } from "../../fn/core/printable.ts";
import { fieldChanges, undoChanges } from "../../fn/hosts/kpt/field-changes.ts";
import { Manifest } from "../../fn/kio/resource.ts";
import { renderPackage } from "../support/kpt.ts";
import { parseAll } from "../support/yaml.ts";
import { holds, holdsInFewerRuns } from "./arbitraries.ts";
import { bundle, spec } from "./specs.ts";

const pipeline = fc
  .tuple(fc.shuffledSubarray(["app", "site", "policy"], { minLength: 1 }), spec, spec, spec)
  .map(([names, ...specs]) =>
    Object.fromEntries(names.map((name, index) => [name, printableJson({ ...specs[index], strict: false })])),
  );

test("after any sequence of pipelines, a render in place gives what a fresh one does", () => {
  holdsInFewerRuns(10, bundle, fc.array(pipeline, { minLength: 2, maxLength: 3 }), (input, pipelines) => {
    const resources = parseAll(input);
    const upstream = { "a.yaml": resources.slice(0, 1), "b.yaml": resources.slice(1) };
    let files = upstream;
    for (const steps of [...pipelines, pipelines.at(-1)]) {
      const [inPlace, fresh] = [files, upstream].map((start) => renderPackage(start, steps));
      expect(inPlace.failed).toBe(fresh.failed);
      if (!fresh.failed) expect(inPlace.files).toEqual(fresh.files);
      files = inPlace.files;
    }
    expect(renderPackage(files, { app: {} }).files).toEqual(upstream);
  });
});

const word = fc.constantFrom("a", "b", "c", "", "a.b", "0", "*", 'x"]');
const text = fc
  .array(fc.constantFrom("a\n", "b\n", "\n", "c\r\n", "--- a\n", "\\", "@@"))
  .map((lines) => lines.join(""));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(word, text, fc.constantFrom(null, true, 1)),
    fc.array(tie("value"), { maxLength: 4 }),
    fc.array(fc.record({ name: word, more: tie("value") }, { noNullPrototype: true }), { maxLength: 4 }),
    fc.dictionary(word, tie("value"), { maxKeys: 3, noNullPrototype: true }),
  ),
}));

test("undoing the changes between any two values gives the first", () => {
  holds(value, value, fc.boolean(), (was, now, isShared) => {
    const [before, after] = isShared
      ? [
          [was, now, was],
          [now, was],
        ]
      : [was, now];
    const changes = fieldChanges(before, after, ["spec"]);
    const resource = Manifest.of({ kind: "A" }, { file: "test" }).with(["spec"], after);
    expect(undoChanges(resource, changes, false).peek(["spec"])).toEqual(before);
  });
});
