// Keeps a ClusterServiceVersion's `containerImage` annotation in step with its operator container.

import { groupBy, startsWith } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { CONTAINER_IMAGE, operatorContainer, operatorImage } from "../../images/olm.ts";
import type { Decision } from "../../images/rewrite.ts";
import { type ImageSite, wholeValueSite } from "../../images/site.ts";
import { isClusterServiceVersion } from "../../k8s/kinds.ts";
import { containersIn, describeContainer } from "../../k8s/workloads.ts";

const CAUSE = ["olm", "containerImage"];

/** The new images of the annotations. They replace whatever the general rules chose for them. */
export function chooseAnnotations(context: Context, sites: readonly ImageSite[], decisions: Map<ImageSite, Decision>) {
  const setting = context.config.spec.olm?.containerImage;
  const bundles = context.resources.filter(isClusterServiceVersion);
  if (setting && bundles.length === 0) context.unmatched("there is no ClusterServiceVersion to annotate", CAUSE);
  const sitesOf = groupBy(sites, ({ resource }) => resource);
  return bundles.flatMap((csv): Decision | [] => {
    const site = wholeValueSite(csv, CONTAINER_IMAGE, "is the operator's image");
    if (setting && setting !== "follow") return { site, rule: "copy", image: setting, cause: CAUSE };
    const operator = operatorContainer(csv);
    const own = sitesOf
      .get(csv)
      ?.find((one) => one.isContainerImage && operator && startsWith(one.path, operator.path));
    if (setting && !own) {
      const choices = listSome(containersIn(csv).map(describeContainer)) || "it has none";
      const message = `cannot tell which container is the operator (${choices}); give a reference in place of follow`;
      context.report("error", "ambiguous", message, CAUSE, { resource: csv });
    }
    if (!own) return [];
    const { rule, image = own.reference, cause = CAUSE } = decisions.get(own) ?? {};
    if (setting) return { site, rule: "copy", image, cause: CAUSE };
    return (rule === "explicit" || rule === "default") && site.reference ? { site, rule: "copy", image, cause } : [];
  });
}

/** `follow` holds for an image that a later entry writes too. */
export function followOperator(context: Context): void {
  for (const csv of context.resources.filter(isClusterServiceVersion)) {
    const image = operatorImage(csv, context.journal.original(csv) ?? csv);
    if (image) context.set(csv, CONTAINER_IMAGE, image, CAUSE);
  }
}
