// Explains a field that a config may not have, and says what to use for it.

import { formatPath } from "../core/field.ts";
import { child, type Path } from "../core/json.ts";
import { type Cause, type Result, resultAt } from "../core/result.ts";
import { suggestOrList, typosOf } from "../core/suggest.ts";
import { fieldsOf } from "../k8s/types/index.ts";
import { sectionOf } from "./lower.ts";
import type { ConfigKind } from "./schema/index.ts";

export interface UnknownField {
  readonly cause: Cause;
  /** The fields that exist in its place. */
  readonly known: readonly string[];
}

/** The fields that narrow an entry. If one were dropped as unknown, the entry would reach more than was meant. */
const SELECTOR_FIELDS = ["kind", "namespace", "container", "workload", "labelSelector", "except"];
/** Where every key is such a field. */
const SELECTOR_PLACE =
  /^spec\.(?:(?:remove|accept)\[\d+\]|registry\.(?:overrides|find)\[\d+\])$|\.target$|\.except\[\d+\]$/;

export const NO_JSON_PATCH =
  "JSON Patch is not supported, since its indexes break at the next release; use edits, or let `apply-overrides derive` write them";
const JSON_PATCH_FIELD = /^(?:patchesJson6902|(?:patches|edits)\.(?:op|patch))$/;

/** What people write from habit, by the place and name that they give it, and what does that job here. */
const ALTERNATIVES: readonly (readonly [RegExp, string])[] = [
  [/^(?:images?|workloads\.images?)$/, "set images with registry.overrides"],
  [/^(?:workloads\.)?imagePullSecrets$/, "use registry.imagePullSecrets"],
  [/^replicas$/, 'use workloads[].replicas, with name: "*" for all'],
  [
    /^(?:nodeSelector|tolerations|affinity|priorityClassName)$/,
    'put it under pod, in a workloads entry with name: "*"',
  ],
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

/** Whether the entry would do more than was meant, or something else, if the field were left out. */
export function wouldWiden({ cause: { path }, known }: UnknownField): boolean {
  const isSelector = (key: string) => path.length > 2 && SELECTOR_FIELDS.includes(key);
  return (
    JSON_PATCH_FIELD.test(fieldNames(path).join(".")) ||
    SELECTOR_PLACE.test(formatPath(path.slice(0, -1))) ||
    typosOf(String(path.at(-1)), known).some(isSelector)
  );
}

function alternativeTo(path: Path): string | undefined {
  const [written, ...rest] = fieldNames(path);
  const section = sectionOf(written);
  const found = ALTERNATIVES.find(([pattern]) => pattern.test([section, ...rest].join(".")))?.[1];
  const [key = "", deeper] = rest;
  if (found || deeper !== undefined) return found;
  const isWorkload = section === "workloads";
  if (isWorkload && fieldsOf("V1PodSpec").has(key)) return "put this field of the pod under pod";
  if (isWorkload && fieldsOf("V1Container").has(key)) return "put this field of a container under pod.containers";
  return section === "services" && fieldsOf("V1ServiceSpec").has(key)
    ? "set this field of the Service with edits or patches"
    : undefined;
}

function explain(kinds: readonly ConfigKind[], { cause: { path }, known }: UnknownField): string {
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
function isTypoOfOurs({ name, sections }: ConfigKind, { cause: { path }, known }: UnknownField): boolean {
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
  field: UnknownField,
  strict: boolean,
): Result {
  const lenient = isTypoOfOurs(kind, field) ? "hazard" : "warning";
  const level = strict || wouldWiden(field) ? "error" : lenient;
  return resultAt(level, "unknown-field", explain(kinds, field), { cause: field.cause });
}
