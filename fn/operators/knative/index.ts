// The Knative operator: KnativeEventing and KnativeServing.

import type { Operator } from "../operator.ts";
import { componentOf } from "./components.ts";
import { checkConfigKeys } from "./config-keys.ts";
import { knativeConventions } from "./conventions.ts";
import { setBrokerClass, setSinkBindingMode } from "./eventing.ts";
import { configureIstio } from "./istio.ts";
import { configureKourier } from "./kourier.ts";
import { planKnative } from "./plan.ts";
import { addressOf, planFetch } from "./releases.ts";
import { EVENTING_SETTINGS, KNATIVE_KINDS } from "./schema.ts";
import { belongsToOtherComponent } from "./scope.ts";
import { enableSecurityGuard, mountCustomCerts } from "./serving.ts";
import { checkIngressClass, checkLocalGateway, checkSidecarImage } from "./serving-checks.ts";

/** These run for an `Overrides` config too, which takes Eventing's settings. */
const EVENTING_TRANSFORMS = [setBrokerClass, setSinkBindingMode];
const SERVING_TRANSFORMS = [mountCustomCerts, enableSecurityGuard, configureIstio, configureKourier];
const SERVING_CHECKS = [checkIngressClass, checkLocalGateway, checkSidecarImage];

export const knative: Operator = {
  kinds: KNATIVE_KINDS,
  sharedSections: EVENTING_SETTINGS,
  conventions: knativeConventions,
  transforms: ({ kind }) => (kind === "KnativeServing" ? SERVING_TRANSFORMS : EVENTING_TRANSFORMS),
  checks: ({ kind }) => [checkConfigKeys, ...(kind === "KnativeServing" ? SERVING_CHECKS : [])],
  isInScope: (resource, config) => !belongsToOtherComponent(resource, config, componentOf(config)),
  plan: planKnative,
  planFetch,
  addressOf,
};
