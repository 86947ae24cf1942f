import { isConfigMap } from "../k8s/kinds.ts";
import { namesOf, selects } from "../k8s/names.ts";
import type { Resource } from "../kio/resource.ts";
import type { OverrideSpec } from "../spec/schema.ts";
import type { Context } from "./context.ts";

export const CONFIG_PREFIX = "config-";

export function configMapsNamed(context: Context, name: string): Resource[] {
  return context.resources.filter((resource) => isConfigMap(resource) && selects(name, ...namesOf(resource)));
}

/** What `config` gives for one key of the ConfigMap `config-NAME`, under either spelling of its name. */
export function configuredValue({ config }: OverrideSpec, name: string, key: string): string | null | undefined {
  const prefixed = config?.[CONFIG_PREFIX + name]?.[key];
  return prefixed === undefined ? config?.[name]?.[key] : prefixed;
}
