// Picks the new image of each site. The first rule that applies is final: a named entry, the container that the
// site copies, `default`, `mirrors`.

import { groupBy } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { Mirrors } from "../../images/mirrors.ts";
import { isRelatedImage } from "../../images/olm.ts";
import { writtenTest } from "../../images/run-rules.ts";
import { formsOf, type ImageSite } from "../../images/site.ts";
import { explicitTargetTest, fillTemplate, fitsTemplate, nameFromImage } from "../../images/targets.ts";
import type { Registry } from "../../spec/schema/index.ts";
import type { Choice } from "./explicit.ts";

export interface Decision extends Choice {
  /** `settled`: it already equals an entry's target. `copy`: it repeats a container's image, and follows it. */
  readonly rule: "explicit" | "settled" | "copy" | "default" | "mirrors";
  /** For a new tag, the image before any mirror has moved it. */
  readonly source?: string;
}

export type Decided = readonly (readonly [ImageSite, Decision])[];

export function mirrorChooser(registry: Registry, context: Context): (site: ImageSite) => Decision | undefined {
  const mirrors = new Mirrors(registry);
  const isWritten = writtenTest(context);
  return (site) => {
    const mirrored = mirrors.move(site, () => isWritten(site));
    return mirrored && { rule: "mirrors", image: mirrored.image, cause: ["registry", "mirrors", mirrored.source] };
  };
}

export function chooseImages(
  registry: Registry,
  sites: readonly ImageSite[],
  explicit: ReadonlyMap<ImageSite, Choice>,
  ignored: ReadonlySet<ImageSite>,
  context: Context,
): Map<ImageSite, Decision> {
  const { conventions } = context;
  const reachesAll = registry.scope ? registry.scope === "all" : !conventions.keepsOperatorResults;
  const isTarget = explicitTargetTest(registry);
  const byMirror = mirrorChooser(registry, context);
  const containers = groupBy(
    sites.filter(({ isContainerImage }) => isContainerImage),
    ({ resource }) => resource,
  );
  const cachingImages = sites.filter((site) => site.isContainerImage && conventions.isImageCache(site.resource));
  const decisions = new Map<ImageSite, Decision>();

  /** The container image, or for OLM the variable, that a site repeats, and must stay equal to. */
  function leaderOf(site: ImageSite): ImageSite | undefined {
    const name = conventions.imageLeader(site.resource, site.path);
    const follows = reachesAll || isRelatedImage(site);
    const candidates =
      name === undefined
        ? (follows && containers.get(site.resource)) || []
        : cachingImages.filter(({ container }) => container?.name === name);
    const same = candidates.filter(({ reference }) => reference === site.reference);
    const variable =
      site.path[1] === "relatedImages" &&
      [...explicit.keys()].find(
        (other) => other.resource === site.resource && other.variable && other.reference === site.reference,
      );
    const isSet = (leader: ImageSite) => (decisions.get(leader)?.rule ?? "mirrors") !== "mirrors";
    return same.find(({ container }) => container === site.container) ?? same.find(isSet) ?? (variable || undefined);
  }

  function byDefault(site: ImageSite, template: string): Decision | undefined {
    const byContainer = site.isContainerImage && registry.nameFrom !== "image" ? site.container?.name : undefined;
    const cause = ["registry", "default"];
    if (!byContainer && formsOf(site).some((form) => fitsTemplate(template, form)))
      return { rule: "default", image: site.reference, cause };
    const name = byContainer || nameFromImage(site);
    return name && (reachesAll || site.isContainerImage)
      ? { rule: "default", image: fillTemplate(template, name), cause }
      : undefined;
  }

  function decide(site: ImageSite): Decision | undefined {
    const named = explicit.get(site);
    // A new tag says nothing of where the image comes from, so a mirror still moves it.
    if (named?.isRetag)
      return {
        rule: "explicit",
        image: byMirror({ ...site, reference: named.image, lacks: undefined })?.image ?? named.image,
        source: named.image,
        cause: named.cause,
      };
    if (named) return { rule: "explicit", image: named.image, cause: named.cause };
    if (ignored.has(site) || !(site.certain || site.reference === "")) return undefined;
    if (site.lacks) return byMirror(site);
    const leader = site.isContainerImage ? undefined : leaderOf(site);
    const led = leader && decisions.get(leader);
    if (led && led.rule !== "mirrors") return { ...led, rule: "copy" };
    const forms = [...formsOf(site), ...(registry.pin ? [site.reference.replace(/@.*/, "")] : [])];
    if (forms.some(isTarget)) return { rule: "settled", image: site.reference, cause: ["registry"] };
    return (registry.default ? byDefault(site, registry.default) : undefined) ?? byMirror(site);
  }

  // Leaders first, so that their copies can follow.
  const leads = (site: ImageSite) => site.isContainerImage || explicit.has(site);
  for (const site of [...sites.filter(leads), ...sites.filter((site) => !leads(site))]) {
    const decision = decide(site);
    if (decision) decisions.set(site, decision);
  }
  return decisions;
}
