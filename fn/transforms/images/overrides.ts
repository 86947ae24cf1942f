// `registry.overrides`: images by selectors, all of which must match.

import { suggest } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import type { Located } from "../../engine/entries.ts";
import { locate } from "../../engine/entries.ts";
import { checkExceptions } from "../../engine/select.ts";
import { Mirrors } from "../../images/mirrors.ts";
import { imageIndex, indexBy, matchesImage } from "../../images/patterns.ts";
import type { ImageSite } from "../../images/site.ts";
import { formsOf } from "../../images/site.ts";
import { explicitTargetTest, isRuleOutput, overriddenImage } from "../../images/targets.ts";
import { parseReference } from "../../k8s/image-reference.ts";
import { isGlob, selects } from "../../k8s/names.ts";
import type { Registry } from "../../spec/schema.ts";
import { earlierReferences } from "./misses.ts";
import type { Selection } from "./selection.ts";
import { nameIndex, shortest, sitesByContainer } from "./selection.ts";
import type { OverridesEntry } from "./variables.ts";
import { selectsPlace, variablesOf } from "./variables.ts";

export function selectByOverrides(registry: Registry, sites: readonly ImageSite[], context: Context): Selection[] {
  const entries = locate(registry.overrides, ["registry", "overrides"]);
  // Without this, `a` to `b` and `b` to `c` would move an image one step further on each run.
  const isTarget = explicitTargetTest(registry);
  const isOutput = isRuleOutput(registry);
  const mirrors = new Mirrors(registry);
  if (entries.length === 0) return [];
  const whole = sites.filter(({ certain, lacks }) => certain && !lacks);
  const [fromImage, atImage] = [imageIndex(whole), indexBy(sites, formsOf)];
  const moved = entries.some(({ entry }) => entry.image === undefined)
    ? whole.map((site) => ({ site, reference: mirrors.move(site)?.image ?? "" }))
    : [];
  const fromMirrored = imageIndex(moved);
  const fromOrigin = imageIndex(
    moved.flatMap(({ site }) => mirrors.originsOf(site.reference).map((reference) => ({ site, reference }))),
  );
  const inNamespace = nameIndex(sites, ({ resource }) => [resource.ref.namespace]);
  const inWorkload = nameIndex(sites, ({ container }) => container?.workload.names ?? []);
  const inContainer = nameIndex(sites, ({ container }) => [container?.name]);
  const inVariable = nameIndex(sites, ({ variable }) => [variable]);
  return entries.map(({ entry, cause }: Located<OverridesEntry>) => {
    const { from, image } = entry;
    checkExceptions(context, entry, cause);
    const inScope = shortest([
      inNamespace(entry.namespace),
      inWorkload(entry.deployment ?? entry.workload),
      inContainer(entry.container),
      inVariable(entry.env),
    ]);
    const isRetag = image === undefined && entry.repository === undefined;
    // An image that has its new tag already is in the entry's repository, or in a mirror of that.
    const home = entry.repository ?? (isRetag ? from?.replace(/[:@][^/]*$/, "") : undefined);
    const homes = home === undefined ? [] : [home, ...(isRetag ? [mirrors.movePattern(home)] : [])];
    // The next run sees an image where a mirror has put it, so if `from` fits it there, it must fit it now.
    const arriving = new Set(image === undefined && from ? fromMirrored(from).map(({ site }) => site) : []);
    const isSettled = (site: ImageSite) => formsOf(site).some(image === undefined ? isOutput : isTarget);
    const arrived = new Set(isRetag && home ? fromOrigin(home).map(({ site }) => site) : []);
    const imageFor = (site: ImageSite) => overriddenImage(entry, site.reference);
    const isAtTarget = (site: ImageSite) =>
      image !== undefined
        ? formsOf(site).includes(image)
        : (arrived.has(site) || homes.some((pattern) => matchesImage(pattern, site.reference))) &&
          ((home === from && !(registry.maxDepth && isGlob(from) && !arrived.has(site))) ||
            !isRetag ||
            parseReference(site.reference)?.tag === entry.tag);
    const candidates =
      from === undefined || inScope.length < sites.length
        ? inScope
        : [...new Set([...[from, ...homes].flatMap(fromImage), ...atImage(image ?? ""), ...arriving, ...arrived])];
    const selected = candidates.filter(
      (site) =>
        selectsSite(entry, site) &&
        imageFor(site) !== undefined &&
        (from === undefined ||
          isAtTarget(site) ||
          arriving.has(site) ||
          (site.certain && !site.lacks && matchesImage(from, site.reference))),
    );
    const found = selected.filter((site) => from === undefined || (isAtTarget(site) && !isRetag) || !isSettled(site));
    const isSubject = (site: ImageSite) =>
      from === undefined ||
      arriving.has(site) ||
      arrived.has(site) ||
      [site.reference, ...earlierReferences(context, site)].some((reference) => matchesImage(from, reference));
    return {
      imageFor,
      isRetag,
      cause,
      sites: found,
      isMatched: selected.some(isSubject),
      atTarget: selected,
      isByImage: from !== undefined,
      miss: () => describeOverridesMiss(entry, sites),
    };
  });
}

/** Every selector but `from`. */
export function selectsSite(entry: OverridesEntry, site: ImageSite): boolean {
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
