// Reads the sources of a plan through the library, into one list with no resource twice.

import type { Path } from "../../core/json.ts";
import { describeRef, errorResult, type Result, resultAt } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { Bundle } from "../../k8s/bundle.ts";
import { isCrd, isNamespace } from "../../k8s/kinds.ts";
import { hasName } from "../../k8s/names.ts";
import { isHostFile, isLocalConfig, withHostAnnotations } from "../../kio/bookkeeping.ts";
import { groupOf, Manifest, type Resource } from "../../kio/resource.ts";
import { withoutSecrets } from "../../redaction/credentials.ts";
import type { Config } from "../../spec/config.ts";
import { OVERRIDES_GROUP } from "../../spec/schema/index.ts";
import {
  checkVersionIsFilled,
  isAdditional,
  type Library,
  type Loaded,
  type LoadPlan,
  type Missing,
  type Source,
} from "./library.ts";

export function readSources(
  plan: LoadPlan,
  config: Config,
  library: Library,
): { loaded: Loaded[]; results: Result[]; missing: Missing[]; localCrds: Manifest[] } {
  const results: Result[] = [];
  const missing: Missing[] = [];
  const localCrds: Manifest[] = [];
  function loadable(resources: readonly Manifest[], cause: Path): Loaded[] {
    localCrds.push(...resources.filter((manifest) => isCrd(manifest) && isLocalConfig(manifest)));
    for (const { ref } of resources.filter(isOverridesConfig)) {
      const message = `holds the config ${ref.name}, which is neither applied nor printed from here; run it as a config of its own, with -c or as one more transformer`;
      results.push(resultAt("stop", "no-effect", message, { cause: config.causeAt(cause) }));
    }
    return resources
      .filter((manifest) => !isHostFile(manifest) && !isLocalConfig(manifest) && !isOverridesConfig(manifest))
      .map((manifest) => ({ manifest: withHostAnnotations(manifest, {}), cause }));
  }
  const all = plan.sources.flatMap((source) => {
    const cause = config.causeAt(source.cause);
    if (source.type === "inline")
      return loadable([Manifest.of(source.resource, cause.origin ?? { file: config.owner })], source.cause);
    checkVersionIsFilled(source, config);
    const read = library.read(source, config);
    if (!read) {
      missing.push(source);
      const pinned = plan.version && !config.spec.version ? ` --set version=${plan.version}` : "";
      const message = `the release store lacks ${describeSource(source)}; run: ${library.fetchCommand(config)}${pinned}`;
      results.push(errorResult("not-in-store", message, { cause }));
      return [];
    }
    results.push(...read.results.map((result) => ({ cause, ...result })));
    return loadable(read.resources, source.cause);
  });
  return { loaded: laterStays(plan.adapt(all, results), config, results), results, missing, localCrds };
}

function isOverridesConfig(resource: Resource): boolean {
  return groupOf(resource) === OVERRIDES_GROUP;
}

function describeSource(source: Source): string {
  return source.type === "store" ? source.folder : withoutSecrets(source.url);
}

/** Of two with one identity the later stays, in the place of the earlier, so that CRDs and Namespaces stay early. */
function laterStays(loaded: readonly Loaded[], config: Config, results: Result[]): Loaded[] {
  const bundle = new Bundle(loaded.map(({ manifest }) => manifest));
  const byIdentity = new Map<unknown, Loaded>();
  const replaced: Loaded[] = [];
  for (const addition of loaded) {
    const identity = hasName(addition.manifest) ? bundle.identityOf(addition.manifest) : addition;
    const earlier = byIdentity.get(identity)?.manifest;
    // An ingress's own Namespace always lands on the component's; that is no news.
    const isExpected = isNamespace(addition.manifest) && !isAdditional(addition);
    if (earlier && !isExpected && !earlier.equals(addition.manifest)) replaced.push(addition);
    byIdentity.set(identity, addition);
  }
  const [first] = replaced;
  if (first) {
    const names = listSome(replaced.map(({ manifest }) => describeRef(manifest.ref)));
    const message = `loaded twice with different content, and the later stays: ${names}`;
    results.push(resultAt("info", "replaced", message, { cause: config.causeAt(first.cause) }));
  }
  return [...byIdentity.values()];
}
