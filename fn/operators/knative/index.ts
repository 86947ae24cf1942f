// The Knative operator: KnativeEventing and KnativeServing.

import type { Conventions } from "../../engine/context.ts";
import { isConfigMap } from "../../k8s/kinds.ts";
import { namesOf, selects } from "../../k8s/names.ts";
import { isKind } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import { checkConfigKeys, checkIngressClass, checkLocalGateway, checkSidecarImage } from "./checks.ts";
import { configureIstio } from "./istio.ts";
import { configureKourier } from "./kourier.ts";
import { applyOwnPatch } from "./patches.ts";
import { planKnative } from "./plan.ts";
import { addressOf, planFetch } from "./releases.ts";
import { EVENTING_SETTINGS, KNATIVE_KINDS } from "./schema.ts";
import { isInScope } from "./scope.ts";
import { enableSecurityGuard, mountCustomCerts, setBrokerClass, setSinkBindingMode } from "./settings.ts";

/** These run for an `Overrides` config too, which takes Eventing's settings. */
const EVENTING_TRANSFORMS = [setBrokerClass, setSinkBindingMode];
const SERVING_TRANSFORMS = [mountCustomCerts, enableSecurityGuard, configureIstio, configureKourier];
const SERVING_CHECKS = [checkIngressClass, checkLocalGateway, checkSidecarImage];

export const knative = {
  kinds: KNATIVE_KINDS,
  /** Those of its sections that an `Overrides` config takes too. */
  sharedSections: EVENTING_SETTINGS,
  conventions,
  /** Its transforms for a config of any kind. They run after the general ones, and before `patches`. */
  transforms: ({ kind }: Config) => (kind === "KnativeServing" ? SERVING_TRANSFORMS : EVENTING_TRANSFORMS),
  /** Its checks of what one of its configs has made. */
  checks: ({ kind }: Config) => [checkConfigKeys, ...(kind === "KnativeServing" ? SERVING_CHECKS : [])],
  isInScope,
  plan: planKnative,
  planFetch,
  addressOf,
};

/** How the general transforms treat Knative's resources. */
function conventions(config: Config | undefined): Conventions {
  const isEventing = config?.kind === "KnativeEventing";
  return {
    keepsOperatorResults: isEventing || config?.kind === "KnativeServing",
    isImageCache: (resource) => isKind(resource, "caching.internal.knative.dev", "Image"),
    // Serving pulls the sidecar that this key names; the caching Image only warms nodes with it.
    imageLeader: (resource, [, key]) =>
      (key === "queue-sidecar-image" || key === "queueSidecarImage") &&
      isConfigMap(resource) &&
      namesOf(resource).includes("config-deployment")
        ? "queue-proxy"
        : undefined,
    scalesItself: ({ kind, names }) => isEventing && kind === "StatefulSet" && selects("kafka-*-dispatcher", ...names),
    // The controller scales it up from zero when the first PingSource appears.
    skipsHighAvailability: ({ names }) => isEventing && names.includes("pingsource-mt-adapter"),
    applyOwnPatch,
  };
}
