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
import { findImages, ignoredAmong, listedSites } from "../find/index.ts";
import { registryOfAll } from "../run-rules.ts";
import { oncePerField, printedFieldOf } from "../site.ts";
import { checkExtraImage, type ExtraImage, extraImages } from "./extra-images.ts";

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
export interface ImageRow {
  readonly listed: ListedImage;
  /** Whether the field holds a whole reference by its type, so that no tag can stand elsewhere. */
  readonly isWhole: boolean;
  /** Set if the lock's digest reaches no manifest, so that the cluster asks for the tag all the same. */
  readonly isPulledByTag?: boolean;
}

/** The rows as a report shows them. `copy` and `verify` need them as they are. */
export function maskRows(rows: readonly ImageRow[], { histories }: Outcome, configs: readonly Config[]): ImageRow[] {
  const images = rows.flatMap(({ listed }) => (listed.certain ? [listed.image, ...listed.sources] : []));
  const masker = new Masker(histories, configs, images);
  const mask = (text: string) => masker.text(text);
  return rows.map((row) => {
    const { image, sources, field, why } = row.listed;
    const masked = { image: mask(image), sources: sources.map(mask), field: mask(field), why: mask(why) };
    return { ...row, listed: { ...row.listed, ...masked } };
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
    const replaced = (resource instanceof Draft && resource.images?.moves.get(reference)) || [];
    const sources = [...replaced].filter((source) => lacks || parseReference(source));
    return {
      listed: {
        image: reference,
        sources,
        resource: resource.ref,
        field: printedFieldOf(site),
        why,
        certain: certain || sources.length > 0,
        ...(lacks && { lacks }),
      },
      isWhole: site.isContainerImage || site.isTyped === true,
    };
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
    rows: [...rows, ...extras.map(rowOfExtra)],
    results: [...extras.flatMap((extra) => checkExtraImage(extra, configs)), ...unlisted],
  };
}

/** A row with no image for each resource that makes pods and names none, so that its operator will choose. */
export function unnamedImages(
  { resources, crds = [] }: Outcome,
  rows: readonly ImageRow[],
  isOverridable: (resource: Resource) => boolean,
): ImageRow[] {
  const bundle = new Bundle([...resources, ...crds]);
  const naming = new Set(rows.map(({ listed }) => listed.resource));
  const why = "makes pods and names no image, so its operator chooses one";
  return resources
    .filter((resource) => isCustom(resource) && isOverridable(resource) && !naming.has(resource.ref))
    .filter((resource) => workloadsIn(resource, bundle).some(({ workloadRef }) => !workloadRef))
    .map(({ ref }) => ({
      listed: { image: "", sources: [], resource: ref, field: "spec", why, certain: false },
      isWhole: false,
    }));
}

function rowOfExtra({ source, image, isMoved, resource, field }: ExtraImage): ImageRow {
  const sources = isMoved ? [source] : [];
  return {
    listed: { image, sources, resource, field, why: "the config lists it", certain: true },
    isWhole: true,
    isPulledByTag: !source.includes("@"),
  };
}
