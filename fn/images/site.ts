import type { Path } from "../core/json.ts";
import { parseReference } from "../k8s/image-reference.ts";
import type { Container } from "../k8s/workloads.ts";
import type { Resource } from "../kio/resource.ts";

/** Some characters of the string at `path`. */
export interface Span {
  readonly path: Path;
  readonly start: number;
  readonly text: string;
}

/** The fields of a reference that is split. Its name is the `names` joined by slashes. */
export interface Split {
  readonly names: readonly Span[];
  /** A tag, a digest, or both. */
  readonly version?: Span;
  readonly digest?: Span;
}

export interface Verdict {
  /** Why it counts as an image, or why it might be one. */
  readonly why: string;
  /** A doubtful candidate is listed, and never rewritten by `mirrors` or `default`. */
  readonly certain: boolean;
  /** Whether a template or variable supplies the rest of it, so that not even `registry.find` makes it certain. */
  readonly isIncomplete?: boolean;
}

/** Text that holds an image reference. For a split one, the span is that of its first field. */
export interface ImageMatch extends Span, Verdict {
  readonly reference: string;
  readonly split?: Split;
}

/**
 * The targets that a match counts as being at. A target with no tag leaves the tag field of a split reference
 * alone, so there the name alone counts too.
 */
export function formsOf({ reference, split }: ImageMatch): string[] {
  const name = split?.version || split?.digest ? parseReference(reference)?.name : undefined;
  return name ? [reference, name] : [reference];
}

export interface ImageSite extends ImageMatch {
  readonly resource: Resource;
  /** The container that it is the image of, or that it stands in. */
  readonly container?: Container;
  readonly isContainerImage: boolean;
  /** The environment variable that it stands in. */
  readonly variable?: string;
}

/** The whole value at `path` as a certain site, whatever it holds now. */
export function wholeValueSite(resource: Resource, path: Path, why: string): ImageSite {
  const text = resource.spelling(path) ?? "";
  return { resource, path, start: 0, text, reference: text, isContainerImage: false, why, certain: true };
}
