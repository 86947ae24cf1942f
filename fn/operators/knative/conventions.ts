import type { Conventions } from "../../engine/context.ts";
import { isConfigMap } from "../../k8s/kinds.ts";
import { namesOf, selects } from "../../k8s/names.ts";
import { isKind } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";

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
export function knativeConventions(config: Config | undefined): Partial<Conventions> {
  if (!config || config.kind === "Overrides") return RESOURCE_CONVENTIONS;
  const isEventing = config.kind === "KnativeEventing";
  return {
    ...RESOURCE_CONVENTIONS,
    imageScope: "containers",
    warnsOfNameVariable: true,
    keepsOperatorResults: true,
    scalesItself: ({ kind, names }) => isEventing && kind === "StatefulSet" && selects("kafka-*-dispatcher", ...names),
    // The controller scales it up from zero when the first PingSource appears.
    skipsHighAvailability: ({ names }) => isEventing && names.includes("pingsource-mt-adapter"),
  };
}
