import { groupBy } from "../core/json.ts";
import type { Result } from "../core/result.ts";
import type { Manifest } from "../kio/resource.ts";
import type { Change } from "./context.ts";
import type { PinUse } from "./image-log.ts";
import type { Missing } from "./load/library.ts";

/** One resource before and after a run. It lacks `before` if it was added, and `after` if it was removed. */
export interface History {
  readonly before?: Manifest;
  /** As it was given or loaded, before any entry changed it. */
  readonly upstream?: Manifest;
  readonly after?: Manifest;
  /** Every write, in order; a later one may have undone an earlier one. */
  readonly changes: readonly Change[];
  /** Each image that was rewritten, with the references that it replaced. */
  readonly moves: ReadonlyMap<string, ReadonlySet<string>>;
  /** The images that the configs pin. */
  readonly pins?: readonly PinUse[];
}

export interface Outcome {
  /** The CRDs that were at hand beside the resources. */
  readonly crds?: readonly Manifest[];
  /** After any error, the input as it was. */
  readonly resources: readonly Manifest[];
  /** Errors first. */
  readonly results: readonly Result[];
  readonly histories: readonly History[];
  /** What `fetch` must get before the run can succeed. */
  readonly missing: readonly Missing[];
}

/** Undefined if the resource ended as it began. */
export function actionOf({ before, after }: History): "added" | "removed" | "changed" | undefined {
  if (before && after) return before.equals(after) ? undefined : "changed";
  return after ? "added" : before && "removed";
}

/** Such as "2 changed, 1 added, 5 unchanged". */
export function tally(histories: readonly History[]): string {
  const byAction = groupBy(histories, (history): string => actionOf(history) ?? "unchanged");
  const actions = ["changed", "added", "removed", "unchanged"].filter((action) => byAction.has(action));
  return actions.map((action) => `${byAction.get(action)?.length} ${action}`).join(", ");
}
