// The image rules that select by what an image is, rather than by where it stands, and match nothing.

import type { Path } from "../../core/json.ts";
import { suggest } from "../../core/suggest.ts";
import type { Evidence } from "../../engine/already-applied.ts";
import type { Context } from "../../engine/context.ts";
import { isBroughtBy } from "../../images/brought.ts";
import type { Search } from "../../images/find.ts";
import { Mirrors } from "../../images/mirrors.ts";
import { imageIndex } from "../../images/patterns.ts";
import { formsOf, type ImageSite } from "../../images/site.ts";
import { isRuleOutput } from "../../images/targets.ts";
import { repositoryOfText } from "../../k8s/image-reference.ts";
import type { OverrideSpec, Registry } from "../../spec/schema.ts";

/** Reports a rule that fits no image. `atTarget` are the sites that hold what the rule writes. */
export type ReportMiss = (message: () => string, cause: Path, atTarget?: readonly ImageSite[]) => void;

/** The references that a site held before the earlier configs of this run moved it. */
export function earlierReferences({ journal }: Context, { resource, reference }: ImageSite): string[] {
  return [...(journal.imagesOf(resource).moves.get(reference) ?? [])];
}

/** Whether the input, as it came, held this image at this place. */
function wasGiven({ journal }: Context, { resource, path, text }: ImageSite): boolean {
  const given = journal.given(resource)?.spelling(path);
  return given !== undefined && (given === resource.spelling(path) || given.includes(text));
}

/**
 * Once a stronger entry has replaced an image, a weaker rule that also fitted it can never match again. So where the
 * input came with such an entry's work, the weaker rule's subject counts as gone, and a second run does not fail.
 */
export function missReporter(spec: OverrideSpec, sites: readonly ImageSite[], context: Context): ReportMiss {
  const [isOutput, isBrought] = [isRuleOutput(spec.registry ?? {}), isBroughtBy(spec)];
  const isReplaced = (site: ImageSite) => wasGiven(context, site) && (formsOf(site).some(isOutput) || isBrought(site));
  let otherwise: Evidence | undefined;
  return (message, cause, atTarget = []) => {
    otherwise ??= sites.some(isReplaced) ? "absence" : "none";
    const evidence = atTarget.some((site) => wasGiven(context, site)) ? "input" : otherwise;
    const note =
      evidence === "absence" ? " (or another entry replaced its images in an earlier run, and all is well)" : "";
    context.unmatched(() => message() + note, cause, undefined, evidence);
  };
}

export function reportUnmatchedRules(
  registry: Registry,
  { sites, ignored, usedFinds, inSecrets }: Search,
  context: Context,
  miss: ReportMiss,
): void {
  const certain = sites.filter((site) => site.certain && !ignored.has(site));
  const images = certain.map(({ reference }) => reference);
  if (registry.mirrors) reportUnmatchedMirrors(registry, certain, context, miss);
  if (registry.default && sites.length === 0) context.unmatched("the input holds no image", ["registry", "default"]);
  const sitesMatching = imageIndex(registry.ignore ? [...sites, ...inSecrets()] : []);
  registry.ignore?.forEach((pattern, index) => {
    if (sitesMatching(pattern).length > 0) return;
    miss(() => `nothing that was found fits "${pattern}"; ${suggest(pattern, images)}`, ["registry", "ignore", index]);
  });
  registry.find?.forEach(({ kind = "resource", path }, index) => {
    if (usedFinds.has(index)) return;
    const kinds = context.resources.map(({ ref }) => ref.kind);
    const hint = kind === "resource" || kinds.includes(kind) ? "check the path and the name" : suggest(kind, kinds);
    context.unmatched(`no ${kind} has an image reference at ${path}; ${hint}`, ["registry", "find", index]);
  });
}

function reportUnmatchedMirrors(
  registry: Registry,
  sites: readonly ImageSite[],
  context: Context,
  miss: ReportMiss,
): void {
  const mirrors = new Mirrors(registry);
  const earlier = sites.flatMap((site) =>
    earlierReferences(context, site).map((reference) => ({ ...site, reference })),
  );
  const used = mirrors.usedBy([...sites, ...earlier, ...(registry.extra ?? []).map((reference) => ({ reference }))]);
  const unused = Object.keys(registry.mirrors ?? {}).filter((source) => !used.has(source));
  const arrivals = mirrors.arrivalsAmong(unused.length > 0 ? sites : []);
  for (const source of unused) {
    const depth = source.replace(/\/$/, "").split("/").length;
    const prefixes = () =>
      sites.map(({ reference }) => repositoryOfText(reference).split("/").slice(0, depth).join("/"));
    const describe = () => `no image is under "${source}"; ${suggest(source, prefixes())}`;
    miss(describe, ["registry", "mirrors", source], arrivals.get(source));
  }
}
