import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readManifests } from "../../../fn/index.ts";
import { rewriteDocuments } from "../../../fn/io/rewrite.ts";
import { folder } from "../../support/command.ts";

const OWN = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  one: x\n";

/** Edits the document as it was read, in a file that now holds `text`. */
function rewritten(text) {
  const file = join(folder({ file: text }), "file");
  const field = ["data", "two"];
  const edit = (current) => current.with(field, "z");
  rewriteDocuments(file, [{ read: readManifests(OWN).resources[0], field, edit }], "lock");
  return readFileSync(file, "utf8");
}

test("a document that has changed in another field is not written over", () => {
  expect(() => rewritten(`${OWN}  other: w\n`)).toThrow("has changed since it was read; run lock again");
});

test("a longer document with the same start is left alone", () => {
  const other = `${OWN}  other: w\n---\n`;
  expect(rewritten(other + OWN)).toBe(`${other + OWN}  two: z\n`);
});

test("another run's write to the same field, or to another document, does not stop this one", () => {
  const other = OWN.replace("name: a", "name: b");
  expect(rewritten(`${other}---\n${OWN}  two: y\n`)).toBe(`${other}---\n${OWN}  two: z\n`);
});
