// Keeps a second run from changing a list that several entries of the config work on.
//
// Each edit leaves its own output alone, but two together may not. If one adds an entry and the next changes it, a
// second run finds the entry lacking and adds it again. If one removes what the next adds, the entry moves to the end.
//
// So the edits are tried out first. If they would change a list of the input, and yet would rebuild exactly that list
// from its first entries, then the list is their own output. Its last entries are taken off, and the edits put them back.

import type { Json, Path } from "../../core/json.ts";
import { equal, getIn, groupBy, isList, setIn } from "../../core/json.ts";
import { mayLeadAlong, parsePath } from "../../core/path.ts";
import type { Context } from "../../engine/context.ts";
import type { Located } from "../../engine/entries.ts";
import { followIn, splitAtText } from "../../engine/follow.ts";
import { findResources } from "../../engine/select.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Edit } from "../../spec/schema.ts";
import type { Write } from "../../yaml/embedded.ts";
import { getThrough, setThrough } from "../../yaml/embedded.ts";
import type { ParsedEdit } from "./plan.ts";
import { planEdit } from "./plan.ts";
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
  readonly path: Path;
  readonly edits: readonly ParsedEdit[];
  /** Its value in the input, and its value after the steps that come before the edits. */
  readonly given: Json;
  readonly current: Json;
  /** What the edits make of it if it starts as `start`; undefined if one of them is refused. */
  outcomeFrom(start: Json): Json | undefined;
}

export function rewindOwnOutput(context: Context, edits: readonly Located<Edit>[]): void {
  const targeted = edits.flatMap((located) => {
    const edit = { ...located, steps: parsePath(located.entry.path) ?? [] };
    return findResources(context, edit.entry.target).map((resource) => ({ resource, edit }));
  });
  for (const [resource, pairs] of groupBy(targeted, (pair) => pair.resource)) {
    for (const list of editedLists(
      context,
      resource,
      pairs.map(({ edit }) => edit),
    )) {
      const start = startOfEarlierRun(list);
      if (start !== undefined)
        context.set(resource, ...writeOf(resource, list.path, start), list.edits[0]?.cause ?? []);
    }
  }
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
    yield { path, edits: own, given, current, outcomeFrom: (start) => tryEdits(context, own, resource, path, start) };
  }
}

/** What the list must start as for the edits to give the input again; undefined if it is not their output, or needs no help. */
function startOfEarlierRun(list: EditedList): Json | undefined {
  const { edits, given, current, outcomeFrom } = list;
  const outcome = outcomeFrom(current);
  if (equal(outcome, given)) return undefined;
  const start = isAddedAgain(list, outcome) ? given : current;
  if (start !== current && equal(outcomeFrom(start), given)) return start;

  const adding = edits.filter(({ entry }) => entry.add);
  const sequence = adding[0] && sequenceOf(adding[0].entry, start);
  if (!sequence) return undefined;
  const added = adding.flatMap(({ entry }) => entry.add ?? []);
  const most = Math.min(sequence.end, (sequence.noun === "line" ? added.flatMap(linesOf) : added).length);
  for (let count = Math.max(1, most - MAX_TRIALS + 1); count <= most; count++) {
    const shortened = sequence.without(new Set(Array.from({ length: count }, (_, back) => sequence.end - 1 - back)));
    if (equal(outcomeFrom(shortened), given)) return shortened;
  }
  return undefined;
}

/** Whether an earlier step, such as `pod`, has appended entries that the edits turn into ones that the input has. */
function isAddedAgain({ edits: [edit], given, current }: EditedList, outcome: Json | undefined): boolean {
  if (!edit || !isList(given) || !isList(current) || !isList(outcome)) return false;
  const [appended, edited] = [current.slice(given.length), outcome.slice(given.length)];
  if (edited.length < appended.length || equal(appended, edited) || !equal(current.slice(0, given.length), given))
    return false;
  return appended.length > 0 && equal(sequenceOf({ ...edit.entry, add: edited }, given)?.with(edited), given);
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
    const { writes, refusals } = planEdit(context.config, edit, trial);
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
