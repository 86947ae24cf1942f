// `derive`: the config that turns a vendor's manifests into a fork of them.

import { apply } from "../apply.ts";
import { readConfigs } from "../configs.ts";
import { groupBy, type Json, type JsonMap } from "../core/json.ts";
import { describeRef, errorResult, hasErrors, type Result } from "../core/result.ts";
import { maskerOfInput } from "../engine/run-secrets.ts";
import { generatedStemOf, hasName } from "../k8s/names.ts";
import { type Manifests, readManifests } from "../kio/manifests.ts";
import { identityOf, type Manifest } from "../kio/resource.ts";
import { type Pairing, pairResources, withoutPairs } from "../pairing/pair-resources.ts";
import { deployable } from "../render.ts";
import { toYaml } from "../yaml/write/emit.ts";
import { acceptancesOf, asAccepted, isAboutFork } from "./acceptances.ts";
import { broughtBy, draftSpec, remainderAfter, type Sides } from "./draft-spec.ts";
import { hashedNamesIn, withoutOwnHashes } from "./hashes.ts";
import { printConfig } from "./print.ts";
import { DETAIL } from "./recogniser.ts";
import { tiesToRelease } from "./release-ties.ts";
import { ownSecretData, secretResults } from "./secrets.ts";
import { libraryOf } from "./trial.ts";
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

function sideErrors({ resources, results }: Manifests, side: string): Result[] {
  const duplicates = [...groupBy(resources.filter(hasName), identityOf).values()].flatMap(([first, second]) => {
    if (!second) return [];
    const message = `${side} holds ${describeRef(second.ref)} twice${first?.equals(second) ? "" : ", with different content"}; keep one`;
    return errorResult("invalid-input", message, { file: second.locate([]) });
  });
  const isBare = resources.length === 0 && !hasErrors(results);
  const bare = errorResult("no-resources", `${side} holds no resources; name a file or folder of manifests`);
  return [...results, ...duplicates, ...(isBare ? [bare] : [])];
}

/** No config can take a resource's name away, so a nameless one passes only if upstream has its like. */
function lostNames(upstream: readonly Manifest[], fork: readonly Manifest[]): Result[] {
  const known = new Set(upstream.map(identityOf));
  return fork.flatMap((resource) => {
    const isLost = resource.ref.name === "" && hasName(resource) && !known.has(identityOf(resource));
    const message = `this ${resource.ref.kind} has no metadata.name; give it one`;
    return isLost ? errorResult("invalid-input", message, { file: resource.locate([]) }) : [];
  });
}

/** `problems` are the fork's resources that come out wrong. */
type Attempt = Derived & { problems: ReadonlyMap<Manifest, Result> };

/** Writes a config, reads it as a user's would be read, and applies it to upstream. */
function tryOnce(sides: Sides, { name = "derived", extra }: DeriveOptions, spec = draftSpec(sides)): Attempt {
  const retryWith = (fields: JsonMap) => tryOnce(sides, { name, extra }, { ...spec, ...fields });
  const brought = broughtBy(sides).map(({ data }) => data);
  const listed: Json[] = extra && brought.length > 0 ? [{ URL: extra }] : brought.map((inline) => ({ inline }));
  const text = printConfig(name, { ...spec, additionalManifests: listed });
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
  const setsChecksums = outcome.histories.some(({ changes }) =>
    changes.some(({ cause }) => cause.path[1] === "checksums"),
  );
  if (setsChecksums && spec.checksums === undefined) return retryWith({ checksums: false });
  const reported = outcome.results.filter(({ severity }) => severity !== "info");
  // The fork's own errors stay in its copies, where only `strict` makes errors of them.
  const errors = reported.filter(({ severity }) => severity === "error");
  if (spec.strict === undefined && errors.length > 0 && errors.every(({ cause }) => cause?.path[3] === "inline"))
    return retryWith({ strict: false });
  const output = remainderAfter(outcome, sides);
  const problems = errors.length > 0 ? blame(errors, sides.pairing, configs[0]) : wrongResources(output, sides.pairing);
  const warnings = spec.accept || problems.size > 0 || errors.length > 0 ? [] : reported.filter(isAboutFork);
  if (warnings.length === 0) return { text, extraText, results: reported, problems };
  const quiet = retryWith({ accept: acceptancesOf(warnings, output.pairs) });
  return { ...quiet, results: [...quiet.results, ...warnings.map(asAccepted)] };
}

/** As `derive`, for manifests that have been read. */
export function deriveFrom(upstreamSide: Manifests, forkSide: Manifests, options: DeriveOptions = {}): Derived {
  const [upstream = [], fork = []] = [upstreamSide, forkSide].map(({ resources }) => deployable(resources, []));
  const read = [
    ...sideErrors({ ...upstreamSide, resources: upstream }, "upstream"),
    ...sideErrors({ ...forkSide, resources: fork }, "the fork"),
    ...lostNames(upstream, fork),
  ].map((result): Result => (result.level && options.strict !== false ? { ...result, severity: "error" } : result));
  const masker = maskerOfInput([...upstreamSide.resources, ...forkSide.resources]);
  const masked = (results: readonly Result[]) => results.map((result) => masker.result(result));
  const failure = (...results: Result[]) => ({ text: "", extraText: "", results: masked([...results, ...read]) });
  if (hasErrors(read)) return failure();
  const pairing = pairResources(upstream, fork);
  const unrelated = "the two sides have no resource in common; check that the second is a fork of the first";
  if (pairing.pairs.size === 0) return failure(errorResult("not-derivable", unrelated));
  const keepingHashes = configFor(upstream, pairing, new Set(), options);
  const stated = new Set(hashedNamesIn([keepingHashes.text, keepingHashes.extraText]));
  const statesHash = upstream.some(({ ref }) => stated.has(ref.name));
  const derived = statesHash ? configFor(upstream, pairing, stated, options) : keepingHashes;
  const errors = derived.results.filter(({ severity }) => severity === "error");
  return errors.length > 0 ? failure(...errors) : { ...derived, results: masked([...read, ...derived.results]) };
}

/** Tries coarser and coarser configs until one gives the fork. `stated` is as for `withoutOwnHashes`. */
function configFor(
  upstream: readonly Manifest[],
  paired: Pairing,
  stated: ReadonlySet<string>,
  options: DeriveOptions,
): Derived {
  // `--extra` takes a changed Secret whole, since a change to it would put its data into the config.
  const secretsIn = ({ pairs }: Pairing) =>
    options.extra ? [...pairs].filter(([old, fork]) => ownSecretData(fork, old).length > 0) : [];
  // A copy replaces upstream's resource by its name. So a generated Secret is removed and added, and its hash is not stated.
  const generated = secretsIn(paired).filter(([secret]) => generatedStemOf(secret));
  const { pairing, checksums } = withoutOwnHashes(withoutPairs(paired, generated), stated);
  const details = new Map<Manifest, number>(secretsIn(pairing).map(([, fork]) => [fork, DETAIL.copied]));
  const sides = { upstream, pairing, details, checksums };
  for (let tries = 1; ; tries++) {
    const { problems, results, ...derived } = tryOnce(sides, options);
    if (problems.size === 0 && !hasErrors(results)) {
      const brought = new Set(broughtBy(sides).map(({ fork }) => fork));
      const secrets = secretResults(pairing, (fork) => (brought.has(fork) ? options.extra : undefined), options.strict);
      return { ...derived, results: [...secrets, ...results, ...tiesToRelease(pairing)] };
    }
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
