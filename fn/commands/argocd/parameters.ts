// An Argo CD application's plugin parameters. The `PARAM_*` variables mangle keys, so only the JSON is read.

import { asMap, asText, isList } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";
import { suggestOrList } from "../../core/suggest.ts";
import type { Setting } from "../../spec/settings.ts";
import { parseValue } from "../../yaml/embedded.ts";

export interface Parameters {
  readonly config?: string;
  readonly settings: readonly Setting[];
}

const TYPES = new Map([
  ["config", "string"],
  ["set", "map"],
]);

/** `json` is unset if the application has no `plugin:` block, and `null` if that has no parameters. */
export function readParameters(json: string | undefined): Parameters {
  const list = parseValue(json ?? "");
  if (list !== null && !isList(list)) throw new Failure("invalid-config", "ARGOCD_APP_PARAMETERS is not a JSON list");
  const parameters = (list ?? []).map(asMap);
  for (const { name, ...values } of parameters) {
    const type = TYPES.get(String(name));
    if (!type)
      throw new Failure(
        "unknown-field",
        `the plugin has no parameter "${name}"; ${suggestOrList(String(name), TYPES.keys())}`,
      );
    if (Object.keys(values).some((key) => key !== type && values[key] !== null))
      throw new Failure("invalid-config", `the parameter "${name}" takes a ${type}`);
  }
  const origin = { file: "parameter set" };
  return {
    config: asText(parameters.findLast(({ name }) => name === "config")?.string) || undefined,
    settings: parameters.flatMap(({ map }) =>
      Object.entries(asMap(map)).map(([path, value]) => ({ path, value: String(value), origin })),
    ),
  };
}
