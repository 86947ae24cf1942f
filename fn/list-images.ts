// The images of a run's output.

import { overridableTest } from "./apply.ts";
import { resultAt } from "./core/result.ts";
import { Draft } from "./engine/draft.ts";
import { ImageLog } from "./engine/image-log.ts";
import type { Outcome } from "./engine/outcome.ts";
import { maskerOf } from "./engine/run-secrets.ts";
import { findImages, ignoredAmong, listedSites } from "./images/find/index.ts";
import { extraImages } from "./images/inventory/extra-images.ts";
import { type ImageRow, type ListedImage, listedOf } from "./images/inventory/rows.ts";
import { registryOfAll } from "./images/run-rules.ts";
import { earlierReferences, oncePerField } from "./images/site.ts";
import { Bundle } from "./k8s/bundle.ts";
import { parseReference } from "./k8s/image-reference.ts";
import { isCustom, workloadsIn } from "./k8s/workloads.ts";
import { printedField } from "./kio/resource.ts";
import { conventionsFor } from "./operators/index.ts";
import type { Config } from "./spec/config.ts";

export function listImages(outcome: Outcome, configs: readonly Config[] = []): ListedImage[] {
  return maskRows(inventoryOf(outcome, configs).rows, outcome, configs).map(listedOf);
}

/** The rows as a report shows them. `copy` and `verify` need them as they are. */
export function maskRows(rows: readonly ImageRow[], { histories }: Outcome, configs: readonly Config[]): ImageRow[] {
  const images = rows.flatMap(({ certain, image, sources }) => (certain ? [image, ...sources] : []));
  const masker = maskerOf(histories, configs, images);
  const mask = (text: string) => masker.text(text);
  return rows.map((row) => {
    const { image, sources, field, why } = row;
    return { ...row, image: mask(image), sources: sources.map(mask), field: mask(field), why: mask(why) };
  });
}

/** The images of the output and of `registry.extra`, and a stop for each place in a Secret that holds one. */
export function inventoryOf({ resources, histories }: Outcome, configs: readonly Config[]) {
  const movesOf = new Map(histories.map(({ after, moves }) => [after, moves]));
  const drafts = resources.filter(overridableTest(configs)).map((resource) => {
    const draft = new Draft(resource);
    draft.images = new ImageLog(movesOf.get(resource));
    return draft;
  });
  const registry = registryOfAll(configs);
  const search = findImages({ resources: drafts, conventions: conventionsFor() }, registry);
  const rows = listedSites(search).map((site): ImageRow => {
    const { reference, resource, why, certain, lacks } = site;
    const sources = earlierReferences(site)?.filter((source) => lacks || parseReference(source)) ?? [];
    const listed = {
      image: reference,
      sources,
      resource: resource.ref,
      field: printedField(site.resource, site.path),
      why,
    };
    const isWhole = site.isContainerImage || site.isTyped;
    return { ...listed, certain: certain || sources.length > 0, ...(lacks && { lacks }), isWhole };
  });
  const secret = search.inSecrets();
  const ignored = ignoredAmong(secret, registry.ignore);
  const message =
    "this Secret data names an image, which is not shown; copy it by hand, and list it in registry.ignore";
  const unlisted = oncePerField(secret.filter((site) => !ignored.has(site))).map((site) =>
    resultAt("stop", "image-not-listed", message, {
      resourceRef: site.resource.ref,
      field: printedField(site.resource, site.path),
    }),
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
  configs: readonly Config[],
) {
  const [bundle, isOverridable] = [new Bundle([...resources, ...crds]), overridableTest(configs)];
  const naming = new Set(rows.map(({ resource }) => resource));
  const why = "makes pods and names no image, so its operator chooses one";
  return resources
    .filter((resource) => isCustom(resource) && isOverridable(resource) && !naming.has(resource.ref))
    .filter((resource) => workloadsIn(resource, bundle).some(({ workloadRef }) => !workloadRef))
    .map(({ ref }): ImageRow => ({ image: "", sources: [], resource: ref, field: "spec", why, certain: false }));
}
