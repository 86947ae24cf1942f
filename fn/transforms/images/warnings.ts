// What the image rules may have done against their author's intent.

import { groupBy } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { type ImageSite, placeOf } from "../../images/site.ts";
import { NAME_VARIABLE, nameFromImage } from "../../images/targets.ts";
import { parseReference, repositoryOfText, suffixOf } from "../../k8s/image-reference.ts";
import { describeContainer } from "../../k8s/workloads.ts";
import type { Registry } from "../../spec/schema.ts";
import type { Decision } from "./choose.ts";

type Decided = readonly (readonly [ImageSite, Decision])[];

/** Different programs that would all get one image. A rule with `from` names its sources, so it is meant. */
export function warnOfCollisions(registry: Registry, decided: Decided, context: Context): void {
  const moved = decided.filter(([site, { rule, image, cause }]) => {
    const isMeant = cause[1] === "overrides" && registry.overrides?.[Number(cause[2])]?.from !== undefined;
    return (
      rule !== "copy" &&
      !isMeant &&
      !site.lacks &&
      image !== site.reference &&
      parseReference(site.reference) !== undefined
    );
  });
  const groups = groupBy(moved, ([, { rule, image, cause }]) =>
    rule === "explicit" ? JSON.stringify([cause, repositoryOfText(image)]) : `${rule} ${repositoryOfText(image)}`,
  );
  for (const group of groups.values()) {
    const sources = groupBy(group, ([site]) => repositoryOfText(site.reference));
    const decision = group[0]?.[1];
    if (!decision || sources.size < 2) continue;
    const named = [...sources].map(([repository, [first]]) => `${repository} (${first ? describeSite(first[0]) : ""})`);
    const fix =
      decision.rule === "explicit"
        ? "name each as workload/container"
        : "tell them apart with registry.override, or keep their paths with registry.mirrors";
    context.report(
      "warning",
      "image-collision",
      `different images all become ${decision.image}: ${listSome(named)}; ${fix}`,
      decision.cause,
    );
  }
}

export function warnOfInvalidImages(decided: Decided, context: Context): void {
  const invalid = decided.filter(
    ([site, { rule, image }]) =>
      image !== site.reference && !(site.lacks && rule === "mirrors") && !parseReference(image),
  );
  for (const [first] of groupBy(invalid, ([, { cause }]) => JSON.stringify(cause)).values()) {
    if (!first) continue;
    const [, { image, cause }] = first;
    const message = `"${image}" is not a valid image reference, and is written as given; a reference is [HOST/]PATH[:TAG][@DIGEST], with the path in lower case`;
    context.report("warning", "image-invalid", message, cause);
  }
}

/** A target with no tag pulls `latest`. The tag field of a split reference stays, so nothing is lost there. */
export function warnOfDroppedTags(decided: Decided, context: Context): void {
  const dropped = decided.filter(([{ reference, split }, { rule, image }]) => {
    if (rule === "mirrors" || split?.version || split?.digest) return false;
    const [before, after] = [parseReference(reference), parseReference(image)];
    return before && after && suffixOf(after) === "" && !["", ":latest"].includes(suffixOf(before));
  });
  for (const [first] of groupBy(dropped, ([, { cause }]) => JSON.stringify(cause)).values()) {
    if (!first) continue;
    const [site, { image, cause }] = first;
    const message = `${image} has no tag, so it pulls latest in place of ${site.reference}; give it a tag, which may be :latest, or keep the version with registry.mirrors`;
    context.report("warning", "image-untagged", message, cause, placeOf(site));
  }
}

export function warnOfUnmirrorable(sites: readonly ImageSite[], context: Context): void {
  for (const site of sites.filter(({ certain, lacks, reference }) => certain && !lacks && !parseReference(reference))) {
    const message = `"${site.reference}" is not a valid image reference, so no mirror can move it; set it with registry.override`;
    context.report("warning", "image-invalid", message, ["registry", "mirrors"], placeOf(site));
  }
}

export function warnOfNameVariable(registry: Registry, decided: Decided, context: Context): void {
  if (!context.conventions.warnsOfNameVariable || registry.nameFrom || !registry.default?.includes(NAME_VARIABLE))
    return;
  const differing = decided
    .filter(([site, { rule, image }]) => rule === "default" && site.isContainerImage && image !== site.reference)
    .filter(([site]) => site.container?.name !== nameFromImage(site))
    .map(([site]) => `${describeSite(site)} (${nameFromImage(site)})`);
  if (differing.length === 0) return;
  const message = `${NAME_VARIABLE} is the container's name here, but the operator uses the last segment of the image, and they differ for ${differing.join(", ")}; set registry.nameFrom to image for the operator's result, or to container to keep this one`;
  context.report("warning", "name-variable", message, ["registry", "default"]);
}

function describeSite({ container, resource }: ImageSite): string {
  return container ? describeContainer(container) : `${resource.ref.kind} ${resource.ref.name}`;
}
