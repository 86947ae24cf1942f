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
import type { Edit } from "../spec/schema/index.ts";
import { operate } from "../transforms/edits/operations.ts";
import { openEmbedded, setThrough } from "../yaml/embedded.ts";
import { dataIn } from "./data-text.ts";
import { patternFor, stepsTo } from "./list-entries.ts";
import { lineChanges } from "./replacements.ts";

export interface PathChange {
  readonly field: readonly Step[];
  /** One of an edit's operations, with its value. */
  readonly operation: Pick<Edit, "set" | "add" | "remove" | "replace">;
  /** The keys that lead to it, if a patch can make the change too: by merging `operation.set` there. */
  readonly keys?: readonly string[];
  /** Whether only a patch can, since it makes maps above the place, or orders a list. */
  readonly needsPatch?: boolean;
  /** Whether the path ends in a key that has a value already, and so is no typo. */
  readonly isAtKnownKey?: boolean;
  /** Where a list both loses and gains entries, the other of those two operations. Neither is right alone. */
  readonly counterpart?: PathChange["operation"];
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
  return [
    {
      field,
      operation: { set: plain(value) },
      keys: isInNewMap || typeof value !== "object" || value === null ? keys : undefined,
      needsPatch: isInNewMap,
    },
  ];
}

/** Marks the changes to a key's own value, which are those whose path has `depth` steps, if it had one `before`. */
function markKnownKey(changes: PathChange[], before: Json | undefined, depth: number): PathChange[] {
  if (before === undefined || before === null) return changes;
  return changes.map((change) => (change.field.length === depth ? { ...change, isAtKnownKey: true } : change));
}

export function changesBetween(before: Json | undefined, after: Json | undefined, walk: Walk): PathChange[] {
  if (isSame(before, after, walk)) return [];
  const isNew = before === undefined || before === null;
  if (isList(before) && isBlank(after, walk) && isBlank([], walk) && before.every((entry) => child(entry, "name")))
    return listChanges(before, [], walk);
  // The keys of a map of labels go one by one, so that a label which upstream adds later stays.
  const isEmptied = isMap(before) && walk.type?.startsWith("{") && isBlank(after, walk);
  if (isEmptied)
    return Object.keys(before).flatMap((key) =>
      changesBetween(before[key], undefined, walkBelow(walk, key, before, undefined)),
    );
  if (after === undefined || isBlank(after, walk)) return setTo(null, walk);
  if (
    isMap(after) &&
    (isMap(before) ||
      (isNew && walk.keys && !isEmpty(after) && Object.keys(after).every((key) => !key.startsWith("$"))))
  ) {
    const changes = keysOfBoth(before, after).flatMap((key) =>
      markKnownKey(
        changesBetween(child(before, key), child(after, key), walkBelow(walk, key, before, after)),
        child(before, key),
        walk.field.length + 1,
      ),
    );
    // A new map may say something by being there, as a selector with no labels does.
    return changes.length > 0 ? changes : setTo(after, walk);
  }
  if (walk.isCoarse || walk.isInNewMap || (isNew && isEmpty(after))) return setTo(after, walk);
  if (isList(after) && (isList(before) || isNew)) return listChanges(asList(before), after, walk);
  const inText = typeof before === "string" && typeof after === "string" ? changesInText(before, after) : undefined;
  return (
    inText?.map(({ field, operation, isAtKnownKey }) => ({
      field: [...walk.field, ...field],
      operation,
      isAtKnownKey,
    })) ?? setTo(after, walk)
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
  const removal = remove.length > 0 ? [{ field, operation: { remove: withMissing([], remove) } }] : [];
  if (remove.length === gone.length && isSame(withMissing(kept, added), after, walk)) {
    const addition = added.length > 0 ? [{ field, operation: { add: added.map((entry) => plain(entry)) } }] : [];
    return [
      ...changed,
      ...removal.map((change) => ({ ...change, counterpart: addition[0]?.operation })),
      ...addition.map((change) => ({ ...change, counterpart: removal[0]?.operation })),
    ];
  }
  const order = remove.length === gone.length ? orderingPatch(kept, added, after, walk) : undefined;
  if (order) return [{ field, operation: { set: order }, keys: walk.keys, needsPatch: true }, ...changed, ...removal];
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
  const keyOf = ({ forEvery }: EntryChange) => canonical([forEvery.field, { ...forEvery.operation }]);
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

/**
 * The changes inside a text: by path if it holds YAML or JSON, else by lines. Undefined if the text is to be restated,
 * as is another file altogether, or one that differs only in comments and layout.
 */
export function changesInText(before: string, after: string): PathChange[] | undefined {
  const [old, now] = [before, after].map(dataIn);
  if (!old && !now) return lineChanges(before, after)?.map((operation) => ({ field: [], operation }));
  const isOtherFile = isMap(old) && !isEmpty(old) && Object.keys(old).every((key) => child(now, key) === undefined);
  const changes = old && now && !isOtherFile ? withNewTypes(changesInData(old, now), old) : [];
  return changes.length > 0 && changes.every(({ field, operation }) => field.length > 0 || !("set" in operation))
    ? changes
    : undefined;
}

/** An edit writes a number or boolean as text where text stands, so such a key is removed and then set. */
function withNewTypes(changes: readonly PathChange[], before: Json): PathChange[] {
  return changes.flatMap((change) => {
    const { field, operation } = change;
    const isTyped = /^(?:number|boolean)$/.test(typeof operation.set);
    const isText = ({ value, stuckAt }: Arrival) => stuckAt === undefined && typeof value === "string";
    const isRetyped = isTyped && typeof field.at(-1) === "string" && follow(before, field, openEmbedded).some(isText);
    return isRetyped ? [{ field, operation: { set: null } }, change] : change;
  });
}

/** Only the program that reads the data knows what an empty value or an order means there, so each counts. */
function changesInData(before: Json | undefined, after: Json | undefined): PathChange[] {
  if (equal(before, after)) return [];
  // An edit cannot set a key to null, but it can set the map that holds it.
  if (isMap(before) && isMap(after) && Object.keys(after).every((key) => after[key] !== null || before[key] === null))
    return keysOfBoth(before, after).flatMap((key) =>
      markKnownKey(changesInData(child(before, key), child(after, key)), child(before, key), 0).map((change) => ({
        ...change,
        field: [key, ...change.field],
      })),
    );
  const changes = changesBetween(before, after, { key: "", isBuiltIn: false, field: [] });
  const isExact = !isMap(after) && equal(changes.reduce<Json | undefined>(applyInText, before), after);
  return isExact ? changes : [{ field: [], operation: { set: plain(after) ?? null } }];
}

function applyInText(text: Json | undefined, { field, operation }: PathChange): Json | undefined {
  const [{ path, value, stuckAt } = { path: [], value: undefined, stuckAt: 0 }] = follow(text, field, openEmbedded);
  const last = field.at(-1);
  const edit = { target: {}, path: "", ...operation };
  if (stuckAt === undefined) return setThrough(text, path, operate(edit, value).value);
  return typeof last === "string" && stuckAt === field.length - 1 && isMap(value)
    ? setThrough(text, [...path, last], operate(edit, undefined).value)
    : undefined;
}
