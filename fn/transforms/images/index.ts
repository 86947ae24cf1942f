// `registry` and `olm`: finds every image, chooses its new reference, and writes only that.

import { isEmpty, startsWith } from "../../core/json.ts";
import type { Context, Transform } from "../../engine/context.ts";
import { findImages, type Search } from "../../images/find/index.ts";
import { CONTAINER_IMAGE } from "../../images/olm.ts";
import { type Rewrite, rewriteImages } from "../../images/rewrite.ts";
import { registryInRun } from "../../images/run-rules.ts";
import type { ImageSite } from "../../images/site.ts";
import type { OverrideSpec } from "../../spec/schema/index.ts";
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

/** The two passes of one config. The second also reports, since a rule may fit only what a later entry writes. */
export function imagePasses(): { imageRules: Transform; lateMirrors: Transform } {
  const sections = ["registry", "olm"] as const;
  let first: Pass | undefined;
  return {
    imageRules: {
      sections,
      run(spec, context) {
        if (spec.olm || RULES.some((rule) => spec.registry?.[rule])) first = applyRules(spec, context);
      },
    },
    lateMirrors: { sections, run: (spec, context) => first && finish(spec, first, context) },
  };
}

function applyRules(spec: OverrideSpec, context: Context): Pass {
  const registry = registryInRun(context);
  const search = findImages(context, registry);
  const sites = withNamedVariables(registry, search.sites);
  const explicit = explicitChoices(
    registry,
    sites.filter((site) => site.isContainerImage || !search.ignored.has(site)),
    context,
  );
  const decisions = chooseImages(registry, sites, explicit, search.ignored, context);
  if (registry.mirrors)
    warnOfUnmirrorable(
      sites.filter((site) => !decisions.has(site) && !search.ignored.has(site)),
      context,
    );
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

function finish(spec: OverrideSpec, first: Pass, context: Context): void {
  const registry = registryInRun(context);
  const passes = [first];
  const searchesAgain = [registry.mirrors, spec.registry?.find, spec.registry?.ignore].some((rule) => !isEmpty(rule));
  if (searchesAgain && mayWriteImagesLate(spec, registry)) {
    const search = findImages(context, registry);
    const decided = chooseLateMirrors(registry, search, first.decided, context);
    write(context, rewritesOf(decided));
    passes.push({ search, decided });
  }
  if (spec.olm?.containerImage === "follow") followOperator(context);
  reportUnmatchedRules(
    spec.registry ?? {},
    passes.map(({ search }) => search),
    context,
  );
  reportMistakes(
    registry,
    passes.flatMap(({ decided }) => decided),
    context,
  );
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
