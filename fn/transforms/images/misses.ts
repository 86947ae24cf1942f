// The image rules that select by what an image is, rather than by where it stands, and match nothing.

import type { Path } from "../../core/json.ts";
import { suggest } from "../../core/suggest.ts";
import type { Context } from "../../engine/context.ts";
import type { Search } from "../../images/find.ts";
import { Mirrors } from "../../images/mirrors.ts";
import { imageIndex } from "../../images/patterns.ts";
import { formsOf, type ImageSite } from "../../images/site.ts";
import { isRuleOutput } from "../../images/targets.ts";
import { repositoryOfText } from "../../k8s/image-reference.ts";
import type { OverrideSpec, Registry } from "../../spec/schema.ts";

export type ReportMiss = (message: string, cause: Path) => void;

/**
 * Once a stronger entry has replaced an image, a weaker rule that also fitted it can never match again. So where
 * the input shows such an entry's work, a miss is only a warning, and a second run does not fail.
 */
export function missReporter(spec: OverrideSpec, sites: readonly ImageSite[], context: Context): ReportMiss {
  const { registry = {}, config, env, envvar, workloads, deployments, patches, edits } = spec;
  const brought = JSON.stringify([config, env, envvar, workloads, deployments, patches, edits]);
  const isOutput = isRuleOutput(registry);
  const wasWritten = (site: ImageSite) =>
    formsOf(site).some(isOutput) || (site.reference !== "" && brought.includes(site.reference));
  let showsWork: boolean | undefined;
  return (message, cause) => {
    showsWork ??= sites.some(wasWritten);
    if (!showsWork) context.unmatched(message, cause);
    else
      context.report(
        "warning",
        "unmatched",
        `${message} (or another entry replaced its images in an earlier run)`,
        cause,
      );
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
  const used = registry.mirrors ? new Mirrors(registry).usedBy(certain) : new Set();
  for (const source of Object.keys(registry.mirrors ?? {}).filter((key) => !used.has(key))) {
    const depth = source.replace(/\/$/, "").split("/").length;
    const prefixes = images.map((image) => repositoryOfText(image).split("/").slice(0, depth).join("/"));
    miss(`no image is under "${source}"; ${suggest(source, prefixes)}`, ["registry", "mirrors", source]);
  }
  if (registry.default && sites.length === 0) context.unmatched("the input holds no image", ["registry", "default"]);
  const fitting = imageIndex(registry.ignore ? [...sites, ...inSecrets()] : []);
  registry.ignore?.forEach((pattern, index) => {
    if (fitting(pattern).length > 0) return;
    miss(`nothing that was found fits "${pattern}"; ${suggest(pattern, images)}`, ["registry", "ignore", index]);
  });
  registry.find?.forEach(({ kind = "resource", path }, index) => {
    if (usedFinds.has(index)) return;
    const kinds = context.resources.map(({ ref }) => ref.kind);
    const hint = kind === "resource" || kinds.includes(kind) ? "check the path and the name" : suggest(kind, kinds);
    context.unmatched(`no ${kind} has an image reference at ${path}; ${hint}`, ["registry", "find", index]);
  });
}
