// Judges a field that a config may not have, or has left blank, and says what to use for it.

import { formatPath } from "../core/field.ts";
import { child, type Path } from "../core/json.ts";
import { type Cause, type Result, resultAt } from "../core/result.ts";
import { suggestOrList, typosOf } from "../core/suggest.ts";
import { typeAlong } from "../k8s/types/index.ts";
import type { Manifest } from "../kio/resource.ts";
import { unknownField } from "../validation/check-types.ts";
import { formatViolation } from "../validation/violation.ts";
import { sectionOf } from "./lower.ts";
import type { ConfigKind } from "./schema/index.ts";
import { SELECTOR_FIELDS } from "./schema/selector.ts";
import type { Shape } from "./shape.ts";

export interface UnknownField {
  readonly cause: Cause;
  /** The map in which it stands. */
  readonly holder: Shape;
}

/** Where every key is a selector. */
const SELECTOR_PLACE =
  /^spec\.(?:(?:remove|accept)\[\d+\]|registry\.(?:overrides|find)\[\d+\])$|\.target$|\.except\[\d+\]$/;

export const NO_JSON_PATCH =
  "JSON Patch is not supported, since its indexes break at the next release; use edits, or let `apply-overrides derive` write them";
const JSON_PATCH_FIELD = /^(?:patchesJson6902|(?:patches|edits)\.(?:op|patch))$/;

/** What people write from habit, by its place and name, and what does that job here. guesses.ts has those that we can rewrite. */
const ALTERNATIVES: readonly (readonly [RegExp, string])[] = [
  [/^(?:images?|workloads\.images?)$/, "set images with registry.overrides"],
  [/^workloads\.selector$/, "to pick workloads by their labels, use labelSelector"],
  [/^(?:configMaps?|configMapGenerator)$/, "change a ConfigMap with config, and make one with workloads[].configMaps"],
  [/^patches\.patch$/, `write a strategic merge patch as a map under merge, with no type or content; ${NO_JSON_PATCH}`],
  [JSON_PATCH_FIELD, NO_JSON_PATCH],
  [/\.except\.(?:workload|deployment)$/, "inside except, a workload's name stands under name"],
  [/\.except\.container$/, "except leaves out whole resources; to spare a container, name the others"],
  [/^edits\.value$/, "give the value under set, default or add"],
  [/^commonLabels$/, "use labels, which leaves selectors alone"],
  [/^commonAnnotations$/, "use annotations"],
  [/^name(?:Prefix|Suffix)$/, "rename a resource with edits, at the path metadata.name"],
  [/^registry\.overrides\.new(?:Name|Tag)$/, "use repository and tag"],
  [/^patchesStrategicMerge$/, "use patches, with a target and a merge"],
  [/^workloads\.env\.(?:name|value|valueFrom)$/, "a variable goes into this entry's envVars"],
];

/** The path below `spec`, less its indexes. */
function fieldNames(path: Path): string[] {
  return path.filter((step) => typeof step === "string").slice(1);
}

/** Whether leaving the field out makes its entry reach more. Each entry that selects has one of the three other fields. */
function isSelector({ keys = [], below }: Shape, key: string): boolean {
  const selects = ["optional", "labelSelector", "reason"].some((other) => keys.includes(other));
  return key === "except" || (selects && SELECTOR_FIELDS.includes(key) && below?.(key)?.type !== "array");
}

/** Whether a null in this field is a selector that lacks its value. */
export function isBlankSelector(holder: Shape, key: string): boolean {
  return isSelector(holder, key) && (key === "target" || holder.below?.(key)?.type === "text");
}

/** Whether the entry would do more than was meant, or something else, if the unknown field were left out. */
export function wouldWiden({ cause: { path }, holder }: UnknownField): boolean {
  return (
    JSON_PATCH_FIELD.test(fieldNames(path).join(".")) ||
    SELECTOR_PLACE.test(formatPath(path.slice(0, -1))) ||
    (path.length > 2 && typosOf(String(path.at(-1)), holder.keys ?? []).some((key) => isSelector(holder, key)))
  );
}

/**
 * A field under `pod` or `podDefaults` that Kubernetes' types lack, and that is no typo, may be newer than they are. As
 * under `patches` and `edits`, it is written, and this is the message of its stop. Undefined for any other field.
 */
export function describeNewerField(source: Manifest, field: UnknownField): string | undefined {
  const [, section, , part, ...below] = field.cause.path;
  const key = below.pop();
  if (sectionOf(section) !== "workloads" || (part !== "pod" && part !== "podDefaults")) return undefined;
  if (typeof key !== "string" || key.startsWith("$") || source.get(field.cause.path) === undefined) return undefined;
  const violation = unknownField(typeAlong("V1PodSpec", below), key, []);
  return violation?.problem === "unknown" && !wouldWiden(field) ? formatViolation(violation) : undefined;
}

function alternativeTo(path: Path): string | undefined {
  const [written, ...rest] = fieldNames(path);
  return ALTERNATIVES.find(([pattern]) => pattern.test([sectionOf(written), ...rest].join(".")))?.[1];
}

function explain(kinds: readonly ConfigKind[], path: Path, known: readonly string[]): string {
  const key = String(path.at(-1));
  const owners = kinds.filter(({ sections }) => Object.hasOwn(sections, key)).map(({ name }) => name);
  if (owners.length > 0 && path.length === 1) return `unknown field "${key}" here; indent it under spec`;
  if (owners.length > 0 && path.length === 2)
    return `unknown field "${key}" in this kind; it belongs to ${owners.join(" and ")}`;
  const moved = kinds.map(({ movedFields }) => child(movedFields, key)).find((place) => place !== undefined);
  if (moved && path.length === 2) return `unknown field "${key}" in this API version; it has moved to ${moved}`;
  const advice = alternativeTo(path) ?? (known.length > 0 ? suggestOrList(key, known) : "the path ends before it");
  return `unknown field "${key}"; ${advice}`;
}

/** Whether it is a near miss of a field that the kind's operator lacks. Only we could have been meant to read it. */
function isTypoOfOurs({ name, sections }: ConfigKind, path: Path, known: readonly string[]): boolean {
  function isOurs(key: string): boolean {
    const [section = "", field] = fieldNames([...path.slice(0, -1), key]);
    const theirs = sections[section]?.operatorFields;
    return typeof theirs === "string" ? field !== undefined && !theirs.split(" ").includes(field) : !theirs;
  }
  const meant = name !== "Overrides" && path.length > 1 ? typosOf(String(path.at(-1)), known) : [];
  return meant.length > 0 && meant.every(isOurs);
}

/** An error under `strict`, and always if leaving the field out would widen its entry. */
export function reportUnknownField(
  kinds: readonly ConfigKind[],
  kind: ConfigKind,
  source: Manifest,
  field: UnknownField,
  strict: boolean,
): Result {
  const [cause, keys] = [field.cause, field.holder.keys ?? []];
  const newer = describeNewerField(source, field);
  if (newer) return resultAt("stop", "unknown-field", newer, { cause });
  const lenient = isTypoOfOurs(kind, cause.path, keys) ? "hazard" : "warning";
  const level = strict || wouldWiden(field) ? "error" : lenient;
  return resultAt(level, "unknown-field", explain(kinds, cause.path, keys), { cause });
}
