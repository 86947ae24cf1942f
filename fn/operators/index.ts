// The kinds of config, and what Knative's add to a run. The rest of the function reaches those only through this file.

import type { Conventions } from "../engine/context.ts";
import { isConfigMap } from "../k8s/kinds.ts";
import { namesOf, selects } from "../k8s/names.ts";
import { isKind } from "../kio/resource.ts";
import type { Config } from "../spec/config.ts";
import { type ConfigKind, OVERRIDES_API_VERSION, SECTIONS } from "../spec/schema/index.ts";
import { checkConfigKeys, checkIngressClass, checkLocalGateway, checkSidecarImage } from "./knative/checks.ts";
import { configureIstio } from "./knative/istio.ts";
import { configureKourier } from "./knative/kourier.ts";
import { applyOwnPatch } from "./knative/patches.ts";
import { planKnative } from "./knative/plan.ts";
import { planFetch } from "./knative/releases.ts";
// This keeps the types that Knative adds to OverrideSpec in the published declarations.
import "./knative/schema.ts";
import { EVENTING_SETTINGS, KNATIVE_KINDS } from "./knative/schema.ts";
import { isInScope } from "./knative/scope.ts";
import { enableSecurityGuard, mountCustomCerts, setBrokerClass, setSinkBindingMode } from "./knative/settings.ts";

export { addressOf } from "./knative/releases.ts";

export const CONFIG_KINDS: readonly ConfigKind[] = [
  {
    name: "Overrides",
    apiVersions: [OVERRIDES_API_VERSION],
    sections: { ...SECTIONS, ...EVENTING_SETTINGS },
    isStrict: true,
  },
  ...KNATIVE_KINDS,
];

export const LOADING_SECTIONS = CONFIG_KINDS.flatMap(({ sections }) =>
  Object.keys(sections).filter((name) => sections[name]?.loads),
);

/** What the config's kind takes as its own, loads and checks. Undefined for `Overrides`. */
export function operatorOf({ kind }: Config) {
  const checks = kind === "KnativeServing" ? [checkIngressClass, checkLocalGateway, checkSidecarImage] : [];
  return kind === "Overrides"
    ? undefined
    : { isInScope, plan: planKnative, planFetch, checks: [checkConfigKeys, ...checks] };
}

/** They run after the general transforms, and before `patches`. `Overrides` takes Eventing's settings too. */
export function operatorTransforms({ kind }: Config) {
  return kind === "KnativeServing"
    ? [mountCustomCerts, enableSecurityGuard, configureIstio, configureKourier]
    : [setBrokerClass, setSinkBindingMode];
}

/** How the general transforms treat Knative's resources, which may be the input of an `Overrides` too. */
export function conventionsFor(config?: Config): Conventions {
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
