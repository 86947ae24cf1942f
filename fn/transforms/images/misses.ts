// The image rules that select by what an image is, rather than by where it stands, and match nothing.

import { suggest } from "../../core/suggest.ts";
import type { Evidence } from "../../engine/already-applied.ts";
import type { Context } from "../../engine/context.ts";
import type { Search } from "../../images/find/index.ts";
import { Mirrors } from "../../images/mirrors.ts";
import { imageIndex } from "../../images/patterns.ts";
import { earlierReferences, type ImageSite } from "../../images/site.ts";
import { repositoryOfText } from "../../k8s/image-reference.ts";
import type { Registry } from "../../spec/schema/index.ts";

/** What speaks for a rule that fits no image. `atTarget` are the sites that hold what the rule writes. */
export function evidenceAt({ journal }: Context, atTarget: readonly ImageSite[]): Evidence {
  const isInInput = ({ resource, path, text }: ImageSite) => journal.given(resource)?.spelling(path)?.includes(text);
  return atTarget.some(isInInput) ? "input" : "none";
}

/** A rule has matched if it fits what any of the searches found. */
export function reportUnmatchedRules(context: Context, searches: readonly Search[]): void {
  const { registry = {} } = context.config.spec;
  const sites = searches.flatMap((search) => search.sites);
  const certain = searches.flatMap(({ sites, ignored }) => sites.filter((site) => site.certain && !ignored.has(site)));
  const images = certain.map(({ reference }) => reference);
  if (registry.mirrors) reportUnmatchedMirrors(context, registry, certain);
  if (registry.default && sites.length === 0) context.unmatched("the input holds no image", ["registry", "default"]);
  const inSecrets = registry.ignore ? searches.flatMap((search) => search.inSecrets()) : [];
  const sitesMatching = imageIndex([...sites, ...inSecrets]);
  registry.ignore?.forEach((pattern, index) => {
    if (sitesMatching(pattern).length > 0) return;
    const describe = () => `nothing that was found fits "${pattern}"; ${suggest(pattern, images)}`;
    context.unmatched(describe, ["registry", "ignore", index]);
  });
  registry.find?.forEach(({ kind = "resource", path }, index) => {
    if (searches.some(({ usedFinds }) => usedFinds.has(index))) return;
    const kinds = context.resources.map(({ ref }) => ref.kind);
    const hint = kind === "resource" || kinds.includes(kind) ? "check the path and the name" : suggest(kind, kinds);
    context.unmatched(`no ${kind} has an image reference at ${path}; ${hint}`, ["registry", "find", index]);
  });
}

function reportUnmatchedMirrors(context: Context, registry: Registry, sites: readonly ImageSite[]): void {
  const mirrors = new Mirrors(registry);
  const earlier = sites.flatMap((site) => earlierReferences(site)?.map((reference) => ({ ...site, reference })) ?? []);
  const used = mirrors.usedBy([...sites, ...earlier, ...(registry.extra ?? []).map((reference) => ({ reference }))]);
  for (const source of Object.keys(registry.mirrors ?? {}).filter((source) => !used.has(source))) {
    const depth = source.replace(/\/$/, "").split("/").length;
    const arrived = sites.filter((site) => mirrors.move(site)?.source === source);
    const prefixes = () =>
      sites.map(({ reference }) => repositoryOfText(reference).split("/").slice(0, depth).join("/"));
    const describe = () => `no image is under "${source}"; ${suggest(source, prefixes())}`;
    context.unmatched(describe, ["registry", "mirrors", source], undefined, evidenceAt(context, arrived));
  }
}
