import type { Context } from "../engine/context.ts";
import { checkVariableOrder } from "../transforms/variable-order.ts";
import { checkBudgets } from "./budgets.ts";
import { checkHiddenVariables } from "./hidden-variables.ts";
import { checkHooks } from "./hooks.ts";
import { checkIdentities } from "./identities.ts";
import { checkIdleFields } from "./idle-fields.ts";
import { checkImages } from "./images.ts";
import { checkRefusals } from "./refusals.ts";
import { checkScheduling } from "./scheduling.ts";
import { checkStaleDigests } from "./stale-digests.ts";
import { checkTypos } from "./typos.ts";

/** Reports on what a config has made, and writes nothing. A check is spared if no section could cause its problem. */
export function runChecks(context: Context): void {
  const { spec } = context.config;
  const writesAnything = spec.patches || spec.edits;
  const changesPods = spec.workloads || writesAnything;
  checkIdleFields(context);
  checkTypos(context);
  if (spec.namespace || writesAnything) checkIdentities(context);
  checkRefusals(context);
  if (writesAnything) checkVariableOrder(context);
  checkScheduling(context);
  if (changesPods) checkHiddenVariables(context);
  if (changesPods) checkHooks(context);
  if (changesPods || spec["high-availability"] || spec.podDisruptionBudgets || spec.additionalManifests)
    checkBudgets(context);
  if (changesPods || spec.registry) checkImages(context);
  checkStaleDigests(context);
}
