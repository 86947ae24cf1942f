// Finds the changes of a release that a config hides. Four values stand at each place: upstream's old and new one, and
// what the config makes of each. A change is lost where upstream's value moves and the output does not.

import type { Field } from "../core/field.ts";
import { fieldStep, overlaps } from "../core/field.ts";
import type { Json, JsonMap } from "../core/json.ts";
import { asList, asMap, child, equal, groupBy, isList, isMap, plain } from "../core/json.ts";
import type { Cause } from "../core/result.ts";
import { pairEntries } from "../derive/list-entries.ts";
import type { History } from "../engine/outcome.ts";
import { flagName, groupArguments } from "../k8s/arguments.ts";
import { parseReference, suffixOf } from "../k8s/image-reference.ts";
import { openEmbedded } from "../yaml/embedded.ts";

/** Upstream's old and new value, and the output for each. */
type Four = readonly [
  old: Json | undefined,
  now: Json | undefined,
  oldOutput: Json | undefined,
  output: Json | undefined,
];

export interface Shadow {
  readonly field: Field;
  readonly values: Four;
  readonly cause: Cause;
  /** Whether it lies in the data of a Secret. */
  readonly isSecret: boolean;
}

/** These transform whatever upstream ships, or follow from it, so they replace nothing. */
function isTransparent({ path: [, section, field] }: Cause): boolean {
  return (
    section === "checksums" ||
    (section === "namespace" && field === "name") ||
    (section === "registry" && (field === "mirrors" || field === "digests"))
  );
}

/** Whether a word or an image's version has changed upstream, and the output keeps the config's. */
function losesPart(values: Four): boolean {
  if (!values.every((value) => typeof value === "string")) return false;
  const [old = [], now = [], oldOutput = [], output = []] = values.map((text) => String(text).split(/[^\w./:@-]+/));
  if (![old, oldOutput, output].every((words) => words.length === now.length)) return false;
  const versionOf = (word = "") => {
    const reference = /[/:]/.test(word) ? parseReference(word) : undefined;
    return reference ? suffixOf(reference) : word;
  };
  return now.some(
    (word, at) =>
      versionOf(old[at]) !== versionOf(word) &&
      versionOf(word) !== versionOf(output[at]) &&
      versionOf(oldOutput[at]) === versionOf(output[at]),
  );
}

/** A command line by the names of its flags. */
function byFlag(words: Json | undefined): JsonMap {
  const groups = groupBy(groupArguments(asList(words).map(String)), ([word]) => flagName(word) ?? "");
  return Object.fromEntries(Array.from(groups, ([name, uses]) => [name, uses.flat().join(" ")]));
}

/** The entries of four lists that are one entry, each with its step. */
function entriesOf(lists: Four): [string, Four][] {
  const [old = [], now = [], oldOutput = [], output = []] = lists.map(asList);
  const follow = (from: readonly Json[], to: readonly Json[]) =>
    new Map(pairEntries(from, to, { key: "", isBuiltIn: false }).pairs);
  const [earlier, written, writtenEarlier] = [follow(now, old), follow(now, output), follow(old, oldOutput)];
  const kept = now.map((entry, index): [string, Four] => {
    const before = earlier.get(entry);
    return [
      fieldStep(index, entry),
      [
        before,
        entry,
        before === undefined
          ? output.find((one) => one === written.get(entry) && oldOutput.some((other) => equal(one, other)))
          : writtenEarlier.get(before),
        written.get(entry),
      ],
    ];
  });
  // An entry that upstream has dropped, and that the config still writes.
  const dropped = old
    .filter((entry) => ![...earlier.values()].includes(entry) && child(entry, "name") !== undefined)
    .map((entry): [string, Four] => {
      const named = (list: readonly Json[]) => list.find((one) => child(one, "name") === child(entry, "name"));
      return [fieldStep(0, entry), [entry, undefined, named(oldOutput), named(output)]];
    });
  return [...kept, ...dropped];
}

export function shadowsIn(before: History, after: History): Shadow[] {
  const manifests = [before.shipped, after.shipped, before.after, after.after];
  const causeAt = (field: Field): Cause | undefined => {
    const fitting = after.changes.filter((change) => change.field.length > 0 && overlaps(change.field, field));
    const found = (fitting.findLast(({ cause }) => !isTransparent(cause)) ?? fitting.at(-1))?.cause;
    return (
      found ??
      (/^\[\d+\]$/.test(field.findLast((step) => step.startsWith("[")) ?? "") ? causeAt(field.slice(0, -1)) : undefined)
    );
  };
  function walk(values: Four, field: Field, isSecret: boolean): Shadow[] {
    const [old, now, oldOutput, output] = values;
    if (equal(old, now) || equal(now, output)) return [];
    const each = (convert: (value: Json | undefined) => Json | undefined): Four => [
      convert(old),
      convert(now),
      convert(oldOutput),
      convert(output),
    ];
    const inMap = (maps: Four, stepOf: (key: string) => Field) =>
      Object.keys({ ...asMap(maps[0]), ...asMap(maps[1]) }).flatMap((key) => {
        const inner: Four = [child(maps[0], key), child(maps[1], key), child(maps[2], key), child(maps[3], key)];
        return walk(
          inner,
          [...field, ...stepOf(key)],
          isSecret || (child(now, "kind") === "Secret" && key !== "metadata"),
        );
      });
    if (isMap(now) && isMap(output)) return inMap(values, (key) => [fieldStep(key)]);
    const isStill = equal(oldOutput, output);
    if (isList(now) && isList(output)) {
      if (/^\.(?:args|command)$/.test(field.at(-1) ?? "")) return inMap(each(byFlag), () => []);
      const hasNames = [...now, ...output].every((entry) => child(entry, "name") !== undefined);
      if (hasNames || !isStill)
        return entriesOf(values).flatMap(([step, inner]) =>
          typeof inner[1] === "string" ? [] : walk(inner, [...field, step], isSecret),
        );
    }
    const cause = causeAt(field);
    if (!cause || isTransparent(cause)) return [];
    // An edit inside a text hides only the value that it sets.
    const opened =
      cause.path[1] === "edits" ? each((text) => (typeof text === "string" ? openEmbedded(text) : undefined)) : [];
    const inside =
      opened[1] && opened[3] ? walk([opened[0], opened[1], opened[2], opened[3]], field, isSecret) : undefined;
    if (inside && (!isStill || inside.length === 1)) return inside;
    return isStill || losesPart(values) ? [{ field, values: each(plain), cause, isSecret }] : [];
  }
  const [old, now, , output] = manifests;
  if (!old || !now || !output) return [];
  return [...new Set([...old.keys(), ...now.keys()])]
    .filter((key) => !now.agreesOn(key, output) && !old.agreesOn(key, now))
    .flatMap((key) => {
      const [a, b, c, d] = manifests.map((manifest) => manifest?.peek([key]));
      return walk([a, b, c, d], [fieldStep(key)], now.ref.kind === "Secret" && key !== "metadata");
    });
}
