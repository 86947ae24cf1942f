// Judges the images as one config leaves them, whichever of its entries put them there.

import type { Context } from "../engine/context.ts";
import { findImages, listedSites } from "../images/find/index.ts";
import { Mirrors } from "../images/mirrors.ts";
import { registryInRun } from "../images/run-rules.ts";
import type { ImageSite } from "../images/site.ts";
import { describeInvalid, isRuleOutput } from "../images/targets.ts";
import { isSamePrefix, parseReference, repositoryOfText, trimSlash } from "../k8s/image-reference.ts";
import { isThirdParty } from "../k8s/kinds.ts";
import { holdsPlaceholder } from "../k8s/variables.ts";
import { containersIn } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import type { Registry } from "../spec/schema/index.ts";
import { checkAnnotations, imageOf } from "../transforms/images/olm.ts";

export function checkImages(context: Context): void {
  const { registry = {}, olm } = context.config.spec;
  if (!olm?.containerImage) checkAnnotations(context);
  checkWrittenNames(context);
  const reachesAll = registry.scope ? registry.scope === "all" : !context.conventions.keepsOperatorResults;
  if (registry.default && !reachesAll) warnOfLeftBehind(context, registry);
  if (!registry.patchServiceAccounts) checkPullSecrets(context, registry);
}

/** The image rules judge their own targets. A variable or a template is filled in later. */
function checkWrittenNames(context: Context): void {
  const { journal } = context;
  for (const resource of new Set(context.workloads.map((workload) => workload.resource))) {
    for (const container of journal.changesIn(resource).length > 0 ? containersIn(resource) : []) {
      const [image, path] = [imageOf(container), [...container.path, "image"]];
      if (!image?.trim() || parseReference(image) || holdsPlaceholder(image) || image.includes("{")) continue;
      const cause = journal.causeOf(resource, path);
      const upstream = containersIn(journal.original(resource) ?? resource).map(imageOf);
      if (cause && cause[0] !== "registry" && !upstream.includes(image))
        context.report("stop", "image-invalid", describeInvalid(image), cause, { resource, path });
    }
  }
}

/** A custom resource that shows no other sign of pods than an image may make some all the same. */
function checkPullSecrets(context: Context, { imagePullSecrets = [], mirrors = {} }: Registry): void {
  if (imagePullSecrets.length === 0) return;
  const { conventions, journal } = context;
  // Where a host runs each config on its own, only the name shows that an earlier one has moved an image.
  const targets = Object.entries(mirrors).flatMap(([from, to]) => (isSamePrefix(from, to) ? [] : `${trimSlash(to)}/`));
  const isInMirror = ({ certain, reference }: ImageSite) => certain && targets.some((to) => reference.startsWith(to));
  const hasMovedImage = (resource: Resource) =>
    journal.imagesOf(resource).moves.size > 0 ||
    (targets.some((target) => resource.mayMention("spec", target)) &&
      listedSites(findImages({ resources: [resource], conventions }, registryInRun(context))).some(isInMirror));
  const served = new Set(context.workloads.map(({ resource }) => resource));
  const others = context.resources.filter(
    (one) => isThirdParty(one) && !served.has(one) && !conventions.isImageCache(one),
  );
  for (const resource of others.filter(hasMovedImage)) {
    const text = JSON.stringify(resource.get([]));
    if (imagePullSecrets.some(({ name }) => text.includes(JSON.stringify(name)))) continue;
    const message = `an image in this ${resource.ref.kind} has moved, but the pull secrets do not reach its pods; set its own field for them with edits, or, only if its pods run as a ServiceAccount of these manifests, set registry.patchServiceAccounts: true`;
    context.report("stop", "no-effect", message, ["registry", "imagePullSecrets"], { resource });
  }
}

function warnOfLeftBehind(context: Context, registry: Registry): void {
  const sites = listedSites(findImages(context, registryInRun(context)));
  const mirrors = new Mirrors(registry);
  const isOutput = isRuleOutput(registry);
  const running = new Set(sites.filter((site) => site.isContainerImage).map((site) => site.reference));
  const left = sites
    .filter((site) => site.certain && !running.has(site.reference) && !mirrors.move(site) && !isOutput(site.reference))
    .filter(({ resource, path }) => !context.journal.causeOf(resource, path))
    .map(({ resource: { ref }, variable, path, reference }) => {
      const field = variable ?? path.findLast((step) => typeof step === "string");
      return `${field} in ${ref.kind} ${ref.name} (${repositoryOfText(reference)})`;
    });
  if (left.length === 0) return;
  const message = `reaches only containers, so ${left.length} image(s) stay where they were: ${left.join(", ")}; set registry.scope: all, or add registry.mirrors`;
  context.report("warning", "image-left-behind", message, ["registry", "default"]);
}
