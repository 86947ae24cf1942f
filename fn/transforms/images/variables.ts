// An environment variable that an entry names is an image site as a whole, whatever it holds now.

import { asList, asText, child, groupBy, isEmpty, startsWith } from "../../core/json.ts";
import { selectsResource, selectsWorkload } from "../../engine/select/index.ts";
import { type ImageSite, wholeValueSite } from "../../images/site.ts";
import { selects } from "../../k8s/names.ts";
import type { Container } from "../../k8s/workloads.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Registry } from "../../spec/schema/index.ts";

export type OverridesEntry = NonNullable<Registry["overrides"]>[number];

export function variablesOf({ workload, path }: Container): string[] {
  return asList(workload.resource.get([...path, "env"])).map((variable) => asText(child(variable, "name")) ?? "");
}

/** The selectors of an entry that say where. An image outside a container is judged by its resource. */
export function selectsPlace(entry: OverridesEntry, resource: Resource, container: Container | undefined): boolean {
  const { kind, namespace, labelSelector, except } = entry;
  const selector = { kind, namespace, labelSelector, except };
  const workloadNames = container?.workload.names ?? [];
  return (
    (container ? selectsWorkload(selector, container.workload) : selectsResource(selector, resource)) &&
    selects(entry.workload, ...workloadNames) &&
    selects(entry.container, ...(container ? [container.name] : []))
  );
}

/** The sites, with one for the whole value of each named variable in place of those inside it. */
export function withNamedVariables(
  { override = {}, overrides = [] }: Registry,
  sites: readonly ImageSite[],
): ImageSite[] {
  if (isEmpty(override) && overrides.length === 0) return [...sites];
  const byContainer = groupBy(sites, ({ container }) => container);
  const byVariable = groupBy(overrides, ({ env }) => env);
  return [...byContainer].flatMap(([container, own]) => {
    if (!container) return own;
    const { resource } = container.workload;
    const isNamed = (name: string) =>
      Object.hasOwn(override, name) ||
      (byVariable.get(name) ?? []).some(
        (entry) => entry.from === undefined && selectsPlace(entry, resource, container),
      );
    const named = variablesOf(container).flatMap((variable, index): ImageSite[] => {
      if (!isNamed(variable)) return [];
      const path = [...container.path, "env", index, "value"];
      return [{ ...wholeValueSite(resource, path, "is named by the config"), container, variable }];
    });
    const isReplaced = ({ variable, split }: ImageSite) =>
      (variable !== undefined && isNamed(variable)) ||
      split?.names.some((span) => named.some(({ path }) => startsWith(span.path, path)));
    return [...own.filter((site) => !isReplaced(site)), ...named];
  });
}
