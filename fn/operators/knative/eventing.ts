// `defaultBrokerClass` and `sinkBindingSelectionMode`.

import { asText, getIn, type Json, type Path } from "../../core/json.ts";
import { configMapsNamed, configuredValue } from "../../engine/config-maps.ts";
import type { Context } from "../../engine/context.ts";
import { upsertEnv } from "../../engine/merge.ts";
import type { Resource } from "../../kio/resource.ts";
import { parseValue, setInText } from "../../yaml/embedded.ts";
import { selectMainContainers, selectNamed } from "./targets.ts";

const CONFIG_MAP = "config-br-defaults";
const KEY = "default-br-config";
const FIELD = ["data", KEY];
const CLASS = ["clusterDefault", "brokerClass"];
const FALLBACK_CLASS = "MTChannelBasedBroker";

function classIn(text: Json | undefined): string | undefined {
  return asText(getIn(parseValue(asText(text) ?? ""), CLASS));
}

/** In a KnativeEventing, a `config` entry that names no class gets the one that the release had. */
export function setBrokerClass(context: Context): void {
  const { kind, spec } = context.config;
  if (classIn(configuredValue(spec, "br-defaults", KEY))) return;
  if (spec.defaultBrokerClass) {
    const cause = ["defaultBrokerClass"];
    for (const resource of selectNamed(context, "", "ConfigMap", CONFIG_MAP, cause))
      setClass(context, resource, spec.defaultBrokerClass, cause);
  } else if (kind === "KnativeEventing") {
    for (const resource of configMapsNamed(context, CONFIG_MAP)) restoreClass(context, resource);
  }
}

function restoreClass(context: Context, resource: Resource): void {
  if (asText(resource.get(FIELD)) === undefined) return;
  const shipped =
    classIn(context.journal.original(resource)?.get(FIELD)) ?? (context.journal.isLoaded(resource) && FALLBACK_CLASS);
  if (shipped) setClass(context, resource, shipped, ["config"]);
}

function setClass(context: Context, resource: Resource, name: string, cause: Path): void {
  const edited = setInText(asText(resource.get(FIELD)) ?? "", CLASS, name);
  const message = `${KEY} is not a YAML map, so the broker class cannot be set in it`;
  if (edited === undefined) context.report("error", "invalid-config", message, cause, { resource, path: FIELD });
  else context.set(resource, FIELD, edited, cause);
}

export function setSinkBindingMode(context: Context): void {
  const { sinkBindingSelectionMode: value } = context.config.spec;
  if (!value) return;
  const cause = ["sinkBindingSelectionMode"];
  for (const container of selectMainContainers(context, "eventing-webhook", cause)) {
    upsertEnv(context, container, { name: "SINK_BINDING_SELECTION_MODE", value }, cause);
  }
}
