// `registry.overrides`: images by selectors, all of which must match.

import { suggest } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { locate } from "../../engine/select/entries.ts";
import { checkExceptions } from "../../engine/select/index.ts";
import { Mirrors } from "../../images/mirrors.ts";
import { imageIndex, indexBy, matchesImage } from "../../images/patterns.ts";
import { formsOf, type ImageSite } from "../../images/site.ts";
import { overriddenImage } from "../../images/targets.ts";
import { isGlob, selects } from "../../k8s/names.ts";
import type { Registry } from "../../spec/schema/index.ts";
import { earlierReferences } from "./misses.ts";
import { nameIndex, type Selection, shortest, sitesByContainer } from "./selection.ts";
import { type OverridesEntry, selectsPlace, variablesOf } from "./variables.ts";

export function selectByOverrides(registry: Registry, sites: readonly ImageSite[], context: Context): Selection[] {
  const entries = locate(registry.overrides, ["registry", "overrides"]);
  if (entries.length === 0) return [];
  const mirrors = new Mirrors(registry);
  const whole = sites.filter(({ certain, lacks }) => certain && !lacks);
  const [fromImage, atImage] = [imageIndex(whole), indexBy(sites, formsOf)];
  const namedAs = (names: (site: ImageSite) => string[]) =>
    imageIndex(whole.flatMap((site) => names(site).map((reference) => ({ site, reference }))));
  // A new tag or repository finds its image by its name on either side of the mirror.
  const acrossMirror = namedAs((site) => [mirrors.move(site)?.image ?? "", ...mirrors.originsOf(site.reference)]);
  const fromEarlier = namedAs((site) => earlierReferences(context, site));
  const inNamespace = nameIndex(sites, ({ resource }) => [resource.ref.namespace]);
  const inWorkload = nameIndex(sites, ({ container }) => container?.workload.names ?? []);
  const inContainer = nameIndex(sites, ({ container }) => [container?.name]);
  const inVariable = nameIndex(sites, ({ variable }) => [variable]);
  return entries.map(({ entry, cause }) => {
    const { from, image, repository } = entry;
    checkExceptions(context, entry, cause);
    const imageFor = (site: ImageSite) => overriddenImage(entry, site.reference);
    const selected = (among: readonly ImageSite[]) =>
      [...new Set(among)].filter((site) => selectsSite(entry, site) && imageFor(site) !== undefined);
    const sitesIn = (found: readonly { site: ImageSite }[]) => found.map(({ site }) => site);
    const found = selected(
      from === undefined
        ? shortest([
            inNamespace(entry.namespace),
            inWorkload(entry.deployment ?? entry.workload),
            inContainer(entry.container),
            inVariable(entry.env),
          ])
        : [...fromImage(from), ...(image === undefined ? sitesIn(acrossMirror(from)) : [])],
    );
    const home = repository ?? from?.replace(/[:@][^/]*$/, "") ?? "";
    const targets = () => (image !== undefined ? atImage(image) : [...fromImage(home), ...sitesIn(acrossMirror(home))]);
    const atTarget =
      found.length > 0 ? [] : selected(targets()).filter((site) => formsOf(site).includes(imageFor(site) ?? ""));
    return {
      imageFor,
      isRetag: image === undefined && repository === undefined,
      cause,
      sites: found,
      isMatched: found.length > 0 || sitesIn(fromEarlier(from ?? "")).some((site) => atTarget.includes(site)),
      atTarget,
      miss: () => describeOverridesMiss(entry, sites),
    };
  });
}

/** Every selector but `from`. */
function selectsSite(entry: OverridesEntry, site: ImageSite): boolean {
  if (!selectsPlace(entry, site.resource, site.container)) return false;
  if (entry.env !== undefined)
    return site.variable !== undefined && selects(entry.env, site.variable) && (site.certain || !isGlob(entry.env));
  return site.isContainerImage || entry.from !== undefined;
}

function describeOverridesMiss(entry: OverridesEntry, sites: readonly ImageSite[]): string {
  const containers = [...sitesByContainer(sites).keys()];
  const workloads = containers.flatMap(({ workload }) => workload.names);
  const existing = {
    namespace: sites.map(({ resource }) => resource.ref.namespace ?? ""),
    kind: sites.map(({ container, resource }) => container?.workload.kind ?? resource.ref.kind),
    deployment: workloads,
    workload: workloads,
    container: containers.map(({ name }) => name),
    env: containers.flatMap(variablesOf),
    from: sites.filter(({ certain }) => certain).map(({ reference }) => reference),
  };
  const given = (Object.keys(existing) as (keyof typeof existing)[]).filter(
    (selector) => entry[selector] !== undefined,
  );
  for (const selector of given) {
    const wanted = entry[selector] ?? "";
    const fits = existing[selector].some((value) =>
      selector === "from" ? matchesImage(wanted, value) : selects(wanted, value),
    );
    if (!fits) return `no image fits ${selector}: ${wanted}; ${suggest(wanted, existing[selector])}`;
  }
  const { labelSelector, except } = entry;
  const all = [...given, labelSelector && `labelSelector: ${labelSelector}`, except && "except"].filter(Boolean);
  return `no image fits ${all.join(" and ")}${all.length > 1 ? " together" : ""}; \`apply-overrides images\` lists where each image stands`;
}
