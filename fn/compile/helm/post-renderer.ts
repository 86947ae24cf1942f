// `compile --into`: the patches as a HelmRelease's post-renderer, and a result for each thing that it cannot do.

import { asList, asText, child, equal, getIn, type Json } from "../../core/json.ts";
import { errorResult, type Result, resultAt } from "../../core/result.ts";
import { actionOf, type History } from "../../engine/outcome.ts";
import { isCompiledPostRenderer } from "../../kio/bookkeeping.ts";
import type { Manifest } from "../../kio/resource.ts";
import { obstaclesTo } from "../obstacles.ts";
import { patchesOf } from "../patches.ts";
import { type Plan, patchedIn, planOf } from "../plan.ts";
import { HOOK, isHook } from "../targets.ts";
import { POST_RENDERERS, skipsTests } from "./helm-release.ts";
import { ambiguousNames, namePatternsIn } from "./renderings.ts";
import { type OtherRun, withoutVaryingValues } from "./varying-values.ts";

/** Helm hands a chart's tests to the post-renderer even where Flux will never run them. */
const NOT_A_TEST = `${HOOK} notin (test,test-success,test-failure)`;

const CANNOT_ADD =
  "a post-renderer cannot add a resource; put it into a file of its own beside the HelmRelease, or write plain files with render --to";

type Compiled = ReturnType<typeof patchesOf>;

/** What the configs make of a chart: of its first rendering, and of the others. */
interface Runs {
  readonly histories: readonly History[];
  readonly second: OtherRun;
  /** Absent unless the chart gets values that may be secret. */
  readonly standIns?: OtherRun;
}

/** `crds` are the resources of the chart's `crds/` folders. */
export function releasePatches(release: Manifest, crds: ReadonlySet<Manifest>, { histories, second, standIns }: Runs) {
  const isTemplated = ({ before }: History) => !before || !crds.has(before);
  const { plan, results: varying } = withoutVaryingValues(planOf(histories.filter(isTemplated)), second, standIns);
  const namePatterns = namePatternsIn((standIns ?? second).pairs);
  const strategy = release.spelling(["spec", "postRenderStrategy"]);
  const exemptions = skipsTests(release) ? [NOT_A_TEST] : [];
  // A hook, or a resource of an upgrade, is not in every stream that the post-renderer gets.
  const compiled = patchesOf(plan, { exemptions, namePatterns, mayLackResources: true });
  const results = [
    ...obstaclesTo(plan, strategy === "separate" || strategy === "nohooks"),
    ...varying,
    ...ambiguousNames(plan, namePatterns, [...second.pairs.keys()]),
    ...Array.from(plan.added, ([{ ref }, cause]) =>
      errorResult("not-compilable", CANNOT_ADD, { resourceRef: ref, cause }),
    ),
    ...histories.filter((history) => !isTemplated(history) && actionOf(history)).map(crdResult),
    ...hookResults(plan, strategy),
    ...neighbourResults(release, histories),
  ];
  return { compiled, results };
}

function crdResult({ before, changes }: History): Result {
  const cause = changes[0]?.cause;
  const fix = ["labels", "annotations"].includes(String(cause?.path[1]))
    ? `add this line to the config's spec: commonMetadata: {except: [{kind: ${before?.ref.kind}}]}`
    : "leave it out of the config, or set spec.install.crds and spec.upgrade.crds to Skip and write the CRDs under Helm 4 with helm show crds CHART | apply-overrides render -c CONFIG --set optional=true --to DIR";
  const message = `this is under the chart's crds/, which no post-renderer sees; ${fix}`;
  return errorResult("not-compilable", message, { resourceRef: before?.ref, cause });
}

/** Flux 2.9 brought `postRenderStrategy`, so a release that states it says what happens to its hooks. */
function hookResults(plan: Plan, strategy: string | undefined): Result[] {
  if (strategy && strategy !== "nohooks") return [];
  const message = strategy
    ? "spec.postRenderStrategy keeps this hook from the patches; set it to combined"
    : "Flux before 2.9 does not patch this hook; from 2.9, set spec.postRenderStrategy: combined, and before that change the hook through spec.values";
  const hooks = patchedIn(plan).filter(isHook);
  return hooks.map(({ ref }) =>
    resultAt(strategy ? "error" : "stop", "hook-not-patched", message, { resourceRef: ref }),
  );
}

/** What goes wrong between our entry and the release's other post-renderers, which are not run here. */
function neighbourResults(release: Manifest, histories: readonly History[]): Result[] {
  const placeOf = (...steps: (string | number)[]) => ({
    resourceRef: release.ref,
    file: release.locate([...POST_RENDERERS, ...steps]),
  });
  const own = ownEntryIn(release);
  if (own > 0) {
    const message = "the compiled post-renderer must see the chart's output unchanged; move it to the top of the list";
    return [errorResult("not-compilable", message, placeOf(own))];
  }
  const moves = histories.flatMap((history) => [...history.moves]);
  return asList(release.get(POST_RENDERERS)).flatMap((entry, index) =>
    asList(index === own ? [] : getIn(entry, ["kustomize", "images"])).flatMap((image, position): Result[] => {
      const name = asText(child(image, "name"));
      const isNamed = (reference: string) => reference.replace(/(?::[^:/@]+)?(?:@.*)?$/, "") === name;
      const [moved] = moves.find(([target, sources]) => !isNamed(target) && [...sources].some(isNamed)) ?? [];
      if (!moved) return [];
      const message = `this entry no longer finds ${name}, which the config has made ${moved} by then; say the same in registry.overrides, and drop it`;
      return [resultAt("stop", "no-effect", message, placeOf(index, "kustomize", "images", position))];
    }),
  );
}

/** It is -1 if there is none. */
function ownEntryIn(release: Manifest): number {
  return asList(release.get(POST_RENDERERS)).findIndex(isCompiledPostRenderer);
}

/**
 * The release with these patches as our entry, or the release itself if it has them already. A new entry goes first, where
 * it sees the chart's output unchanged. `firstLine` starts the first patch, and does not count as a difference.
 */
export function withPatches(release: Manifest, { patches, images }: Compiled, firstLine: string): Manifest {
  const entries = asList(release.get(POST_RENDERERS));
  const index = ownEntryIn(release);
  const entryUnder = (heading: string): Json => ({
    kustomize: {
      patches: patches.map(({ target, text }, position) => ({
        ...(target && { target }),
        patch: position === 0 ? `${heading}\n${text}` : text,
      })),
      ...(images.length > 0 && { images }),
    },
  });
  if (index === -1) return release.with(POST_RENDERERS, [entryUnder(firstLine), ...entries]);
  const [oldLine = ""] = (asText(getIn(entries[index], ["kustomize", "patches", 0, "patch"])) ?? "").split("\n");
  if (equal(entries[index], entryUnder(oldLine))) return release;
  return release.with([...POST_RENDERERS, index], entryUnder(firstLine));
}
