// A hook that runs before the install starts when no plain resource exists yet, so its pod would wait for ever for a
// ConfigMap that is one. This stops at each such mount that the config added.
import { asList, asMap, asText, child } from "../core/json.ts";
import { configMapsNamed } from "../engine/config-maps.ts";
import type { Context } from "../engine/context.ts";
import { mayShareNamespace } from "../k8s/names.ts";
import { metadataText, type Resource } from "../kio/resource.ts";

/** The annotations that make a resource a hook, each with the phases that come before the plain resources. */
const EARLY_HOOKS = [
  ["helm.sh/hook", /\bpre-install\b/],
  ["argocd.argoproj.io/hook", /\bPreSync\b/],
] as const;

function earlyHookOf(resource: Resource): string | undefined {
  const [key] =
    EARLY_HOOKS.find(([key, phases]) => phases.test(metadataText(resource, "annotations", key) ?? "")) ?? [];
  return key && `${key}: ${metadataText(resource, "annotations", key)}`;
}

export function checkHooks(context: Context): void {
  for (const { resource, podSpec } of context.workloads) {
    const hook = context.journal.causeOf(resource, podSpec) && earlyHookOf(resource);
    for (const [index, volume] of hook ? asList(resource.get([...podSpec, "volumes"])).entries() : []) {
      const path = [...podSpec, "volumes", index];
      const { name: wanted, optional } = asMap(child(volume, "configMap"));
      const cause = context.journal.causeOf(resource, path);
      const sources = configMapsNamed(context, asText(wanted) ?? "").filter((one) => mayShareNamespace(one, resource));
      if (!cause || optional || sources.length === 0 || sources.some(earlyHookOf)) continue;
      const message = `the hook runs before the ConfigMap ${wanted} exists; leave it out with except, or give the ConfigMap the annotation ${hook} with a patch`;
      context.report("stop", "no-effect", message, cause, { resource, path });
    }
  }
}
