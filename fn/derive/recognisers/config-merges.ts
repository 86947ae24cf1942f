// Edits that set values inside a ConfigMap's file become one map under `config`, where that is shorter.

import { asMap, asText, equal, getIn, groupBy, isMap, type Json, type JsonMap, setIn } from "../../core/json.ts";
import { parsePath } from "../../core/path.ts";
import { isConfigMap } from "../../k8s/kinds.ts";
import { openEmbedded } from "../../yaml/embedded.ts";
import { mergeText } from "../../yaml/merge-text.ts";
import { toYaml } from "../../yaml/write/emit.ts";
import { mergeSpecs, type Remainder } from "../recogniser.ts";

/** The keys of an edit's path, up to its first step into a list. */
function leadingKeys({ path }: JsonMap): { keys: string[]; isWhole: boolean } {
  const steps = parsePath(String(path)) ?? [];
  const end = steps.findIndex((step) => typeof step !== "string");
  return { keys: (end === -1 ? steps : steps.slice(0, end)).map(String), isWhole: end === -1 };
}

const lineCount = (value: Json) => toYaml(value).split("\n").length - 1;

/** The `config` section, and the edits that are left. */
export function withConfigMerges(edits: readonly JsonMap[], { pairs }: Remainder): JsonMap {
  const configMaps = groupBy(
    pairs.filter(({ current }) => isConfigMap(current)),
    ({ current }) => current.ref.name,
  );
  const merged = new Set<JsonMap>();
  let config: JsonMap = {};
  const byFile = groupBy(edits, (edit) => JSON.stringify([edit.target, leadingKeys(edit).keys.slice(0, 2)]));
  for (const own of byFile.values()) {
    const { kind = "ConfigMap", name } = asMap(own[0]?.target);
    const [field, key = ""] = leadingKeys(own[0] ?? {}).keys;
    // `config` selects by name alone.
    const [pair, namesake] = configMaps.get(String(name)) ?? [];
    if (!pair || namesake || kind !== "ConfigMap" || field !== "data") continue;
    const patch = patchOf(own);
    const [before = "", after = ""] = [pair.current, pair.fork].map((side) => asText(side.get([field, key])));
    const text = patch && mergeText(before, patch, () => undefined);
    if (!patch || !text || !equal(openEmbedded(text), openEmbedded(after))) continue;
    const section = { [String(name)]: { [key]: patch } };
    // A target is printed on one line.
    if (lineCount(section) >= lineCount(own.map((edit) => ({ ...edit, target: "" })))) continue;
    config = mergeSpecs(config, section);
    for (const edit of own) merged.add(edit);
  }
  return { config, edits: edits.filter((edit) => !merged.has(edit)) };
}

/** Undefined unless each edit only sets a key of its own inside the file. */
function patchOf(edits: readonly JsonMap[]): JsonMap | undefined {
  let patch: Json | undefined = {};
  for (const edit of edits) {
    const { keys, isWhole } = leadingKeys(edit);
    const inner = keys.slice(2);
    if (!isWhole || inner.length === 0 || edit.set === undefined || edit.optional) return undefined;
    if (getIn(patch, inner) !== undefined) return undefined;
    patch = setIn(patch, inner, edit.set);
  }
  return isMap(patch) ? patch : undefined;
}
