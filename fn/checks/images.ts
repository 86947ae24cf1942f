// Judges the images as one config leaves them, whichever of its entries put them there.

import { asText, isEmpty } from "../core/json.ts";
import type { Check, Context } from "../engine/context.ts";
import { findImages, listedSites } from "../images/find/index.ts";
import { Mirrors } from "../images/mirrors.ts";
import { CONTAINER_IMAGE, imageOf, operatorImage } from "../images/olm.ts";
import { registryInRun } from "../images/run-rules.ts";
import type { ImageSite } from "../images/site.ts";
import { describeInvalid, isRuleOutput } from "../images/targets.ts";
import { isSamePrefix, parseReference, repositoryOfText, trimSlash } from "../k8s/image-reference.ts";
import { isClusterServiceVersion, isThirdParty } from "../k8s/kinds.ts";
import { holdsPlaceholder } from "../k8s/variables.ts";
import { containersIn } from "../k8s/workloads.ts";
import type { Registry } from "../spec/schema/index.ts";

export const imageChecks: Check = {
  sections: ["registry", "workloads", "patches", "edits"],
  run({ registry = {}, olm }, context) {
    if (!olm?.containerImage) checkAnnotations(context);
    checkWrittenNames(context);
    if (registry.maxDepth && isEmpty(registry.mirrors)) {
      const message = "applies only to registry.mirrors, and there are none; drop it";
      context.report("stop", "no-effect", message, ["registry", "maxDepth"]);
    }
    if (
      isEmpty(registry.allow) &&
      (registry.allow || context.config.source.get(["spec", "registry", "allow"]) === null)
    ) {
      const message = "an empty list checks nothing, so every image would pass; list your registries, or drop it";
      context.report("stop", "no-effect", message, ["registry", "allow"]);
    }
    const leavesSome =
      registry.default && (registry.scope ? registry.scope === "containers" : context.conventions.keepsOperatorResults);
    if (leavesSome) warnOfLeftBehind(registry, listedSites(findImages(context, registryInRun(context))), context);
    if (!registry.patchServiceAccounts) checkPullSecrets(registry, context);
  },
};

/** The image rules judge their own targets. A variable or a template is filled in later. */
function checkWrittenNames(context: Context): void {
  const { journal } = context;
  for (const resource of new Set(context.workloads.map((workload) => workload.resource))) {
    for (const container of journal.changesIn(resource).length > 0 ? containersIn(resource) : []) {
      const [image, path] = [imageOf(container), [...container.path, "image"]];
      if (!image?.trim() || parseReference(image) || holdsPlaceholder(image) || image.includes("{")) continue;
      const cause = journal.causeOf(resource, path);
      const isUpstreams = containersIn(journal.original(resource) ?? resource).some(
        (candidate) => imageOf(candidate) === image,
      );
      if (cause && cause[0] !== "registry" && !isUpstreams)
        context.report("stop", "image-invalid", describeInvalid(image), cause, { resource, path });
    }
  }
}

/** A custom resource that shows no other sign of pods than an image may make some all the same. */
function checkPullSecrets({ imagePullSecrets = [], mirrors = {} }: Registry, context: Context): void {
  if (imagePullSecrets.length === 0) return;
  // Where a host runs each config on its own, only the name shows that an earlier one has moved an image.
  const targets = Object.entries(mirrors).flatMap(([from, to]) => (isSamePrefix(from, to) ? [] : `${trimSlash(to)}/`));
  const served = new Set(context.workloads.map(({ resource }) => resource));
  for (const resource of context.resources) {
    if (!isThirdParty(resource) || served.has(resource) || context.conventions.isImageCache(resource)) continue;
    const isMoved = context.journal.imagesOf(resource).moves.size > 0;
    if (!isMoved && !targets.some((target) => resource.mayMention("spec", target))) continue;
    const text = JSON.stringify(resource.get([]));
    if (imagePullSecrets.some(({ name }) => text.includes(JSON.stringify(name)))) continue;
    const isInMirror = ({ certain, reference }: ImageSite) =>
      certain && targets.some((target) => reference.startsWith(target));
    const search = () =>
      findImages({ resources: [resource], conventions: context.conventions }, registryInRun(context));
    if (!isMoved && !listedSites(search()).some(isInMirror)) continue;
    const message = `an image in this ${resource.ref.kind} has moved, but the pull secrets do not reach its pods; set its own field for them with edits, or, only if its pods run as a ServiceAccount of these manifests, set registry.patchServiceAccounts: true`;
    context.report("stop", "no-effect", message, ["registry", "imagePullSecrets"], { resource });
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

/** A mismatch that upstream has already is not the config's, and neither is an annotation that an entry sets. */
function checkAnnotations(context: Context): void {
  const { journal } = context;
  for (const resource of context.resources.filter(isClusterServiceVersion)) {
    const original = journal.original(resource);
    if (!original || original.get(CONTAINER_IMAGE) !== operatorImage(original, original)) continue;
    const [annotated, running] = [asText(resource.get(CONTAINER_IMAGE)), operatorImage(resource, original)];
    const writer = journal.causeOf(resource, CONTAINER_IMAGE);
    if (!annotated || !running || annotated === running || (writer && writer[0] !== "registry")) continue;
    const container = containersIn(resource).find((candidate) => imageOf(candidate) === running);
    const cause = (container && journal.causeOf(resource, [...container.path, "image"])) ?? writer;
    const message = `the containerImage annotation says ${annotated}, but the operator now runs ${running}; add olm: {containerImage: follow}`;
    context.report("stop", "olm-mismatch", message, cause, { resource, path: CONTAINER_IMAGE });
  }
}
