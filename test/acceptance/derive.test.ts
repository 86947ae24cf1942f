// Derives a config from each upstream and its fork, then checks it on the same release and on the next one.
import { existsSync } from "node:fs";
import { expect } from "vitest";
import { folder, sharedTest } from "../support/command.ts";
import { parse, parseAll } from "../support/yaml.ts";
import { dataPath, forksWith, readData, scoring, testEach } from "./support/data.ts";
import { describeDifferences, digest, expectNone, isObject } from "./support/differences.ts";
import { outputOf, run, runLeniently } from "./support/run.ts";

const FORKS = forksWith("fork.yaml");
const MIN_SHARE_CARRIED = 0.9;
const MAX_SIZE = 0.8;
/** Lists whose order means nothing, or next to nothing. */
const UNORDERED = new Set([
  ...["containers", "env", "envFrom", "ports", "volumes", "volumeMounts", "tolerations", "imagePullSecrets"],
  ...["rules", "subjects", "verbs", "resources", "apiGroups", "resourceNames", "webhooks"],
]);

/** Leading words keep their place, and each flag keeps its values; flags may stand in any order. */
function sortFlags(words) {
  const groups = [[]];
  for (const word of words) {
    if (String(word).startsWith("-")) groups.push([]);
    groups.at(-1).push(word);
  }
  return [groups[0], ...groups.slice(1).sort()].flat();
}

const withoutHash = (name) => name.replace(/-[2456789bcdfghkmt]{10}$/, "");

/** An embedded YAML file is changed by path, so its layout may differ from the fork's. */
function asData(text) {
  try {
    return parseAll(text);
  } catch {
    return text;
  }
}

function normaliseList(list, key) {
  const items = list.map((item) => normalise(item) ?? (isObject(item) ? {} : item));
  if (items.length === 0) return undefined;
  if (key === "args" || key === "command") return sortFlags(items);
  const rank = (item) => `${item?.name} ${digest(item ?? null)}`;
  return UNORDERED.has(key) ? items.sort((a, b) => (rank(a) < rank(b) ? -1 : 1)) : items;
}

/** Without nulls, empty collections, our own annotation, checksums and a generator's hashes. */
function normalise(value, key) {
  if (typeof value === "string") return /\.ya?ml$/.test(key) ? asData(value) : withoutHash(value);
  if (!isObject(value)) return value ?? undefined;
  if (Array.isArray(value)) return normaliseList(value, key);
  const entries = Object.entries(value)
    .filter(([name]) => name !== "apply-overrides.dev/source" && !(key === "annotations" && /checksum/.test(name)))
    .map(([name, child]) => [name, normalise(child, name)])
    .filter(([, child]) => child !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

const identity = ({ kind, metadata }) => `${kind} ${metadata.namespace ?? "-"}/${withoutHash(metadata.name)}`;
const byIdentity = (text) =>
  Object.fromEntries(parseAll(text).map(({ status: _, ...one }) => [identity(one), normalise(one)]));

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const leaves = (value) => (isObject(value) ? sum(Object.values(value).map(leaves)) : 1);

/** The number of values in a config's spec. New resources are free; a copy of one that upstream has is not. */
function sizeOf(config, upstream) {
  const { additionalManifests = [], ...spec } = parse(config).spec;
  const names = new Set(parseAll(upstream).map(({ kind, metadata }) => `${kind}/${metadata.name}`));
  const copies = additionalManifests.filter(({ inline }) => names.has(`${inline?.kind}/${inline?.metadata.name}`));
  return leaves(spec) + leaves(copies);
}

const { scoreOf, allScores } = scoring(FORKS, async (name) => {
  const path = (file) => dataPath("forks", name, file);
  const config = outputOf(await runLeniently(["derive", path("upstream.yaml"), path("fork.yaml")]));
  const cwd = folder({ "overrides.yaml": config });

  async function differencesOn(upstream, fork) {
    const { status, stdout, stderr } = await run(["render", "-c", "overrides.yaml", path(upstream)], { cwd });
    if (status !== 0) return [`exit code ${status}: ${stderr}`];
    return describeDifferences(byIdentity(readData("forks", name, fork)), byIdentity(stdout));
  }

  const hasNext = existsSync(path("next-fork.yaml"));
  return {
    name,
    size: sizeOf(config, readData("forks", name, "upstream.yaml")),
    baseline: JSON.parse(readData("forks", name, "source.json")).baseline,
    same: await differencesOn("upstream.yaml", "fork.yaml"),
    next: hasNext ? await differencesOn("next-upstream.yaml", "next-fork.yaml") : undefined,
  };
});

testEach("the derived config gives the fork", FORKS, async (name) => {
  expectNone((await scoreOf(name)).same, "differences");
});

sharedTest(`at least ${MIN_SHARE_CARRIED} of the configs carry over to the next release`, async () => {
  const withNext = (await allScores()).filter(({ next }) => next);
  const failures = withNext.filter(({ next }) => next.length > 0).map(({ name, next }) => `${name}: ${next[0]}`);
  const carried = withNext.length - failures.length;
  console.log(`${carried} of ${withNext.length} derived configs carry over`);
  expect(carried / withNext.length, failures.join("\n")).toBeGreaterThanOrEqual(MIN_SHARE_CARRIED);
});

sharedTest(`together they are at most ${MAX_SIZE} of the size of one patch per resource`, async () => {
  const scores = await allScores();
  const ratio = sum(scores.map(({ size }) => size)) / sum(scores.map(({ baseline }) => baseline));
  console.log(`The derived configs are ${ratio.toFixed(2)} of the size of one patch per resource`);
  expect(ratio).toBeLessThanOrEqual(MAX_SIZE);
});
