// `registry.allow`: judges the final output of the run, so that no later config can bring an image past it.

import { groupBy } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { ignoredAmong, type Search } from "../../images/find.ts";
import { isInstaller } from "../../images/installers.ts";
import { type ImageSite, locationOf, placeOf } from "../../images/site.ts";
import { completePrefix, prefixesOf } from "../../k8s/image-reference.ts";

const CAUSE = ["registry", "allow"];
const ACCEPT = "list this warning under accept";

/** Any config's `ignore` settles a doubt. Only that of the config with the `allow` excuses a certain image. */
export function checkAllowed(search: Search, context: Context): void {
  const { allow = [], ignore } = context.config.spec.registry ?? {};
  const allowed = new Set(allow.flatMap(completePrefix));
  const outside = `outside ${listSome(allow)}`;
  function offending(sites: readonly ImageSite[]): ImageSite[] {
    const excused = ignoredAmong(sites, ignore);
    return sites.filter(
      (site) => !excused.has(site) && !prefixesOf(locationOf(site)).some((prefix) => allowed.has(prefix)),
    );
  }
  for (const site of offending(search.sites)) {
    if (site.reference.trim() === "" || (!site.certain && search.ignored.has(site))) continue;
    context.report(
      site.certain ? "error" : "warning",
      "image-not-allowed",
      describe(site, outside),
      CAUSE,
      placeOf(site),
    );
  }
  for (const site of search.loneTags) {
    const message = `${site.reference} ${site.why}, so its image may come from ${outside}; set the repository or registry beside it with edits, or ${ACCEPT}`;
    context.report("warning", "image-not-allowed", message, CAUSE, placeOf(site));
  }
  for (const resource of context.resources.filter(isInstaller)) {
    const message = `this ${resource.ref.kind} installs a chart or manifests that are not in the input, and their images may be ${outside}; check those where they are rendered, then ${ACCEPT}`;
    context.report("warning", "image-not-allowed", message, CAUSE, { resource });
  }
  for (const inSecret of groupBy(offending(search.inSecrets()), ({ resource }) => resource).values()) {
    for (const [site] of groupBy(inSecret, ({ path }) => JSON.stringify(path)).values()) {
      const message = `this Secret data names an image ${outside}, and no rule changes a Secret; set it where the Secret is made, or list the image in registry.ignore`;
      if (site) context.report("warning", "image-not-allowed", message, CAUSE, placeOf(site));
    }
  }
}

function describe({ reference, certain, lacks, why, isIncomplete }: ImageSite, outside: string): string {
  if (certain)
    return `${reference} is ${outside}; move it with registry.mirrors, or list it in registry.ignore if it is not an image`;
  if (lacks === "name")
    return `${reference} ${why}, and is ${outside}; name its field in registry.find so that mirrors move it, or list it in registry.ignore`;
  return `${reference} may be an image ${outside}: it ${why}; settle it with ${isIncomplete ? "edits" : "registry.find"} or registry.ignore`;
}
