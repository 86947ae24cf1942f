// `config`: ConfigMap data, merged; null removes a key. A name is tried as written, then with `config-` before it.

import { isEmpty } from "../core/json.ts";
import { suggest } from "../core/suggest.ts";
import { CONFIG_PREFIX, configMapsNamed } from "../engine/config-maps.ts";
import type { Transform } from "../engine/context.ts";
import { mergeMap } from "../engine/merge.ts";
import { isConfigMap } from "../k8s/kinds.ts";
import { isGlob } from "../k8s/names.ts";

const VALID_KEY = /^[\w.-]{1,253}$/;

export const config: Transform = {
  sections: ["config"],
  run(spec, context) {
    const entries = Object.entries(spec.config ?? {})
      .filter(([, data]) => !isEmpty(data))
      .map(([name, data]) => {
        const exact = configMapsNamed(context, name);
        const targets = exact.length > 0 ? exact : configMapsNamed(context, CONFIG_PREFIX + name);
        // A glob yields to a short name, and a short name to the full one.
        return { name, data, targets, rank: isGlob(name) ? 0 : exact.length > 0 ? 2 : 1 };
      });
    for (const { name, data, targets } of entries.sort((a, b) => a.rank - b.rank)) {
      if (targets.length === 0) {
        const names = context.resources.filter(isConfigMap).map(({ ref }) => ref.name);
        const short = names.map((full) => (name.startsWith(CONFIG_PREFIX) ? full : full.replace(/^config-/, "")));
        context.unmatched(
          `no ConfigMap is named "${name}", with or without ${CONFIG_PREFIX}; ${suggest(name, short)}`,
          ["config", name],
        );
      }
      for (const key of Object.keys(data).filter(
        (candidate) => data[candidate] !== null && !VALID_KEY.test(candidate),
      )) {
        context.report("error", "invalid-config", 'a ConfigMap key takes only letters, digits, "-", "_" and "."', [
          "config",
          name,
          key,
        ]);
      }
      for (const target of targets) mergeMap(context, target, ["data"], data, ["config", name]);
    }
  },
};
