// The `images` command's view of an outcome.

import { type ResourceRef, type Result, resultAt } from "../../core/result.ts";
import type { Conventions } from "../../engine/context.ts";
import { Draft } from "../../engine/draft.ts";
import { ImageLog } from "../../engine/image-log.ts";
import type { Outcome } from "../../engine/outcome.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { parseReference } from "../../k8s/image-reference.ts";
import { isCustom, workloadsIn } from "../../k8s/workloads.ts";
import type { Resource } from "../../kio/resource.ts";
import { Masker } from "../../redaction/mask.ts";
import type { Config } from "../../spec/config.ts";
import { findImages, ignoredAmong, listedSites, replacedBy } from "../find/index.ts";
import { registryOfAll } from "../run-rules.ts";
import { oncePerField, printedFieldOf } from "../site.ts";
import { extraImages } from "./extra-images.ts";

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

/** The rows as a report shows them. `copy` and `verify` need them as they are. */
export function maskRows(rows: readonly ImageRow[], { histories }: Outcome, configs: readonly Config[]): ImageRow[] {
  const images = rows.flatMap(({ certain, image, sources }) => (certain ? [image, ...sources] : []));
  const masker = new Masker(histories, configs, images);
  const mask = (text: string) => masker.text(text);
  return rows.map((row) => {
    const { image, sources, field, why } = row;
    return { ...row, image: mask(image), sources: sources.map(mask), field: mask(field), why: mask(why) };
  });
}

/** The images of the output and of `registry.extra`, and a stop for each place in a Secret that holds one. */
export function surveyImages(
  { resources, histories }: Outcome,
  configs: readonly Config[],
  isOverridable: (resource: Resource) => boolean,
  conventions: Conventions,
): { rows: ImageRow[]; results: Result[] } {
  const movesOf = new Map(histories.map(({ after, moves }) => [after, moves]));
  const drafts = resources.filter(isOverridable).map((resource) => {
    const draft = new Draft(resource);
    draft.images = new ImageLog(movesOf.get(resource));
    return draft;
  });
  const registry = registryOfAll(configs);
  const search = findImages({ resources: drafts, conventions }, registry);
  const rows = listedSites(search).map((site): ImageRow => {
    const { reference, resource, why, certain, lacks } = site;
    const sources = [...(replacedBy(site) ?? [])].filter((source) => lacks || parseReference(source));
    const listed = { image: reference, sources, resource: resource.ref, field: printedFieldOf(site), why };
    const isWhole = site.isContainerImage || site.isTyped;
    return { ...listed, certain: certain || sources.length > 0, ...(lacks && { lacks }), isWhole };
  });
  const secret = search.inSecrets();
  const ignored = ignoredAmong(secret, registry.ignore);
  const message =
    "this Secret data names an image, which is not shown; copy it by hand, and list it in registry.ignore";
  const unlisted = oncePerField(secret.filter((site) => !ignored.has(site))).map((site) =>
    resultAt("stop", "image-not-listed", message, { resourceRef: site.resource.ref, field: printedFieldOf(site) }),
  );
  const extras = extraImages(configs);
  return {
    rows: [...rows, ...extras.map(({ row }) => row)],
    results: [...extras.flatMap(({ errors }) => errors), ...unlisted],
  };
}

/** A row with no image for each resource that makes pods and names none, so that its operator will choose. */
export function unnamedImages(
  { resources, crds = [] }: Outcome,
  rows: readonly ImageRow[],
  isOverridable: (resource: Resource) => boolean,
): ImageRow[] {
  const bundle = new Bundle([...resources, ...crds]);
  const naming = new Set(rows.map(({ resource }) => resource));
  const why = "makes pods and names no image, so its operator chooses one";
  return resources
    .filter((resource) => isCustom(resource) && isOverridable(resource) && !naming.has(resource.ref))
    .filter((resource) => workloadsIn(resource, bundle).some(({ workloadRef }) => !workloadRef))
    .map(({ ref }) => ({ image: "", sources: [], resource: ref, field: "spec", why, certain: false }));
}
