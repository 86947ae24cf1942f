// `registry.allow`, and a `"*"` mirror: both say where every image comes from. They judge the final output of the run,
// so that no later config can bring an image past them.

import { listSome } from "../core/suggest.ts";
import type { Context } from "../engine/context.ts";
import { findEntryWriter } from "../images/find/find-rules.ts";
import { ignoredAmong, type Search } from "../images/find/index.ts";
import { isInstaller } from "../images/installers.ts";
import type { Mirrors } from "../images/mirrors.ts";
import { type ImageSite, locationOf, oncePerField, placeOf } from "../images/site.ts";
import { completePrefix, parseReference, prefixTest } from "../k8s/image-reference.ts";

const CAUSE = ["registry", "allow"];

/**
 * Text that only may be an image passes if any config's `ignore` lists it. What is certainly an image passes only by the
 * `ignore` of the config that has the `allow`.
 */
export function checkAllowed(search: Search, context: Context): void {
  const { allow = [], ignore } = context.config.spec.registry ?? {};
  const isAllowed = prefixTest(allow);
  const outside = `outside ${listSome(allow)}`;
  function offending(sites: readonly ImageSite[]): ImageSite[] {
    const excused = ignoredAmong(sites, ignore);
    return sites.filter((site) => !excused.has(site) && !isAllowed(locationOf(site)));
  }
  const stop = (message: string, site: ImageSite) =>
    context.report("stop", "image-not-allowed", message, CAUSE, placeOf(site));

  for (const site of offending(search.sites.filter(({ certain, reference }) => certain && reference.trim() !== ""))) {
    const isMovable = site.lacks !== undefined || parseReference(site.reference) !== undefined;
    const fix = isMovable ? "move it with registry.mirrors" : "set it with registry.overrides";
    const message = `${site.reference} is ${outside}; ${fix}, or list it in registry.ignore if it is not an image`;
    const level = site.lacks === "name" || !isMovable ? "stop" : "error";
    context.report(level, "image-not-allowed", message, CAUSE, placeOf(site));
  }
  const entryOf = findEntryWriter();
  for (const site of offending(doubtsIn(search))) stop(describeDoubt(site, entryOf(site), `is ${outside}`), site);
  for (const site of search.loneTags)
    stop(
      `${site.reference} ${site.why}, so its image may come from ${outside}; set the repository or registry beside it with edits`,
      site,
    );
  for (const resource of context.resources.filter(isInstaller)) {
    const message = `this ${resource.ref.kind} installs a chart or manifests that are not in the input, and their images may be ${outside}; check those where they are rendered`;
    context.report("stop", "image-not-allowed", message, CAUSE, { resource });
  }
  for (const site of oncePerField(offending(search.inSecrets()))) {
    const message = `this Secret data names an image ${outside}, and no rule changes a Secret; set it where the Secret is made, or list the image in registry.ignore`;
    stop(message, site);
  }
}

/**
 * Stops on the doubtful text that the config's `"*"` mirror has left, and on the images that came after it. `mirrors` are
 * those of all the configs.
 */
export function checkMirrored(
  search: Search,
  mirrors: Mirrors,
  cameLater: (site: ImageSite) => boolean,
  context: Context,
): void {
  const hostOf = (location: string) => location.split("/")[0];
  const mirrorHost = hostOf(completePrefix(context.config.spec.registry?.mirrors?.["*"] ?? "")[0] ?? "");
  const isLeft = (site: ImageSite) =>
    (hostOf(locationOf(site)) !== mirrorHost || !site.reference.startsWith(mirrorHost ?? "")) &&
    mirrors.move(site)?.image !== site.reference;
  // A placeholder or a variable says nothing of a registry. Whatever fills it in is judged where it stands.
  const doubts = doubtsIn(search).filter((site) => !site.isContainerImage || site.isIncomplete);
  const stop = (message: string, site: ImageSite) =>
    context.report("stop", "image-left-behind", message, ["registry", "mirrors", "*"], placeOf(site));
  const entryOf = findEntryWriter();
  for (const site of doubts.filter(isLeft)) stop(describeDoubt(site, entryOf(site), "was not moved"), site);
  for (const site of search.sites.filter((site) => site.certain && !search.ignored.has(site))) {
    if (site.lacks === "name" && !mirrors.move(site))
      stop(`${site.reference} is a prefix, and the names below it may pass registry.maxDepth; set it with edits`, site);
    else if (cameLater(site) && isLeft(site))
      stop(`a later config adds ${site.reference}, which this mirror has not moved; put this config last`, site);
  }
}

/** The doubtful text that no config ignores. A short name is left out if its resource has a registry prefix, which is judged in its place. */
function doubtsIn({ sites, ignored }: Search): ImageSite[] {
  const open = sites.filter((site) => !ignored.has(site) && site.reference.trim() !== "");
  const withPrefix = new Set(open.filter(({ lacks }) => lacks === "name").map(({ resource }) => resource));
  return open.filter((site) => !site.certain && !(site.needsPrefix && withPrefix.has(site.resource)));
}

function describeDoubt(site: ImageSite, entry: string, finding: string): string {
  const { reference, why, isContainerImage, isIncomplete } = site;
  const fix =
    isContainerImage && !isIncomplete
      ? "set it with registry.overrides"
      : `add ${entry} to registry.find, so that mirrors move it`;
  return `${reference} ${why}, and ${finding}; if images are pulled by it, ${fix}; if not, add ${JSON.stringify(reference)} to registry.ignore`;
}
