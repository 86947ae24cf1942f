// Judges the images as one config leaves them, whichever of its entries put them there.

import { asText, isEmpty } from "../../core/json.ts";
import type { Context, Transform } from "../../engine/context.ts";
import { findImages, listedSites } from "../../images/find.ts";
import { Mirrors } from "../../images/mirrors.ts";
import { CONTAINER_IMAGE, imageOf, operatorContainer } from "../../images/olm.ts";
import type { ImageSite } from "../../images/site.ts";
import { isRuleOutput } from "../../images/targets.ts";
import { repositoryOfText } from "../../k8s/image-reference.ts";
import { isClusterServiceVersion } from "../../k8s/kinds.ts";
import { groupOf } from "../../kio/resource.ts";
import type { Registry } from "../../spec/schema.ts";

export const imageChecks: Transform = {
  sections: ["registry", "olm"],
  run({ registry = {}, olm }, context) {
    if (!isEmpty(registry) || olm?.containerImage) warnOfAnnotationMismatch(context);
    if (registry.maxDepth && isEmpty(registry.mirrors))
      context.report("warning", "no-effect", "applies only to registry.mirrors, and there are none; drop it", [
        "registry",
        "maxDepth",
      ]);
    const leavesSome = registry.default && (registry.scope ?? context.conventions.imageScope) === "containers";
    if (leavesSome) warnOfLeftBehind(registry, listedSites(findImages(context, registry)), context);
    if (!registry.patchServiceAccounts) warnOfMissingPullSecrets(registry, context);
  },
};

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
