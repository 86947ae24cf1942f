// Moves given resources to the config's namespace, but only where they hold exactly the stock one.
import type { Context } from "../engine/context.ts";
import { isNamespace, namespacePaths } from "../k8s/namespaces.ts";
import { CONFIG_NAMESPACE, type Config } from "../spec/config.ts";
import { type Component, namespaceOf } from "./components.ts";

export function moveGiven(context: Context, config: Config, component: Component): void {
  const namespace = namespaceOf(config, component);
  if (namespace === component.name) return;
  const exists = context.resources.some((resource) => isNamespace(resource) && resource.ref.name === namespace);
  for (const resource of context.resources.filter((one) => !(exists && isNamespace(one)))) {
    for (const path of namespacePaths(resource)) {
      if (resource.get(path) === component.name) context.set(resource, path, namespace, CONFIG_NAMESPACE);
    }
  }
}
