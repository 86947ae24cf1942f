// The differences between two values as operations at paths. This can express any difference.

import { isPlainName } from "../core/field.ts";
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
import { isJsonText, openEmbedded, setThrough } from "../yaml/embedded.ts";
import { patternFor, stepsTo } from "./list-entries.ts";
import { lineChanges, type Operation, operated } from "./replacements.ts";

export interface PathChange {
  readonly field: readonly Step[];
  /** The operations of edits, in order. Where there are two, such as `remove` and `add`, neither is right alone. */
  readonly operations: readonly Operation[];
  /** The keys that lead to it, if a patch can make the change too: by merging the value of `set` there. */
  readonly keys?: readonly string[];
  /** Whether only a patch can, since it makes maps above the place, or orders a list. */
  readonly needsPatch?: boolean;
}

export interface Walk extends Position {
  readonly field: readonly Step[];
  /** Undefined below a list or inside text, and where no patch may be used. */
  readonly keys?: readonly string[];
  readonly type?: string;
  readonly mergeKey?: string;
  readonly isInNewMap?: boolean;
  /** Whether a list or a text that differs is restated whole. */
  readonly isCoarse?: boolean;
}

function walkBelow(walk: Walk, key: string, before: Json | undefined, after: Json | undefined): Walk {
  return {
    ...walk,
    ...positionBelow(walk, key, after),
    field: [...walk.field, key],
    keys:
      key.startsWith("$") || patchStrategyOf(walk.type, key) === REPLACE ? undefined : walk.keys && [...walk.keys, key],
    type: typeBelow(walk.type, key),
    mergeKey: patchStrategyOf(walk.type, key),
    // An edit makes a missing map only where a Kubernetes type names it. In a custom resource, that takes a patch.
    isInNewMap: !isMap(before) || (!walk.type && walk.keys !== undefined && (child(before, key) ?? null) === null),
  };
}

function setTo(value: Json, { field, keys, isInNewMap }: Walk): PathChange[] {
  // A patch would merge a list or a map with the one that is there.
  const isPatchable = isInNewMap || typeof value !== "object" || value === null;
  return [{ field, operations: [{ set: plain(value) }], keys: isPatchable ? keys : undefined, needsPatch: isInNewMap }];
}

export function changesBetween(before: Json | undefined, after: Json | undefined, walk: Walk): PathChange[] {
  if (isSame(before, after, walk)) return [];
  const isNew = before === undefined || before === null;
  if (isList(before) && isBlank(after, walk) && isBlank([], walk) && before.every((entry) => child(entry, "name")))
    return listChanges(before, [], walk);
  const inKeys = (keys: readonly string[], map: Json | undefined) =>
    keys.flatMap((key) => changesBetween(child(before, key), child(map, key), walkBelow(walk, key, before, map)));
  // The keys of a map of labels go one by one, so that a label which upstream adds later stays.
  if (isMap(before) && walk.type?.startsWith("{") && isBlank(after, walk))
    return inKeys(Object.keys(before), undefined);
  if (after === undefined || isBlank(after, walk)) return setTo(null, walk);
  const isNewMap = isNew && walk.keys && isMap(after) && Object.keys(after).every((key) => !key.startsWith("$"));
  if (isNewMap || (isMap(before) && isMap(after))) {
    const changes = inKeys(keysOfBoth(before, after), after);
    // A new map may say something by being there, as a selector with no labels does.
    return changes.length > 0 ? changes : setTo(after, walk);
  }
  if (walk.isCoarse || walk.isInNewMap || (isNew && isEmpty(after))) return setTo(after, walk);
  if (isList(after) && (isList(before) || isNew)) return listChanges(asList(before), after, walk);
  const inText = typeof before === "string" && typeof after === "string" ? changesInText(before, after) : undefined;
  return (
    inText?.map(({ field, operations }) => ({ field: [...walk.field, ...field], operations })) ?? setTo(after, walk)
  );
}

function listChanges(before: readonly Json[], after: readonly Json[], walk: Walk): PathChange[] {
  const { field } = walk;
  const { pairs, gone, added } = pairEntries(before, after, walk);
  // `add` appends, so a new program would stand behind whatever the next release adds to the old one's line.
  const keepsNothing = pairs.length === 0 && gone.length > 0 && added.length > 0;
  if (keepsNothing && !isUnordered(walk) && [...before, ...after].every((entry) => typeof entry !== "object"))
    return setTo(after, walk);
  const inner = (...steps: Step[]): Walk => ({
    key: "",
    isBuiltIn: walk.isBuiltIn,
    isLiteral: walk.isLiteral,
    field: [...field, ...steps],
    type: typeBelow(walk.type, 0),
  });
  const kept = pairs.map(([, now]) => now);
  const inEach = pairs.map(([old, now]) => {
    const steps = isSame(old, now, inner()) ? undefined : stepsTo(old, now, before, after);
    return (steps ? changesBetween(old, now, inner(...steps)) : []).map((change) => ({
      change,
      forEvery: { ...change, field: change.field.toSpliced(field.length, steps?.length ?? 0, EVERY) },
    }));
  });
  const changed = gone.length === 0 ? withWildcard(inEach) : inEach.flat().map(({ change }) => change);
  const patterns = gone.map((entry) => patternFor(entry, after) ?? patternFor(entry, kept));
  const remove = patterns.flatMap((pattern) => (pattern === undefined ? [] : [plain(pattern)]));
  const removal = remove.length > 0 ? [{ remove: withMissing([], remove) }] : [];
  const inList = (operations: Operation[]) => (operations.length > 0 ? [{ field, operations }] : []);
  if (remove.length === gone.length && isSame(withMissing(kept, added), after, walk))
    return [...changed, ...inList([...removal, ...(added.length > 0 ? [{ add: plain(added) }] : [])])];
  const order = remove.length === gone.length ? orderingPatch(kept, added, after, walk) : undefined;
  if (order)
    return [{ field, operations: [{ set: order }], keys: walk.keys, needsPatch: true }, ...changed, ...inList(removal)];
  if (before.length !== after.length || [...before, ...after].some((entry) => typeof entry === "object"))
    return setTo(after, walk);
  // Both lists hold as many scalars, so each is set in place: by its text if that is short and unique, else by index.
  return before.flatMap((word, index) => {
    const isUsableAsKey =
      /^[^\n]{1,80}$/.test(String(word)) &&
      isPlainName(String(word)) &&
      [...before, ...after].filter((other) => other === word).length === 1;
    return changesBetween(word, after[index], inner(isUsableAsKey ? { name: String(word) } : index));
  });
}

/** A change inside one entry of a list, and the same for `[*]`. */
type EntryChange = { readonly change: PathChange; readonly forEvery: PathChange };

/** A change that every entry of a list has is written once. */
function withWildcard(inEach: readonly EntryChange[][]): PathChange[] {
  const keyOf = ({ forEvery }: EntryChange) => canonical([forEvery.field, forEvery.operations]);
  const counts = groupBy(inEach.flat(), keyOf);
  const isCommon = (found: EntryChange) => inEach.length > 1 && counts.get(keyOf(found))?.length === inEach.length;
  return [
    ...inEach.flat().flatMap((found) => (isCommon(found) ? [] : found.change)),
    ...(inEach[0] ?? []).filter(isCommon).map(({ forEvery }) => forEvery),
  ];
}

/** A patch puts the entries that it names first, in its own order. Those that are there need only their key. */
function orderingPatch(
  kept: readonly Json[],
  added: readonly Json[],
  after: readonly Json[],
  { keys, mergeKey }: Walk,
): Json[] | undefined {
  if (!keys || mergeKey !== "name" || !hasUniqueNames(after)) return undefined;
  const isInOrder = equal(
    kept,
    after.filter((entry) => !added.includes(entry)),
  );
  const listed = isInOrder ? after.slice(0, after.findLastIndex((entry) => added.includes(entry)) + 1) : after;
  return listed.map((entry) => (added.includes(entry) ? plain(entry) : { name: child(entry, "name") ?? null }));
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
      changesInData(child(before, key), child(after, key)).map((change) => ({
        ...change,
        field: [key, ...change.field],
      })),
    );
  const changes = changesBetween(before, after, { key: "", isBuiltIn: false, field: [] });
  const isExact = !isMap(after) && equal(changes.reduce<Json | undefined>(applyInText, before), after);
  return isExact ? changes : [{ field: [], operations: [{ set: plain(after) ?? null }] }];
}

function applyInText(text: Json | undefined, { field, operations }: PathChange): Json | undefined {
  const [{ path, value, stuckAt } = { path: [], value: undefined, stuckAt: 0 }] = follow(text, field, openEmbedded);
  const last = field.at(-1);
  if (stuckAt === undefined) return setThrough(text, path, operations.reduce(operated, value));
  const isNewKey = typeof last === "string" && stuckAt === field.length - 1 && isMap(value);
  return isNewKey ? setThrough(text, [...path, last], operations.reduce(operated, undefined)) : undefined;
}
