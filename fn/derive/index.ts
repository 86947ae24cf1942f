// `derive`: the config that turns a vendor's manifests into a fork of them.

import { apply } from "../apply.ts";
import { readConfigs } from "../configs.ts";
import type { Json } from "../core/json.ts";
import { groupBy } from "../core/json.ts";
import type { Result } from "../core/result.ts";
import { describeRef, errorResult, hasErrors } from "../core/result.ts";
import { generatedStemOf, hasName } from "../k8s/names.ts";
import type { Manifests } from "../kio/manifests.ts";
import { readManifests } from "../kio/manifests.ts";
import { identityOf, type Manifest } from "../kio/resource.ts";
import { type Pairing, pairResources, withoutPairs } from "../pairing/pair-resources.ts";
import { Masker } from "../redaction/mask.ts";
import { deployable } from "../render.ts";
import { toYaml } from "../yaml/write/emit.ts";
import { acceptancesOf, asAccepted, isAboutFork } from "./acceptances.ts";
import { inLayoutOf } from "./data-text.ts";
import type { Sides } from "./draft-spec.ts";
import { broughtBy, draftSpec, libraryOf, remainderAfter } from "./draft-spec.ts";
import { hashedNamesIn, withoutOwnHashes } from "./hashes.ts";
import { printConfig } from "./print.ts";
import { DETAIL } from "./recogniser.ts";
import { tiesToRelease } from "./release-ties.ts";
import { hasOwnSecretData, secretResults } from "./secrets.ts";
import { blame, wrongResources } from "./verify.ts";

export interface DeriveOptions {
  /** The config's `metadata.name`; `derived` by default. */
  readonly name?: string;
  /** The file by which the config loads the fork's new resources and its changed Secrets. Without it, they stand in the config. */
  readonly extra?: string;
  /** With `false`, Secret data in the config or in that file is a warning, and no error. So is input that has lost a part. */
  readonly strict?: boolean;
}

export interface Derived {
  /** The config; empty after an error. */
  readonly text: string;
  /** The content of the file that `extra` names; empty if the fork has nothing new. */
  readonly extraText: string;
  readonly results: readonly Result[];
}

/** Four tries take a resource from fine detail to a new one. Three more do the same for one that this has upset. */
const MAX_TRIES = 7;

function sideErrors({ resources, results }: Manifests, side: string, isStrict: boolean): Result[] {
  const duplicates = [...groupBy(resources.filter(hasName), identityOf).values()].flatMap(([first, second]) =>
    second
      ? errorResult(
          "invalid-input",
          `${side} holds ${describeRef(second.ref)} twice${first?.equals(second) ? "" : ", with different content"}; keep one`,
          { file: second.locate([]) },
        )
      : [],
  );
  const isBare = resources.length === 0 && !hasErrors(results);
  return [
    ...results.map((result): Result => (result.level && isStrict ? { ...result, severity: "error" } : result)),
    ...duplicates,
    ...(isBare ? [errorResult("no-resources", `${side} holds no resources; name a file or folder of manifests`)] : []),
  ];
}

/** No config can take a resource's name away, so a nameless one passes only if upstream has its like. */
function lostNames(upstream: readonly Manifest[], fork: readonly Manifest[]): Result[] {
  const shipped = new Set(upstream.map(identityOf));
  return fork
    .filter((resource) => resource.ref.name === "" && hasName(resource) && !shipped.has(identityOf(resource)))
    .map((resource) =>
      errorResult("invalid-input", `this ${resource.ref.kind} has no metadata.name; give it one`, {
        file: resource.locate([]),
      }),
    );
}

/**
 * Writes a config, reads it as a user's would be read, and applies it to upstream. `faults`
 * are the fork's resources that come out wrong.
 */
function tryOnce(
  sides: Sides,
  { name = "derived", extra }: DeriveOptions,
  spec = draftSpec(sides),
): Derived & { problems: ReadonlyMap<Manifest, Result> } {
  const brought = broughtBy(sides).map(({ data }) => data);
  const listed: Json[] = extra && brought.length > 0 ? [{ URL: extra }] : brought.map((inline) => ({ inline }));
  const text = printConfig(name, {
    ...spec,
    checksums: sides.checksums ?? spec.checksums ?? null,
    additionalManifests: listed,
  });
  const extraText = extra ? brought.map((data) => toYaml(data)).join("---\n") : "";
  const { configs, results } = readConfigs(readManifests(text, "the derived config").resources, {});
  // `checksums` only adds an annotation of ours, which no fork has.
  const proven = configs.map((config) =>
    sides.checksums ? { ...config, spec: { ...config.spec, checksums: false } } : config,
  );
  const library = libraryOf(readManifests(extraText, extra).resources);
  // Until the config has its `accept` entries, a stop must not keep the output from us.
  const outcome = apply(sides.upstream, proven, { results, library, deferWarningPolicy: !spec.accept });
  // The fork has changed a ConfigMap, and has left its chart's checksum as it was.
  if (
    !sides.checksums &&
    spec.checksums === undefined &&
    outcome.changes.some(({ cause }) => cause.path[1] === "checksums")
  )
    return tryOnce(sides, { name, extra }, { ...spec, checksums: false });
  const reported = outcome.results.filter(({ severity }) => severity !== "info");
  // The fork's own faults stay in its copies, where only `strict` makes errors of them.
  const errors = reported.filter(({ severity }) => severity === "error");
  if (spec.strict === undefined && errors.length > 0 && errors.every(({ cause }) => cause?.path[3] === "inline"))
    return tryOnce(sides, { name, extra }, { ...spec, strict: false });
  const problems = hasErrors(reported)
    ? blame(reported, sides, configs[0])
    : wrongResources(inLayoutOf(sides.pairing.pairs, outcome), sides);
  if (problems.size > 0 || errors.length > 0) return { text, extraText, results: reported, problems };
  const warnings = spec.accept ? [] : reported.filter(isAboutFork);
  if (warnings.length > 0) {
    const accept = acceptancesOf(warnings, remainderAfter(outcome, sides));
    const quiet = tryOnce(sides, { name, extra }, { ...spec, accept });
    return { ...quiet, results: [...quiet.results, ...warnings.map(asAccepted)] };
  }
  return { text, extraText, results: reported, problems };
}

/** The pairs whose Secret `--extra` must take whole, since a change to it would put its data into the config. */
function secretsFor({ pairs }: Pairing, { extra }: DeriveOptions): [upstream: Manifest, fork: Manifest][] {
  return extra ? [...pairs].filter(([upstream, fork]) => hasOwnSecretData(fork, upstream)) : [];
}

/** A copy replaces upstream's resource by its name. So a generated Secret is removed and added, and its hash is not stated. */
function withoutGeneratedSecrets(pairing: Pairing, options: DeriveOptions): Pairing {
  return withoutPairs(
    pairing,
    secretsFor(pairing, options).filter(([upstream]) => generatedStemOf(upstream)),
  );
}

function secretsWritten(sides: Sides, { extra, strict = true }: DeriveOptions): Result[] {
  const brought = new Set(broughtBy(sides).map(({ fork }) => fork));
  return secretResults(sides.pairing, (fork) => (brought.has(fork) ? extra : undefined), strict);
}

/** As `derive`, for manifests that have been read. */
export function deriveFrom(upstreamSide: Manifests, forkSide: Manifests, options: DeriveOptions = {}): Derived {
  const derived = deriveUnmasked(upstreamSide, forkSide, options);
  const masker = Masker.of([...upstreamSide.resources, ...forkSide.resources]);
  return { ...derived, results: derived.results.map((result) => masker.result(result)) };
}

function deriveUnmasked(upstreamSide: Manifests, forkSide: Manifests, options: DeriveOptions): Derived {
  const [upstream = [], fork = []] = [upstreamSide, forkSide].map(({ resources }) => deployable(resources, []));
  const read = [
    ...sideErrors({ ...upstreamSide, resources: upstream }, "upstream", options.strict ?? true),
    ...sideErrors({ ...forkSide, resources: fork }, "the fork", options.strict ?? true),
    ...lostNames(upstream, fork),
  ];
  const failure = (...results: Result[]) => ({ text: "", extraText: "", results: [...results, ...read] });
  if (hasErrors(read)) return failure();
  const pairing = pairResources(upstream, fork);
  if (pairing.pairs.size === 0)
    return failure(
      errorResult(
        "not-derivable",
        "the two sides have no resource in common; check that the second is a fork of the first",
      ),
    );
  const keepingHashes = configFor(upstream, pairing, new Set(), options);
  const stated = new Set(hashedNamesIn([keepingHashes.text, keepingHashes.extraText]));
  const statesHash = upstream.some(({ ref }) => stated.has(ref.name));
  const derived = statesHash ? configFor(upstream, pairing, stated, options) : keepingHashes;
  if (!derived.text) return failure(...derived.results);
  const stops = derived.results.filter(({ severity }) => severity === "error");
  return stops.length > 0 ? failure(...stops) : { ...derived, results: [...read, ...derived.results] };
}

/** Tries coarser and coarser configs until one gives the fork. `stated` is as for `withoutOwnHashes`. */
function configFor(
  upstream: readonly Manifest[],
  paired: Pairing,
  stated: ReadonlySet<string>,
  options: DeriveOptions,
): Derived {
  const { pairing, checksums } = withoutOwnHashes(withoutGeneratedSecrets(paired, options), stated);
  const details = new Map<Manifest, number>(secretsFor(pairing, options).map(([, fork]) => [fork, DETAIL.copied]));
  const sides = { upstream, pairing, details, checksums };
  for (let tries = 1; ; tries++) {
    const { problems, results, ...derived } = tryOnce(sides, options);
    if (problems.size === 0 && !hasErrors(results))
      return {
        ...derived,
        results: [...secretsWritten(sides, options), ...results, ...tiesToRelease(sides.pairing)],
      };
    const open = [...problems.keys()].filter((resource) => details.get(resource) !== DETAIL.copied);
    if (open.length === 0 || tries === MAX_TRIES)
      return { text: "", extraText: "", results: problems.size > 0 ? [...problems.values()] : results };
    for (const resource of open) details.set(resource, (details.get(resource) ?? DETAIL.fine) + 1);
  }
}

/**
 * `apply-overrides derive` as a function: two streams of manifests in, the text of one config out. That config has been
 * applied to upstream, and gave the fork's data.
 */
export function derive(upstreamText: string, forkText: string, options: DeriveOptions = {}): Derived {
  return deriveFrom(readManifests(upstreamText, "upstream"), readManifests(forkText, "fork"), options);
}
