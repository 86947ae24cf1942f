// Picks the new image of each site. The first rule that applies is final: a named entry, the container that the
// site copies, `default`, `mirrors`.

import { groupBy } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { Mirrors } from "../../images/mirrors.ts";
import { type Decision, spreadOver } from "../../images/rewrite.ts";
import { registryInRun, writtenTest } from "../../images/run-rules.ts";
import { formsOf, type ImageSite } from "../../images/site.ts";
import { explicitTargetTest, fillTemplate, fitsTemplate, isRuleOutput, nameFromImage } from "../../images/targets.ts";
import { withoutDigest } from "../../k8s/image-reference.ts";
import { explicitChoices } from "./explicit.ts";

function mirrorChooser(context: Context): (site: ImageSite) => Decision | undefined {
  const mirrors = new Mirrors(registryInRun(context));
  const isWritten = writtenTest(context);
  return (site) => {
    const moved = mirrors.move(site, () => isWritten(site));
    return moved && { site, rule: "mirrors", image: moved.image, cause: ["registry", "mirrors", moved.source] };
  };
}

export function chooseImages(context: Context, sites: readonly ImageSite[], ignored: ReadonlySet<ImageSite>) {
  const { registry = {} } = context.config.spec;
  const nameable = sites.filter((site) => site.isContainerImage || !ignored.has(site));
  const explicit = explicitChoices(context, nameable);
  const { conventions } = context;
  const reachesAll = registry.scope ? registry.scope === "all" : !conventions.keepsOperatorResults;
  const isTarget = explicitTargetTest(registry);
  const byMirror = mirrorChooser(context);
  const containerImages = sites.filter(({ isContainerImage }) => isContainerImage);
  const containers = groupBy(containerImages, ({ resource }) => resource);
  const cachingImages = containerImages.filter(({ resource }) => conventions.isImageCache(resource));
  const decisions = new Map<ImageSite, Decision>();

  /** The container image, or for OLM the variable, that a site repeats, and must stay equal to. */
  function leaderOf(site: ImageSite): ImageSite | undefined {
    const name = conventions.imageLeader(site.resource, site.path);
    const isRelatedImage = site.path[1] === "relatedImages";
    const follows = reachesAll || isRelatedImage || site.variable?.startsWith("RELATED_IMAGE_");
    const candidates =
      name === undefined
        ? (follows && containers.get(site.resource)) || []
        : cachingImages.filter(({ container }) => container?.name === name);
    const same = candidates.filter(({ reference }) => reference === site.reference);
    const variable =
      isRelatedImage &&
      [...explicit.keys()].find(
        (other) => other.resource === site.resource && other.variable && other.reference === site.reference,
      );
    const isSet = (leader: ImageSite) => (decisions.get(leader)?.rule ?? "mirrors") !== "mirrors";
    return same.find(({ container }) => container === site.container) ?? same.find(isSet) ?? (variable || undefined);
  }

  function byDefault(site: ImageSite, template: string): string | undefined {
    const byContainer = site.isContainerImage && registry.nameFrom !== "image" ? site.container?.name : undefined;
    if (!byContainer && formsOf(site).some((form) => fitsTemplate(template, form))) return site.reference;
    const name = byContainer || nameFromImage(site);
    return name && (reachesAll || site.isContainerImage) ? fillTemplate(template, name) : undefined;
  }

  function decide(site: ImageSite): Decision | undefined {
    const named = explicit.get(site);
    // A new tag says nothing of where the image comes from, so a mirror still moves it.
    const moved = named?.source && byMirror({ ...site, reference: named.source, lacks: undefined });
    if (named) return moved ? { ...named, image: moved.image } : named;
    if (ignored.has(site) || !(site.certain || site.reference === "")) return undefined;
    if (site.lacks) return byMirror(site);
    const leader = site.isContainerImage ? undefined : leaderOf(site);
    const led = leader && decisions.get(leader);
    if (led && led.rule !== "mirrors") return { ...led, site, rule: "copy" };
    const forms = [...formsOf(site), ...(registry.pin ? [withoutDigest(site.reference)] : [])];
    if (forms.some(isTarget)) return { site, rule: "settled", image: site.reference, cause: ["registry"] };
    const image = registry.default && byDefault(site, registry.default);
    return image ? { site, rule: "default", image, cause: ["registry", "default"] } : byMirror(site);
  }

  // Leaders first, so that their copies can follow.
  const leads = (site: ImageSite) => site.isContainerImage || explicit.has(site);
  for (const site of [...sites.filter(leads), ...sites.filter((site) => !leads(site))]) {
    const decision = decide(site);
    if (decision) decisions.set(site, decision);
  }
  return decisions;
}

/** The images that a mirror still moves after all other entries. `first` are the decisions of the first pass. */
export function chooseLateMirrors(context: Context, sites: readonly ImageSite[], first: readonly Decision[]) {
  const { registry = {}, olm } = context.config.spec;
  const [byMirror, isOutput] = [mirrorChooser(context), isRuleOutput(registry)];
  const isFinal = (image: string) => isOutput(image) || image === olm?.containerImage;
  const tried = new Set(first.map(({ site }) => site.reference));
  return sites.flatMap((site) => {
    const decision = site.certain && byMirror(site);
    if (!decision || decision.image === site.reference || (!site.lacks && spellingsOf(site).some(isFinal))) return [];
    // The first pass has said already that these fields cannot hold the name.
    return site.split && tried.has(site.reference) && !spreadOver(site.split, decision.image) ? [] : decision;
  });
}

/** The targets that may have given a site its reference. Split fields keep their tag, and spell out Docker Hub. */
function spellingsOf(site: ImageSite): string[] {
  if (!site.split) return [site.reference];
  const forms = [...formsOf(site), site.reference.replace(/:[^:/]+(?=@)/, "")];
  return forms.flatMap((form) => [form, form.replace(/^docker\.io\//, ""), form.replace(/^docker\.io\/library\//, "")]);
}
