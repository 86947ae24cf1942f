// Reports settings of Serving that are each valid, and together do not do what they seem to.

import { asMap, asText } from "../../core/json.ts";
import { configMapsNamed } from "../../engine/config-maps.ts";
import type { Context } from "../../engine/context.ts";
import { findResources } from "../../engine/select/index.ts";
import { repositoryOfText } from "../../k8s/image-reference.ts";
import { PARTS } from "./components.ts";
import { isLocalGatewayService, listedLocalGateway } from "./istio.ts";
import { findWorkload } from "./scope.ts";

const CLASS_SUFFIX = ".ingress.networking.knative.dev";

/** With no ingress in the output, one is installed in some other way, and its class cannot be known. */
export function checkIngressClass(context: Context): void {
  const classes = PARTS.filter(
    ({ setting, controller }) => setting[0] === "ingress" && findWorkload(context.resources, controller),
  ).map(({ setting }) => setting[1] + CLASS_SUFFIX);
  for (const resource of classes.length > 0 ? configMapsNamed(context, "config-network") : []) {
    const data = asMap(resource.get(["data"]));
    const used = asText(data["ingress-class"] ?? data["ingress.class"]) || `istio${CLASS_SUFFIX}`;
    if (classes.includes(used)) continue;
    const message = `the ingress class is ${used}, which no ingress here serves, so routes stay unready unless you install that one yourself; set config.network.ingress-class to ${classes.join(" or ")}, or change what ingress enables`;
    const cause = context.journal.causeOf(resource, ["data"]) ?? ["ingress"];
    context.report("stop", "no-effect", message, cause, { resource });
  }
}

/** The operator puts the Service into the Gateway's namespace, although Serving calls it by the address beside that. */
export function checkLocalGateway(context: Context): void {
  const { spec } = context.config;
  const [name, namespace] = asText(listedLocalGateway(spec).service)?.split(".") ?? [];
  for (const resource of context.resources.filter(isLocalGatewayService)) {
    if (!namespace || name !== resource.ref.name || namespace === resource.ref.namespace) continue;
    const message = `its address names the Service in ${namespace}, but as with the operator the Service goes to ${resource.ref.namespace}; drop this key if it repeats the default, or set the Service's metadata.namespace with a patch`;
    const cause = ["config", spec.config?.istio ? "istio" : "config-istio", "local-gateways"];
    context.report("stop", "no-effect", message, cause, { resource });
  }
}

/** The sidecar follows the `queue-proxy` Image only if the two were equal. Security guard has a sidecar of its own. */
export function checkSidecarImage(context: Context): void {
  const path = ["data", "queue-sidecar-image"];
  for (const cache of findResources(context, { kind: "Image", name: "queue-proxy" })) {
    const cause = context.journal.causeOf(cache, ["spec", "image"]);
    if (!/^overrides?$/.test(String(cause?.[1]))) continue;
    for (const resource of configMapsNamed(context, "config-deployment")) {
      const sidecar = asText(resource.get(path));
      const writer = context.journal.causeOf(resource, path);
      if (!sidecar || sidecar === cache.get(["spec", "image"]) || (writer && writer[1] !== "mirrors")) continue;
      const message = `changes only the Image that warms the nodes; the sidecar is still ${repositoryOfText(sidecar)}, so set config.deployment.queue-sidecar-image too`;
      context.report("stop", "no-effect", message, cause, { resource, path });
    }
  }
}
