import type { Transform } from "../engine/context.ts";
import type { Config } from "../spec/config.ts";
import { budgets } from "./budgets.ts";
import { budgetCheck } from "./checks/budgets.ts";
import { hookCheck } from "./checks/hooks.ts";
import { idleEntryCheck } from "./checks/idle-entries.ts";
import { ignoredFieldCheck } from "./checks/ignored-fields.ts";
import { imageChecks } from "./checks/images.ts";
import { podChecks } from "./checks/pods.ts";
import { serviceCheck } from "./checks/services.ts";
import { variableOrder, variableOrderCheck } from "./checks/variables.ts";
import { config as configMaps } from "./config.ts";
import { env } from "./env.ts";
import { highAvailability } from "./high-availability.ts";
import { images } from "./images/index.ts";
import { namespace } from "./namespace.ts";
import { patches } from "./patches.ts";
import { pullSecrets } from "./pull-secrets.ts";
import { remove } from "./remove.ts";
import { resources } from "./resources.ts";
import { services } from "./services.ts";
import { workloads } from "./workloads/index.ts";

/** The transforms of a config, in the order in which they run. That order is part of the interface. */
export function transformsFor(
  config: Config,
  ofOperators: readonly Transform[],
  operatorChecks: readonly Transform[],
): Transform[] {
  // What is left of a faulty spec would fail the checks for no fault of its own.
  const checks =
    config.faulty.size === 0
      ? [
          ignoredFieldCheck,
          idleEntryCheck,
          podChecks,
          variableOrderCheck,
          serviceCheck,
          hookCheck,
          budgetCheck,
          imageChecks,
          ...operatorChecks,
        ]
      : [];
  const general = [
    remove,
    namespace,
    highAvailability,
    images,
    pullSecrets,
    configMaps,
    resources,
    env,
    workloads,
    variableOrder,
    services,
    budgets,
  ];
  return [...general, ...ofOperators, patches, ...checks];
}
