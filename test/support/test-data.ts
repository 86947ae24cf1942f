// Where other projects' manifests are. They are not in this repository; see docs/development.md.
import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";

const VARIABLE = "APPLY_OVERRIDES_TEST_DATA";
const PARTS = ["charts", "forks", "images", "knative/cases", "knative/releases"];

export const TEST_DATA = process.env[VARIABLE] ? resolve(process.env[VARIABLE]) : undefined;

/** Vitest calls this once, before any test. */
export function setup() {
  if (!TEST_DATA) {
    console.log(`Checks on other projects' manifests are skipped. Set ${VARIABLE} to their folder to run them.`);
    return;
  }
  const hasFiles = (path) => existsSync(path) && readdirSync(path).length > 0;
  const missing = PARTS.filter((part) => !hasFiles(join(TEST_DATA, part)));
  if (missing.length > 0) throw new Error(`${VARIABLE} names ${TEST_DATA}, which lacks ${missing.join(", ")}`);
}
