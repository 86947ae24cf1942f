// `defaultBrokerClass` and `sinkBindingSelectionMode`.
import { configMapsNamed, configuredValue } from "../engine/config-maps.ts";
import type { Context, Transform } from "../engine/context.ts";
import { upsertEnv } from "../engine/merge.ts";
import { parseValue, setInText } from "../kio/embedded.ts";
import { asText, getIn, type Json } from "../kio/json.ts";
import type { OverrideSpec } from "../spec/schema.ts";
import { selectMainContainers, selectNamed } from "./targets.ts";

const CONFIG_MAP = "config-br-defaults";
const KEY = "default-br-config";
const CLASS = ["clusterDefault", "brokerClass"];
const FALLBACK_CLASS = "MTChannelBasedBroker";

function classIn(text: Json | undefined): string | undefined {
  return asText(getIn(parseValue(asText(text) ?? ""), CLASS));
}

/** With `keepsShippedClass`, a `config` entry that names no class gets the one that the release had. */
export function brokerClass(keepsShippedClass: boolean): Transform {
  function run(spec: OverrideSpec, context: Context): void {
    const wanted = spec.defaultBrokerClass;
    if (classIn(configuredValue(spec, "br-defaults", KEY))) return;
    const cause = wanted ? ["defaultBrokerClass"] : ["config"];
    const targets = wanted
      ? selectNamed(context, "", "ConfigMap", CONFIG_MAP, cause)
      : keepsShippedClass
        ? configMapsNamed(context, CONFIG_MAP)
        : [];
    for (const resource of targets) {
      const text = asText(resource.get(["data", KEY]));
      const shipped = classIn(context.original(resource)?.get(["data", KEY]));
      const value = wanted || (text !== undefined && (shipped ?? (context.isLoaded(resource) && FALLBACK_CLASS)));
      if (!value) continue;
      const edited = setInText(text ?? "", CLASS, value);
      if (edited !== undefined) context.set(resource, ["data", KEY], edited, cause);
      else
        context.report(
          "error",
          "invalid-config",
          `${KEY} is not a YAML map, so the broker class cannot be set in it`,
          cause,
          { resource, path: ["data", KEY] },
        );
    }
  }
  return { sections: keepsShippedClass ? [] : ["defaultBrokerClass"], run };
}

export const sinkBindingSelectionMode: Transform = {
  sections: ["sinkBindingSelectionMode"],
  run({ sinkBindingSelectionMode: value }, context) {
    if (!value) return;
    const cause = ["sinkBindingSelectionMode"];
    for (const container of selectMainContainers(context, "eventing-webhook", cause)) {
      upsertEnv(context, container, { name: "SINK_BINDING_SELECTION_MODE", value }, cause);
    }
  },
};
