import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { redactBuildError } from "../../../fn/io/kustomize.ts";

const SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {password: Xk4-not-for-logs}\n";

it.each([
  ["UTF-8", Buffer.from(SECRET)],
  ["UTF-16", Buffer.from(`\ufeff${SECRET}`, "utf16le")],
  ["Latin-1", Buffer.from(`# é\n${SECRET}`, "latin1")],
])("hides the Secret data of a file in %s in kustomize's errors", (_, bytes) => {
  const folder = mkdtempSync(join(tmpdir(), "kustomize-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "secret.yaml");
  writeFileSync(file, bytes);
  expect(redactBuildError("cannot read Xk4-not-for-logs", [file])).toBe("cannot read (hidden)");
});
