// `compile --into`: the patches as a HelmRelease's post-renderer, and a result for each thing that it cannot do.

import { formatPath } from "../../core/field.ts";
import { asList, asText, child, equal, getIn, type Json } from "../../core/json.ts";
import { errorResult, type Result, resultAt } from "../../core/result.ts";
import { actionOf, type History } from "../../engine/outcome.ts";
import { isCompiledPostRenderer } from "../../kio/bookkeeping.ts";
import type { Manifest } from "../../kio/resource.ts";
import { SECRET_DATA_KEYS } from "../../redaction/secret-values.ts";
import { obstaclesTo } from "../obstacles.ts";
import type { Patch } from "../patch-text.ts";
import { patchesOf } from "../patches.ts";
import { type ImageEntry, type Plan, patchedIn, planOf, secretChangesIn } from "../plan.ts";
import { HOOK, isHook } from "../targets.ts";
import { POST_RENDERERS } from "./helm-release.ts";
import { ambiguousNames, namePatternsIn, type RenderPairs, withoutVaryingValues } from "./renderings.ts";
import { type StandIns, withoutSecretValues } from "./secret-values.ts";

/** Helm hands a chart's tests to the post-renderer even where Flux will never run them. */
const NOT_A_TEST = `${HOOK} notin (test,test-success,test-failure)`;

/** An entry of the post-renderer's `patches`, or of its `images`. */
type Step = Patch | ImageEntry;

export interface ChartRun {
  readonly release: Manifest;
  readonly skipTests: boolean;
  /** The resources of the chart's `crds/` folders. */
  readonly crds: ReadonlySet<Manifest>;
  readonly pairs: RenderPairs;
  /** What the configs make of the resources. */
  readonly histories: readonly History[];
  /** The same for their second renderings, unless nothing varies. */
  readonly secondHistories?: readonly History[];
  /** Absent unless the chart gets values that may be secret. */
  readonly standIns?: StandIns & { readonly histories: readonly History[] };
}

export function releasePatches(run: ChartRun): { patches: Step[]; results: Result[] } {
  const { release, crds, pairs, histories, standIns } = run;
  const isTemplated = ({ before }: History) => !before || !crds.has(before);
  const templatedPlan = (all: readonly History[]) => planOf(all.filter(isTemplated));
  const whole = templatedPlan(histories);
  const stable = withoutVaryingValues(whole, {
    pairs,
    plan: run.secondHistories ? templatedPlan(run.secondHistories) : whole,
  });
  const { plan, results: leaks } = standIns
    ? withoutSecretValues(stable.plan, { pairs: standIns.pairs, plan: templatedPlan(standIns.histories) }, standIns)
    : { ...stable, results: [] };
  const namePatterns = namePatternsIn(standIns?.pairs ?? pairs);
  const varying = [...stable.results, ...ambiguousNames(plan, namePatterns, [...pairs.keys()])];
  const secrets = secretResults(whole);
  // One reason is enough for a resource.
  const unless = (results: readonly Result[], reported: readonly Result[]) =>
    results.filter(({ resourceRef }) => !reported.some((other) => other.resourceRef === resourceRef));
  const strategy = release.spelling(["spec", "postRenderStrategy"]);
  const exemptions = run.skipTests ? [NOT_A_TEST] : [];
  // A hook, or a resource of an upgrade, is not in every stream that the post-renderer gets.
  const { patches, images } = patchesOf(plan, { exemptions, namePatterns, mayLackResources: true });
  return {
    patches: [...patches, ...images],
    results: [
      ...obstaclesTo(whole, histories.filter(isTemplated), strategy === "separate" || strategy === "nohooks"),
      ...unless(varying, secrets),
      ...secrets,
      ...unless(leaks, [...secrets, ...varying]),
      ...additionResults(plan),
      ...histories.filter((history) => !isTemplated(history) && actionOf(history)).map(crdResult),
      ...hookResults(plan, strategy),
      ...neighbourResults(release, histories),
    ],
  };
}

function additionResults({ added }: Plan): Result[] {
  const message =
    "a post-renderer cannot add a resource; put it into a file of its own beside the HelmRelease, or write plain files with render --to";
  return added.map(({ resource, cause }) =>
    errorResult("not-compilable", message, { resourceRef: resource.ref, cause }),
  );
}

function secretResults(plan: Plan): Result[] {
  const message =
    "a patch would put this Secret's data into the HelmRelease; set it through the chart's values, from a Secret under spec.valuesFrom";
  return secretChangesIn(plan).map(({ before, writes }) => {
    const write = writes.find(({ path }) => SECRET_DATA_KEYS.includes(String(path[0])));
    const place = { resourceRef: before.ref, field: write && formatPath(write.field), cause: write?.causes[0] };
    return errorResult("not-compilable", message, place);
  });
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
  const [level, message] = strategy
    ? (["error", "spec.postRenderStrategy keeps this hook from the patches; set it to combined"] as const)
    : ([
        "stop",
        "Flux before 2.9 does not patch this hook; from 2.9, set spec.postRenderStrategy: combined, and before that change the hook through spec.values",
      ] as const);
  return patchedIn(plan)
    .filter(isHook)
    .map(({ ref }) => resultAt(level, "hook-not-patched", message, { resourceRef: ref }));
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

const PATCHES = ["kustomize", "patches"];

/** It is -1 if there is none. */
function ownEntryIn(release: Manifest): number {
  return asList(release.get(POST_RENDERERS)).findIndex(isCompiledPostRenderer);
}

/**
 * The release with these patches as our entry, or the release itself if it has them already. A new entry goes first, where
 * it sees the chart's output unchanged. `firstLine` starts the first patch, and does not count as a difference.
 */
export function withPatches(release: Manifest, steps: readonly Step[], firstLine: string): Manifest {
  const [patches, images] = [steps.filter((step) => "text" in step), steps.filter((step) => "newName" in step)];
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
  const [oldLine = ""] = (asText(child(getIn(entries[index], [...PATCHES, 0]), "patch")) ?? "").split("\n");
  if (equal(entries[index], entryUnder(oldLine))) return release;
  return release.with([...POST_RENDERERS, index], entryUnder(firstLine));
}
