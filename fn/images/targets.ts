// What the rules that name their target write: `override`, `overrides`, and `default`, which is a reference with
// `${NAME}` in it.
import { lastSegment, parseReference } from "../k8s/image-reference.ts";
import type { Registry } from "../spec/schema.ts";
import type { ImageSite } from "./site.ts";

export const NAME_VARIABLE = "${NAME}";

export function fillTemplate(template: string, name: string): string {
  return template.split(NAME_VARIABLE).join(name);
}

/** Whether some name turns the template into this image. */
export function fitsTemplate(template: string, image: string): boolean {
  const [head = "", ...rest] = template.split(NAME_VARIABLE);
  if (rest.length === 0) return image === template;
  const length = (image.length - template.length) / rest.length + NAME_VARIABLE.length;
  const name = image.slice(head.length, head.length + length);
  return /^[^/:@]+$/.test(name) && fillTemplate(template, name) === image;
}

/** The last path segment of the old image, or the container's name if the image has no slash. */
export function nameFromImage({ reference, container, isContainerImage }: ImageSite): string {
  if (isContainerImage && container?.name && !reference.includes("/")) return container.name;
  const parsed = parseReference(reference);
  return parsed ? lastSegment(parsed) : reference.slice(reference.lastIndexOf("/") + 1).replace(/[:@].*/, "");
}

/** Every image that `override` and `overrides` write. */
export function explicitTargets({ override = {}, overrides = [] }: Registry): Set<string> {
  return new Set([...Object.values(override), ...overrides.map(({ image }) => image)]);
}

/** Tells whether `override`, `overrides` or `default` could have written an image. */
export function isRuleOutput(registry: Registry): (image: string) => boolean {
  const targets = explicitTargets(registry);
  return (image) => targets.has(image) || (Boolean(registry.default) && fitsTemplate(registry.default ?? "", image));
}
