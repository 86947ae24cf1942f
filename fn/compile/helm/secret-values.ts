// Keeps what a chart makes of secret values out of the patches, which go to Git with the HelmRelease.

import { formatPath } from "../../core/field.ts";
import { equal, isList, isMap, type Json, mapValues } from "../../core/json.ts";
import type { Result } from "../../core/result.ts";
import type { Plan } from "../plan.ts";
import { guardsHoldingFor, type RenderPairs, type SecondRun, valueAt, withSecondWrites } from "./renderings.ts";

export interface StandIns {
  /** Each resource, as it is rendered with other values in place of the secret ones. */
  readonly pairs: RenderPairs;
  /** Hides the copies of those values for which the chart takes no other. */
  hideUnvaried(text: string): string;
}

/** The plan less each guard that depends on a secret value, with a `secret-in-file` for each write that does. */
export function withoutSecretValues(
  plan: Plan,
  run: SecondRun,
  { hideUnvaried }: StandIns,
): { plan: Plan; results: Result[] } {
  function hidden(value: Json): Json {
    if (isList(value)) return value.map(hidden);
    if (isMap(value)) return mapValues(value, hidden);
    return hideUnvaried(String(value)) === String(value) ? value : [];
  }
  const message =
    "this patch depends on a value of --values, which it would put into the HelmRelease; set the field through the chart's values, and leave it out of the config";
  const results: Result[] = [];
  const changed = withSecondWrites(plan, run).map(({ step, second, others }) => {
    const leaks = step.writes.filter(
      ({ path, value = null }) =>
        !equal(hidden(value), value) ||
        !others.some((other) => equal(other.path, path) && equal(other.value ?? null, value)),
    );
    for (const { field, causes } of leaks) {
      const place = { resourceRef: step.before.ref, field: formatPath(field), cause: causes[0] };
      results.push({ severity: "warning", level: "hazard", code: "secret-in-file", message, ...place });
    }
    // If the user accepts such a write, its guard must stay, or the patch would undo a later change of the value.
    const guards = step.guards.flatMap((guard) =>
      leaks.some(({ op, path }) => op === "replace" && equal(path, guard.path))
        ? [guard]
        : guardsHoldingFor(guard, valueAt(second, guard.path)).flatMap((part) =>
            guardsHoldingFor(part, hidden(part.value)),
          ),
    );
    return { ...step, guards };
  });
  return { plan: { ...plan, changed }, results };
}
