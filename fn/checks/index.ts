import { variableOrderCheck } from "../transforms/variable-order.ts";
import { budgetCheck } from "./budgets.ts";
import { hiddenVariableCheck } from "./hidden-variables.ts";
import { hookCheck } from "./hooks.ts";
import { identityCheck } from "./identities.ts";
import { ignoredFieldCheck } from "./ignored-fields.ts";
import { imageChecks } from "./images.ts";
import { refusalCheck } from "./refusals.ts";
import { schedulingCheck } from "./scheduling.ts";
import { staleDigestCheck } from "./stale-digests.ts";
import { strayValueCheck } from "./stray-values.ts";
import { typoCheck } from "./typos.ts";

/** They run after the transforms of each config, and only report. */
export const CHECKS = [
  ignoredFieldCheck,
  typoCheck,
  strayValueCheck,
  identityCheck,
  refusalCheck,
  variableOrderCheck,
  schedulingCheck,
  hiddenVariableCheck,
  hookCheck,
  budgetCheck,
  imageChecks,
  staleDigestCheck,
];
