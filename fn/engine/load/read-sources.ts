// Reads what a config loads through the library.

import { hasErrors } from "../../core/result.ts";
import { isCrd } from "../../k8s/kinds.ts";
import { isHostFile, isLocalConfig, withHostAnnotations } from "../../kio/bookkeeping.ts";
import { groupOf, Manifest } from "../../kio/resource.ts";
import { withoutSecrets } from "../../redaction/credentials.ts";
import { OVERRIDES_GROUP } from "../../spec/schema/index.ts";
import type { Context } from "../context.ts";
import {
  checkVersionIsFilled,
  type Library,
  type ListedSource,
  type Loaded,
  type LoadPlan,
  listedSources,
  type Missing,
} from "./library.ts";

/** `localCrds` are `local-config`: they are not loaded, and still give the types of custom resources. */
export function readSources(context: Context, plan: LoadPlan, library: Library) {
  const { config } = context;
  const loaded: Loaded[] = [];
  const localCrds: Manifest[] = [];
  const missing: Missing[] = plan.missing ? [plan.missing] : [];

  function read(source: ListedSource): readonly Manifest[] {
    const cause = config.causeAt(source.cause);
    if (source.type === "inline") return [Manifest.of(source.resource, cause.origin ?? { file: config.owner })];
    checkVersionIsFilled(source, config);
    const found = library.read(source, config);
    context.results.push(...(found?.results ?? []).map((result) => ({ cause, ...result })));
    if (found) return found.resources;
    missing.push(source);
    const name = source.type === "store" ? source.folder : withoutSecrets(source.url);
    const pinned = plan.version && !config.spec.version ? ` --set version=${plan.version}` : "";
    const message = `the release store lacks ${name}; run: ${library.fetchCommand(config)}${pinned}`;
    context.report("error", "not-in-store", message, source.cause);
    return [];
  }

  const sources = [...(plan.sources ?? []), ...listedSources(config, "additionalManifests", plan.version)];
  for (const source of hasErrors(context.results) ? [] : sources) {
    for (const manifest of read(source)) {
      if (groupOf(manifest) === OVERRIDES_GROUP) {
        const message = `holds the config ${manifest.ref.name}, which is neither applied nor printed from here; run it as a config of its own, with -c or as one more transformer`;
        context.report("stop", "no-effect", message, source.cause);
      } else if (!isHostFile(manifest) && !isLocalConfig(manifest)) {
        loaded.push({ manifest: withHostAnnotations(manifest, {}), cause: source.cause });
      } else if (isCrd(manifest)) localCrds.push(manifest);
    }
  }
  return { loaded, localCrds, missing };
}
