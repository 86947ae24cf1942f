// Keeps a second run from changing a list that several entries of the config work on.
//
// Each edit leaves its own output alone, but two together may not. If one adds an entry and the next changes it, a
// second run finds the entry lacking and adds it again. If one removes what the next adds, the entry moves to the end.
//
// So the edits are tried out first, to learn whether a list of the input is their own output. It is if they would only
// repeat entries that it has, and then the repeats are dropped afterwards. It also is if they rebuild exactly that list
// from an earlier state of it, and then they start from that state.

import { formatPath } from "../../core/field.ts";
import type { Json, Path } from "../../core/json.ts";
import { equal, getIn, groupBy, isList, setIn } from "../../core/json.ts";
import { mayLeadAlong, parsePath } from "../../core/path.ts";
import type { Context } from "../../engine/context.ts";
import type { Located } from "../../engine/entries.ts";
import { followIn, splitAtText } from "../../engine/follow.ts";
import { findResources } from "../../engine/select.ts";
import type { IdentifyingKeys } from "../../k8s/list-entries.ts";
import { identifyingKeys, isSameEntry } from "../../k8s/list-entries.ts";
import { typeAt } from "../../k8s/types.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Edit } from "../../spec/schema.ts";
import type { Write } from "../../yaml/embedded.ts";
import { getThrough, setThrough } from "../../yaml/embedded.ts";
import type { ParsedEdit } from "./plan.ts";
import { planEdit } from "./plan.ts";
import type { Sequence } from "./sequences.ts";
import { linesOf, sequenceOf } from "./sequences.ts";

/**
 * How many lengths of one list are tried. More than one is needed only for added entries that the vendor ships too, or
 * that a later edit removes. The limit keeps the cost in step with the number of edits.
 */
const MAX_TRIALS = 16;

/** Above this many lists in one resource, trying the edits for each would cost the square of its size. */
const MAX_LISTS = 64;

/** A list or text in a resource, and the edits that may change it. */
interface EditedList {
  readonly resource: Resource;
  readonly path: Path;
  readonly edits: readonly ParsedEdit[];
  /** Its value in the input, and its value after the steps that come before the edits. */
  readonly given: Json;
  readonly current: Json;
  /** What the edits make of it if it starts as `start`; undefined if one of them is refused. */
  outcomeFrom(start: Json): Json | undefined;
}

/** Calls `applyEdits`, and sees to it that each list which these edits have made in an earlier run comes out the same. */
export function keepOwnOutput(context: Context, edits: readonly Located<Edit>[], applyEdits: () => void): void {
  const targeted = edits.flatMap((located) => {
    const edit = { ...located, steps: parsePath(located.entry.path) ?? [] };
    return findResources(context, edit.entry.target).map((resource) => ({ resource, edit }));
  });
  const write = ({ resource, path, edits: [first] }: EditedList, value: Json) =>
    context.set(resource, ...writeOf(resource, path, value), first?.cause ?? []);
  const repeating: { list: EditedList; outcome: Json | undefined }[] = [];
  for (const [resource, pairs] of groupBy(targeted, (pair) => pair.resource)) {
    for (const list of editedLists(
      context,
      resource,
      pairs.map(({ edit }) => edit),
    )) {
      const outcome = list.outcomeFrom(list.current);
      if (equal(outcome, list.given)) continue;
      if (onlyRepeats(list, outcome)) {
        repeating.push({ list, outcome });
        continue;
      }
      const start = earlierStates(list).find((state) => equal(list.outcomeFrom(state), list.given));
      if (start !== undefined) write(list, start);
    }
  }
  applyEdits();
  for (const { list, outcome } of repeating)
    if (equal(valueAt(list.resource, list.path), outcome)) write(list, list.given);
}

/** The lists that an edit adds to, and those on an edit's path that an earlier step of this run may have added to. */
function* editedLists(context: Context, resource: Resource, edits: readonly ParsedEdit[]): Generator<EditedList> {
  const isChanged = context.journal.causesIn(resource).length > 0;
  if (!isChanged && (edits.length < 2 || !edits.some(({ entry }) => entry.add))) return;
  const input = context.journal.given(resource);
  if (!input) return;
  const paths = new Map<string, Path>();
  for (const { entry, steps } of edits.filter(({ entry }) => isChanged || entry.add)) {
    for (const { path } of followIn(resource, steps)) {
      const { outer } = splitAtText(resource, path);
      const above = isChanged ? outer.map((_, depth) => outer.slice(0, depth + 1)) : [];
      const grown = above.filter((list) => lengthAt(resource, list) > lengthAt(input, list));
      for (const list of entry.add ? [...grown, path] : grown) paths.set(JSON.stringify(list), list);
    }
  }
  for (const path of [...paths.values()].slice(0, MAX_LISTS)) {
    const [given, current] = [valueAt(input, path), valueAt(resource, path)];
    const own = edits.filter(({ steps }) => mayLeadAlong(steps, path));
    if (given === undefined || current === undefined || (own.length < 2 && equal(given, current))) continue;
    yield {
      resource,
      path,
      edits: own,
      given,
      current,
      outcomeFrom: (start) => tryEdits(context, own, resource, path, start),
    };
  }
}

/** The value as the list's own kind of sequence: entries, words, lines or documents. */
function asSequence({ path, edits }: EditedList, value: Json | undefined): Sequence | undefined {
  return sequenceOf({ target: {}, path: formatPath(path), add: addedBy(edits) }, value);
}

function addedBy(edits: readonly ParsedEdit[]): Json[] {
  return edits.flatMap(({ entry }) => entry.add ?? []);
}

/** Whether all that this run adds to the list, by an edit or by `pod`, is edited into entries that the input has. */
function onlyRepeats(list: EditedList, outcome: Json | undefined): boolean {
  const [given, current, edited] = [list.given, list.current, outcome].map((value) => asSequence(list, value));
  if (!given || !current || !edited || edited.end <= given.end) return false;
  const extra = edited.entries.slice(given.end, edited.end);
  const unedited = asSequence(list, current.with(addedBy(list.edits)))?.entries.slice(given.end) ?? [];
  // A repeat that no edit has changed was asked for, as in `-v -v`.
  if (extra.every((entry) => unedited.some((added) => equal(added, entry)))) return false;
  return (
    equal(edited.entries.toSpliced(given.end, extra.length), given.entries) && equal(given.with(extra), list.given)
  );
}

/** What the list may have been before an earlier run: with the added entries as they are written, or without them. */
function earlierStates(list: EditedList): Json[] {
  const { resource, path, current } = list;
  const sequence = asSequence(list, current);
  const added = addedBy(list.edits);
  if (!sequence || added.length === 0) return [];
  const keys = identifyingKeys(typeAt(resource, path.slice(0, -1)), String(path.at(-1)));
  const states: Json[] = keys.length > 0 ? [withEntriesAsAdded(sequence.entries, added, keys)] : [];
  const most = Math.min(sequence.end, (sequence.noun === "line" ? added.flatMap(linesOf) : added).length);
  for (let count = Math.max(1, most - MAX_TRIALS + 1); count <= most; count++)
    states.push(sequence.without(new Set(Array.from({ length: count }, (_, back) => sequence.end - 1 - back))));
  return states;
}

function withEntriesAsAdded(entries: readonly Json[], added: readonly Json[], keys: IdentifyingKeys): Json[] {
  return entries.map((entry) => added.find((candidate) => isSameEntry(entry, candidate, keys)) ?? entry);
}

function tryEdits(
  context: Context,
  edits: readonly ParsedEdit[],
  resource: Resource,
  path: Path,
  start: Json,
): Json | undefined {
  const fields = new Map<string | number | undefined, Json | undefined>();
  const get = (at: Path) => (fields.has(at[0]) ? getIn(fields.get(at[0]), at.slice(1)) : resource.get(at));
  const set = ([at, value]: Write) => fields.set(at[0], setIn(get(at.slice(0, 1)), at.slice(1), value));
  const trial: Resource = {
    ref: resource.ref,
    get,
    keys: () => resource.keys(),
    mayMention: (key, pattern) => fields.has(key) || resource.mayMention(key, pattern),
    spelling: (at) => resource.spelling(at),
    locate: (at) => resource.locate(at),
  };
  set(writeOf(resource, path, start));
  for (const edit of edits) {
    const { writes, refusals } = planEdit(context, edit, trial);
    if (refusals.size > 0) return undefined;
    writes.forEach(set);
  }
  return valueAt(trial, path);
}

function lengthAt(resource: Resource, path: Path): number {
  const value = resource.get(path);
  return isList(value) ? value.length : 0;
}

function valueAt(resource: Resource, path: Path): Json | undefined {
  return getThrough(resource.get(path.slice(0, 1)), path.slice(1));
}

/** The write to a field of the resource that sets a value at a path, which may go on into that field's text. */
function writeOf(resource: Resource, path: Path, value: Json): Write {
  const { outer, inner } = splitAtText(resource, path);
  return [outer, setThrough(resource.get(outer), inner, value)];
}
