// Keeps a ClusterServiceVersion's `containerImage` annotation in step with its operator container.

import { asText, groupBy, startsWith } from "../../core/json.ts";
import { listSome } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import type { Decision } from "../../images/rewrite.ts";
import { type ImageSite, wholeValueSite } from "../../images/site.ts";
import { isClusterServiceVersion } from "../../k8s/kinds.ts";
import { type Container, containersIn, describeContainer } from "../../k8s/workloads.ts";
import type { Resource } from "../../kio/resource.ts";

export const CONTAINER_IMAGE = ["metadata", "annotations", "containerImage"];
const CAUSE = ["olm", "containerImage"];

export function imageOf({ resource, path }: Container): string | undefined {
  return asText(resource.get([...path, "image"]));
}

/** The container whose image the annotation names, else the only one, else `manager`. */
function operatorContainer(csv: Resource): Container | undefined {
  const containers = containersIn(csv);
  const main = containers.filter(({ isInit }) => !isInit);
  const annotated = asText(csv.get(CONTAINER_IMAGE));
  const named = containers.filter((container) => annotated && imageOf(container) === annotated);
  const isManager = ({ name }: Container) => name === "manager";
  return named.find(isManager) ?? named[0] ?? (main.length === 1 ? main[0] : main.find(isManager));
}

/** The present image of the container that was the operator's in an earlier state of the resource. */
function operatorImage(csv: Resource, earlier: Resource): string | undefined {
  const was = operatorContainer(earlier);
  const operator =
    containersIn(csv).find(({ name, workload }) => name === was?.name && workload.name === was.workload.name) ??
    operatorContainer(csv);
  return operator && imageOf(operator);
}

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

/** A mismatch that upstream has already is not the config's, and neither is an annotation that an entry sets. */
export function checkAnnotations(context: Context): void {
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
