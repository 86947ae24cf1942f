// Applies configs to plain manifests, as `render` and `argocd` do.

import { type ApplyOptions, apply } from "./apply.ts";
import { errorResult, hasErrors } from "./core/result.ts";
import type { Outcome } from "./engine/outcome.ts";
import { isCrd } from "./k8s/kinds.ts";
import { isHostFile, isLocalConfig } from "./kio/bookkeeping.ts";
import type { Manifests } from "./kio/manifests.ts";
import { groupOf, identityOf, type Manifest } from "./kio/resource.ts";
import { operatorOf } from "./operators/index.ts";
import type { Config } from "./spec/config.ts";
import { OVERRIDES_GROUP } from "./spec/schema/index.ts";

/** What goes to a cluster. An operator's resource that is not in use as a config does. */
export function deployable(resources: readonly Manifest[], configs: readonly Config[]): Manifest[] {
  const inUse = new Set(configs.map(({ source }) => identityOf(source)));
  const isInUse = (resource: Manifest) => groupOf(resource) === OVERRIDES_GROUP || inUse.has(identityOf(resource));
  return resources.filter((resource) => !isHostFile(resource) && !isLocalConfig(resource) && !isInUse(resource));
}

/** Applies configs to plain manifests. Empty output is an error, since piped to a pruning apply it deletes everything. */
export function applyToManifests(input: Manifests, configs: readonly Config[], options: ApplyOptions): Outcome {
  // With a document unread, a miss would mean nothing.
  const usable = hasErrors(input.results) ? [] : configs;
  const outcome = apply(deployable(input.resources, configs), usable, {
    ...options,
    crds: [
      ...input.resources.filter((resource) => isCrd(resource) && isLocalConfig(resource)),
      ...(options.crds ?? []),
    ],
    results: [...input.results, ...(options.results ?? [])],
  });
  // With no input, every entry misses. An operator's config has loaded its own, so there a miss is the real error.
  const onlyMisses = !configs.some(operatorOf) && outcome.results.every(({ code }) => code === "unmatched");
  const hasFailed = hasErrors(outcome.results) && !onlyMisses;
  if (outcome.resources.length > 0 || hasFailed) return outcome;
  const message = "there are no resources; name a file or folder of manifests, or pipe them in";
  return { ...outcome, results: [errorResult("no-resources", message), ...outcome.results] };
}
