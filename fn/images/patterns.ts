// The patterns by which a config names images.

import { indexBy } from "../core/json.ts";
import { parseReference, prefixesOf, qualify, repositoryOfText } from "../k8s/image-reference.ts";
import { isGlob, matchesGlob } from "../k8s/names.ts";

/** Whether an image fits a glob, a repository, or a reference. A pattern's tag or digest must be the image's. */
export function matchesImage(pattern: string, image: string): boolean {
  if (isGlob(pattern))
    return [image, qualify(image), repositoryOfText(image)].some((form) => matchesGlob(pattern, form));
  const [wanted, actual] = [parseReference(pattern), parseReference(image)];
  if (!wanted || !actual) return pattern === image;
  if (repositoryOfText(pattern) !== repositoryOfText(image)) return false;
  return (wanted.tag ?? actual.tag) === actual.tag && (wanted.digest ?? actual.digest) === actual.digest;
}

/** Gives the items that fit a pattern, looking only at those under its repository or the fixed start of its glob. */
export function imageIndex<Item extends { readonly reference: string }>(
  items: readonly Item[],
): (pattern: string) => Item[] {
  const under = indexBy(items, ({ reference }) => [reference, repositoryOfText(reference)].flatMap(prefixesOf));
  return (pattern) => {
    const start = isGlob(pattern) ? /^[^*]*(?=\/)/.exec(pattern)?.[0] : repositoryOfText(pattern);
    return (start === undefined ? items : under(start)).filter(({ reference }) => matchesImage(pattern, reference));
  };
}
