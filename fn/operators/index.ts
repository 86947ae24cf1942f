// The table of operators. The rest of the function reaches an operator only through this file.

import type { Conventions } from "../engine/context.ts";
import type { Config } from "../spec/config.ts";
import { type ConfigKind, OVERRIDES_API_VERSION, SECTIONS } from "../spec/schema/index.ts";
import { knative } from "./knative/index.ts";
// This keeps the types that the operator adds to OverrideSpec in the published declarations.
import "./knative/schema.ts";

/** An operator is a product whose custom resource works as a config, and renders what that operator would install. */
type Operator = typeof knative;

export const OPERATORS: readonly Operator[] = [knative];

export const CONFIG_KINDS: readonly ConfigKind[] = [
  {
    name: "Overrides",
    apiVersions: [OVERRIDES_API_VERSION],
    sections: Object.assign({}, SECTIONS, ...OPERATORS.map(({ sharedSections }) => sharedSections)),
    isStrict: true,
  },
  ...OPERATORS.flatMap(({ kinds }) => kinds),
];

export const LOADING_SECTIONS = CONFIG_KINDS.flatMap(({ sections }) =>
  Object.keys(sections).filter((name) => sections[name]?.loads),
);

/** Undefined for an `Overrides` config. */
export function operatorOf(config: Config): Operator | undefined {
  return OPERATORS.find(({ kinds }) => kinds.some(({ name }) => name === config.kind));
}

/** Those of the config's operator. Knative's also hold under `Overrides`, since its manifests may be the input. */
export function conventionsFor(config: Config | undefined): Conventions {
  return ((config && operatorOf(config)) ?? knative).conventions(config);
}
