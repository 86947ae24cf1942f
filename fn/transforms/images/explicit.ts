// `registry.overrides` and `registry.override`: the entries that name what they change.

import type { Path } from "../../core/json.ts";
import { suggest } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { type Located, locate } from "../../engine/entries.ts";
import { containersByWorkloadName } from "../../engine/select-containers.ts";
import { imageIndex, indexBy, matchesImage } from "../../images/patterns.ts";
import { formsOf, type ImageSite } from "../../images/site.ts";
import { explicitTargets } from "../../images/targets.ts";
import { isGlob, selects } from "../../k8s/names.ts";
import { type Container, describeContainer } from "../../k8s/workloads.ts";
import type { Registry } from "../../spec/schema.ts";
import type { ReportMiss } from "./misses.ts";
import { type OverridesEntry, selectsPlace, variablesOf } from "./variables.ts";

export interface Choice {
  readonly image: string;
  readonly cause: Path;
}

/** Each site's winning entry. An entry that selects no site is reported. */
export function explicitChoices(
  registry: Registry,
  sites: readonly ImageSite[],
  context: Context,
  reportMiss: ReportMiss,
): Map<ImageSite, Choice> {
  const choices = new Map<ImageSite, Choice>();
  // Weakest first: a later write wins.
  const claims = [...overrideClaims(registry, sites, context), ...overridesClaims(registry, sites)];
  for (const claim of claims) for (const site of claim.sites) choices.set(site, claim);
  const matched = new Set(claims.filter((claim) => claim.isMatched).map(({ cause }) => cause));
  for (const { cause, miss, isByImage } of claims) {
    if (!matched.has(cause) && isByImage) reportMiss(miss(), cause);
    else if (!matched.has(cause)) context.unmatched(miss(), cause);
    matched.add(cause);
  }
  return choices;
}

interface Claim extends Choice {
  readonly sites: readonly ImageSite[];
  readonly isMatched: boolean;
  /** Whether it selects with `from`. */
  readonly isByImage?: boolean;
  miss(): string;
}

function sitesByContainer(sites: readonly ImageSite[]): Map<Container, ImageSite> {
  return new Map(sites.flatMap((site) => (site.isContainerImage && site.container ? [[site.container, site]] : [])));
}

/** Gives the items that a selector may fit: those of that name, or all for a glob or no selector. */
function nameIndex<Item>(
  items: readonly Item[],
  namesOf: (item: Item) => readonly (string | undefined)[],
): (pattern: string | undefined) => readonly Item[] {
  let named: ((name: string) => readonly Item[]) | undefined;
  return (pattern) => {
    if (pattern === undefined || isGlob(pattern)) return items;
    named ??= indexBy(items, namesOf);
    return named(pattern);
  };
}

function fewest<Item>(lists: readonly (readonly Item[])[]): readonly Item[] {
  return lists.reduce((best, list) => (list.length < best.length ? list : best));
}

function overrideClaims({ override = {} }: Registry, sites: readonly ImageSite[], context: Context): Claim[] {
  const siteOf = sitesByContainer(sites);
  const containers = [...siteOf.keys()];
  const inWorkload = nameIndex(containers, ({ workload }) => workload.names);
  const called = nameIndex(containers, ({ name }) => [name]);
  const inVariable = indexBy(sites, ({ variable }) => [variable]);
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
    const claim = (rank: number, found: readonly ImageSite[], isMatched = found.length > 0) => {
      return { rank: rank + (isGlob(key) ? 0 : 3), image, cause, sites: found, isMatched, miss };
    };
    const imagesOf = (found: readonly Container[]) => found.flatMap((container) => siteOf.get(container) ?? []);
    const [workload = "", name] = key.split("/");
    if (name !== undefined) {
      return claim(
        2,
        imagesOf(
          fewest([inWorkload(workload), called(name)]).filter(
            (one) => selects(workload, ...one.workload.names) && selects(name, one.name),
          ),
        ),
      );
    }
    const byWorkload = containersByWorkloadName(context, inWorkload(key), key, "use one of those as the key", cause);
    const byName = imagesOf(called(key).filter((container) => selects(key, container.name)));
    return [claim(0, [...byName, ...inVariable(key)]), claim(1, imagesOf(byWorkload.found), byWorkload.named)];
  });
  return ranked.sort((a, b) => a.rank - b.rank);
}

function overridesClaims(registry: Registry, sites: readonly ImageSite[]): Claim[] {
  const entries = locate(registry.overrides, ["registry", "overrides"]);
  // Without this, `a` to `b` and `b` to `c` would move an image one step further on each run.
  const targets = explicitTargets(registry);
  const isSettled = (site: ImageSite) => formsOf(site).some((form) => targets.has(form));
  if (entries.length === 0) return [];
  const whole = sites.filter(({ certain, lacks }) => certain && !lacks);
  const [fromImage, atImage] = [imageIndex(whole), indexBy(sites, formsOf)];
  const inNamespace = nameIndex(sites, ({ resource }) => [resource.ref.namespace]);
  const inWorkload = nameIndex(sites, ({ container }) => container?.workload.names ?? []);
  const inContainer = nameIndex(sites, ({ container }) => [container?.name]);
  const inVariable = nameIndex(sites, ({ variable }) => [variable]);
  return entries.map(({ entry, cause }: Located<OverridesEntry>) => {
    const { from, image } = entry;
    const placed = fewest([
      inNamespace(entry.namespace),
      inWorkload(entry.deployment ?? entry.workload),
      inContainer(entry.container),
      inVariable(entry.env),
    ]);
    const candidates =
      from === undefined || placed.length < sites.length
        ? placed
        : [...new Set([...fromImage(from), ...atImage(image)])];
    const fitting = candidates.filter(
      (site) =>
        selectsSite(entry, site) &&
        (from === undefined ||
          formsOf(site).includes(image) ||
          (site.certain && !site.lacks && matchesImage(from, site.reference))),
    );
    const found = fitting.filter((site) => from === undefined || formsOf(site).includes(image) || !isSettled(site));
    return {
      image,
      cause,
      sites: found,
      isMatched: fitting.length > 0,
      isByImage: from !== undefined,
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
  return `no image fits ${given.join(" and ")} together; \`apply-overrides images\` lists where each image stands`;
}

/** Whether `default` or an entry may give a container another image altogether. */
export function mayBeReplaced(registry: Registry, site: ImageSite): boolean {
  const { name = "", workload } = site.container ?? {};
  const names = [name, ...(workload?.names ?? []).flatMap((own) => [own, `${own}/${name}`])];
  return (
    Boolean(registry.default) ||
    Object.keys(registry.override ?? {}).some((key) => selects(key, ...names)) ||
    (registry.overrides ?? []).some(
      (entry) => selectsSite(entry, site) && (entry.from === undefined || matchesImage(entry.from, site.reference)),
    )
  );
}
