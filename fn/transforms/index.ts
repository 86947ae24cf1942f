import type { Transform } from "../engine/context.ts";
import { budgets } from "./budgets.ts";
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
import { variableOrder } from "./variable-order.ts";
import { reviseDefaults } from "./workloads/defaults.ts";
import { workloads } from "./workloads/index.ts";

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
