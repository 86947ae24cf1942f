// A config resource, with its settings, read into a validated spec.

import { asMap, getIn, type JsonMap, type Path, startsWith } from "../core/json.ts";
import { type Cause, errorResult, type Origin, type Result, resultAt } from "../core/result.ts";
import { isConfigMap } from "../k8s/kinds.ts";
import { hostOrigin } from "../kio/bookkeeping.ts";
import type { Manifest, Resource } from "../kio/resource.ts";
import { conform } from "./conform.ts";
import { withCorrections } from "./corrections.ts";
import { lower } from "./lower.ts";
import { newerPodField, withFields } from "./newer-fields.ts";
import { roundedNumbers } from "./rounded-numbers.ts";
import type { ConfigKind, ConfigKinds, Spec } from "./schema/index.ts";
import { applySetting, type Setting } from "./settings.ts";
import { specShape } from "./shape.ts";
import { reportUnknownField, type UnknownField, wouldWiden } from "./unknown-fields.ts";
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
}

export interface ConfigOptions {
  /** Applied in order, over the config. */
  readonly settings?: readonly Setting[];
  /** Wins over `spec.strict`. */
  readonly strict?: boolean;
}

/** The cause of changes that follow from the config's own namespace, which lies outside its spec. */
export const CONFIG_NAMESPACE: Path = ["metadata", "namespace"];

const BLANK = "is blank, and so selects everything; give it a value, or drop the field";

const TOP_LEVEL = ["apiVersion", "kind", "metadata", "spec", "status"];

function kindOf(kinds: readonly ConfigKind[], source: Resource): ConfigKind | undefined {
  if (isConfigMap(source)) return kinds.find(({ name }) => name === "Overrides");
  return kinds.find(({ name, apiVersions }) => name === source.ref.kind && apiVersions.includes(source.ref.apiVersion));
}

/** Where a path of the config stands. Inside a ResourceList, lines mean nothing, so it is kpt's file, or else the config's name. */
function locate(source: Manifest, path: Path): Origin {
  return source.base[0] === "functionConfig"
    ? (hostOrigin(source) ?? { file: `${source.ref.kind}/${source.ref.name}` })
    : source.locate(path);
}

function wrongKind(kinds: readonly ConfigKind[], source: Manifest): Result {
  const known = kinds.map(({ name, apiVersions }) => `${name} (${apiVersions[0]})`).join(", ");
  const message = `"${source.ref.kind}" of "${source.ref.apiVersion}" is not a config; use one of ${known}, or a ConfigMap (v1)`;
  return errorResult("invalid-config", message, { cause: { path: ["kind"], origin: locate(source, ["kind"]) } });
}

function settingsIn(source: Manifest): Setting[] {
  return Object.keys(asMap(source.get(["data"]))).map((path) => ({
    path,
    value: source.spelling(["data", path]) ?? source.document.excerpt([...source.base, "data", path]).trimEnd(),
    origin: locate(source, ["data", path]),
  }));
}

/** The config, unless the resource is of none of these kinds, and everything that is wrong with it. */
export function parseConfig(
  kinds: readonly ConfigKind[],
  source: Manifest,
  options: ConfigOptions,
): { config?: Config; results: Result[] } {
  const kind = kindOf(kinds, source);
  if (!kind) return { results: [wrongKind(kinds, source)] };
  const holdsSettings = source.ref.kind === "ConfigMap";
  const unknown: UnknownField[] = [];
  const unknownField = (path: Path, known: readonly string[]) =>
    unknown.push({ cause: { path, origin: locate(source, path) }, known });
  const topLevel = holdsSettings ? ["apiVersion", "kind", "metadata", "data", "immutable"] : TOP_LEVEL;
  for (const key of source.keys()) if (!topLevel.includes(key)) unknownField([key], topLevel);

  const root = specShape(kind.sections);
  const blanks: Path[] = [];
  const blankSelector = (path: Path) => blanks.push(path.slice(1));
  const written = holdsSettings
    ? {}
    : (conform(root, source.get(["spec"]) ?? null, ["spec"], { manifest: source, unknownField, blankSelector }) ?? {});
  let conformed: JsonMap = asMap(written);
  const setAt: { path: Path; origin: Origin }[] = [];
  for (const setting of [...(holdsSettings ? settingsIn(source) : []), ...(options.settings ?? [])]) {
    const { origin } = setting;
    const applied = applySetting(root, conformed, setting, (path, known) =>
      unknown.push({ cause: { path: ["spec", ...path], origin }, known }),
    );
    conformed = applied.spec;
    setAt.push(...applied.written.map((path) => ({ path, origin })));
  }

  const owner = `${source.ref.kind}/${source.ref.name}`;
  function writtenAt(path: Path): Cause {
    if (startsWith(path, CONFIG_NAMESPACE)) return { path, origin: locate(source, path), config: owner };
    const setting = setAt.findLast(
      (set) =>
        startsWith(path, set.path) || (startsWith(set.path, path) && source.get(["spec", ...path]) === undefined),
    );
    return { path: ["spec", ...path], origin: setting?.origin ?? locate(source, ["spec", ...path]), config: owner };
  }

  const { valid, errors } = validate(kind.sections, conformed);
  const newer = unknown.flatMap((field) => newerPodField(source, field) ?? []);
  const { spec, toWritten, toInner } = lower(withFields(valid, newer));
  if (asMap(written) !== written)
    errors.push({ path: [], message: "must be a map of sections, such as registry and workloads" });
  const strict = options.strict ?? spec.strict ?? kind.isStrict;
  const isLenient = (options.strict ?? spec.strict) === false;
  const results: Result[] = [
    ...source.document.repeatedKeys(holdsSettings ? [...source.base, "data"] : source.base).map(({ key, origin }) =>
      errorResult("invalid-config", `the key "${key}" stands twice, and only the last would count; join the two`, {
        file: origin,
      }),
    ),
    ...withCorrections(source, [
      ...unknown.map((field) => {
        const cause = { ...field.cause, config: owner };
        const message = newer.find((found) => found.field === field)?.message;
        return message
          ? resultAt("stop", "unknown-field", message, { cause })
          : reportUnknownField(kinds, kind, { ...field, cause }, strict);
      }),
      ...errors.map(({ path, message }) => errorResult("invalid-config", message, { cause: writtenAt(path) })),
    ]),
    ...blanks
      .filter((path) => getIn(conformed, path) === undefined && !errors.some((error) => startsWith(path, error.path)))
      .map((path) =>
        resultAt(path[0] === "remove" ? "hazard" : "stop", "invalid-config", BLANK, { cause: writtenAt(path) }),
      ),
    ...roundedNumbers(source, conformed, writtenAt),
  ];
  const widened = unknown.filter(wouldWiden).map(({ cause }) => cause.path.slice(1));
  const invalidSections = new Set([...errors.map(({ path }) => path), ...widened].map(([section]) => String(section)));
  const causeAt = (path: Path) => writtenAt(toWritten(path));
  const pathOf = ({ path }: Cause) => toInner(path.slice(1));
  return {
    config: { kind: kind.name, source, owner, spec, strict, isLenient, invalidSections, results, causeAt, pathOf },
    results,
  };
}
