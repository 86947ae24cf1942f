// The entries of a config that a new release leaves with nothing to match, or with nothing to do.

import { type Field, formatPath } from "../../core/field.ts";
import { holds } from "../../core/holds.ts";
import { asList, child, equal, getIn, groupBy, type Json, startsWith } from "../../core/json.ts";
import { nameOf } from "../../core/list-entries.ts";
import { type Cause, describeRef, type Result } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import type { Change } from "../../engine/context.ts";
import type { History, Outcome } from "../../engine/outcome.ts";
import { isOptional } from "../../engine/select/entries.ts";
import type { Manifest } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import type { Finding } from "../findings.ts";
import { configOf, entryParams } from "./reached.ts";

function causeKey({ path, origin }: Cause): string {
  return `${origin?.file}:${origin?.line} ${formatPath(path)}`;
}

function missesOf({ results }: Outcome): (Result & { cause: Cause })[] {
  return results.flatMap(({ cause, ...result }) => (result.code === "unmatched" && cause ? { ...result, cause } : []));
}

/** Whether one cause is the other, or lies inside it. */
function causesOverlap(a: Cause, b: Cause): boolean {
  return a.origin?.file === b.origin?.file && (startsWith(a.path, b.path) || startsWith(b.path, a.path));
}

/** What an edit replaces. Several edits of one path differ in no more than this. */
function textSought(cause: Cause, configs: readonly Config[]): Json | undefined {
  const config = configOf(cause, configs);
  return config && getIn(config.spec as Json, [...config.pathOf(cause).slice(0, 2), "replace", "from"]);
}

/** The configs of each run. They differ under `--old-config`. */
export interface Configs {
  readonly old: readonly Config[];
  readonly now: readonly Config[];
}

/** The misses in the new release of entries that matched the old one. */
export function newMisses(before: Outcome, after: Outcome, configs: Configs): (Result & { cause: Cause })[] {
  const oldMisses = missesOf(before);
  // In the config as it was, the same entry stands in another file, and perhaps at another index.
  const selectsSame = (old: Cause, now: Cause) => {
    const [a, b] = [asList(entryParams(old, configs.old)), asList(entryParams(now, configs.now))];
    const isSameText = equal(textSought(old, configs.old), textSought(now, configs.now));
    return isSameText && a.every((step, index) => index >= b.length || equal(step, b[index]));
  };
  return missesOf(after).filter(
    (miss) =>
      !oldMisses.some((old) =>
        old.cause.origin?.file === miss.cause.origin?.file
          ? causesOverlap(old.cause, miss.cause)
          : selectsSame(old.cause, miss.cause),
      ),
  );
}

/** The new misses, each with the renames that may explain it. */
export function unmatchedEntries(
  before: Outcome,
  after: Outcome,
  successors: ReadonlyMap<History, History>,
  configs: Configs,
): Finding[] {
  return newMisses(before, after, configs).map(({ cause, message }) => {
    const entry = { ...cause, path: cause.path.slice(0, 3) };
    const lasting = [...successors].filter(([old]) => old.changes.some((change) => causesOverlap(change.cause, entry)));
    const renames = lasting.flatMap(([{ upstream: old }, { upstream: now }]) =>
      old && now && old.ref.name !== now.ref.name ? `${describeRef(old.ref)} may have become ${now.ref.name}` : [],
    );
    const isObsolete = cause.path[1] === "remove" && lasting.length === 0;
    const hint = isObsolete ? "if upstream has dropped it too, delete the entry" : listSome(renames);
    const params = entryParams(cause, configs.now);
    return { rule: "unmatched", params, cause, message: hint ? `${message} (${hint})` : message };
  });
}

/** What stands at a field. An entry with no name may be at another index in a new release, so every entry stands for it. */
function valuesAt(manifest: Manifest, [top, ...steps]: Field): Json[] {
  function below(value: Json | undefined, step: Field[number]): readonly (Json | undefined)[] {
    if (typeof step === "string") return [child(value, step)];
    return asList(value).filter((entry) => typeof step === "number" || nameOf(entry) === step.name);
  }
  return steps
    .reduce((values, step) => values.flatMap((value) => below(value, step)), [manifest.peek([String(top)])])
    .filter((value) => value !== undefined);
}

/** Whether the new release ships what a change wrote into the old one, or lacks what it removed. */
function shipsChange(manifest: Manifest, { field, before, after, cause }: Change): boolean {
  const found = valuesAt(manifest, field);
  if (after === undefined) return !found.some((value) => typeof field.at(-1) !== "number" || equal(value, before));
  // The rest of an embedded text may differ between releases. That the edit no longer changes it is proof enough.
  const editsEmbeddedText = cause.path[1] === "edits" && typeof before === "string" && /\n|^\s*[[{]/.test(before);
  return found.some((value) => editsEmbeddedText || holds(value, after, "among"));
}

/** The entries that changed the old release, and that change nothing in the new one because it ships their values. */
export function redundantEntries(
  before: Outcome,
  after: Outcome,
  successors: ReadonlyMap<History, History>,
  configs: readonly Config[],
): Cause[] {
  // An optional entry is a policy's, and other applications may still need it.
  const isPolicy = (cause: Cause) => {
    const config = configOf(cause, configs);
    return config !== undefined && isOptional(config.spec, config.pathOf(cause));
  };
  const stillChanging = new Set(after.histories.flatMap(({ changes }) => changes).map(({ cause }) => causeKey(cause)));
  // A miss stands at an entry's selecting field, such as `name`. Without that step, it overlaps the entry's changes.
  const misses = missesOf(after).map(({ cause }) => ({
    ...cause,
    path: cause.path.filter((step) => !/^(?:target|path|container|name)$/.test(String(step))),
  }));
  const written = before.histories.flatMap((history) =>
    history.changes.map((change) => ({ change, upstream: successors.get(history)?.upstream })),
  );
  return [...groupBy(written, ({ change }) => causeKey(change.cause))].flatMap(([key, writes]) => {
    const cause = writes[0]?.change.cause;
    if (!cause || stillChanging.has(key) || misses.some((miss) => causesOverlap(miss, cause))) return [];
    // A resource that the new release has dropped says nothing either way.
    const verdicts = writes.flatMap(({ change, upstream }) =>
      upstream ? change.field.length > 0 && shipsChange(upstream, change) : [],
    );
    return verdicts.length > 0 && verdicts.every(Boolean) && !isPolicy(cause) ? cause : [];
  });
}
