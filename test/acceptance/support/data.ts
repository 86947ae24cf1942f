// Reads other projects' manifests, and makes a test of each.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "vitest";
import { HAS_SHARED, SHARED } from "../../support/command.ts";

export const dataPath = (...parts) => join(SHARED, ...parts);
export const readData = (...parts) => readFileSync(dataPath(...parts), "utf8");

/** The chosen names in a folder of the data. There are none without the data, and some with it. */
export function namesIn(path, isChosen = () => true) {
  if (!HAS_SHARED) return [];
  const names = readdirSync(dataPath(path)).filter(isChosen);
  if (names.length === 0) throw new Error(`${dataPath(path)} lacks the data for this check`);
  return names;
}

export const bundles = () => namesIn("images", (name) => name.endsWith(".yaml"));
export const forksWith = (file) => namesIn("forks", (name) => existsSync(dataPath("forks", name, file)));

/** A concurrent test for each name, or one skipped test without the data. */
export function testEach(title, names, check) {
  if (!HAS_SHARED) return test.skip(title);
  describe.concurrent(`${title}:`, () => {
    for (const name of names) test(name, () => check(name));
  });
}

/** Scores each name at most once, so that a test of one name and a test of the total share the work. */
export function scoring(names, score) {
  const scores = new Map();
  function scoreOf(name) {
    if (!scores.has(name)) scores.set(name, score(name));
    return scores.get(name);
  }
  async function allScores() {
    const all = [];
    for (const name of names) all.push(await scoreOf(name));
    return all;
  }
  return { scoreOf, allScores };
}
