// Keeps values out of a chart's patches: those that vary between renderings, and those that depend on a secret, since the
// patches go to Git with the HelmRelease. The configs run on other renderings too, and only what holds in all is compiled.

import { formatPath } from "../../core/field.ts";
import { equal, type Json } from "../../core/json.ts";
import { errorResult, type Result, resultAt } from "../../core/result.ts";
import type { History } from "../../engine/outcome.ts";
import { SECRET_DATA_KEYS } from "../../redaction/secret-values.ts";
import { fromStart, type Guard, narrowGuard } from "../guards.ts";
import { type ChangedResource, holdsSecretChange, type Plan, planOf } from "../plan.ts";
import type { RenderPairs } from "./renderings.ts";

/** Each resource in another rendering, and what the configs make of those. */
export interface OtherRun {
  readonly pairs: RenderPairs;
  readonly histories: readonly History[];
  /** In a run with stand-ins, hides the copies of the secret values for which the chart takes no other. */
  readonly hide?: (text: string) => string;
}

const SECRET_DATA =
  "a patch would put this Secret's data into the HelmRelease; set it through the chart's values, from a Secret under spec.valuesFrom";
const VARIES =
  "a patch would freeze this, but it varies with a random value, the time, a ${variable} in spec.values, what Flux adds to the chart's version, or an upgrade; set it through spec.values, or leave it out of the config";
const LEAKS =
  "this patch depends on a value of --values, which it would put into the HelmRelease; set the field through the chart's values, and leave it out of the config";

/** Gives what the other run has in place of a changed resource. */
function counterpartsIn({ pairs, histories, hide = String }: OtherRun) {
  const writesTo = new Map(planOf(histories).changed.map(({ before, writes }) => [before, writes]));
  const isOpen = (value: Json | undefined): boolean =>
    typeof value === "object" ? Object.values(value ?? {}).every(isOpen) : hide(String(value)) === String(value);
  return ({ before }: ChangedResource) => {
    const other = pairs.get(before) ?? before;
    const holds = ({ path, value }: Guard) => isOpen(value) && equal(value, other.peek(fromStart(other, path)) ?? null);
    return { writes: writesTo.get(other) ?? [], holds, isOpen };
  };
}

/** The plan less each guard of such a value, with a result for each resource whose patch would write one. */
export function withoutVaryingValues(plan: Plan, secondRun: OtherRun, standInRun?: OtherRun) {
  const [inSecond, withStandIns] = [counterpartsIn(secondRun), standInRun && counterpartsIn(standInRun)];
  const results: Result[] = [];
  const changed = plan.changed.map((step) => {
    const { before, writes } = step;
    const [second, standIn] = [inSecond(step), withStandIns?.(step)];
    const varying = (writes.length < second.writes.length ? second.writes : writes).find((_, index) => {
      const [own, other] = [writes[index], second.writes[index]];
      return own?.op !== other?.op || !equal(own?.path, other?.path) || !equal(own?.value, other?.value);
    });
    const leaks = writes.filter(({ path, value }) => {
      const isAlike = standIn?.writes.some((other) => equal(other.path, path) && equal(other.value, value));
      return standIn && !(isAlike && standIn.isOpen(value));
    });
    const placeOf = (write?: (typeof writes)[number]) => ({
      resourceRef: before.ref,
      field: write && formatPath(write.field),
      cause: write?.causes[0],
    });
    // One reason is enough for a resource.
    const toData = writes.find(({ path }) => SECRET_DATA_KEYS.includes(String(path[0])));
    if (holdsSecretChange(step)) results.push(errorResult("not-compilable", SECRET_DATA, placeOf(toData)));
    else if (varying) results.push(errorResult("not-compilable", VARIES, placeOf(varying)));
    else results.push(...leaks.map((write) => resultAt("hazard", "secret-in-file", LEAKS, placeOf(write))));

    // If the user accepts a leak, its guard must stay, or the patch would undo a later change of the value.
    const guardsLeak = (guard: Guard) => leaks.some(({ op, path }) => op === "replace" && equal(path, guard.path));
    const guards = step.guards
      .flatMap((guard) => narrowGuard(guard, second.holds))
      .flatMap((guard) => (standIn && !guardsLeak(guard) ? narrowGuard(guard, standIn.holds) : guard));
    return { ...step, guards };
  });
  return { plan: { ...plan, changed }, results };
}
