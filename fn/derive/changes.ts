// The differences between two values as operations at paths. This can express any difference.

import type { Json } from "../core/json.ts";
import {
  asList,
  canonical,
  child,
  equal,
  groupBy,
  isEmpty,
  isList,
  isMap,
  keysOfBoth,
  plain,
  withMissing,
} from "../core/json.ts";
import { hasUniqueNames } from "../core/list-entries.ts";
import { type Arrival, EVERY, follow, type Step } from "../core/path.ts";
import { patchStrategyOf, REPLACE } from "../k8s/merge/list-entries.ts";
import { typeBelow } from "../k8s/types/index.ts";
import { isBlank, isSame, isUnordered, type Position, positionBelow } from "../pairing/meaning.ts";
import { pairEntries } from "../pairing/pair-entries.ts";
import { openEmbedded, setThrough } from "../yaml/embedded.ts";
import { isJsonText } from "../yaml/read/parse.ts";
import { patternFor, stepsTo, stepToWord } from "./list-entries.ts";
import { lineChanges, type Operation, operated } from "./replacements.ts";

export interface PathChange {
  readonly field: readonly Step[];
  /** The operations of edits, in order. Where there are two, such as `remove` and `add`, neither is right alone. */
  readonly operations: readonly Operation[];
  /** Whether a patch can make the change too, by merging the value of `set`. Then `field` is of keys alone. */
  readonly isMergeable?: boolean;
  /** Whether only a patch can, since it makes maps above the place, or orders a list. */
  readonly needsPatch?: boolean;
}

interface Walk extends Position {
  /** False below a list or inside text, and where no patch may be used. */
  readonly mayPatch?: boolean;
  readonly type?: string;
  readonly mergeKey?: string;
  readonly isInNewMap?: boolean;
  /** Whether a list or a text that differs is restated whole. */
  readonly isCoarse?: boolean;
}

function walkBelow(walk: Walk, key: string, before: Json | undefined, after: Json | undefined): Walk {
  const mergeKey = patchStrategyOf(walk.type, key);
  return {
    ...positionBelow(walk, key, after),
    mayPatch: walk.mayPatch && !key.startsWith("$") && mergeKey !== REPLACE,
    type: typeBelow(walk.type, key),
    mergeKey,
    // An edit makes a missing map only where a Kubernetes type names it. In a custom resource, that takes a patch.
    isInNewMap: !isMap(before) || (!walk.type && walk.mayPatch && (child(before, key) ?? null) === null),
    isCoarse: walk.isCoarse,
  };
}

function under(steps: readonly Step[], changes: readonly PathChange[]): PathChange[] {
  return changes.map((change) => ({ ...change, field: [...steps, ...change.field] }));
}

function setTo(value: Json, { mayPatch, isInNewMap }: Partial<Walk> = {}): PathChange[] {
  // A patch would merge a list or a map with the one that is there.
  const isMergeable = mayPatch && (isInNewMap || typeof value !== "object" || value === null);
  return [{ field: [], operations: [{ set: plain(value) }], isMergeable, needsPatch: isInNewMap }];
}

export function changesBetween(before: Json | undefined, after: Json | undefined, walk: Walk): PathChange[] {
  if (isSame(before, after, walk)) return [];
  const isNew = before === undefined || before === null;
  if (isList(before) && isBlank(after, walk) && isBlank([], walk) && before.every((entry) => child(entry, "name")))
    return listChanges(before, [], walk);
  const inKeys = (keys: readonly string[], map: Json | undefined) =>
    keys.flatMap((key) =>
      under([key], changesBetween(child(before, key), child(map, key), walkBelow(walk, key, before, map))),
    );
  // The keys of a map of labels go one by one, so that a label which upstream adds later stays.
  if (isMap(before) && walk.type?.startsWith("{") && isBlank(after, walk))
    return inKeys(Object.keys(before), undefined);
  if (after === undefined || isBlank(after, walk)) return setTo(null, walk);
  const isNewMap = isNew && walk.mayPatch && isMap(after) && Object.keys(after).every((key) => !key.startsWith("$"));
  if (isNewMap || (isMap(before) && isMap(after))) {
    const changes = inKeys(keysOfBoth(before, after), after);
    // A new map may say something by being there, as a selector with no labels does.
    return changes.length > 0 ? changes : setTo(after, walk);
  }
  if (walk.isCoarse || walk.isInNewMap || (isNew && isEmpty(after))) return setTo(after, walk);
  if (isList(after) && (isList(before) || isNew)) return listChanges(asList(before), after, walk);
  const inText = typeof before === "string" && typeof after === "string" ? changesInText(before, after) : undefined;
  return inText ?? setTo(after, walk);
}

function listChanges(before: readonly Json[], after: readonly Json[], walk: Walk): PathChange[] {
  const { pairs, gone, added } = pairEntries(before, after, walk);
  const areScalars = [...before, ...after].every((entry) => typeof entry !== "object");
  // `add` appends, so a new program would stand behind whatever the next release adds to the old one's line.
  const keepsNothing = pairs.length === 0 && gone.length > 0 && added.length > 0;
  if (keepsNothing && areScalars && !isUnordered(walk)) return setTo(after, walk);
  const inner = { key: "", isBuiltIn: walk.isBuiltIn, isLiteral: walk.isLiteral, type: typeBelow(walk.type, 0) };
  const inEach = pairs.map(([old, now]) => ({ old, now, changes: changesBetween(old, now, inner) }));
  // A change that every entry has is written once.
  const all = inEach.flatMap(({ changes }) => changes);
  const alike = groupBy(all, idOf);
  const isCommon = (change: PathChange) =>
    gone.length === 0 && pairs.length > 1 && alike.get(idOf(change))?.length === pairs.length;
  const own = inEach.flatMap(({ old, now, changes }) => {
    const uncommon = changes.filter((change) => !isCommon(change));
    return uncommon.length > 0 ? under(stepsTo(old, now, before, after), uncommon) : [];
  });
  const changed = [...own, ...under([EVERY], inEach[0]?.changes.filter(isCommon) ?? [])];

  const kept = pairs.map(([, now]) => now);
  const patterns = gone.map((entry) => plain(patternFor(entry, after) ?? patternFor(entry, kept)));
  if (patterns.every((pattern) => pattern !== undefined)) {
    const removal = gone.length > 0 ? [{ remove: withMissing([], patterns) }] : [];
    const addition = added.length > 0 ? [{ add: plain(added) }] : [];
    const inList = (operations: Operation[]) => (operations.length > 0 ? [{ field: [], operations }] : []);
    if (isSame(withMissing(kept, added), after, walk)) return [...changed, ...inList([...removal, ...addition])];
    if (walk.mayPatch && walk.mergeKey === "name" && hasUniqueNames(after))
      return [orderingPatch(kept, added, after), ...changed, ...inList(removal)];
  }
  if (before.length !== after.length || !areScalars) return setTo(after, walk);
  // Both lists hold as many scalars, so each is set in place.
  return before.flatMap((word, index) =>
    under([stepToWord(index, before, after)], changesBetween(word, after[index], inner)),
  );
}

/** Equal for two changes that do the same. */
export function idOf({ field, operations, isMergeable = false }: PathChange): string {
  return canonical([field, operations, isMergeable]);
}

/** A patch puts the entries that it names first, in its own order. Those that are there need only their key. */
function orderingPatch(kept: readonly Json[], added: readonly Json[], after: readonly Json[]): PathChange {
  const isAdded = (entry: Json) => added.includes(entry);
  const isInOrder = after.filter((entry) => !isAdded(entry)).every((entry, index) => equal(entry, kept[index]));
  const listed = isInOrder ? after.slice(0, after.findLastIndex(isAdded) + 1) : after;
  const set = listed.map((entry) => (isAdded(entry) ? plain(entry) : { name: child(entry, "name") ?? null }));
  return { field: [], operations: [{ set }], isMergeable: true, needsPatch: true };
}

/** The map or list in a text. A script or a sentence may parse as a map by chance, and then has blanks in its keys. */
export function dataIn(text: string): Json | undefined {
  if (!/\n|^\s*[[{]/.test(text) || text.startsWith("#!")) return undefined;
  const data = openEmbedded(text);
  const isProse = isMap(data) && !isJsonText(text) && Object.keys(data).some((key) => /\s/.test(key));
  return isProse ? undefined : data;
}

/**
 * The changes inside a text: by path if it holds YAML or JSON, else by lines. Undefined if the text is to be restated,
 * as is another file altogether, or one that differs only in comments and layout.
 */
export function changesInText(before: string, after: string): PathChange[] | undefined {
  const [old, now] = [before, after].map(dataIn);
  if (!old && !now) return lineChanges(before, after)?.map((operation) => ({ field: [], operations: [operation] }));
  const isOtherFile = isMap(old) && !isEmpty(old) && Object.keys(old).every((key) => child(now, key) === undefined);
  const changes = old && now && !isOtherFile ? changesInData(old, now) : [];
  const isRestated = changes.some(({ field, operations }) => field.length === 0 && operations[0]?.set !== undefined);
  return changes.length === 0 || isRestated ? undefined : changes.map((change) => withNewType(change, old));
}

/** An edit writes a number or boolean as text where text stands, so such a key is removed and then set. */
function withNewType({ field, operations }: PathChange, before: Json | undefined): PathChange {
  const isTyped = /^(?:number|boolean)$/.test(typeof operations[0]?.set);
  const isText = ({ value, stuckAt }: Arrival) => stuckAt === undefined && typeof value === "string";
  const isRetyped = isTyped && typeof field.at(-1) === "string" && follow(before, field, openEmbedded).some(isText);
  return { field, operations: isRetyped ? [{ set: null }, ...operations] : operations };
}

/** Only the program that reads the data knows what an empty value or an order means there, so each counts. */
function changesInData(before: Json | undefined, after: Json | undefined): PathChange[] {
  if (equal(before, after)) return [];
  // An edit cannot set a key to null, but it can set the map that holds it.
  if (isMap(before) && isMap(after) && Object.keys(after).every((key) => after[key] !== null || before[key] === null))
    return keysOfBoth(before, after).flatMap((key) =>
      under([key], changesInData(child(before, key), child(after, key))),
    );
  const changes = changesBetween(before, after, { key: "", isBuiltIn: false });
  const isExact = !isMap(after) && equal(changes.reduce<Json | undefined>(applyInText, before), after);
  return isExact ? changes : setTo(after ?? null);
}

function applyInText(text: Json | undefined, { field, operations }: PathChange): Json | undefined {
  const [{ path, value, stuckAt } = { path: [], value: undefined, stuckAt: 0 }] = follow(text, field, openEmbedded);
  const last = field.at(-1);
  if (stuckAt === undefined) return setThrough(text, path, operations.reduce(operated, value));
  const isNewKey = typeof last === "string" && stuckAt === field.length - 1 && isMap(value);
  return isNewKey ? setThrough(text, [...path, last], operations.reduce(operated, undefined)) : undefined;
}
