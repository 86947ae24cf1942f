import { isConfigMap } from "../engine/config-maps.ts";
import type { Conventions } from "../engine/context.ts";
import { namesOf, selects } from "../k8s/names.ts";
import type { Component } from "./components.ts";

/** How the general transforms treat a Knative config, or with no component, any other. */
export function conventionsFor(component: Component | undefined): Conventions {
  const isEventing = component?.short === "eventing";
  return {
    imageScope: component ? "containers" : "all",
    warnsOfNameVariable: component !== undefined,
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
  };
}
