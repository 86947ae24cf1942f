// The Knative operator: KnativeEventing and KnativeServing.

import type { Transform } from "../../engine/context.ts";
import type { Config } from "../../spec/config.ts";
import type { Operator } from "../operator.ts";
import { componentOf, namespaceOf } from "./components.ts";
import { configKeyCheck } from "./config-keys.ts";
import { knativeConventions } from "./conventions.ts";
import { brokerClass, sinkBindingSelectionMode } from "./eventing.ts";
import { istio } from "./istio.ts";
import { kourier } from "./kourier.ts";
import { planKnative } from "./plan.ts";
import { addressOf, planFetch } from "./releases.ts";
import { EVENTING_SETTINGS, KNATIVE_KINDS } from "./schema.ts";
import { belongsToOtherComponent } from "./scope.ts";
import { customCerts, securityGuard } from "./serving.ts";
import { SERVING_CHECKS } from "./serving-checks.ts";

function transforms(config: Config): Transform[] {
  switch (config.kind) {
    case "KnativeServing":
      return [customCerts, securityGuard, istio, kourier(namespaceOf(config, componentOf(config)))];
    case "KnativeEventing":
      return [brokerClass(true), sinkBindingSelectionMode];
    case "Overrides":
      // These are the shared sections. Each runs only if the config sets it.
      return [brokerClass(false), sinkBindingSelectionMode];
  }
}

export const knative: Operator = {
  kinds: KNATIVE_KINDS,
  sharedSections: EVENTING_SETTINGS,
  conventions: knativeConventions,
  transforms,
  checks: ({ kind }) => (kind === "KnativeServing" ? [configKeyCheck, ...SERVING_CHECKS] : [configKeyCheck]),
  isInScope: (resource, config) => !belongsToOtherComponent(resource, config, componentOf(config)),
  plan: planKnative,
  planFetch,
  addressOf,
};
