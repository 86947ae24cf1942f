// The `images` command's view of an outcome.
import { isOverridable } from "../apply.ts";
import { findImages, listedSites } from "../images/find.ts";
import { parseReference } from "../k8s/image-reference.ts";
import { fieldAt, formatField } from "../kio/field.ts";
import type { ResourceRef } from "../kio/result.ts";
import type { Outcome } from "../outcome.ts";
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
  const search = findImages(
    resources.filter((one) => isOverridable(one, configs)),
    {
      find: configs.flatMap(({ spec }) => spec.registry?.find ?? []),
      ignore: configs.flatMap(({ spec }) => spec.registry?.ignore ?? []),
    },
  );
  const moves = new Map<unknown, (typeof histories)[number]["moves"]>(
    histories.map((history) => [history.after, history.moves]),
  );
  return listedSites(search).map(({ reference, resource, path, why, certain }) => {
    const sources = [...(moves.get(resource)?.get(reference) ?? [])].filter((source) => parseReference(source));
    const field = formatField(fieldAt(path, (part) => resource.get(part)));
    return { image: reference, sources, resource: resource.ref, field, why, certain: certain || sources.length > 0 };
  });
}
