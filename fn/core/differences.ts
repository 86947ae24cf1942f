import { align } from "./align.ts";
import { entryStep, type Field } from "./field.ts";
import { child, equal, isList, isMap, type Json, keysOfBoth, plain } from "./json.ts";

/** A value that came, went or changed, as plain data. */
export interface Difference {
  readonly field: Field;
  readonly before?: Json;
  readonly after?: Json;
}

/**
 * The smallest differences between two values at `field`. A map or list that is wholly new is one difference,
 * unless `lookInside` asks for its parts.
 */
export function* differences(
  before: Json | undefined,
  after: Json | undefined,
  field: Field,
  lookInside?: (field: Field) => boolean,
): Generator<Difference> {
  if (equal(before, after)) return;
  const opened = (before === undefined || before === null) && lookInside?.(field);
  if (isMap(after) && (isMap(before) || opened)) {
    for (const key of keysOfBoth(before, after)) {
      yield* differences(child(before, key), child(after, key), [...field, key], lookInside);
    }
  } else if (isList(after) && (isList(before) || opened)) {
    for (const step of align(before ?? [], after)) {
      const [old, now] = [before?.[step.before ?? -1], after[step.after ?? -1]];
      if (old === now) continue;
      yield* differences(old, now, [...field, entryStep(step.after ?? step.before ?? 0, now ?? old)], lookInside);
    }
  } else {
    yield { field, before: plain(before), after: plain(after) };
  }
}
