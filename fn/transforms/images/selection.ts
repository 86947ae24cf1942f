// The sites that an entry of `override` or `overrides` selects, and the indexes by which it finds them.

import type { Path } from "../../core/json.ts";
import { indexBy } from "../../images/patterns.ts";
import type { ImageSite } from "../../images/site.ts";
import { isGlob } from "../../k8s/names.ts";
import type { Container } from "../../k8s/workloads.ts";

export interface Choice {
  readonly image: string;
  readonly cause: Path;
  /** Whether the entry changes only the tag. */
  readonly isRetag?: boolean;
}

export interface Selection extends Omit<Choice, "image"> {
  imageFor(site: ImageSite): string | undefined;
  readonly sites: readonly ImageSite[];
  readonly isMatched: boolean;
  /** The sites that hold what an entry with `from` writes. */
  readonly atTarget?: readonly ImageSite[];
  miss(): string;
}

export function sitesByContainer(sites: readonly ImageSite[]): Map<Container, ImageSite> {
  return new Map(sites.flatMap((site) => (site.isContainerImage && site.container ? [[site.container, site]] : [])));
}

/** Gives the items that a selector may fit: those of that name, or all for a glob or no selector. */
export function nameIndex<Item>(
  items: readonly Item[],
  namesOf: (item: Item) => readonly (string | undefined)[],
): (pattern: string | undefined) => readonly Item[] {
  let named: ((name: string) => readonly Item[]) | undefined;
  return (pattern) => {
    if (pattern === undefined || isGlob(pattern)) return items;
    named ??= indexBy(items, namesOf);
    return named(pattern);
  };
}

/** The shortest of the lists. */
export function shortest<Item>(lists: readonly (readonly Item[])[]): readonly Item[] {
  return lists.reduce((best, list) => (list.length < best.length ? list : best));
}
