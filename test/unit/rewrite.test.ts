import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readManifests } from "../../fn/index.ts";
import { rewriteDocuments } from "../../fn/io/rewrite.ts";
import { folder } from "../support/command.ts";

const OWN = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  one: x\n";

/** Edits the document as it was read, in a file that now holds `text`. */
function rewritten(text) {
  const file = join(folder({ file: text }), "file");
  rewriteDocuments(file, [readManifests(OWN).resources[0].with(["data", "two"], "z")], "lock");
  return readFileSync(file, "utf8");
}

test("a document that another run has added to is not written over", () => {
  expect(() => rewritten(`${OWN}  other: w\n`)).toThrow("has changed since it was read; run lock again");
});

test("a longer document with the same start is left alone", () => {
  const other = `${OWN}  other: w\n---\n`;
  expect(rewritten(other + OWN)).toBe(`${other + OWN}  two: z\n`);
});
