// Reports keys under `config` that Knative will not read, by the `_example` of its ConfigMaps, and settings of Serving
// that are each valid, and together do not do what they seem to.

import { asMap, asText, child, type JsonMap } from "../../core/json.ts";
import { didYouMean, typosOf } from "../../core/suggest.ts";
import { CONFIG_PREFIX, configMapsFor, configMapsNamed } from "../../engine/config-maps.ts";
import type { Context } from "../../engine/context.ts";
import { findResources } from "../../engine/select/index.ts";
import { repositoryOfText } from "../../k8s/image-reference.ts";
import { isGlob, namesOf } from "../../k8s/names.ts";
import { PARTS } from "./components.ts";
import { isLocalGatewayService, listedLocalGateway } from "./istio.ts";
import { findWorkload } from "./scope.ts";

/** These ConfigMaps still read a key in its old spelling, such as `ingress.class` or `queueSidecarImage`. */
const READS_OLD_SPELLINGS = /^config-(?:deployment|network|.*leader-election.*)$/;
/** In these, the user chooses the keys: domains, gateways, and names of API groups. */
const FREE_KEYS = /^config-domain\/|^config-kreference-mapping\/|^config-istio\/(?:local-)?gateway\./;
const DEPRECATION = /this config(?:map)? is deprecated[^#\n]*/i;

/** Equal for two spellings of one key. */
function folded(key: string): string {
  return key.toLowerCase().replace(/[-_.]/g, "");
}

/** Whether two keys differ by a typo in one word. Keys share long stems, so the typo is measured on that word alone. */
function differsByTypo(key: string, known: string): boolean {
  const [words = [], others = []] = [key, known].map((text) => text.split(/[-_.]/));
  const pairs = words.map((word, index) => [word, others[index]]);
  const [[word = "", other = ""] = [], second] = pairs.filter(([ours, theirs]) => ours !== theirs);
  return words.length === others.length && !second && !/\d/.test(word + other) && typosOf(word, [other]).length > 0;
}

function doubtAbout(key: string, name: string, known: readonly string[], data: JsonMap): string | undefined {
  if (known.includes(key) || FREE_KEYS.test(`${name}/${key}`)) return undefined;
  const alias = known.find((text) => folded(text) === folded(key));
  if (alias && READS_OLD_SPELLINGS.test(name)) {
    const isShadowed = child(data, alias) !== undefined && data[alias] !== data[key];
    return isShadowed ? `is an old spelling, and ${alias} in the same ConfigMap wins over it; set ${alias}` : undefined;
  }
  const near = alias ? [alias] : known.filter((text) => differsByTypo(key, text));
  return near.length > 0 ? `${name} lists no such key; ${didYouMean(near)}` : undefined;
}

export function checkConfigKeys(context: Context): void {
  const { config = {} } = context.config.spec;
  for (const [name, values] of Object.entries(config).filter(([pattern]) => !isGlob(pattern))) {
    const keys = Object.keys(values).filter((key) => values[key] !== null);
    for (const resource of keys.length > 0 ? configMapsFor(context, name) : []) {
      const data = asMap(resource.get(["data"]));
      const example = asText(data._example) ?? "";
      const report = (message: string, ...key: string[]) =>
        context.report("stop", "no-effect", message, ["config", name, ...key], { resource });
      const deprecation = DEPRECATION.exec(example)?.[0].trim();
      if (deprecation) {
        report(`this ConfigMap says "${deprecation}"; move the settings there, under that one's keys`);
        continue;
      }
      const upstream = Object.keys(asMap(context.journal.original(resource)?.get(["data"])));
      const known = [...new Set([...(example.match(/^[\w./-]+(?=:)/gm) ?? []), ...upstream])];
      const ownName = namesOf(resource).find((text) => text.startsWith(CONFIG_PREFIX)) ?? resource.ref.name;
      for (const key of keys) {
        const doubt = doubtAbout(key, ownName, known, data);
        if (doubt) report(doubt, key);
      }
    }
  }
}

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
