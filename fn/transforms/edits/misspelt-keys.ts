// The last step of a path may be absent, so a slip in it makes a new key. This finds the slips that no type can.

import { isMap } from "../../core/json.ts";
import type { Step } from "../../core/path.ts";
import { followIn, splitAtText } from "../../engine/follow.ts";
import { isSecret } from "../../k8s/kinds.ts";
import { isModel, typeAt } from "../../k8s/types.ts";
import type { Resource } from "../../kio/resource.ts";

/**
 * Whether two keys differ by swapped neighbours, a doubled letter, or a letter lost inside a word. Keys that are meant
 * to differ mostly do so in other ways: `zone-a` and `zone-b`, `node1` and `node11`, `host` and `hosts`.
 */
function isSlip(a: string, b: string): boolean {
  const [short, long] = a.length < b.length ? [a, b] : [b, a];
  if (long.length < 4 || long.length - short.length > 1) return false;
  let at = 0;
  while (at < short.length && short[at] === long[at]) at++;
  const [previous, letter, next] = [long.charAt(at - 1), long.charAt(at), long.charAt(at + 1)];
  if (short.length === long.length)
    return /^[a-z]{2}$/i.test(letter + next) && short.slice(at) === next + letter + long.slice(at + 2);
  const isInWord = /^[a-z]{3}$/i.test(previous + letter + (letter === previous ? letter : next));
  return isInWord && short.slice(at) === long.slice(at + 1);
}

/** The key that the last step probably means. There is none if any target has the key as it is written. */
export function keyMeant(targets: readonly Resource[], steps: readonly Step[]) {
  const last = steps.at(-1);
  if (last?.type !== "key") return undefined;
  const arrivals = targets.flatMap((resource) =>
    followIn(resource, steps).map((arrival) => ({ resource, ...arrival })),
  );
  if (arrivals.some(({ stuckAt }) => stuckAt === undefined)) return undefined;
  for (const { resource, path, value, stuckAt } of arrivals) {
    if (stuckAt !== steps.length - 1 || !isMap(value) || isModel(typeAt(resource, path))) continue;
    if (isSecret(resource) && splitAtText(resource, [...path, last.key]).inner.length > 0) continue;
    const meant = Object.keys(value).find((key) => isSlip(key, last.key));
    if (meant) return { resource, written: last.key, meant };
  }
  return undefined;
}
