// `registry` and `olm`: finds every image, chooses its new reference, and writes only that.

import { startsWith } from "../../core/json.ts";
import type { Context, Transform } from "../../engine/context.ts";
import { findImages } from "../../images/find.ts";
import { CONTAINER_IMAGE } from "../../images/olm.ts";
import { type Rewrite, rewriteImages } from "../../images/rewrite.ts";
import type { ImageSite } from "../../images/site.ts";
import type { OverrideSpec } from "../../spec/schema.ts";
import type { Decision } from "./choose.ts";
import { chooseImages } from "./choose.ts";
import { explicitChoices } from "./explicit.ts";
import { reportUnmatchedRules } from "./misses.ts";
import { annotationRewrites } from "./olm.ts";
import { withNamedVariables } from "./variables.ts";
import {
  warnOfCollisions,
  warnOfDroppedTags,
  warnOfInvalidImages,
  warnOfNameVariable,
  warnOfUnmirrorable,
} from "./warnings.ts";

const RULES = ["mirrors", "default", "override", "overrides", "find", "ignore"] as const;

export const images: Transform = { sections: ["registry", "olm"], run };

function run(spec: OverrideSpec, context: Context): void {
  const { registry = {}, olm } = spec;
  if (!olm && !RULES.some((rule) => registry[rule])) return;
  const search = findImages(context, registry);
  const sites = withNamedVariables(registry, search.sites);
  const explicit = explicitChoices(
    registry,
    sites.filter((site) => site.isContainerImage || !search.ignored.has(site)),
    context,
  );
  const decisions = chooseImages(registry, sites, explicit, search.ignored, context.conventions);
  const decided = [...decisions];

  reportUnmatchedRules(registry, search, context);
  warnOfCollisions(registry, decided, context);
  warnOfInvalidImages(decided, context);
  warnOfDroppedTags(decided, context);
  warnOfNameVariable(registry, decided, context);
  if (registry.mirrors)
    warnOfUnmirrorable(
      sites.filter((site) => !decisions.has(site) && !search.ignored.has(site)),
      context,
    );

  const annotations = annotationRewrites(olm?.containerImage, sites, decisions, context);
  const annotated = new Set(annotations.map(({ site }) => site.resource));
  const isAnnotated = ({ resource, path }: ImageSite) => annotated.has(resource) && startsWith(path, CONTAINER_IMAGE);
  const rewrites = decided.map(([site, decision]) => ({ site, ...decision }));
  const all: (Rewrite & Partial<Decision>)[] = [...rewrites.filter(({ site }) => !isAnnotated(site)), ...annotations];
  for (const { site, image, rule, source } of rewriteImages(context, all)) {
    if (source !== image)
      context.journal
        .imagesOf(site.resource)
        .noteMove(source ?? site.reference, image, rule === "mirrors" || source !== undefined);
  }
  for (const { site, cause } of rewrites) {
    if (site.variable !== undefined)
      context.set(site.resource, [...site.path.slice(0, -1), "valueFrom"], undefined, cause);
  }
}
