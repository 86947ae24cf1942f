// The patterns by which a config names images and fields.

import { indexBy } from "../core/index-by.ts";
import { asText, child, type Path } from "../core/json.ts";
import { parsePath } from "../core/path.ts";
import { followIn, splitAtText } from "../engine/select/follow.ts";
import { parseReference, prefixesOf, qualify, repositoryOfText, suffixOf } from "../k8s/image-reference.ts";
import { isGlob, matchesGlob } from "../k8s/names.ts";
import type { Resource } from "../kio/resource.ts";

/** Whether an image fits a glob, a repository, or a reference. A pattern's tag or digest must be the image's. */
export function matchesImage(pattern: string, image: string): boolean {
  if (isGlob(pattern))
    return [image, qualify(image), repositoryOfText(image)].some((form) => matchesGlob(pattern, form));
  const [wanted, actual] = [parseReference(pattern), parseReference(image)];
  if (!wanted || !actual) return pattern === image;
  if (repositoryOfText(pattern) !== repositoryOfText(image)) return false;
  return (
    suffixOf(wanted) === "" ||
    ((wanted.tag ?? actual.tag) === actual.tag && (wanted.digest ?? actual.digest) === actual.digest)
  );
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

/** `a.b[*]["c.d"]` and `a.b.c.d` are the same pattern. */
export function dottedPattern(path: string): string {
  return path
    .replace(/\[\*?\]/g, "")
    .replace(/\["?([^\]"]*)"?\]/g, ".$1")
    .replace(/^\$?\./, "");
}

/** The dotted forms of a path: with list entries left out, by index, and by name. */
export function dottedForms(resource: Resource, path: Path): string[] {
  const named = path.map((step, index) =>
    typeof step === "number" ? (asText(child(resource.get(path.slice(0, index + 1)), "name")) ?? step) : step,
  );
  return [path.filter((step) => typeof step === "string"), path, named].map((form) => form.join("."));
}

/** Where a `find` path leads as a path of `edits`: each field, and the way on inside its text. */
export function placesOf(resource: Resource, path: string): { outer: Path; inner: Path }[] {
  const arrivals = followIn(resource, parsePath(path) ?? []);
  return arrivals.flatMap(({ path: found, stuckAt }) => (stuckAt === undefined ? splitAtText(resource, found) : []));
}
