// `registry` and `olm`: finds every image, chooses its new reference, and writes only that. The first pass runs early, so
// that an edit can name a mirrored image. The second runs after every other entry, and mirrors what those have written.

import { isEmpty, startsWith } from "../../core/json.ts";
import type { Context } from "../../engine/context.ts";
import { findImages, listedSites, type Search } from "../../images/find/index.ts";
import { type Decision, rewriteImages } from "../../images/rewrite.ts";
import { registryInRun } from "../../images/run-rules.ts";
import type { ImageSite } from "../../images/site.ts";
import { parseReference } from "../../k8s/image-reference.ts";
import { type Registry, type Spec, sectionNamed } from "../../spec/schema/index.ts";
import { chooseImages, chooseLateMirrors } from "./choose.ts";
import { withNamedVariables } from "./explicit.ts";
import { reportUnmatchedRules } from "./misses.ts";
import { reportMistakes, warnOfUnmirrorable } from "./mistakes.ts";
import { CONTAINER_IMAGE, chooseAnnotations, followOperator } from "./olm.ts";

const RULES = ["mirrors", "default", "override", "overrides", "find", "ignore"] as const;

interface Pass {
  readonly search: Search;
  readonly decided: readonly Decision[];
}

/** The first pass. It gives undefined if the config has no rule. */
export function applyImageRules(context: Context): Pass | undefined {
  const { spec } = context.config;
  if (!spec.olm && !RULES.some((rule) => spec.registry?.[rule])) return undefined;
  const registry = registryInRun(context);
  const search = findImages(context, registry);
  const sites = withNamedVariables(registry, search.sites);
  const decisions = chooseImages(context, sites, search.ignored);
  const undecided = sites.filter((site) => !decisions.has(site) && !search.ignored.has(site));
  if (registry.mirrors) warnOfUnmirrorable(context, undecided);
  const isSought = soughtTest(spec);
  const decided = [...decisions.values()].filter(({ site, rule }) => rule !== "mirrors" || !isSought(site));

  const annotations = chooseAnnotations(context, sites, decisions);
  const annotated = new Set(annotations.map(({ site }) => site.resource));
  const isAnnotated = ({ resource, path }: ImageSite) => annotated.has(resource) && startsWith(path, CONTAINER_IMAGE);
  write(context, [...decided.filter(({ site }) => !isAnnotated(site)), ...annotations]);
  for (const { site, cause } of decided)
    if (site.variable !== undefined) context.set(site.resource, site.path.with(-1, "valueFrom"), undefined, cause);
  return { search, decided };
}

/** The second pass, which also reports, since a rule may fit only what a later entry writes. */
export function finishImageRules(context: Context, first: Pass): void {
  const { spec } = context.config;
  const registry = registryInRun(context);
  const second = needsSecondSearch(spec, registry) ? [findImages(context, registry)] : [];
  const late = chooseLateMirrors(context, withNamedVariables(registry, second.flatMap(listedSites)), first.decided);
  write(context, late);
  if (spec.olm?.containerImage === "follow") followOperator(context);
  const searches = [first.search, ...second];
  context.hasOnlyWholeImages = searches.flatMap(listedSites).every(({ certain, lacks }) => certain && !lacks);
  reportUnmatchedRules(context, searches);
  reportMistakes(context, [...first.decided, ...late]);
}

function write(context: Context, decisions: readonly Decision[]): void {
  for (const { site, image, rule, source } of rewriteImages(context, decisions)) {
    const isMirror = rule === "mirrors" || source !== undefined;
    if (source !== image) context.journal.imagesOf(site.resource).noteMove(source ?? site.reference, image, isMirror);
  }
}

/** Spares that search for a config that has nothing like an image to write after the first pass. */
function needsSecondSearch(spec: Spec, registry: Registry): boolean {
  if ([registry.mirrors, spec.registry?.find, spec.registry?.ignore].every(isEmpty)) return false;
  const late = Object.entries(spec).filter(([section, value]) => !sectionNamed(section)?.isEarly && value !== true);
  const mayNameImage = /ima?g|repo|registry|hub|[\w)}][:/][\w$]|docker|podman|FROM /i.test(JSON.stringify(late));
  return late.length > 0 && (spec.edits !== undefined || !isEmpty(registry.find) || mayNameImage);
}

/** Tells an image that a `replace` or `remove` looks for by upstream's name. The first pass leaves it to the second. */
function soughtTest({ edits = [], workloads = [] }: Spec): (site: ImageSite) => boolean {
  const sought = [
    ...edits.flatMap(({ replace, remove = [] }) => [replace?.from, ...remove]),
    ...workloads.flatMap(({ args = [] }) => args.flatMap(({ remove = [] }) => remove)),
  ].filter((text) => typeof text === "string");
  return ({ resource, path, text }) => {
    const name = sought.length > 0 && parseReference(text)?.name;
    const near = name ? sought.filter((words) => words.includes(name) || name.startsWith(words)) : [];
    return near.some((words) => resource.spelling(path)?.includes(words));
  };
}
