// The `images` command's view of an outcome.
import { isOverridable } from "../apply.ts";
import { fieldAt, formatField } from "../core/field.ts";
import type { ResourceRef } from "../core/result.ts";
import { Draft } from "../engine/draft.ts";
import type { History, Outcome } from "../engine/outcome.ts";
import { findImages, listedSites } from "../images/find.ts";
import { parseReference } from "../k8s/image-reference.ts";
import type { Resource } from "../kio/resource.ts";
import { conventionsFor } from "../operators/index.ts";
import type { Config } from "../spec/config.ts";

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
}

export function listImages({ resources, histories }: Outcome, configs: readonly Config[] = []): ListedImage[] {
  const movesOf = new Map(histories.map(({ after, moves }) => [after, moves]));
  const drafts = resources.filter((one) => isOverridable(one, configs)).map((one) => new Draft(one));
  const search = findImages(
    { resources: drafts, conventions: conventionsFor(undefined) },
    {
      find: configs.flatMap(({ spec }) => spec.registry?.find ?? []),
      ignore: configs.flatMap(({ spec }) => spec.registry?.ignore ?? []),
    },
  );
  const moves = new Map<Resource, History["moves"] | undefined>(drafts.map((one) => [one, movesOf.get(one.current)]));
  return listedSites(search).map(({ reference, resource, path, why, certain }) => {
    const sources = [...(moves.get(resource)?.get(reference) ?? [])].filter((source) => parseReference(source));
    const field = formatField(fieldAt(path, (part) => resource.get(part)));
    return { image: reference, sources, resource: resource.ref, field, why, certain: certain || sources.length > 0 };
  });
}
