// A config resource, with its settings, read into a validated spec.

import { asMap, asText, getIn, isMap, type Path, setIn, startsWith } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import { type Cause, errorResult, type Origin, type Result, resultAt } from "../core/result.ts";
import { isConfigMap } from "../k8s/kinds.ts";
import { hostOrigin } from "../kio/bookkeeping.ts";
import type { Manifest } from "../kio/resource.ts";
import { conform, type OnDrop, spellingsAt } from "./conform.ts";
import { withCorrections } from "./corrections.ts";
import { lower } from "./lower.ts";
import { roundedNumbers } from "./rounded-numbers.ts";
import type { ConfigKind, ConfigKinds, Spec } from "./schema/index.ts";
import { applySetting, type Setting } from "./settings.ts";
import { specShape } from "./shape.ts";
import {
  describeNewerField,
  isBlankSelector,
  reportUnknownField,
  type UnknownField,
  wouldWiden,
} from "./unknown-fields.ts";
import { validate } from "./validate.ts";

export interface Config {
  /** A ConfigMap config counts as `Overrides`. */
  readonly kind: keyof ConfigKinds;
  readonly source: Manifest;
  /** `KIND/NAME`, as the source mark holds it. */
  readonly owner: string;
  readonly spec: Spec;
  readonly strict: boolean;
  /** Whether the user has turned `strict` off, and not just the kind. */
  readonly isLenient: boolean;
  /** The sections that lost an invalid part; a run with any can only report. */
  readonly invalidSections: ReadonlySet<string>;
  /** The errors and warnings from reading it. */
  readonly results?: readonly Result[];
  /** Whether an image may lack its entry in `registry.digests`, as it does while `lock` is at work. */
  readonly allowMissingDigests?: boolean;
  /** Whether `compare` applies it, whose input is never earlier output. */
  readonly isCompared?: boolean;
  /** Whether the input is taken for its own output, in which a removal, or a mirror that an override beat, finds nothing. */
  readonly isReapplied?: boolean;
  /** Where a path in the spec was written, and in which spelling. */
  causeAt(path: Path): Cause;
  /** The reverse of `causeAt`. */
  pathOf(cause: Cause): Path;
  /** A scalar of the spec as it was typed, in the config or in a setting. */
  spellingAt(path: Path): string | undefined;
}

export interface ConfigOptions {
  /** Applied in order, over the config. */
  readonly settings?: readonly Setting[];
  /** Wins over `spec.strict`. */
  readonly strict?: boolean;
}

/** The cause of changes that follow from the config's own namespace, which lies outside its spec. */
export const CONFIG_NAMESPACE: Path = ["metadata", "namespace"];

const TOP_LEVEL = ["apiVersion", "kind", "metadata", "spec", "status"];
const TOP_LEVEL_OF_CONFIG_MAP = ["apiVersion", "kind", "metadata", "data", "immutable"];

/** Where a path of the config stands. Inside a ResourceList, lines mean nothing, so it is kpt's file, or else the config's name. */
function locate(source: Manifest, path: Path): Origin {
  return source.base[0] === "functionConfig"
    ? (hostOrigin(source) ?? { file: `${source.ref.kind}/${source.ref.name}` })
    : source.locate(path);
}

function settingsIn(source: Manifest): Setting[] {
  return Object.keys(asMap(source.get(["data"]))).map((path) => ({
    path,
    value: source.spelling(["data", path]) ?? source.document.excerpt([...source.base, "data", path]).trimEnd(),
    origin: locate(source, ["data", path]),
  }));
}

/** The spec with the settings in it, its unknown fields and blank selectors, and where each of its paths was written. */
function readSpec(kind: ConfigKind, source: Manifest, owner: string, settings: readonly Setting[] = []) {
  const unknown: UnknownField[] = [];
  const blanks: Path[] = [];
  const onDrop: OnDrop = (why, path, holder) => {
    if (why === "unknown") unknown.push({ holder, cause: { path, origin: locate(source, path), config: owner } });
    else if (isBlankSelector(holder, String(path.at(-1)))) blanks.push(path.slice(1));
  };
  const keys = isConfigMap(source) ? TOP_LEVEL_OF_CONFIG_MAP : TOP_LEVEL;
  for (const key of source.keys()) if (!keys.includes(key)) onDrop("unknown", [key], { type: "object", keys });

  const root = specShape(kind.sections);
  const written = (isConfigMap(source) ? undefined : source.get(["spec"])) ?? {};
  let conformed = asMap(conform(root, written, source, ["spec"], onDrop));
  const applied = [...(isConfigMap(source) ? settingsIn(source) : []), ...settings].flatMap((setting) => {
    const { origin } = setting;
    const result = applySetting(root, conformed, setting, (why, path, holder) => {
      if (why === "unknown") unknown.push({ holder, cause: { path: ["spec", ...path], origin, config: owner } });
    });
    conformed = result?.spec ?? conformed;
    return result ? { ...result, origin } : [];
  });
  const spellings = memoize(() =>
    applied.reduce((all, set) => asMap(setIn(all, set.path, set.spellings)), asMap(spellingsAt(source, ["spec"]))),
  );

  function writtenAt(path: Path): Cause {
    if (startsWith(path, CONFIG_NAMESPACE)) return { path, origin: locate(source, path), config: owner };
    const setting = applied.findLast(
      ({ outermost }) =>
        startsWith(path, outermost) || (startsWith(outermost, path) && source.get(["spec", ...path]) === undefined),
    );
    return { path: ["spec", ...path], origin: setting?.origin ?? locate(source, ["spec", ...path]), config: owner };
  }
  return { conformed, isSpecAMap: isMap(written), unknown, blanks, writtenAt, spellings };
}

function repeatedKeys(source: Manifest): Result[] {
  const repeated = source.document.repeatedKeys(isConfigMap(source) ? [...source.base, "data"] : source.base);
  const describe = (key: string) => `the key "${key}" stands twice, and only the last would count; join the two`;
  return repeated.map(({ key, origin }) => errorResult("invalid-config", describe(key), { file: origin }));
}

function blankSelector(cause: Cause): Result {
  const message = "is blank, and so selects everything; give it a value, or drop the field";
  return resultAt(cause.path[1] === "remove" ? "hazard" : "stop", "invalid-config", message, { cause });
}

/** The config, unless the resource is of none of these kinds, and everything that is wrong with it. */
export function parseConfig(
  kinds: readonly ConfigKind[],
  source: Manifest,
  options: ConfigOptions,
): { config?: Config; results: Result[] } {
  const { ref } = source;
  const kind = kinds.find(({ name, apiVersions }) =>
    isConfigMap(source) ? name === "Overrides" : name === ref.kind && apiVersions.includes(ref.apiVersion),
  );
  if (!kind) {
    const known = kinds.map(({ name, apiVersions }) => `${name} (${apiVersions[0]})`).join(", ");
    const message = `"${ref.kind}" of "${ref.apiVersion}" is not a config; use one of ${known}, or a ConfigMap (v1)`;
    const cause = { path: ["kind"], origin: locate(source, ["kind"]) };
    return { results: [errorResult("invalid-config", message, { cause })] };
  }
  const owner = `${ref.kind}/${ref.name}`;
  const read = readSpec(kind, source, owner, options.settings);
  const { conformed, unknown, blanks, writtenAt } = read;
  let { valid, errors } = validate(kind.sections, conformed);
  if (!read.isSpecAMap) errors.push({ path: [], message: "must be a map of sections, such as registry and workloads" });
  // A field that may be newer than our types goes back in, unless its entry was invalid and is gone.
  for (const { cause } of unknown.filter((field) => describeNewerField(source, field)))
    if (getIn(valid, cause.path.slice(1, -1))) valid = asMap(setIn(valid, cause.path.slice(1), source.get(cause.path)));
  const { spec, toWritten, toInner } = lower(valid);
  const strict = options.strict ?? spec.strict ?? kind.isStrict;
  const isLenient = (options.strict ?? spec.strict) === false;
  const isBlank = (path: Path) =>
    getIn(conformed, path) === undefined && !errors.some((error) => startsWith(path, error.path));
  const results = [
    ...repeatedKeys(source),
    ...withCorrections(source, [
      ...unknown.map((field) => reportUnknownField(kinds, kind, source, field, strict)),
      ...errors.map(({ path, message }) => errorResult("invalid-config", message, { cause: writtenAt(path) })),
    ]),
    ...blanks.filter(isBlank).map((path) => blankSelector(writtenAt(path))),
    ...roundedNumbers(source, conformed, writtenAt),
  ];
  const widened = unknown.filter(wouldWiden).map(({ cause }) => cause.path.slice(1));
  const invalidSections = new Set([...errors.map(({ path }) => path), ...widened].map(([section]) => String(section)));
  const causeAt = (path: Path) => writtenAt(toWritten(path));
  const pathOf = ({ path }: Cause) => toInner(path.slice(1));
  const spellingAt = (path: Path) => asText(getIn(read.spellings(), toWritten(path)));
  const config = { kind: kind.name, source, owner, spec, strict, isLenient, invalidSections, results };
  return { config: { ...config, causeAt, pathOf, spellingAt }, results };
}
