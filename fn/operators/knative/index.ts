// The Knative operator: KnativeEventing and KnativeServing.

import type { Conventions } from "../../engine/context.ts";
import { isConfigMap } from "../../k8s/kinds.ts";
import { namesOf, selects } from "../../k8s/names.ts";
import { isKind } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import type { Operator } from "../operator.ts";
import { checkConfigKeys, checkIngressClass, checkLocalGateway, checkSidecarImage } from "./checks.ts";
import { configureIstio } from "./istio.ts";
import { configureKourier } from "./kourier.ts";
import { applyOwnPatch } from "./patches.ts";
import { planKnative } from "./plan.ts";
import { addressOf, planFetch } from "./releases.ts";
import { EVENTING_SETTINGS, KNATIVE_KINDS } from "./schema.ts";
import { belongsToOtherComponent } from "./scope.ts";
import { enableSecurityGuard, mountCustomCerts, setBrokerClass, setSinkBindingMode } from "./settings.ts";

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
  isInScope: (resource, config) => !belongsToOtherComponent(resource, config),
  plan: planKnative,
  planFetch,
  addressOf,
};

/** These hold under any config, since an `Overrides` config may be given Knative's manifests too. */
const RESOURCE_CONVENTIONS: Partial<Conventions> = {
  isImageCache: (resource) => isKind(resource, "caching.internal.knative.dev", "Image"),
  // Serving pulls the sidecar that this key names; the caching Image only warms nodes with it.
  imageLeader: (resource, [, key]) =>
    (key === "queue-sidecar-image" || key === "queueSidecarImage") &&
    isConfigMap(resource) &&
    namesOf(resource).includes("config-deployment")
      ? "queue-proxy"
      : undefined,
};

/** How the general transforms treat Knative's resources. */
function knativeConventions(config: Config | undefined): Partial<Conventions> {
  if (!config || config.kind === "Overrides") return RESOURCE_CONVENTIONS;
  const isEventing = config.kind === "KnativeEventing";
  return {
    ...RESOURCE_CONVENTIONS,
    keepsOperatorResults: true,
    applyOwnPatch,
    scalesItself: ({ kind, names }) => isEventing && kind === "StatefulSet" && selects("kafka-*-dispatcher", ...names),
    // The controller scales it up from zero when the first PingSource appears.
    skipsHighAvailability: ({ names }) => isEventing && names.includes("pingsource-mt-adapter"),
  };
}
