// Judges the images as one config leaves them, whichever of its entries put them there.

import { asText, isEmpty } from "../../core/json.ts";
import type { Context, Transform } from "../../engine/context.ts";
import { findImages, listedSites } from "../../images/find.ts";
import { Mirrors } from "../../images/mirrors.ts";
import { CONTAINER_IMAGE, imageOf, operatorContainer } from "../../images/olm.ts";
import { findInOutput } from "../../images/output.ts";
import { formsOf, type ImageSite, placeOf } from "../../images/site.ts";
import { spreadOver } from "../../images/spread.ts";
import { isRuleOutput } from "../../images/targets.ts";
import { repositoryOfText } from "../../k8s/image-reference.ts";
import { isClusterServiceVersion } from "../../k8s/kinds.ts";
import { groupOf } from "../../kio/resource.ts";
import type { OverrideSpec, Registry } from "../../spec/schema.ts";

export const imageChecks: Transform = {
  sections: ["registry", "olm"],
  run(spec, context) {
    const { registry = {}, olm } = spec;
    if (!isEmpty(registry) || olm?.containerImage) warnOfAnnotationMismatch(context);
    if (registry.maxDepth && isEmpty(registry.mirrors))
      context.report("warning", "no-effect", "applies only to registry.mirrors, and there are none; drop it", [
        "registry",
        "maxDepth",
      ]);
    const leavesSome = registry.default && (registry.scope ?? context.conventions.imageScope) === "containers";
    if (leavesSome) warnOfLeftBehind(registry, listedSites(findImages(context, registry)), context);
    if (!isEmpty(registry.mirrors) && mayWriteImagesLate(spec)) warnOfUnmirrored(spec, context);
    if (!registry.patchServiceAccounts) warnOfMissingPullSecrets(registry, context);
  },
};

/** The sections that run before the mirrors, or write nothing. */
const EARLY_SECTIONS = new Set([
  "registry",
  "additionalManifests",
  "namespace",
  "labels",
  "annotations",
  "remove",
  "accept",
]);

/** Spares a second search for a config that has nothing like an image to write after the mirrors. */
function mayWriteImagesLate(spec: OverrideSpec): boolean {
  const late = Object.entries(spec).filter(([section]) => !EARLY_SECTIONS.has(section));
  return (
    Boolean(spec.edits ?? spec.registry?.find) ||
    /ima?g|repo|registry|hub|[\w)}][:/][\w$]|docker|podman|FROM /i.test(JSON.stringify(late))
  );
}

/**
 * An image that a mirror would still move must have come after the mirrors, unless a stronger rule wrote it.
 */
function warnOfUnmirrored(spec: OverrideSpec, context: Context): void {
  const { registry = {}, olm } = spec;
  const mirrors = new Mirrors(registry);
  const isOutput = isRuleOutput(registry);
  // A pin spells out the `latest` of a target that has no tag.
  const isMeant = (image: string) =>
    [image, image.replace(/(?::latest)?@.*/, ""), image.replace(/@.*/, "")].some(
      (form) => isOutput(form) || form === olm?.containerImage,
    );
  for (const site of listedSites(findInOutput(context, [spec]))) {
    const moved = site.certain ? mirrors.move(site) : undefined;
    if (!moved || moved.image === site.reference || formsOf(site).some(isMeant)) continue;
    // The mirror has said already that these fields cannot hold its name.
    if (site.split && !spreadOver(site.split, moved.image)) continue;
    const message = `${site.reference} is written after the mirrors have run, so it is not moved; write ${moved.image} in that entry, or list this warning under accept`;
    context.report("warning", "image-left-behind", message, ["registry", "mirrors", moved.source], placeOf(site));
  }
}

/** A custom resource with no pod template has its own field for pull secrets, if any, and only its schema knows which. */
function warnOfMissingPullSecrets({ imagePullSecrets = [] }: Registry, context: Context): void {
  if (imagePullSecrets.length === 0) return;
  const served = new Set(context.workloads.map(({ resource }) => resource));
  for (const resource of context.resources) {
    const group = groupOf(resource);
    const isCustom = group.includes(".") && !/(?<!x-)k8s\.io$/.test(group);
    if (!isCustom || served.has(resource) || context.conventions.isImageCache(resource)) continue;
    if (!context.journal.causesIn(resource).some(([section]) => section === "registry")) continue;
    const text = JSON.stringify(resource.get([]));
    if (imagePullSecrets.some(({ name }) => text.includes(JSON.stringify(name)))) continue;
    const message = `an image in ${resource.ref.kind} ${resource.ref.name} moved, but it has no pod template to take the pull secrets; set its own field for them with edits, or set registry.patchServiceAccounts`;
    context.report("warning", "no-effect", message, ["registry", "imagePullSecrets"], { resource });
  }
}

function warnOfLeftBehind(registry: Registry, sites: readonly ImageSite[], context: Context): void {
  const mirrors = new Mirrors(registry);
  const isOutput = isRuleOutput(registry);
  const running = new Set(sites.filter((site) => site.isContainerImage).map((site) => site.reference));
  const left = sites
    .filter((site) => site.certain && !running.has(site.reference) && !mirrors.move(site) && !isOutput(site.reference))
    .filter(({ resource, path }) => !context.journal.causeOf(resource, path))
    .map(
      ({ resource: { ref }, variable, path, reference }) =>
        `${variable ?? path.findLast((step) => typeof step === "string")} in ${ref.kind} ${ref.name} (${repositoryOfText(reference)})`,
    );
  if (left.length === 0) return;
  const message = `reaches only containers, so ${left.length} image(s) stay where they were: ${left.join(", ")}; set registry.scope: all, or add registry.mirrors`;
  context.report("warning", "image-left-behind", message, ["registry", "default"]);
}

function warnOfAnnotationMismatch(context: Context): void {
  for (const resource of context.resources.filter(isClusterServiceVersion)) {
    const annotated = asText(resource.get(CONTAINER_IMAGE));
    const operator = operatorContainer(resource);
    const running = operator && imageOf(operator);
    if (annotated === undefined || annotated === running) continue;
    const message = `the containerImage annotation says ${annotated}, but ${running ? `the operator runs ${running}` : "no container runs that"}; set olm.containerImage: follow`;
    context.report(
      "warning",
      "olm-mismatch",
      message,
      context.journal.causeOf(resource, CONTAINER_IMAGE) ?? ["registry"],
      {
        resource,
        path: CONTAINER_IMAGE,
      },
    );
  }
}
