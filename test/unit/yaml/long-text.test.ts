// YAML limits a key to 1,024 characters. Nothing that stands above a key counts towards that.
import { describe, expect, test } from "vitest";
import { readManifests } from "../../../fn/index.ts";

const HEAD = "apiVersion: v1\nkind: Note\nmetadata:\n  name: note\n";
const LONG = "x".repeat(1100);
const LINES = "a line\n".repeat(200);
const read = (body) => readManifests(HEAD + body);

describe.each([
  ["a literal block", `|\n${LINES.replace(/^a/gm, "      a")}`, LINES],
  ["a folded block", `>-\n      ${LONG}\n      y\n`, `${LONG} y`],
  ["double quotes", `"${LONG}"\n`, LONG],
  ["single quotes over two lines", `'${LONG}\n      y'\n`, `${LONG} y`],
  ["plain text", `${LONG}\n`, LONG],
  ["a comment on its line", `y1 # ${LONG}\n`, "y1"],
  ["a comment after a tab", `y1\t# ${LONG}\n`, "y1"],
  ["comments below it", `y1\n${LINES.replace(/^a/gm, "    # a")}`, "y1"],
  ["nothing but a comment", `\n      # ${LONG}\n`, null],
])("a long value with %s", (_, written, value) => {
  test.each(["&name a", "!!str a", "[[a]]", `$\{STAGE}`, "a"])("ends a block above the value %s", (other) => {
    const { resources, results } = read(`data:\n    text: ${written}other: ${other}\n`);
    expect(results).toEqual([]);
    expect(resources[0].get(["data", "text"])).toBe(value);
  });

  test("does not move the line of an error below it", () => {
    const above = `data:\n    text: ${written}`;
    const line = (HEAD + above).split("\n").length;
    expect(read(`${above}  stray: a\n`).results).toMatchObject([{ file: { line } }]);
  });
});

test.each(["", '"'])("a key that is too long is refused as such, with the quotes <%s>", (quote) => {
  expect(read(`data:\n  ${quote}${LONG}${quote}: a\n`).results).toMatchObject([
    { message: expect.stringContaining("a key is longer than 1024 characters"), file: { line: 6 } },
  ]);
});

test("a long key reads after a question mark", () => {
  expect(read(`data:\n  ? "${LONG}"\n  : a\n`).resources[0].get(["data", LONG])).toBe("a");
});
