// Judges the images as they finally stand, whichever entry put them there.

import { asText, isEmpty } from "../../core/json.ts";
import type { Context, Transform } from "../../engine/context.ts";
import { findImages, listedSites } from "../../images/find.ts";
import { mirrorer } from "../../images/mirrors.ts";
import { CONTAINER_IMAGE, imageOf, operatorContainer } from "../../images/olm.ts";
import type { ImageSite } from "../../images/site.ts";
import { isRuleOutput } from "../../images/targets.ts";
import { completePrefix, isUnder, repositoryOfText } from "../../k8s/image-reference.ts";
import { isClusterServiceVersion } from "../../k8s/kinds.ts";
import type { Registry } from "../../spec/schema.ts";

export const imageChecks: Transform = {
  sections: ["registry", "olm"],
  run({ registry = {}, olm }, context) {
    if (!isEmpty(registry) || olm?.containerImage) warnOfAnnotationMismatch(context);
    const leavesSome = registry.default && (registry.scope ?? context.conventions.imageScope) === "containers";
    if (!leavesSome && isEmpty(registry.allow)) return;
    const sites = listedSites(findImages(context, registry));
    if (leavesSome) warnOfLeftBehind(registry, sites, context);
    if (!isEmpty(registry.allow)) checkAllowed(registry.allow ?? [], sites, context);
  },
};

function checkAllowed(allow: readonly string[], sites: readonly ImageSite[], context: Context): void {
  const prefixes = allow.flatMap(completePrefix);
  for (const site of sites) {
    if (prefixes.some((prefix) => isUnder(repositoryOfText(site.reference), prefix))) continue;
    const message = site.certain
      ? `${site.reference} is outside ${allow.join(", ")}; move it with registry.mirrors, or list it in registry.ignore if it is not an image`
      : `${site.reference} may be an image outside ${allow.join(", ")}: it ${site.why}; settle it with registry.find or registry.ignore`;
    context.report(site.certain ? "error" : "warning", "image-not-allowed", message, ["registry", "allow"], site);
  }
}

function warnOfLeftBehind(registry: Registry, sites: readonly ImageSite[], context: Context): void {
  const mirror = mirrorer(registry.mirrors ?? {});
  const isOutput = isRuleOutput(registry);
  const running = new Set(sites.filter((site) => site.isContainerImage).map((site) => site.reference));
  const left = sites
    .filter(
      ({ certain, reference }) => certain && !running.has(reference) && !mirror(reference) && !isOutput(reference),
    )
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
