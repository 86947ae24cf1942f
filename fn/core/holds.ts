import { child, equal, isList, isMap, type Json } from "./json.ts";

/**
 * Whether a value has all that `part` says. A map may have further keys, and a null in `part` stands for an absent key.
 * A list must be equal, so that a pattern for `[get]` does not pick `[get, delete]`. With `lists: "among"`, it may have
 * further entries, in any order.
 */
export function holds(value: Json | undefined, part: Json, lists: "equal" | "among" = "equal"): boolean {
  if (isMap(part))
    return isMap(value) && Object.entries(part).every(([key, field]) => holds(child(value, key) ?? null, field, lists));
  if (lists === "among" && isList(part))
    return isList(value) && part.every((wanted) => value.some((entry) => holds(entry, wanted, lists)));
  return equal(value, part);
}
