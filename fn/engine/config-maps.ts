import { isConfigMap } from "../k8s/kinds.ts";
import type { Resource } from "../kio/resource.ts";
import type { OverrideSpec } from "../spec/schema/index.ts";
import type { Context } from "./context.ts";
import { findResources } from "./select/index.ts";

export const CONFIG_PREFIX = "config-";

export function configMapsNamed(context: Context, name: string): Resource[] {
  return findResources(context, { name }).filter(isConfigMap);
}

/** What `config` gives for one key of the ConfigMap `config-NAME`, under either spelling of its name. */
export function configuredValue({ config }: OverrideSpec, name: string, key: string): string | null | undefined {
  const prefixed = config?.[CONFIG_PREFIX + name]?.[key];
  return prefixed === undefined ? config?.[name]?.[key] : prefixed;
}

/** The ConfigMaps that a key of `config` means: those of that name, else those with `config-` before it. */
export function configMapsFor(context: Context, name: string): Resource[] {
  const exact = configMapsNamed(context, name);
  return exact.length > 0 ? exact : configMapsNamed(context, CONFIG_PREFIX + name);
}
