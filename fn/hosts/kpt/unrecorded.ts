// A package with no record is either upstream's, or the output of a release that kept none. That output cannot be taken
// back: it may stay as it is, but a changed config must not be applied on top of it.

import { type ApplyOptions, apply, overridableTest } from "../../apply.ts";
import { asText, child, equal, isList, isMap, type Json, mapValues, withMissing } from "../../core/json.ts";
import { hasErrors, type Result } from "../../core/result.ts";
import { finalResults } from "../../engine/final-results.ts";
import { actionOf, type History, type Outcome } from "../../engine/outcome.ts";
import { parseReference } from "../../k8s/image-reference.ts";
import { containersIn } from "../../k8s/workloads.ts";
import { markOf } from "../../kio/bookkeeping.ts";
import { type Manifest, metadataText } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";
import type { OverrideSpec } from "../../spec/schema/index.ts";
import { refIn, upstreamIdOf } from "./record.ts";

/** `HOST/…/HOST/NAME`, as a `"*"` mirror writes it. On the public registries, vendors name their own images so. */
const MIRRORED =
  /^(?!(?:[\w-]+\.)*(?:docker\.io|gcr\.io|ghcr\.io|quay\.io|k8s\.io|ecr\.aws|pkg\.dev|gitlab\.com)\/)[^/]+[.:][^/]+\/(?:[^/]+\/)*[a-z][\w.-]*\.[a-z]{2,}(?:-\d+)?\//;
/** The keys of a spec that select, remove or switch, or whose work shows as a miss. */
const WRITES_NOTHING =
  /^(?:apiVersion|kind|name|namespace|labelSelector|except|container|target|path|from|replace|ignore|remove|\$patch|optional|strict|accept|failOnWarnings)$/;

/** This step's config, and those of the other steps whose files are at hand. */
export interface Pipeline {
  readonly earlierConfigs: readonly Config[];
  readonly config: Config;
  readonly laterConfigs: readonly Config[];
}

/** The outcome if the package is the output of these very configs. Else a stop, if it is the output of others. */
export function judgeUnrecorded(
  input: readonly Manifest[],
  { earlierConfigs, config, laterConfigs }: Pipeline,
  applied: Outcome,
  options: ApplyOptions,
): Outcome | Result[] {
  const all = [...earlierConfigs, config, ...laterConfigs];
  const from = namespacesLeft(input, applied, config);
  const hasMoved = from.length > 0;
  const stops = hasMoved ? [noRecord("it has moved already")] : earlierRenderStops(input, all, applied.results);
  if (stops.length > 0 && isInFormerMirror(input, all)) return stops;
  if (stops.length === 0 && !all.some(({ spec }) => spec.namespace || writesValue(spec as Json))) return stops;
  // A run of the rest of the pipeline would be the same as the one that has just changed something.
  if (laterConfigs.length === 0 && !hasMoved && !applied.histories.every(onlyRepeats)) return stops;
  // After a rename, the entries that use the old name find nothing.
  const isLenient = applied.results.some(({ isHeld }) => isHeld);
  const spec = hasMoved ? { ...config.spec, namespace: { ...config.spec.namespace, from } } : config.spec;
  const configs = [{ ...config, spec }, ...laterConfigs].map((each) => ({
    ...each,
    strict: each.strict && !isLenient,
    isReapplied: true,
  }));
  const again = apply(input, configs, { ...options, deferWarningPolicy: true });
  const { results, histories } = again;
  if (hasErrors(results) || !histories.every(onlyRepeats)) return stops;
  // Each later step reports for itself.
  const own = results.filter(
    ({ code, cause }) => code !== "summary" && (cause?.config ?? config.owner) === config.owner,
  );
  return { ...again, results: finalResults(own, { ...options, configs: configs.slice(0, 1), histories }) };
}

/**
 * Whether an image is in a mirror that the configs do not name. `"*"` may leave an image on its target's own host, so
 * after a new path on that host the run changes nothing, just as under the configs that made the package.
 */
function isInFormerMirror(input: readonly Manifest[], configs: readonly Config[]): boolean {
  const mirrors = configs.map(({ spec }) => spec.registry?.mirrors ?? {});
  if (!mirrors.some((rules) => "*" in rules)) return false;
  const targets = mirrors.flatMap((rules) => Object.values(rules));
  const written = JSON.stringify(configs.map(({ spec }) => spec));
  const isNamed = (image: string) =>
    targets.some((target) => image.startsWith(target)) || written.includes(parseReference(image)?.name ?? image);
  return mirroredImages(input.filter(overridableTest(configs))).some((image) => !isNamed(image));
}

function mirroredImages(resources: readonly Manifest[]): string[] {
  return resources
    .flatMap(containersIn)
    .map(({ workload, path }) => asText(workload.resource.get([...path, "image"])) ?? "")
    .filter((image) => MIRRORED.test(image));
}

/** Where the resources that the config adds stay behind, although the input has their like in the namespace of its move. */
function namespacesLeft(input: readonly Manifest[], { histories }: Outcome, { spec }: Config): string[] {
  const to = spec.namespace?.name;
  const hasMoved = ({ ref }: Manifest) => ref.namespace === to || ref.namespace === undefined;
  if (!to || histories.some(({ before, after }) => before && after && !hasMoved(before) && hasMoved(after))) return [];
  const moved = new Set(input.flatMap(({ ref }) => (ref.namespace === to ? `${ref.kind}/${ref.name}` : [])));
  return histories.flatMap(({ before, after }) =>
    !before && after && !hasMoved(after) && moved.has(`${after.ref.kind}/${after.ref.name}`)
      ? (after.ref.namespace ?? [])
      : [],
  );
}

/** Whether a run changes nothing, or only adds list entries that are there, as when an edit adds what the next one changes. */
function onlyRepeats(history: History): boolean {
  const { before, after } = history;
  if (!before || !after || before.equals(after)) return actionOf(history) === undefined;
  const distinct = (value: Json): Json => {
    if (isMap(value)) return mapValues(value, distinct);
    return isList(value) ? (value.every(isMap) ? withMissing([], value.map(distinct)) : value) : value;
  };
  const repeats = (key: string) => equal(before.get([key]), distinct(after.get([key]) ?? null));
  return before.keysChangedIn(after).every((key) => after.keys().includes(key) && repeats(key));
}

/** A config that only removes leaves nothing behind, so its output cannot be told from a typo. */
function writesValue(value: Json): boolean {
  if (isList(value)) return value.some(writesValue);
  if (!isMap(value)) return value !== null;
  return Object.entries(value).some(([key, part]) =>
    key === "mirrors" ? child(part, "*") : !WRITES_NOTHING.test(key) && writesValue(part),
  );
}

/** A stop, if the resources hold what upstream would not have by chance. `results` are those of applying a config to them. */
export function earlierRenderStops(
  input: readonly Manifest[],
  configs: readonly Config[],
  results: readonly Result[] = [],
): Result[] {
  const isOverridable = overridableTest(configs);
  const resources = input.filter((resource) => isOverridable(resource) && !markOf(resource));
  const sign = results.some(({ isHeld }) => isHeld)
    ? "it already holds what an entry writes"
    : configs.map(({ spec }) => signOfRender(resources, spec)).find(Boolean);
  return sign ? [noRecord(sign)] : [];
}

export function noRecord(sign: string): Result {
  const message = `this package has no record of its earlier renders, and ${sign}; restore upstream's own manifests, from Git or with kpt pkg get, and render again, as the changelog of 0.3.0 shows`;
  return { severity: "warning", code: "no-record", message, level: "hazard" };
}

function signOfRender(resources: readonly Manifest[], spec: OverrideSpec): string | undefined {
  const [mirrored] = spec.registry?.mirrors ? mirroredImages(resources) : [];
  if (mirrored) return `${mirrored} is in a mirror already`;
  const hasMoved = (resource: Manifest) => {
    const upstream = refIn(upstreamIdOf(resource) ?? "").namespace ?? "default";
    return resource.ref.namespace === spec.namespace?.name && !["default", resource.ref.namespace].includes(upstream);
  };
  if (spec.namespace?.name && resources.some(hasMoved)) return `it has moved to ${spec.namespace.name} already`;
  for (const map of ["labels", "annotations"] as const) {
    const written = Object.entries(spec[map] ?? {}).filter(([, value]) => value !== null);
    const hasAll = (resource: Manifest) => written.every(([key, value]) => metadataText(resource, map, key) === value);
    if (written.length > 0 && resources.filter(hasAll).length > resources.length / 2)
      return `it has the config's ${map} already`;
  }
  return undefined;
}
