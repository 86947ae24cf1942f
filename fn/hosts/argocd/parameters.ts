// An Argo CD application's plugin parameters. The `PARAM_*` variables mangle keys, so only the JSON is read.

import { asList, asMap, asText, isList, type JsonMap } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";
import { suggestOrList } from "../../core/suggest.ts";
import type { Setting } from "../../spec/settings.ts";
import { parseValue } from "../../yaml/embedded.ts";

export type PluginParameters = ReturnType<typeof readParameters>;

/** Each parameter, with the forms that it may take. examples/argocd/plugin.yaml announces them. */
export const PARAMETER_TYPES = new Map([
  ["config", ["string", "array"]],
  ["set", ["map"]],
  ["recurse", ["string"]],
  ["releaseName", ["string"]],
  ["valueFiles", ["array", "string"]],
  ["values", ["string"]],
  ["skipCrds", ["string"]],
  ["skipTests", ["string"]],
]);

function checkParameter({ name, ...values }: JsonMap): void {
  const types = PARAMETER_TYPES.get(String(name));
  if (!types) {
    const advice =
      name === "parameters" || name === "valuesObject"
        ? 'write them as YAML into "values"'
        : suggestOrList(String(name), PARAMETER_TYPES.keys());
    throw new Failure("unknown-field", `the plugin has no parameter "${name}"; ${advice}`);
  }
  if (Object.keys(values).some((key) => !types.includes(key) && values[key] !== null))
    throw new Failure("invalid-config", `the parameter "${name}" takes a ${types.join(" or ")}`);
}

/** `json` is unset if the application has no `plugin:` block, and `null` if that has no parameters. */
export function readParameters(json: string | undefined) {
  const list = parseValue(json ?? "");
  if (list !== null && !isList(list)) throw new Failure("invalid-config", "ARGOCD_APP_PARAMETERS is not a JSON list");
  const parameters = (list ?? []).map(asMap);
  parameters.forEach(checkParameter);
  function texts(wanted: string): string[] {
    const { string, array } = parameters.findLast(({ name }) => name === wanted) ?? {};
    return [string, ...asList(array)].flatMap((value) => asText(value) || []);
  }
  function flag(name: string): boolean {
    const [text = "false"] = texts(name);
    if (/^(?:true|false)$/i.test(text)) return /true/i.test(text);
    throw new Failure("invalid-config", `the parameter "${name}" takes "true" or "false"`);
  }
  const origin = { file: "parameter set" };
  return {
    configs: texts("config"),
    settings: parameters.flatMap(({ map }): Setting[] =>
      Object.entries(asMap(map)).map(([path, value]) => ({ path, value: String(value), origin })),
    ),
    recurse: texts("recurse").length > 0 ? flag("recurse") : undefined,
    /** These take the place of the Application's `helm:` block, which a plugin source cannot have. */
    chart: {
      releaseName: texts("releaseName")[0],
      valueFiles: texts("valueFiles"),
      values: texts("values")[0],
      skipCrds: flag("skipCrds"),
      skipTests: flag("skipTests"),
    },
  };
}
