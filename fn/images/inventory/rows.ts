// An entry of the list of images.

import type { ResourceRef, ResultPlace } from "../../core/result.ts";

export interface ListedImage {
  /** The reference after the configs. */
  readonly image: string;
  /** The references that it replaced; empty if it did not move. */
  readonly sources: readonly string[];
  readonly resource: ResourceRef;
  readonly field: string;
  readonly why: string;
  /** False for a doubtful candidate, which no rule rewrites. */
  readonly certain: boolean;
  /** `name` for a registry or prefix on its own, and `tag` for a repository whose tag is a variable. */
  readonly lacks?: "name" | "tag";
}

/** A listed image, with what only the text formats need. */
export interface ImageRow extends ListedImage {
  /** Whether the field holds a whole reference by its type, so that no tag can stand elsewhere. */
  readonly isWhole?: boolean;
  /** Set if the lock's digest reaches no manifest, so that the cluster asks for the tag all the same. */
  readonly isPulledByTag?: boolean;
}

export function listedOf({ isWhole, isPulledByTag, ...listed }: ImageRow): ListedImage {
  return listed;
}

export function placeOfListed({ resource, field }: ListedImage): ResultPlace {
  return { resourceRef: resource, field };
}
