// `registry` and `olm`: finds every image, chooses its new reference, and writes only that.

import { isEmpty, startsWith } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { findImages, type Search } from "../../images/find/index.ts";
import { CONTAINER_IMAGE } from "../../images/olm.ts";
import { type Rewrite, rewriteImages } from "../../images/rewrite.ts";
import { registryInRun } from "../../images/run-rules.ts";
import type { ImageSite } from "../../images/site.ts";
import { chooseImages, type Decided, type Decision } from "./choose.ts";
import { explicitChoices } from "./explicit.ts";
import { chooseLateMirrors, mayWriteImagesLate, soughtTest } from "./late-mirrors.ts";
import { reportUnmatchedRules } from "./misses.ts";
import { reportMistakes, warnOfUnmirrorable } from "./mistakes.ts";
import { annotationRewrites, followOperator } from "./olm.ts";
import { withNamedVariables } from "./variables.ts";

const RULES = ["mirrors", "default", "override", "overrides", "find", "ignore"] as const;

interface Pass {
  readonly search: Search;
  readonly decided: Decided;
}

/** The first pass. It gives undefined if the config has no rule. */
export function applyImageRules(context: Context): Pass | undefined {
  const { spec } = context.config;
  if (!spec.olm && !RULES.some((rule) => spec.registry?.[rule])) return undefined;
  const registry = registryInRun(context);
  const search = findImages(context, registry);
  const sites = withNamedVariables(registry, search.sites);
  const nameable = sites.filter((site) => site.isContainerImage || !search.ignored.has(site));
  const explicit = explicitChoices(registry, nameable, context);
  const decisions = chooseImages(registry, sites, explicit, search.ignored, context);
  const undecided = sites.filter((site) => !decisions.has(site) && !search.ignored.has(site));
  if (registry.mirrors) warnOfUnmirrorable(undecided, context);
  const isSought = soughtTest(spec);
  const decided = [...decisions].filter(([site, { rule }]) => rule !== "mirrors" || !isSought(site));

  const annotations = annotationRewrites(spec.olm?.containerImage, sites, decisions, context);
  const annotated = new Set(annotations.map(({ site }) => site.resource));
  const isAnnotated = ({ resource, path }: ImageSite) => annotated.has(resource) && startsWith(path, CONTAINER_IMAGE);
  write(context, [...rewritesOf(decided).filter(({ site }) => !isAnnotated(site)), ...annotations]);
  for (const [site, { cause }] of decided) {
    if (site.variable !== undefined)
      context.set(site.resource, [...site.path.slice(0, -1), "valueFrom"], undefined, cause);
  }
  return { search, decided };
}

/** The second pass, which also reports, since a rule may fit only what a later entry writes. */
export function finishImageRules(context: Context, first: Pass): void {
  const { spec } = context.config;
  const registry = registryInRun(context);
  const searches = [first.search];
  let { decided } = first;
  const searchesAgain = [registry.mirrors, spec.registry?.find, spec.registry?.ignore].some((rule) => !isEmpty(rule));
  if (searchesAgain && mayWriteImagesLate(spec, registry)) {
    const search = findImages(context, registry);
    const late = chooseLateMirrors(registry, search, first.decided, context);
    write(context, rewritesOf(late));
    searches.push(search);
    decided = [...decided, ...late];
  }
  if (spec.olm?.containerImage === "follow") followOperator(context);
  reportUnmatchedRules(spec.registry ?? {}, searches, context);
  reportMistakes(registry, decided, context);
}

function rewritesOf(decided: Decided): (Rewrite & Decision)[] {
  return decided.map(([site, decision]) => ({ site, ...decision }));
}

function write(context: Context, rewrites: readonly (Rewrite & Partial<Decision>)[]): void {
  for (const { site, image, rule, source } of rewriteImages(context, rewrites)) {
    if (source !== image)
      context.journal
        .imagesOf(site.resource)
        .noteMove(source ?? site.reference, image, rule === "mirrors" || source !== undefined);
  }
}
