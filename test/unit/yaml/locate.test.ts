import { expect, test } from "vitest";
import { readStream } from "../../../fn/kio/stream.ts";

const PATH = ["data", "text"];
const read = (scalar) => readStream(`kind: A\n---\nkind: B\ndata:\n  text: ${scalar}\n`, "file").resources[1];
const lineOf = (manifest, word) => manifest.locate(PATH, manifest.get(PATH).indexOf(word)).line;

test.each([
  ["a literal block", "| # note\n    one\n\n      two x\n    three", [6, 8, 9]],
  ["a folded block", ">-\n    one\n    two\n\n    three", [6, 7, 9]],
  ["plain text below its key", "\n    one two\n    three", [6, 6, 7]],
  ["single quotes", "'''''''''one\n    two\n\n    three'", [5, 6, 8]],
  ["double quotes", '"\\u00e9\\n\\"one\\n\\\n    \\ two\\t\n    three"', [5, 6, 7]],
  ["one line", '"one\\ntwo\\nthree"', [5, 5, 5]],
])("an offset gives the line inside %s", (_, scalar, lines) => {
  expect(["one", "two", "three"].map((word) => lineOf(read(scalar), word))).toEqual(lines);
  expect(read(scalar).locate(PATH).line).toBe(5);
});

test("an offset into an edited string gives the line that was read", () => {
  expect(lineOf(read("|\n    a\n    b\n    c\n    d").with(PATH, "a-much-longer-word\nb\nc\nd\n"), "b")).toBe(7);
});
