// What the rules that name their target write: `override`, `overrides`, and `default`, which is a reference with
// `${NAME}` in it.
import { lastSegment, parseReference, repositoryOfText, suffixOf, withoutDigest } from "../k8s/image-reference.ts";
import type { Registry } from "../spec/schema/index.ts";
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

/** Tells the images that `override` and `overrides` write, and those in a repository that they name. */
export function explicitTargetTest({ override = {}, overrides = [] }: Registry): (image: string) => boolean {
  const images = new Set([...Object.values(override), ...overrides.map(({ image }) => image)]);
  const repositories = new Set(overrides.flatMap(({ repository }) => (repository ? repositoryOfText(repository) : [])));
  return (image) => images.has(image) || (repositories.size > 0 && repositories.has(repositoryOfText(image)));
}

/** What an entry of `overrides` makes of an image; undefined if it keeps a part of text that is no reference. */
export function overriddenImage(
  { image, tag, repository }: NonNullable<Registry["overrides"]>[number],
  old: string,
): string | undefined {
  if (image !== undefined) return image;
  const reference = parseReference(old);
  const name = repository ?? reference?.name;
  const suffix = tag === undefined ? reference && suffixOf(reference) : `:${tag}`;
  return name === undefined || suffix === undefined ? undefined : name + suffix;
}

export function describeInvalid(image: string): string {
  return `"${image}" is not a valid image reference; write [HOST/]PATH[:TAG][@DIGEST], with the path in lower case`;
}

/** Tells whether `override`, `overrides` or `default` could have written an image. */
export function isRuleOutput(registry: Registry): (image: string) => boolean {
  const isTarget = explicitTargetTest(registry);
  const template = registry.default;
  const fits = (image: string) => isTarget(image) || (template ? fitsTemplate(template, image) : false);
  // A pin is added after these rules.
  return (image) => fits(image) || (registry.pin === true && fits(withoutDigest(image)));
}
