// `defaultBrokerClass`, `sinkBindingSelectionMode`, `controller-custom-certs` and `security`.

import { asText, getIn, isMap, type Json, type JsonMap, type Path } from "../../core/json.ts";
import { configMapsNamed, configuredValue } from "../../engine/config-maps.ts";
import type { Context } from "../../engine/context.ts";
import { mergeMount, mergeVolume, upsertEnv } from "../../engine/merge.ts";
import type { Resource } from "../../kio/resource.ts";
import { openDocuments, parseValue, setThrough } from "../../yaml/embedded.ts";
import { selectMainContainers, selectNamed } from "./scope.ts";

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
  const upstream =
    classIn(context.journal.original(resource)?.get(FIELD)) ?? (context.journal.isLoaded(resource) && FALLBACK_CLASS);
  if (upstream) setClass(context, resource, upstream, ["config"]);
}

function setClass(context: Context, resource: Resource, name: string, cause: Path): void {
  const text = asText(resource.get(FIELD)) ?? "";
  const message = `${KEY} is not a YAML map, so the broker class cannot be set in it`;
  if (openDocuments(text)?.values.every(isMap)) context.set(resource, FIELD, setThrough(text, CLASS, name), cause);
  else context.report("error", "invalid-config", message, cause, { resource, path: FIELD });
}

export function setSinkBindingMode(context: Context): void {
  const { sinkBindingSelectionMode: value } = context.config.spec;
  if (!value) return;
  const cause = ["sinkBindingSelectionMode"];
  for (const container of selectMainContainers(context, "eventing-webhook", cause)) {
    upsertEnv(context, container, { name: "SINK_BINDING_SELECTION_MODE", value }, cause);
  }
}

const CERTS_FOLDER = "/custom-certs";

export function mountCustomCerts(context: Context): void {
  const { type, name } = context.config.spec["controller-custom-certs"] ?? {};
  if (!type || !name) return;
  const cause = ["controller-custom-certs"];
  const volume = `custom-certs-${name}`;
  const source: JsonMap = type === "Secret" ? { secret: { secretName: name } } : { configMap: { name } };
  for (const container of selectMainContainers(context, "controller", cause)) {
    mergeVolume(context, container.workload, { name: volume, ...source }, cause);
    mergeMount(context, container, { name: volume, mountPath: CERTS_FOLDER }, cause);
    upsertEnv(context, container, { name: "SSL_CERT_DIR", value: CERTS_FOLDER }, cause);
  }
}

/** The guard in each queue proxy reads its pod's annotations from a mounted file. */
export function enableSecurityGuard(context: Context): void {
  if (!context.config.spec.security?.securityGuard?.enabled) return;
  const cause = ["security", "securityGuard", "enabled"];
  for (const features of selectNamed(context, "", "ConfigMap", "config-features", cause)) {
    context.set(features, ["data", "queueproxy.mount-podinfo"], "allowed", cause);
  }
}
