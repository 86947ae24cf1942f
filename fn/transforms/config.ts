// `config`: ConfigMap data, merged; null removes a key. A name is tried as written, then with `config-` before it.

import { asText, equal, isEmpty } from "../core/json.ts";
import { suggest } from "../core/suggest.ts";
import { CONFIG_PREFIX, configMapsFor, configMapsNamed } from "../engine/config-maps.ts";
import type { Context, Transform } from "../engine/context.ts";
import { mergeMap } from "../engine/merge.ts";
import { isConfigMap } from "../k8s/kinds.ts";
import { isGlob } from "../k8s/names.ts";
import type { Resource } from "../kio/resource.ts";
import { isJsonText, openDocuments, parseValue } from "../yaml/embedded.ts";

export const config: Transform = {
  sections: ["config"],
  run(spec, context) {
    const entries = Object.entries(spec.config ?? {})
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
          text && inFormatOf(context, target, name, key, text),
        ]);
        mergeMap(context, target, ["data"], Object.fromEntries(values), ["config", name]);
      }
    }
  },
};

function describeConfigMiss({ resources }: Context, name: string): string {
  const names = resources.filter(isConfigMap).map(({ ref }) => ref.name);
  const short = names.map((full) => (name.startsWith(CONFIG_PREFIX) ? full : full.replace(/^config-/, "")));
  return `no ConfigMap is named "${name}", with or without ${CONFIG_PREFIX}; ${suggest(name, short)}`;
}

/**
 * A map or list in the config is YAML text by now. Where the program reads JSON, it becomes JSON. Where it
 * reads neither, such as an INI file, the user most likely expected a merge, and is warned.
 */
function inFormatOf(context: Context, target: Resource, name: string, key: string, text: string): string {
  const written = context.config.source.get(["spec", "config", name, key]);
  if (typeof written !== "object" || !equal(parseValue(text), written)) return text;
  const shipped = asText(target.get(["data", key]));
  if (shipped !== undefined && !openDocuments(shipped)) {
    const message = `writes YAML or JSON over all of "${key}", which holds text of another format; change a part of it with replace, add or remove under edits, or give the whole new text as a string`;
    context.report("warning", "replaced", message, ["config", name, key], { resource: target, path: ["data", key] });
  }
  if (!key.endsWith(".json") && (/\.ya?ml$/.test(key) || !isJsonText(shipped ?? ""))) return text;
  return shipped && !shipped.includes("\n") ? JSON.stringify(written) : `${JSON.stringify(written, null, 2)}\n`;
}
