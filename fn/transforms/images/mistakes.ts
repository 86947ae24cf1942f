// What the image rules may have done against their author's intent.

import { groupBy, type Path } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { lockKey } from "../../images/pins.ts";
import { type ImageSite, placeOf } from "../../images/site.ts";
import { describeInvalid, NAME_VARIABLE, nameFromImage } from "../../images/targets.ts";
import { parseReference, repositoryOfText, suffixOf } from "../../k8s/image-reference.ts";
import { describeContainer } from "../../k8s/workloads.ts";
import type { Registry } from "../../spec/schema/index.ts";
import type { Decided } from "./choose.ts";

export function reportMistakes(registry: Registry, decided: Decided, context: Context): void {
  reportCollisions(registry, decided, context);
  reportSharedTags(registry, decided, context);
  reportInvalidImages(decided, context);
  reportDroppedTags(decided, context);
  warnOfNameVariable(registry, decided, context);
}

/** Different programs that would all get one image. A rule with `from` names its sources, so it is meant. */
function reportCollisions(registry: Registry, decided: Decided, context: Context): void {
  const moved = decided.filter(([site, { rule, image, cause }]) => {
    // Under a mirror, a digest still pulls its own content.
    const isMeant = entryAt(registry, cause)?.from !== undefined || (rule === "mirrors" && image.includes("@"));
    const isMoved = image !== site.reference && parseReference(site.reference) !== undefined;
    return isMoved && rule !== "copy" && !isMeant && !site.lacks;
  });
  const groups = groupBy(moved, ([, { rule, image, cause }]) =>
    rule === "explicit" ? JSON.stringify([cause, repositoryOfText(image)]) : `${rule} ${lockKey(image)}`,
  );
  for (const group of groups.values()) {
    const sources = groupBy(group, ([site]) => repositoryOfText(site.reference));
    const decision = group[0]?.[1];
    if (!decision || sources.size < 2) continue;
    const named = [...sources].map(([repository, [first]]) => `${repository} (${first ? describeSite(first[0]) : ""})`);
    const isByName = decision.rule === "default" && !registry.nameFrom && registry.default?.includes(NAME_VARIABLE);
    let fix = "tell them apart with registry.override, or keep their paths with registry.mirrors";
    const lastSegments = new Set(Array.from(sources.keys(), (repository) => repository.split("/").at(-1)));
    if (isByName && lastSegments.size === sources.size) fix = `set registry.nameFrom: image, ${fix}`;
    if (decision.rule === "mirrors") fix = "give each source a target of its own";
    if (decision.rule === "explicit")
      fix = decision.cause[1] === "override" ? "name each as workload/container" : "add container or from to the entry";
    const message = `different images all become ${decision.image}: ${listSome(named)}; ${fix}`;
    context.report(isByName ? "hazard" : "stop", "image-collision", message, decision.cause);
  }
}

/** One tag for the different programs of a pod, from an entry that names none of them. */
function reportSharedTags(registry: Registry, decided: Decided, context: Context): void {
  const retagged = decided.filter(([, { source, cause }]) => {
    const { container, from, env } = entryAt(registry, cause) ?? {};
    return source !== undefined && (container ?? from ?? env) === undefined;
  });
  for (const ofEntry of groupBy(retagged, ([, { cause }]) => cause[2]).values()) {
    for (const ofResource of groupBy(ofEntry, ([{ resource }]) => resource).values()) {
      for (const pod of groupBy(ofResource, ([{ container }]) => String(container?.workload.podSpec)).values()) {
        if (!pod[0] || groupBy(pod, ([{ reference }]) => repositoryOfText(reference)).size < 2) continue;
        const [{ resource }, { cause }] = pod[0];
        const names = listSome(pod.map(([{ container }]) => container?.name ?? ""));
        const message = `this tag would go to the different images of the containers ${names}; add container: with one of them, or "*" for all`;
        context.report("stop", "ambiguous", message, cause, { resource });
      }
    }
  }
}

function reportInvalidImages(decided: Decided, context: Context): void {
  const invalid = decided.filter(
    ([site, { rule, image }]) =>
      image !== site.reference && !(site.lacks && rule === "mirrors") && !parseReference(image),
  );
  for (const [, { image, cause }] of firstOfEachEntry(invalid))
    context.report("stop", "image-invalid", describeInvalid(image), cause);
}

/** A target with no tag pulls `latest`. The tag field of a split reference stays, so nothing is lost there. */
function reportDroppedTags(decided: Decided, context: Context): void {
  const dropped = decided.filter(([{ reference, split }, { rule, image }]) => {
    if (rule === "mirrors" || split?.version || split?.digest) return false;
    const [before, after] = [parseReference(reference), parseReference(image)];
    return before && after && suffixOf(after) === "" && !["", ":latest"].includes(suffixOf(before));
  });
  for (const [site, { image, cause }] of firstOfEachEntry(dropped)) {
    const keep = cause[1] === "overrides" ? "write repository in place of image" : "use registry.mirrors";
    const message = `${image} has no tag, so it pulls latest in place of ${site.reference}; give it a tag, which may be :latest, or ${keep} to keep the version`;
    context.report("stop", "image-untagged", message, cause, placeOf(site));
  }
}

export function warnOfUnmirrorable(sites: readonly ImageSite[], context: Context): void {
  for (const site of sites.filter(({ certain, lacks, reference }) => certain && !lacks && !parseReference(reference))) {
    const message = `"${site.reference}" is not a valid image reference, so no mirror can move it; set it with registry.overrides`;
    context.report("warning", "image-invalid", message, ["registry", "mirrors"], placeOf(site));
  }
}

function warnOfNameVariable(registry: Registry, decided: Decided, context: Context): void {
  if (!context.conventions.keepsOperatorResults || registry.nameFrom || !registry.default?.includes(NAME_VARIABLE))
    return;
  const differing = decided
    .filter(([site, { rule, image }]) => rule === "default" && site.isContainerImage && image !== site.reference)
    .filter(([site]) => site.container?.name !== nameFromImage(site))
    .map(([site]) => `${describeSite(site)} (${nameFromImage(site)})`);
  if (differing.length === 0) return;
  const message = `${NAME_VARIABLE} is the container's name here, but the operator uses the last segment of the image, and they differ for ${differing.join(", ")}; set registry.nameFrom to image for the operator's result, or to container to keep this one`;
  context.report("warning", "name-variable", message, ["registry", "default"]);
}

function firstOfEachEntry(decided: Decided): Decided {
  return [...groupBy(decided, ([, { cause }]) => JSON.stringify(cause)).values()].flatMap((own) => own.slice(0, 1));
}

function entryAt({ overrides }: Registry, cause: Path) {
  return cause[1] === "overrides" ? overrides?.[Number(cause[2])] : undefined;
}

function describeSite({ container, resource }: ImageSite): string {
  return container ? describeContainer(container) : `${resource.ref.kind} ${resource.ref.name}`;
}
