// What the image rules may have done against their author's intent.

import { groupBy, groupsBy, type Path } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { lockKey } from "../../images/pins.ts";
import type { Decision } from "../../images/rewrite.ts";
import { type ImageSite, placeOf } from "../../images/site.ts";
import { describeInvalid, NAME_VARIABLE, nameFromImage } from "../../images/targets.ts";
import { parseReference, repositoryOfText, suffixOf } from "../../k8s/image-reference.ts";
import { describeContainer } from "../../k8s/workloads.ts";
import type { Registry } from "../../spec/schema/index.ts";

export function reportMistakes(context: Context, decided: readonly Decision[]): void {
  const { registry = {} } = context.config.spec;
  const moved = decided.filter(({ site, image }) => image !== site.reference);
  reportCollisions(context, registry, moved);
  reportSharedTags(context, registry, decided);
  const invalid = moved.filter(
    ({ site, rule, image }) => !(site.lacks && rule === "mirrors") && !parseReference(image),
  );
  for (const [{ image, cause }] of groupsBy(invalid, ({ cause }) => cause))
    context.report("stop", "image-invalid", describeInvalid(image), cause);
  for (const [{ site, image, cause }] of groupsBy(moved.filter(dropsTag), ({ cause }) => cause)) {
    const keep = cause[1] === "overrides" ? "write repository in place of image" : "use registry.mirrors";
    const message = `${image} has no tag, so it pulls latest in place of ${site.reference}; give it a tag, which may be :latest, or ${keep} to keep the version`;
    context.report("stop", "image-untagged", message, cause, placeOf(site));
  }
  if (context.conventions.keepsOperatorResults && namesByContainer(registry)) warnOfNameVariable(context, moved);
}

/** Whether `${NAME}` is the container's name only for want of a `nameFrom`. */
function namesByContainer({ default: template = "", nameFrom }: Registry): boolean {
  return !nameFrom && template.includes(NAME_VARIABLE);
}

/** Different programs that would all get one image. A rule with `from` names its sources, so it is meant. */
function reportCollisions(context: Context, registry: Registry, moved: readonly Decision[]): void {
  const suspects = moved.filter(({ site, rule, image, cause }) => {
    // Under a mirror, a digest still pulls its own content.
    const isMeant = entryAt(registry, cause).from !== undefined || (rule === "mirrors" && image.includes("@"));
    return rule !== "copy" && !isMeant && !site.lacks && parseReference(site.reference);
  });
  const groups = groupsBy(suspects, ({ rule, image, cause }) =>
    rule === "explicit" ? [cause, repositoryOfText(image)] : [rule, lockKey(image)],
  );
  for (const group of groups) {
    const sources = groupBy(group, ({ site }) => repositoryOfText(site.reference));
    if (sources.size < 2) continue;
    const [{ rule, image, cause }] = group;
    const named = [...sources].map(([repository, [{ site }]]) => `${repository} (${describeSite(site)})`);
    const isByName = rule === "default" && namesByContainer(registry);
    let fix = "tell them apart with registry.override, or keep their paths with registry.mirrors";
    const lastSegments = new Set(Array.from(sources.keys(), (repository) => repository.split("/").at(-1)));
    if (isByName && lastSegments.size === sources.size) fix = `set registry.nameFrom: image, ${fix}`;
    if (rule === "mirrors") fix = "give each source a target of its own";
    if (cause[1] === "override") fix = "name each as workload/container";
    if (cause[1] === "overrides") fix = "add container or from to the entry";
    const message = `different images all become ${image}: ${listSome(named)}; ${fix}`;
    context.report(isByName ? "hazard" : "stop", "image-collision", message, cause);
  }
}

/** One tag for the different programs of a pod, from an entry that names none of them. */
function reportSharedTags(context: Context, registry: Registry, decided: readonly Decision[]): void {
  const retagged = decided.filter(({ source, cause }) => {
    const { container, from, env } = entryAt(registry, cause);
    return source !== undefined && (container ?? from ?? env) === undefined;
  });
  for (const ofEntry of groupBy(retagged, ({ cause }) => cause).values()) {
    for (const pod of groupBy(ofEntry, ({ site }) => site.container?.workload ?? site.resource).values()) {
      if (groupBy(pod, ({ site }) => repositoryOfText(site.reference)).size < 2) continue;
      const names = listSome(pod.map(({ site }) => site.container?.name ?? ""));
      const message = `this tag would go to the different images of the containers ${names}; add container: with one of them, or "*" for all`;
      context.report("stop", "ambiguous", message, pod[0].cause, { resource: pod[0].site.resource });
    }
  }
}

/** A target with no tag pulls `latest`. The tag field of a split reference stays, so nothing is lost there. */
function dropsTag({ site: { reference, split }, rule, image }: Decision): boolean {
  if (rule === "mirrors" || split?.version || split?.digest) return false;
  const [before, after] = [parseReference(reference), parseReference(image)];
  return !!before && !!after && suffixOf(after) === "" && !["", ":latest"].includes(suffixOf(before));
}

export function warnOfUnmirrorable(context: Context, sites: readonly ImageSite[]): void {
  for (const site of sites.filter(({ certain, lacks, reference }) => certain && !lacks && !parseReference(reference))) {
    const message = `"${site.reference}" is not a valid image reference, so no mirror can move it; set it with registry.overrides`;
    context.report("warning", "image-invalid", message, ["registry", "mirrors"], placeOf(site));
  }
}

function warnOfNameVariable(context: Context, moved: readonly Decision[]): void {
  const differing = moved
    .flatMap(({ site, rule }) => (rule === "default" && site.isContainerImage ? site : []))
    .filter((site) => site.container?.name !== nameFromImage(site))
    .map((site) => `${describeSite(site)} (${nameFromImage(site)})`);
  const message = `${NAME_VARIABLE} is the container's name here, but the operator uses the last segment of the image, and they differ for ${differing.join(", ")}; set registry.nameFrom to image for the operator's result, or to container to keep this one`;
  if (differing.length > 0) context.report("warning", "name-variable", message, ["registry", "default"]);
}

function entryAt({ overrides }: Registry, cause: Path) {
  return (cause[1] === "overrides" && overrides?.[Number(cause[2])]) || {};
}

function describeSite({ container, resource }: ImageSite): string {
  return container ? describeContainer(container) : `${resource.ref.kind} ${resource.ref.name}`;
}
