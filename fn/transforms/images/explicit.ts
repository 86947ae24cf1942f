// `registry.overrides` and `registry.override`: the entries that name what they change.

import { asList, asText, child, groupBy, indexBy, isEmpty, startsWith } from "../../core/json.ts";
import { suggest } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { containersByWorkloadName } from "../../engine/select/containers.ts";
import { locate } from "../../engine/select/entries.ts";
import { checkExceptions, selectsResource, selectsWorkload } from "../../engine/select/index.ts";
import { Mirrors } from "../../images/mirrors.ts";
import { imageIndex, matchesImage } from "../../images/patterns.ts";
import type { Decision } from "../../images/rewrite.ts";
import { earlierReferences, formsOf, type ImageSite, wholeValueSite } from "../../images/site.ts";
import { overriddenImage } from "../../images/targets.ts";
import { isGlob, selects } from "../../k8s/names.ts";
import { type Container, describeContainer } from "../../k8s/workloads.ts";
import type { Registry } from "../../spec/schema/index.ts";
import { evidenceAt } from "./misses.ts";

type OverridesEntry = NonNullable<Registry["overrides"]>[number];

/** Gives the sites that may fit all these names or globs. */
type Candidates = (...patterns: (string | undefined)[]) => readonly ImageSite[];

/** Each site's winning entry. An entry that selects no site is reported. */
export function explicitChoices(context: Context, sites: readonly ImageSite[]): Map<ImageSite, Decision> {
  const named = indexBy(sites, ({ resource, container, variable }) =>
    [resource.ref.namespace, variable, container?.name].concat(container?.workload.names),
  );
  const candidates: Candidates = (...patterns) =>
    patterns
      .map((pattern) => (pattern === undefined || isGlob(pattern) ? sites : named(pattern)))
      .reduce((fewest, list) => (list.length < fewest.length ? list : fewest));
  // Weakest first, since a later one wins.
  const choices = [...chooseByOverride(context, candidates), ...chooseByOverrides(context, sites, candidates)];
  return new Map(choices.map((choice) => [choice.site, choice]));
}

function chooseByOverride(context: Context, candidates: Candidates): Decision[] {
  const ranked = Object.entries(context.config.spec.registry?.override ?? {}).flatMap(([key, image]) => {
    const cause = ["registry", "override", key];
    const [workload, container] = key.split("/");
    const sites = candidates(workload, container);
    const containers = container === undefined ? containersAt(sites) : [];
    const byWorkload = containersByWorkloadName(context, containers, key, "use one of those as the key", cause);
    const inWorkload = new Set<Container | undefined>(byWorkload.found);
    const found = sites.flatMap((site) => {
      // From the weakest: a container's or variable's name, a workload's, both together. An exact key outranks every glob.
      const rank = [
        site.variable === key || selectsSite({ container: key }, site),
        site.isContainerImage && inWorkload.has(site.container),
        container !== undefined && selectsSite({ workload, container }, site),
      ].lastIndexOf(true);
      return rank === -1 ? [] : { site, image, cause, rule: "explicit" as const, rank: rank + (isGlob(key) ? 0 : 3) };
    });
    if (found.length === 0 && !byWorkload.named)
      context.unmatched(() => describeOverrideMiss(key, containersAt(candidates("*"))), cause);
    return found;
  });
  return ranked.sort((a, b) => a.rank - b.rank);
}

function describeOverrideMiss(key: string, containers: readonly Container[]): string {
  if (key.includes("/"))
    return `no workload/container is named "${key}"; ${suggest(key, containers.map(describeContainer))}`;
  const names = containers.flatMap((container) => [container.name, container.workload.name, ...variablesOf(container)]);
  return `no container, workload or environment variable is named "${key}"; ${suggest(key, names)}`;
}

function chooseByOverrides(context: Context, sites: readonly ImageSite[], candidates: Candidates): Decision[] {
  const { registry } = context.config.spec;
  if (!registry?.overrides) return [];
  const mirrors = new Mirrors(registry);
  const whole = sites.filter(({ certain, lacks }) => certain && !lacks);
  const [byReference, byForm] = [imageIndex(whole), indexBy(sites, formsOf)];
  const otherNames = (site: ImageSite) => [mirrors.move(site)?.image ?? "", ...mirrors.originsOf(site.reference)];
  const acrossMirror = imageIndex(whole.flatMap((site) => otherNames(site).map((reference) => ({ site, reference }))));
  return locate(registry.overrides, ["registry", "overrides"]).flatMap(({ entry, cause }) => {
    const { from, image, repository, namespace, workload, container, env } = entry;
    checkExceptions(context, entry, cause);
    // A new tag or repository finds its image by its name on either side of the mirror.
    const sitesOf = (name: string) => [
      ...byReference(name),
      ...(image ? [] : acrossMirror(name).map(({ site }) => site)),
    ];
    const choicesAmong = (some: readonly ImageSite[]) =>
      [...new Set(some)].flatMap((site): Decision | [] => {
        const chosen = selectsSite(entry, site) && overriddenImage(entry, site.reference);
        if (!chosen) return [];
        return { site, image: chosen, cause, rule: "explicit", source: image || repository ? undefined : chosen };
      });
    const choices = choicesAmong(from ? sitesOf(from) : candidates(namespace, workload, container, env));
    if (choices.length > 0) return choices;

    const atTarget = choicesAmong(image ? byForm(image) : sitesOf(repository ?? from?.replace(/[:@][^/]*$/, "") ?? ""))
      .filter((choice) => formsOf(choice.site).includes(choice.image))
      .map(({ site }) => site);
    const earlier = atTarget.flatMap((site) => earlierReferences(site) ?? []);
    if (!from || !earlier.some((reference) => matchesImage(from, reference)))
      context.unmatched(() => describeOverridesMiss(entry, sites), cause, undefined, evidenceAt(context, atTarget));
    return [];
  });
}

/** Every selector but `from`. */
function selectsSite(entry: OverridesEntry, site: ImageSite): boolean {
  const { env, from } = entry;
  if (!selectsPlace(entry, site)) return false;
  if (env === undefined) return site.isContainerImage || from !== undefined;
  return site.variable !== undefined && selects(env, site.variable) && (site.certain || !isGlob(env));
}

/** The selectors that say where. An image outside a container is judged by its resource. */
function selectsPlace(entry: OverridesEntry, { resource, container }: Pick<ImageSite, "resource" | "container">) {
  if (!container) return (entry.workload ?? entry.container) === undefined && selectsResource(entry, resource);
  return (
    selects(entry.container, container.name) && selectsWorkload({ ...entry, name: entry.workload }, container.workload)
  );
}

function describeOverridesMiss(entry: OverridesEntry, sites: readonly ImageSite[]): string {
  const containers = containersAt(sites);
  const existing = {
    namespace: sites.map(({ resource }) => resource.ref.namespace ?? ""),
    kind: sites.map(({ container, resource }) => container?.workload.kind ?? resource.ref.kind),
    workload: containers.flatMap(({ workload }) => workload.names),
    container: containers.map(({ name }) => name),
    env: containers.flatMap(variablesOf),
    from: sites.filter(({ certain }) => certain).map(({ reference }) => reference),
  };
  const given = (Object.keys(existing) as (keyof typeof existing)[]).filter((selector) => entry[selector]);
  for (const selector of given) {
    const [wanted = "", fits] = [entry[selector], selector === "from" ? matchesImage : selects];
    if (!existing[selector].some((value) => fits(wanted, value)))
      return `no image fits ${selector}: ${wanted}; ${suggest(wanted, existing[selector])}`;
  }
  const { labelSelector, except } = entry;
  const all = [...given, labelSelector && `labelSelector: ${labelSelector}`, except && "except"].filter(Boolean);
  return `no image fits ${all.join(" and ")}${all.length > 1 ? " together" : ""}; \`apply-overrides images\` lists where each image stands`;
}

function containersAt(sites: readonly ImageSite[]): Container[] {
  return [...new Set(sites.flatMap(({ isContainerImage, container }) => (isContainerImage && container) || []))];
}

function variablesOf({ resource, path }: Container): string[] {
  return asList(resource.get([...path, "env"])).map((variable) => asText(child(variable, "name")) ?? "");
}

/** A variable that an entry names is one site as a whole, whatever it holds now, in place of the sites inside it. */
export function withNamedVariables(registry: Registry, sites: readonly ImageSite[]): readonly ImageSite[] {
  const { override = {}, overrides = [] } = registry;
  if (isEmpty(override) && overrides.length === 0) return sites;
  const byVariable = groupBy(overrides, ({ env, from }) => (from ? undefined : env));
  return [...groupBy(sites, ({ container }) => container)].flatMap(([container, own]) => {
    if (!container) return own;
    const { resource } = container;
    const isNamed = (name: string) =>
      Object.hasOwn(override, name) ||
      byVariable.get(name)?.some((entry) => selectsPlace(entry, { resource, container }));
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
