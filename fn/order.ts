import type { Transform } from "./engine/context.ts";
import { componentOf, namespaceOf } from "./knative/components.ts";
import { brokerClass, sinkBindingSelectionMode } from "./knative/eventing.ts";
import { istio } from "./knative/istio.ts";
import { kourier } from "./knative/kourier.ts";
import { customCerts, securityGuard } from "./knative/serving.ts";
import type { Config } from "./spec/config.ts";
import { budgets } from "./transforms/budgets.ts";
import { budgetCheck } from "./transforms/checks/budgets.ts";
import { imageChecks } from "./transforms/checks/images.ts";
import { podChecks } from "./transforms/checks/pods.ts";
import { config as configMaps } from "./transforms/config.ts";
import { env } from "./transforms/env.ts";
import { highAvailability } from "./transforms/high-availability.ts";
import { images } from "./transforms/images/index.ts";
import { namespace } from "./transforms/namespace.ts";
import { patches } from "./transforms/patches.ts";
import { pullSecrets } from "./transforms/pull-secrets.ts";
import { remove } from "./transforms/remove.ts";
import { resources } from "./transforms/resources.ts";
import { services } from "./transforms/services.ts";
import { workloads } from "./transforms/workloads/index.ts";

/** The transforms of a config, in the order in which they run. That order is part of the interface. */
export function transformsFor(config: Config): Transform[] {
  const component = componentOf(config);
  const knative =
    component?.short === "serving"
      ? [customCerts, securityGuard, istio, kourier(namespaceOf(config, component))]
      : [brokerClass(component !== undefined), sinkBindingSelectionMode];
  // What is left of a faulty spec would fail the checks for no fault of its own.
  const checks = config.faulty.size === 0 ? [podChecks, budgetCheck, imageChecks] : [];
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
    services,
    budgets,
  ];
  return [...general, ...knative, patches, ...checks];
}
