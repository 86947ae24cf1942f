// `config`: ConfigMap data, merged; null removes a key. A name is tried as written, then with `config-` before it.

import { asText, equal, isEmpty, isList, isMap, type Json, type Path } from "../core/json.ts";
import { suggest } from "../core/suggest.ts";
import { CONFIG_PREFIX, configMapsFor, configMapsNamed } from "../engine/config-maps.ts";
import type { Context } from "../engine/context.ts";
import { mergeMap } from "../engine/merge.ts";
import { isConfigMap } from "../k8s/kinds.ts";
import { isGlob } from "../k8s/names.ts";
import type { Resource } from "../kio/resource.ts";
import { openDocuments, parseValue } from "../yaml/embedded.ts";
import { mergeMaps, mergeText } from "../yaml/merge-text.ts";
import { isJsonText } from "../yaml/read/parse.ts";
import { toYaml } from "../yaml/write/emit.ts";

/** The files that take neither YAML nor JSON, even if they are blank, or parse as YAML by chance. */
const OTHER_FORMAT = /\.(?:ini|toml|properties|env|xml|sh)$/;

export function editConfigMaps(context: Context): void {
  const entries = Object.entries(context.config.spec.config ?? {})
    .filter(([, data]) => !isEmpty(data))
    .map(([name, data]) => {
      const targets = configMapsFor(context, name);
      // A glob yields to a short name, and a short name to the full one.
      return { name, data, targets, rank: isGlob(name) ? 0 : configMapsNamed(context, name).length > 0 ? 2 : 1 };
    });
  for (const { name, data, targets } of entries.sort((a, b) => a.rank - b.rank)) {
    if (targets.length === 0) context.unmatched(() => describeConfigMiss(context, name), ["config", name]);
    for (const target of targets) {
      const values = Object.entries(data).map(([key, text]) => [
        key,
        text && newText(context, target, ["config", name, key], text),
      ]);
      mergeMap(context, target, ["data"], Object.fromEntries(values), ["config", name]);
    }
  }
}

function describeConfigMiss({ resources }: Context, name: string): string {
  const names = resources.filter(isConfigMap).map(({ ref }) => ref.name);
  const short = names.map((full) => (name.startsWith(CONFIG_PREFIX) ? full : full.replace(/^config-/, "")));
  return `no ConfigMap is named "${name}", with or without ${CONFIG_PREFIX}; ${suggest(name, short)}`;
}

/** The map or list that the config gives for a key. The spec has only its YAML text, and a setting may have replaced that. */
export function writtenData({ config }: Context, cause: Path, text: string): Json | undefined {
  const written = config.source.get(["spec", ...cause]);
  return typeof written === "object" && equal(parseValue(text), written) ? written : undefined;
}

/** A string replaces the key's text, a map merges into its map, and a list replaces its list. Null leaves the key absent. */
function newText(context: Context, target: Resource, cause: Path, text: string): string | null {
  const written = writtenData(context, cause, text);
  if (written === undefined) return text;
  const key = String(cause.at(-1));
  const before = asText(target.get(["data", key]));
  const spelling = (path: Path) => context.config.source.spelling(["spec", ...cause, ...path]);
  const isOtherFormat = OTHER_FORMAT.test(key) || before?.startsWith("#!");
  const merged = before && isMap(written) && !isOtherFormat ? mergeText(before, written, spelling) : undefined;
  if (merged !== undefined) return merged;

  const documents = openDocuments(before ?? "")?.values;
  const losesNothing = documents?.length === 0 || (documents?.length === 1 && isList(documents[0]) && isList(written));
  if (!losesNothing || isOtherFormat) {
    const shape =
      documents && documents.length > 1 ? "several documents" : `no YAML or JSON ${isMap(written) ? "map" : "list"}`;
    const message = `would write over all of "${key}", which holds ${shape}; change a part of it under edits, or give the whole new text as a string`;
    context.report("stop", "replaced", message, cause, { resource: target, path: ["data", key] });
  }
  const value = isMap(written) ? mergeMaps({}, written, spelling) : written;
  if (isEmpty(value) && !isEmpty(written)) return before ?? null;
  if (key.endsWith(".json") || (!/\.ya?ml$/.test(key) && isJsonText(before ?? "")))
    return before && !before.includes("\n") ? JSON.stringify(value) : `${JSON.stringify(value, null, 2)}\n`;
  const comments = documents?.length === 0 && before?.trim() ? before.replace(/\n?$/, "\n") : "";
  return comments + (equal(value, written) ? text : toYaml(value));
}
