// What a render changed in one resource, and the three-way merge that takes it back. A value that is no longer what the
// render wrote is upstream's or the user's, and stays.

import { applyPatch, diffArrays, formatPatch, OMIT_HEADERS, parsePatch, reversePatch, structuredPatch } from "diff";
import { entryStep, type Field, formatPath } from "../../core/field.ts";
import {
  asList,
  asText,
  canonical,
  child,
  equal,
  groupBy,
  holds,
  isEmpty,
  isList,
  isMap,
  type Json,
  keysOfBoth,
  mapValues,
  mergeKeys,
  sortedBy,
} from "../../core/json.ts";
import { hasUniqueNames, nameOf } from "../../core/list-entries.ts";
import { isWhere, parsePath, wordOf } from "../../core/path.ts";
import { parseReference } from "../../k8s/image-reference.ts";
import { type IdentifyingKeys, isSameEntry, likelyKeys } from "../../k8s/merge/list-entries.ts";
import type { Manifest } from "../../kio/resource.ts";
import type { FieldChange } from "./record.ts";

/** A list or text with more edits than this is recorded whole, since a diff of it would take quadratic time. */
const MAX_EDITS = 1000;

export function changesBetween(before: Manifest, after: Manifest): FieldChange[] {
  const keys = before.keysChangedIn(after).sort();
  return keys.flatMap((key) => fieldChanges(before.peek([key]), after.peek([key]), [key]));
}

export function fieldChanges(was: Json | undefined, now: Json | undefined, field: Field): FieldChange[] {
  if (equal(was, now)) return [];
  const path = formatPath(field);
  const parts = changesInside(was, now, field);
  // Undoing drops a map or list that it empties, so one that came empty is recorded.
  if (parts) return was !== undefined && isEmpty(was) ? [{ path, was }, ...parts] : parts;
  const patch = typeof was === "string" && typeof now === "string" && linePatch(was, now);
  return [patch ? { path, patch } : { path, was, now }];
}

/** Undefined for a value that is recorded whole. A new map or list is recorded in parts, so that others may add to it. */
function changesInside(was: Json | undefined, now: Json | undefined, field: Field): FieldChange[] | undefined {
  const isNew = (was ?? null) === null && !isEmpty(now);
  if (isList(now) && (isList(was) || isNew)) return entryChanges(asList(was), now, field);
  if (!isMap(now) || !(isMap(was) || isNew)) return undefined;
  const keys = keysOfBoth(was, now).sort();
  return keys.flatMap((key) => fieldChanges(child(was, key), child(now, key), [...field, key]));
}

const labelOf = (entry: Json | undefined) => nameOf(entry) ?? asText(entry);

/** In a list with no names, an entry that comes where another goes has replaced it. */
function entryChanges(was: readonly Json[], now: readonly Json[], field: Field): FieldChange[] | undefined {
  const isNamed = hasUniqueNames(was) && hasUniqueNames(now);
  const keyOf = isNamed ? nameOf : canonical;
  const runs = diffArrays(was.map(keyOf), now.map(keyOf), { maxEditLength: MAX_EDITS });
  if (!runs) return undefined;
  const goes = runs.flatMap(({ added, removed, value }) => (added ? [] : value.map(() => removed)));
  const comes = runs.flatMap(({ added, removed, value }) => (removed ? [] : value.map(() => added)));
  const [path, length] = [formatPath(field), isNamed ? undefined : now.length];
  const changes: FieldChange[] = [];
  for (let old = 0, index = 0; old < was.length || index < now.length; ) {
    if (goes[old] && comes[index] && !isNamed) changes.push({ path, index, was: was[old++], now: now[index++] });
    else if (goes[old]) changes.push({ path, index, length, after: labelOf(now[index - 1]), was: was[old++] });
    else if (comes[index]) changes.push({ path, index, now: now[index++] });
    else changes.push(...fieldChanges(was[old++], now[index], [...field, entryStep(index, now[index++])]));
  }
  return changes;
}

function linePatch(was: string, now: string): string | undefined {
  if (!was.includes("\n") || !now.includes("\n")) return undefined;
  const diff = structuredPatch("", "", was, now, "", "", { context: 2, maxEditLength: MAX_EDITS });
  const patch = diff && formatPatch(diff, OMIT_HEADERS);
  return patch && undoPatch(now, patch, false) === was ? patch : undefined;
}

/** A change, with the keys and entry names that lead to it. */
type Located = FieldChange & { readonly steps: readonly string[] };

function located(change: FieldChange): Located {
  const steps = (parsePath(change.path) ?? []).map((step) => (isWhere(step) ? step.value : (wordOf(step) ?? "")));
  return { ...change, steps };
}

/**
 * The resource as it was before the changes. `isUpdated` says that `kpt pkg update` has run since. It replaces a text,
 * or a list with no keys, as a whole, so a mere likeness then proves nothing.
 */
export function undoChanges(resource: Manifest, changes: readonly FieldChange[], isUpdated: boolean): Manifest {
  const byKey = [...groupBy(changes.map(located), ({ steps }) => steps[0] ?? "")];
  return byKey.reduce(
    (result, [key, own]) => result.with([key], undo(result.peek([key]), own, 1, isUpdated)),
    resource,
  );
}

/** The change that takes from an added entry, such as a sidecar, the fields that others have added to it since. */
export function trimming(resource: Manifest, change: FieldChange): FieldChange[] {
  const { was, now = null } = change;
  if (was !== undefined || !nameOf(now)) return [];
  const [key = "", ...steps] = [...located(change).steps, nameOf(now) ?? ""];
  const below = (value: Json | undefined, step: string) =>
    isList(value) ? value.find((entry) => nameOf(entry) === step) : child(value, step);
  const entry = steps.reduce(below, resource.peek([key]));
  return holds(entry, now, "among") && !equal(entry, now) ? [{ ...change, was: now, now: entry }] : [];
}

function undo(current: Json | undefined, changes: readonly Located[], depth: number, isUpdated: boolean) {
  const here = changes.filter(({ steps }) => steps.length === depth);
  const below = groupBy(
    changes.filter(({ steps }) => steps.length > depth),
    ({ steps }) => steps[depth] ?? "",
  );
  const undoBelow = (value: Json | undefined, step: string | undefined): Json | undefined => {
    const own = step === undefined ? undefined : below.get(step);
    return own ? undo(value, own, depth + 1, isUpdated) : value;
  };
  let value = current;
  if (isMap(current) && below.size > 0)
    value = mergeKeys(
      current,
      Array.from(below.keys(), (key) => [key, undoBelow(child(current, key), key)]),
    );
  if (isList(current)) {
    const entries = current.map((entry) => undoBelow(entry, nameOf(entry)) ?? entry);
    const ofEntries = here.filter(({ index }) => index !== undefined);
    value = undoEntries(entries, ofEntries, isUpdated);
  }
  if (isEmpty(value) && !isEmpty(current)) value = undefined;
  const whole = here.find(({ index }) => index === undefined);
  return whole ? undoValue(value, whole, isUpdated) : value;
}

function undoValue(
  current: Json | undefined,
  { was, now, patch, steps }: Located,
  isUpdated: boolean,
): Json | undefined {
  if (patch !== undefined) return typeof current === "string" ? undoPatch(current, patch, isUpdated) : current;
  if (equal(current, now)) return was;
  if (typeof current === "string") return undoMirror(current, asText(was), asText(now), isUpdated);
  if (now !== undefined || was === undefined) return current;
  // An update brings back a stub of what was removed, with the parts that upstream has changed. Anyone may add a label.
  const isMapOfText = isMap(was) && Object.values(was).every((value) => typeof value === "string");
  return isUpdated || isMapOfText ? withMissingParts(current, was, steps.at(-1)) : current;
}

/** An image that has only got another tag or digest since, as from set-image, keeps that and leaves the mirror. */
function undoMirror(text: string, was = "", now = "", isUpdated = false): string {
  const [image, old, written] = [text, was, now].map(parseReference);
  if (!image || !old || image.name !== written?.name) return text;
  const isMirrored = image.name.endsWith(isUpdated ? old.name : old.name.replace(/.*\//, ""));
  const pin = written.digest === old.digest ? "" : `@${written.digest}`;
  return isMirrored ? old.name + text.slice(image.name.length).replace(pin, "") : text;
}

/** kpt merges maps, and lists with a merge key. Any other value that it brings back is whole. */
function withMissingParts(current: Json | undefined, was: Json, field = ""): Json {
  if (isMap(current) && isMap(was))
    return { ...current, ...mapValues(was, (value, key) => withMissingParts(child(current, key), value, key)) };
  const keys = likelyKeys(field, asList(was)[0]);
  if (!isList(current) || !isList(was) || keys.length === 0) return current === undefined ? was : current;
  const added = current.filter((stub) => !was.some((entry) => completed(stub, entry, keys)));
  const whole = (entry: Json) => current.map((stub) => completed(stub, entry, keys)).find(Boolean) ?? entry;
  return [...was.map(whole), ...added];
}

/** The whole entry, if `stub` is of that one. In a stub, kpt writes a port's number as text. */
function completed(stub: Json | undefined, entry: Json, keys: IdentifyingKeys): Json | undefined {
  const [key] = keys;
  if (key === undefined || !isMap(stub) || String(stub[key]) !== String(child(entry, key))) return undefined;
  const typed = mergeKeys(stub, [[key, child(entry, key)]]);
  return isSameEntry(entry, typed, keys) ? withMissingParts(typed, entry) : undefined;
}

function undoPatch(text: string, patch: string, isUpdated: boolean): string {
  const [diff] = reversePatch(parsePatch(patch));
  const options = { fuzzFactor: isUpdated ? 0 : 1, autoConvertLineEndings: false };
  return (diff?.hunks ?? []).reduceRight((result, hunk) => {
    const undone = diff && applyPatch(result, { ...diff, hunks: [hunk] }, options);
    return typeof undone === "string" ? undone : result;
  }, text);
}

function undoEntries(list: readonly Json[], changes: readonly Located[], isUpdated: boolean): Json[] {
  /** What becomes of each entry of the list; undefined for one that the render added. */
  const entries: (Json | undefined)[] = [...list];
  const open = new Set(list.keys());
  for (const change of changes.filter(({ now }) => now !== undefined)) {
    const at = findWritten(list, open, change, isUpdated);
    if (at === undefined) continue;
    open.delete(at);
    const inside = fieldChanges(change.was, change.now, []).map(located);
    entries[at] = change.was === undefined ? undefined : undo(list[at], inside, 0, isUpdated);
  }
  const returning: FieldChange[] = [];
  for (const change of changes.filter(({ now }) => now === undefined)) {
    const { was = null, steps } = change;
    const keys = isUpdated ? likelyKeys(steps.at(-1) ?? "", was) : [];
    const stub = entries.findIndex((entry) => completed(entry, was, keys));
    if (stub !== -1) {
      // kpt puts a stub last, but the order of containers and variables matters.
      returning.push({ ...change, was: completed(entries[stub], was, keys) });
      entries[stub] = undefined;
    } else if (change.length === undefined) {
      const namesake = entries.findIndex((entry) => nameOf(entry) === nameOf(change.was));
      if (namesake === -1) returning.push(change);
      else entries[namesake] = undoValue(entries[namesake], change, isUpdated);
    } else {
      const isAsWritten = change.length === list.length;
      const isAbsent = !entries.some((entry) => equal(entry, change.was));
      if (isUpdated ? isAsWritten && isAbsent : isAsWritten || isAbsent) returning.push(change);
    }
  }
  const before = groupBy(returning, (change) => indexToReturnTo(list, change));
  return [...entries, undefined]
    .flatMap((entry, at) => [...(before.get(at) ?? []).map(({ was }) => was), entry])
    .filter((entry) => entry !== undefined);
}

/** A removed entry returns behind its old neighbour, or else to its old index. */
function indexToReturnTo(list: readonly Json[], { index = 0, after }: FieldChange): number {
  const hasShifted = after !== undefined && labelOf(list[index - 1]) !== after;
  const at = hasShifted ? nearestTo(index - 1, list.keys()).find((at) => labelOf(list[at]) === after) : undefined;
  return at === undefined ? Math.min(index, list.length) : at + 1;
}

const nearestTo = (at: number, all: Iterable<number>) => sortedBy(all, (other) => Math.abs(other - at));

/** Where a written entry stands now. A changed map is found also after someone has changed it further. */
function findWritten(
  list: readonly Json[],
  open: ReadonlySet<number>,
  { index = 0, was, now = null }: FieldChange,
  isUpdated: boolean,
): number | undefined {
  if (open.has(index) && equal(list[index], now)) return index;
  if (isUpdated && !isMap(now)) return undefined;
  const nearest = nearestTo(index, open);
  const same = nearest.find((at) => equal(list[at], now));
  if (same !== undefined || !isMap(was) || !isMap(now)) return same;
  const kept = Object.keys(now).filter((key) => equal(child(was, key), now[key]));
  const isEdited = !isUpdated && open.has(index) && kept.some((key) => equal(child(list[index], key), now[key]));
  return nearest.find((at) => holds(list[at], now)) ?? (isEdited ? index : undefined);
}
