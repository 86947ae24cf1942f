// `registry.overrides` and `registry.override`: the entries that name what they change.

import { indexBy } from "../../core/index-by.ts";
import type { Path } from "../../core/json.ts";
import { suggest } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { containersByWorkloadName } from "../../engine/select/containers.ts";
import { locate } from "../../engine/select/entries.ts";
import { checkExceptions } from "../../engine/select/index.ts";
import { Mirrors } from "../../images/mirrors.ts";
import { imageIndex, matchesImage } from "../../images/patterns.ts";
import { formsOf, type ImageSite } from "../../images/site.ts";
import { overriddenImage } from "../../images/targets.ts";
import { isGlob, selects } from "../../k8s/names.ts";
import { type Container, describeContainer } from "../../k8s/workloads.ts";
import type { Registry } from "../../spec/schema/index.ts";
import { earlierReferences, evidenceAt } from "./misses.ts";
import { type OverridesEntry, selectsPlace, variablesOf } from "./variables.ts";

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

function selectByOverrides(registry: Registry, sites: readonly ImageSite[], context: Context): Selection[] {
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
            inWorkload(entry.workload),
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
  const existing = {
    namespace: sites.map(({ resource }) => resource.ref.namespace ?? ""),
    kind: sites.map(({ container, resource }) => container?.workload.kind ?? resource.ref.kind),
    workload: containers.flatMap(({ workload }) => workload.names),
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

export interface Choice {
  readonly image: string;
  readonly cause: Path;
  /** Whether the entry changes only the tag. */
  readonly isRetag?: boolean;
}

interface Selection extends Omit<Choice, "image"> {
  imageFor(site: ImageSite): string | undefined;
  readonly sites: readonly ImageSite[];
  readonly isMatched: boolean;
  /** The sites that hold what an entry with `from` writes. */
  readonly atTarget?: readonly ImageSite[];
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
  const named = indexBy(items, namesOf);
  return (pattern) => (pattern === undefined || isGlob(pattern) ? items : named(pattern));
}

/** The shortest of the lists. */
function shortest<Item>(lists: readonly (readonly Item[])[]): readonly Item[] {
  return lists.reduce((best, list) => (list.length < best.length ? list : best));
}
