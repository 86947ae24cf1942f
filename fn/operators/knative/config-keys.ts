// Reports keys under `config` that Knative will not read. Its ConfigMaps list their keys in an `_example`.

import { asMap, asText, child, type JsonMap } from "../../core/json.ts";
import { didYouMean, typosOf } from "../../core/suggest.ts";
import { CONFIG_PREFIX, configMapsFor } from "../../engine/config-maps.ts";
import type { Context } from "../../engine/context.ts";
import { isGlob, namesOf } from "../../k8s/names.ts";

/** These ConfigMaps still read a key in its old spelling, such as `ingress.class` or `queueSidecarImage`. */
const READS_OLD_SPELLINGS = /^config-(?:deployment|network|.*leader-election.*)$/;
/** In these, the user chooses the keys: domains, gateways, and names of API groups. */
const FREE_KEYS = /^config-domain\/|^config-kreference-mapping\/|^config-istio\/(?:local-)?gateway\./;
const DEPRECATION = /this config(?:map)? is deprecated[^#\n]*/i;

/** Equal for two spellings of one key. */
function folded(key: string): string {
  return key.toLowerCase().replace(/[-_.]/g, "");
}

/** Whether two keys differ by a typo in one word. Keys share long stems, so the typo is measured on that word alone. */
function differsByTypo(key: string, known: string): boolean {
  const [words = [], others = []] = [key, known].map((one) => one.split(/[-_.]/));
  const differing = words.flatMap((word, index) =>
    word === others[index] ? [] : [[word, others[index] ?? ""] as const],
  );
  const [[word, other] = ["", ""], second] = differing;
  return words.length === others.length && !second && !/\d/.test(word + other) && typosOf(word, [other]).length > 0;
}

function doubtAbout(key: string, name: string, known: readonly string[], data: JsonMap): string | undefined {
  if (known.includes(key) || FREE_KEYS.test(`${name}/${key}`)) return undefined;
  const twin = known.find((one) => folded(one) === folded(key));
  if (twin && READS_OLD_SPELLINGS.test(name)) {
    const isShadowed = child(data, twin) !== undefined && data[twin] !== data[key];
    return isShadowed ? `is an old spelling, and ${twin} in the same ConfigMap wins over it; set ${twin}` : undefined;
  }
  const near = twin ? [twin] : known.filter((one) => differsByTypo(key, one));
  return near.length > 0 ? `${name} lists no such key; ${didYouMean(near)}` : undefined;
}

export function checkConfigKeys(context: Context): void {
  const { config = {} } = context.config.spec;
  for (const [name, values] of Object.entries(config).filter(([pattern]) => !isGlob(pattern))) {
    const keys = Object.keys(values).filter((key) => values[key] !== null);
    for (const resource of keys.length > 0 ? configMapsFor(context, name) : []) {
      const data = asMap(resource.get(["data"]));
      const example = asText(data._example) ?? "";
      const report = (message: string, ...key: string[]) =>
        context.report("stop", "no-effect", message, ["config", name, ...key], { resource });
      const deprecation = DEPRECATION.exec(example)?.[0].trim();
      if (deprecation) {
        report(`this ConfigMap says "${deprecation}"; move the settings there, under that one's keys`);
        continue;
      }
      const shipped = Object.keys(asMap(context.journal.original(resource)?.get(["data"])));
      const known = [...new Set([...(example.match(/^[\w./-]+(?=:)/gm) ?? []), ...shipped])];
      const ownName = namesOf(resource).find((one) => one.startsWith(CONFIG_PREFIX)) ?? resource.ref.name;
      for (const key of keys) {
        const doubt = doubtAbout(key, ownName, known, data);
        if (doubt) report(doubt, key);
      }
    }
  }
}
