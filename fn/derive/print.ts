// A derived spec as the text of a config.

import { asList, asMap, isEmpty, isList, isMap, type Json, type JsonMap, mapValues } from "../core/json.ts";
import { OVERRIDES_API_VERSION, SECTIONS } from "../spec/schema/index.ts";
import { toReadableYaml } from "../yaml/write/emit.ts";

/** The order in which a person would write the fields of a `workloads` entry. */
const WORKLOAD_ORDER = ["name", "kind", "namespace", "except", "replicas", "labels", "annotations", "pod", "args"];

function withFirst(keys: readonly string[], map: JsonMap): JsonMap {
  return { ...Object.fromEntries(keys.flatMap((key) => (key in map ? [[key, map[key] ?? null]] : []))), ...map };
}

/** Tools sort keys, which buries the name that tells a reader what a container or a volume is. */
function withNamesFirst(value: Json): Json {
  if (isList(value))
    return value.map((entry) => (isMap(entry) ? withFirst(["name"], entry) : entry)).map(withNamesFirst);
  return isMap(value) ? mapValues(value, withNamesFirst) : value;
}

/** A target or a flat list up to this long is printed on one line, which still fits an editor with its indentation. */
const COMPACT_WIDTH = 100;

/** Without it, kustomize does not know which program the config is for. */
const FUNCTION_ANNOTATION = { "config.kubernetes.io/function": "exec: {path: apply-overrides}" };
const EXEC_WARNING = "without --enable-exec, kustomize skips this in silence";

export function printConfig(name: string, drafted: JsonMap): string {
  const workloads = asList(drafted.workloads).map((entry) => withNamesFirst(withFirst(WORKLOAD_ORDER, asMap(entry))));
  const spec: JsonMap = { ...drafted, workloads };
  const ordered = Object.fromEntries(
    Object.keys(SECTIONS).flatMap((section) => (isEmpty(spec[section]) ? [] : [[section, spec[section] ?? null]])),
  );
  const isFlat = (value: Json) => isList(value) && value.every((entry) => typeof entry !== "object");
  const isCompact = (key: string, value: Json) =>
    (key === "target" || isFlat(value)) &&
    JSON.stringify(value).length <= COMPACT_WIDTH &&
    !JSON.stringify(value).includes("\\n");
  const metadata = { name, annotations: FUNCTION_ANNOTATION };
  const config = { apiVersion: OVERRIDES_API_VERSION, kind: "Overrides", metadata, spec: ordered };
  const text = toReadableYaml(config, isCompact);
  return text.replace(/^ +config\.kubernetes\.io\/function: .*/m, `$& # ${EXEC_WARNING}`);
}
