// The places where a ClusterServiceVersion names its operator's image.

import { asText } from "../core/json.ts";
import { type Container, containersIn } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";
import type { ImageSite } from "./site.ts";

export const CONTAINER_IMAGE = ["metadata", "annotations", "containerImage"];

export function imageOf({ workload, path }: Container): string | undefined {
  return asText(workload.resource.get([...path, "image"]));
}

/** The container whose image the annotation names, else the only one, else `manager`. */
export function operatorContainer(csv: Resource): Container | undefined {
  const containers = containersIn(csv);
  const main = containers.filter(({ isInit }) => !isInit);
  const annotated = asText(csv.get(CONTAINER_IMAGE));
  const named = containers.filter((container) => annotated && imageOf(container) === annotated);
  const among = named.length > 0 ? named : main;
  return among.find(({ name }) => name === "manager") ?? (named.length > 0 || main.length === 1 ? among[0] : undefined);
}

/** The present image of the container that was the operator's in an earlier state of the resource. */
export function operatorImage(csv: Resource, earlier: Resource): string | undefined {
  const was = operatorContainer(earlier);
  const operator =
    containersIn(csv).find(({ name, workload }) => name === was?.name && workload.name === was.workload.name) ??
    operatorContainer(csv);
  return operator && imageOf(operator);
}

/** Whether OLM reads this site as an image that the operator needs. */
export function isRelatedImage({ path, variable }: ImageSite): boolean {
  return path[1] === "relatedImages" || variable?.startsWith("RELATED_IMAGE_") === true;
}
