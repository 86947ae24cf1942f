// The table of operators. The rest of the function reaches an operator only through this file.
import { knative } from "./knative/index.ts";
import type { Operator } from "./operator.ts";

// This keeps the types that the operator adds to OverrideSpec in the published declarations.
import "./knative/schema.ts";
import type { Conventions } from "../engine/context.ts";
import type { Config } from "../spec/config.ts";
import { type ConfigKind, OVERRIDES_API_VERSION, SECTIONS } from "../spec/schema/index.ts";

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

const NO_CONVENTIONS: Conventions = {
  keepsOperatorResults: false,
  isImageCache: () => false,
  imageLeader: () => undefined,
  scalesItself: () => false,
  skipsHighAvailability: () => false,
  applyOwnPatch() {},
};

export function conventionsFor(config: Config | undefined): Conventions {
  return Object.assign({}, NO_CONVENTIONS, ...OPERATORS.map((operator) => operator.conventions(config)));
}
