// `registry.overrides` and `registry.override`: the entries that name what they change.

import { suggest } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { containersByWorkloadName } from "../../engine/select/containers.ts";
import { indexBy } from "../../images/patterns.ts";
import type { ImageSite } from "../../images/site.ts";
import { isGlob, selects } from "../../k8s/names.ts";
import { type Container, describeContainer } from "../../k8s/workloads.ts";
import type { Registry } from "../../spec/schema/index.ts";
import { evidenceAt } from "./misses.ts";
import { selectByOverrides } from "./overrides.ts";
import type { Choice, Selection } from "./selection.ts";
import { nameIndex, shortest, sitesByContainer } from "./selection.ts";
import { variablesOf } from "./variables.ts";

/** Each site's winning entry. An entry that selects no site is reported. */
export function explicitChoices(
  registry: Registry,
  sites: readonly ImageSite[],
  context: Context,
): Map<ImageSite, Choice> {
  const choices = new Map<ImageSite, Choice>();
  // Weakest first: a later write wins.
  const selections = [...selectByOverride(registry, sites, context), ...selectByOverrides(registry, sites, context)];
  for (const { sites: selected, imageFor, cause, isRetag } of selections) {
    for (const site of selected) {
      const image = imageFor(site);
      if (image !== undefined) choices.set(site, { image, cause, isRetag });
    }
  }
  const matched = new Set(selections.filter((selection) => selection.isMatched).map(({ cause }) => cause));
  for (const { cause, miss, atTarget } of selections) {
    if (!matched.has(cause)) context.unmatched(miss, cause, undefined, evidenceAt(context, atTarget));
    matched.add(cause);
  }
  return choices;
}

function selectByOverride({ override = {} }: Registry, sites: readonly ImageSite[], context: Context): Selection[] {
  const siteOf = sitesByContainer(sites);
  const containers = [...siteOf.keys()];
  const inWorkload = nameIndex(containers, ({ workload }) => workload.names);
  const called = nameIndex(containers, ({ name }) => [name]);
  const inVariable = indexBy(sites, ({ variable }) => [variable]);
  // Ranks 0 to 2 are a container or variable, a workload, and both together. An exact key outranks every glob.
  const ranked = Object.entries(override).flatMap(([key, image]) => {
    const cause = ["registry", "override", key];
    const miss = () => {
      const bare = containers.flatMap((container) => [
        container.name,
        container.workload.name,
        ...variablesOf(container),
      ]);
      const nearest = suggest(key, key.includes("/") ? containers.map(describeContainer) : bare);
      return `no ${key.includes("/") ? "workload/container" : "container, workload or environment variable"} is named "${key}"; ${nearest}`;
    };
    const selection = (rank: number, found: readonly ImageSite[], isMatched = found.length > 0) => {
      return { rank: rank + (isGlob(key) ? 0 : 3), imageFor: () => image, cause, sites: found, isMatched, miss };
    };
    const imagesOf = (found: readonly Container[]) => found.flatMap((container) => siteOf.get(container) ?? []);
    const [workload = "", name] = key.split("/");
    if (name !== undefined) {
      const found = shortest([inWorkload(workload), called(name)]).filter(
        (container) => selects(workload, ...container.workload.names) && selects(name, container.name),
      );
      return selection(2, imagesOf(found));
    }
    const byWorkload = containersByWorkloadName(context, inWorkload(key), key, "use one of those as the key", cause);
    const byName = imagesOf(called(key).filter((container) => selects(key, container.name)));
    return [selection(0, [...byName, ...inVariable(key)]), selection(1, imagesOf(byWorkload.found), byWorkload.named)];
  });
  return ranked.sort((a, b) => a.rank - b.rank);
}
