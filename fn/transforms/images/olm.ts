// Keeps a ClusterServiceVersion's `containerImage` annotation in step with its operator container.

import { groupBy, startsWith } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import { CONTAINER_IMAGE, operatorContainer, operatorImage } from "../../images/olm.ts";
import type { Rewrite } from "../../images/rewrite.ts";
import { type ImageSite, wholeValueSite } from "../../images/site.ts";
import { isClusterServiceVersion } from "../../k8s/kinds.ts";
import { containersIn, describeContainer } from "../../k8s/workloads.ts";
import type { Resource } from "../../kio/resource.ts";
import type { Decision } from "./choose.ts";

const CAUSE = ["olm", "containerImage"];

/** The rewrites of the annotations. They replace whatever the general rules chose for them. */
export function annotationRewrites(
  setting: string | undefined,
  sites: readonly ImageSite[],
  decisions: ReadonlyMap<ImageSite, Decision>,
  context: Context,
): Rewrite[] {
  const bundles = context.resources.filter(isClusterServiceVersion);
  if (setting && bundles.length === 0) context.unmatched("there is no ClusterServiceVersion to annotate", CAUSE);
  const sitesOf = groupBy(bundles.length > 0 ? sites : [], ({ resource }) => resource);
  return bundles.flatMap((csv): Rewrite[] => {
    const site = wholeValueSite(csv, CONTAINER_IMAGE, "is the operator's image");
    if (setting && setting !== "follow") return [{ site, image: setting, cause: CAUSE }];
    const operator = operatorContainer(csv);
    const own =
      operator &&
      sitesOf.get(csv)?.find((candidate) => candidate.isContainerImage && startsWith(candidate.path, operator.path));
    if (!own) {
      if (setting) reportNoOperator(csv, context);
      return [];
    }
    const decision = decisions.get(own);
    if (setting) return [{ site, image: decision?.image ?? own.reference, cause: CAUSE }];
    const isSet = decision?.rule === "explicit" || decision?.rule === "default";
    return isSet && site.reference !== "" ? [{ site, image: decision.image, cause: decision.cause }] : [];
  });
}

/** `follow` holds for an image that a later entry writes too. */
export function followOperator(context: Context): void {
  for (const csv of context.resources.filter(isClusterServiceVersion)) {
    const image = operatorImage(csv, context.journal.original(csv) ?? csv);
    if (image) context.set(csv, CONTAINER_IMAGE, image, CAUSE);
  }
}

function reportNoOperator(csv: Resource, context: Context): void {
  const choices = listSome(containersIn(csv).map(describeContainer)) || "it has none";
  const message = `cannot tell which container is the operator (${choices}); give a reference in place of follow`;
  context.report("error", "ambiguous", message, CAUSE, { resource: csv });
}
