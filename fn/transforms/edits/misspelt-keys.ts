// The last step of a path may be absent, so a typo in it makes a new key. This finds the typos that no type can.

import { isMap } from "../../core/json.ts";
import type { Step } from "../../core/path.ts";
import { isTypo } from "../../core/suggest.ts";
import { followIn, splitAtText } from "../../engine/select/follow.ts";
import type { Bundle } from "../../k8s/bundle.ts";
import { isSecret } from "../../k8s/kinds.ts";
import { isModel, isOpen, typeBelow } from "../../k8s/types/index.ts";
import type { Resource } from "../../kio/resource.ts";

/** The key that the last step probably means. There is none if any target has the key as it is written. */
export function keyMeant(targets: readonly Resource[], steps: readonly Step[], bundle: Bundle) {
  const last = steps.at(-1);
  if (typeof last !== "string") return undefined;
  const arrivals = targets.flatMap((resource) =>
    followIn(resource, steps).map((arrival) => ({ resource, ...arrival })),
  );
  if (arrivals.some(({ stuckAt }) => stuckAt === undefined)) return undefined;
  for (const { resource, path, value, stuckAt } of arrivals) {
    if (stuckAt !== steps.length - 1 || !isMap(value)) continue;
    const type = bundle.typeAt(resource, path);
    if (type && isModel(type) && (!isOpen(type) || typeBelow(type, last))) continue;
    if (isSecret(resource) && splitAtText(resource, [...path, last]).inner.length > 0) continue;
    const meant = Object.keys(value).find((key) => isTypo(key, last));
    if (meant) return { resource, written: last, meant };
  }
  return undefined;
}
