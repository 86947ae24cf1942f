// `compile --into`: the patches as one entry of a HelmRelease's `spec.postRenderers`.

import { asList, asText, child, equal, getIn, type Json } from "../../core/json.ts";
import type { Manifest } from "../../kio/resource.ts";
import { MARK } from "../allow-list.ts";
import type { Patch } from "../patch-text.ts";
import { POST_RENDERERS } from "./helm-release.ts";

const PATCHES = ["kustomize", "patches"];

/** Our entry is known by its data, since tools that rewrite YAML drop comments. It is -1 if there is none. */
export function ownEntryIn(release: Manifest): number {
  return asList(release.get(POST_RENDERERS)).findIndex((entry) =>
    asList(getIn(entry, PATCHES)).some((patch) => getIn(patch, ["target", "annotationSelector"]) === MARK),
  );
}

/**
 * The release with these patches as our entry, or the release itself if it has them already. A new entry goes first, where
 * it sees the chart's output unchanged. `firstLine` starts the first patch, and does not count as a difference.
 */
export function withPatches(release: Manifest, patches: readonly Patch[], firstLine: string): Manifest {
  const entries = asList(release.get(POST_RENDERERS));
  const index = ownEntryIn(release);
  const entryUnder = (heading: string): Json => ({
    kustomize: {
      patches: patches.map(({ target, text }, position) => ({
        ...(target && { target }),
        patch: position === 0 ? `${heading}\n${text}` : text,
      })),
    },
  });
  if (index === -1) return release.with(POST_RENDERERS, [entryUnder(firstLine), ...entries]);
  const [oldLine = ""] = (asText(child(getIn(entries[index], [...PATCHES, 0]), "patch")) ?? "").split("\n");
  if (equal(entries[index], entryUnder(oldLine))) return release;
  return release.with([...POST_RENDERERS, index], entryUnder(firstLine));
}
