import type { Transform } from "../engine/context.ts";
import { budgets } from "./budgets.ts";
import { budgetCheck } from "./checks/budgets.ts";
import { customResourceCheck } from "./checks/custom-resources.ts";
import { hiddenVariableCheck } from "./checks/hidden-variables.ts";
import { hookCheck } from "./checks/hooks.ts";
import { identityCheck } from "./checks/identities.ts";
import { ignoredFieldCheck } from "./checks/ignored-fields.ts";
import { imageChecks } from "./checks/images.ts";
import { inlineCheck } from "./checks/inline.ts";
import { podChecks } from "./checks/pods.ts";
import { slipCheck } from "./checks/slips.ts";
import { staleDigestCheck } from "./checks/stale-digests.ts";
import { strayValueCheck } from "./checks/stray-values.ts";
import { config } from "./config.ts";
import { edits, renames } from "./edits/index.ts";
import { env } from "./env.ts";
import { highAvailability } from "./high-availability.ts";
import { imagePasses } from "./images/index.ts";
import { commonMetadata, metadataOfNewResources } from "./metadata.ts";
import { namespaceMetadata } from "./namespace/metadata.ts";
import { namespaceMove } from "./namespace/move.ts";
import { patches } from "./patches.ts";
import { pin } from "./pins.ts";
import { accountPullSecrets, pullSecrets } from "./pull-secrets.ts";
import { remove } from "./remove.ts";
import { resources } from "./resources.ts";
import { services } from "./services.ts";
import { sidecars } from "./sidecars.ts";
import { variableOrder, variableOrderCheck } from "./variable-order.ts";
import { reviseDefaults } from "./workloads/defaults.ts";
import { workloads } from "./workloads/index.ts";
import { schedulingCheck } from "./workloads/scheduling.ts";

const BEFORE_IMAGES = [namespaceMove, renames, commonMetadata, remove, namespaceMetadata, highAvailability, sidecars];

const AFTER_IMAGES = [
  pullSecrets,
  config,
  resources,
  env,
  workloads,
  accountPullSecrets,
  variableOrder,
  services,
  budgets,
  metadataOfNewResources,
];

/** These run last, and only report. */
export const CHECKS = [
  ignoredFieldCheck,
  slipCheck,
  strayValueCheck,
  identityCheck,
  podChecks,
  customResourceCheck,
  inlineCheck,
  variableOrderCheck,
  schedulingCheck,
  hiddenVariableCheck,
  hookCheck,
  budgetCheck,
  imageChecks,
  staleDigestCheck,
];

/** The transforms of a config, in the order in which they run. That order is part of the interface. */
export function transformsWith(ofOperators: readonly Transform[]): Transform[] {
  const { imageRules, lateMirrors } = imagePasses();
  return [
    ...BEFORE_IMAGES,
    imageRules,
    ...AFTER_IMAGES,
    ...ofOperators,
    patches,
    edits,
    reviseDefaults,
    lateMirrors,
    pin,
  ];
}
