// One spelling for all the values that Kubernetes reads alike, by which a derived config is proved.
//
// The config is drafted with pairing/meaning.ts, which goes by the names of keys. This goes by Kubernetes' types, and
// shares no rule with it, so that a difference which one of them overlooks still shows. What has no type here is exact.

import { addTo, asText, canonical, child, groupBy, isEmpty, isList, isMap, type Json, sortedBy } from "../core/json.ts";
import { flagName, splitAtOperands } from "../k8s/merge/arguments.ts";
import { formOf, typeBelow } from "../k8s/types/index.ts";

/** The models that do nothing when they are empty. Any other may: an empty selector selects everything. */
const IDLE_WHEN_EMPTY =
  /^V\w+?(?:ObjectMeta|ResourceRequirements|SecurityContext|Capabilities|Strategy|Spec|Status)$|^V1Affinity$/;
/** The entries of the lists that Kubernetes reads as sets. */
const SET_ENTRY =
  /^V1(?:Volume|VolumeMount|Toleration|LocalObjectReference|PolicyRule)$|(?:Port|Subject|RuleWithOperations)$/;
/** The models in which each list of words is a set. */
const RULE = /^V1PolicyRule$|RuleWithOperations$/;
/** A CRD's schema holds the user's own values, such as defaults. */
const SCHEMA = "V1CustomResourceValidation";

/** The type of a field. A custom resource has types only in its metadata and pods. */
export function fieldType(type: string | undefined, key: string, holder?: Json): string | undefined {
  if (type === SCHEMA) return SCHEMA;
  if (formOf(type) !== "any") return typeBelow(type, key);
  if (key === "metadata") return "V1ObjectMeta";
  return isList(child(holder, "containers")) ? typeBelow("V1PodSpec", key) : undefined;
}

/** Undefined for a value that says no more than its absence. `isSet` says that a list's order means nothing. */
export function normalForm(value: Json | undefined, type: string | undefined, isSet = false): Json | undefined {
  if (isList(value)) return normalList(value, type, isSet);
  if (!isMap(value)) return value ?? undefined;
  const fields = Object.entries(value).flatMap(([key, item]) => {
    const isCommandLine = type === "V1Container" && (key === "args" || key === "command") && isList(item);
    const isSetField = RULE.test(type ?? "") || (key === "containers" && type !== SCHEMA);
    const normal =
      isCommandLine && item.length > 0 ? normalLine(item) : normalForm(item, fieldType(type, key, value), isSetField);
    return normal === undefined ? [] : [[key, normal] as const];
  });
  const isIdle = formOf(type) === "map" || IDLE_WHEN_EMPTY.test(type ?? "");
  return fields.length === 0 && isIdle ? undefined : Object.fromEntries(fields);
}

function normalList(list: readonly Json[], type: string | undefined, isSet: boolean): Json | undefined {
  const entryType = type === SCHEMA ? SCHEMA : typeBelow(type, 0);
  if (isEmpty(list)) return formOf(type) === "list" ? undefined : [];
  const entries = Array.from(list, (entry) => normalForm(entry, entryType) ?? (isMap(entry) ? {} : null));
  if (entryType === "V1EnvVar") return environmentOf(entries);
  return isSet || SET_ENTRY.test(entryType ?? "") ? sortedBy(entries, canonical) : entries;
}

/** Each name with its definitions in order. A definition comes with how often each name in it was defined before. */
function environmentOf(variables: readonly Json[]): Json {
  const definitions = new Map<string, Json[]>();
  for (const variable of variables) {
    const name = String(child(variable, "name"));
    const uses = (asText(child(variable, "value")) ?? "").replaceAll("$$", "").matchAll(/\$\(([^)]+)\)/g);
    const reads = Array.from(uses, ([, used = ""]) => definitions.get(used)?.length ?? 0);
    addTo(definitions, name, { variable, reads });
  }
  return Object.fromEntries(definitions);
}

/** For each stretch between two operands, the uses of each flag in order. */
function normalLine(words: readonly Json[]): Json {
  if (!words.every((word) => typeof word === "string")) return words;
  const flagOf = ([word]: readonly string[]) => flagName(word?.replace(/^--no-/, "--")) ?? "";
  return splitAtOperands(words).map((run) => Object.fromEntries(groupBy(run, flagOf)));
}
