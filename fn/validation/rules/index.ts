// Holds a value to the rules of its model, and of each model below it.

import { isMap, type JsonMap } from "../../core/json.ts";
import { requiredFieldsOf } from "../../k8s/types/index.ts";
import { changedCollections, type TypedValue } from "../../k8s/types/walk.ts";
import { holdsPlaceholder } from "../../k8s/variables.ts";
import { type Refusal, refusal, within } from "../refusal.ts";
import { accessRules } from "./access-rules.ts";
import { formatErrors, type ModelRules } from "./combinators.ts";
import { containerRules } from "./container-rules.ts";
import { dataRules } from "./data-rules.ts";
import { networkRules } from "./network-rules.ts";
import { podRules } from "./pod-rules.ts";
import { volumeRules } from "./volume-rules.ts";
import { workloadRules } from "./workload-rules.ts";

/** Required text that the server defaults, or lets be empty. */
const MAY_BE_EMPTY = /^(?:value|apiGroup|group)$/;

let table: Readonly<Record<string, ModelRules | undefined>> | undefined;

function errorsOf(value: JsonMap, model: string): Refusal[] {
  table ??= {
    ...containerRules(),
    ...volumeRules(),
    ...podRules(),
    ...workloadRules(),
    ...networkRules(),
    ...accessRules(),
    ...dataRules(),
  };
  const { formats = {}, invariants = [], constraints = [] } = table[model] ?? {};
  const entries = Object.entries(formats);
  // What goes with a choice is not known while the choice itself is not.
  const isUndecided = entries.some(
    ([field, { choices, accepts }]) =>
      choices && value[field] && (holdsPlaceholder(value[field]) || !accepts(value[field])),
  );
  return [
    ...invariants.flatMap((invariant) => invariant(value)),
    ...requiredFieldsOf(model)
      .filter((name) => value[name] === "" && !MAY_BE_EMPTY.test(name))
      .map((name) => refusal([name], "{field} is empty", "give it a value")),
    ...entries.flatMap(([field, format]) => formatErrors(value, field, format)),
    ...(isUndecided ? [] : constraints.flatMap((constraint) => constraint(value))),
  ];
}

function podDepth(typed: TypedValue | undefined): number | undefined {
  return typed?.type === "V1PodSpec" ? typed.path.length : typed && podDepth(typed.parent);
}

export function ruleRefusals(root: TypedValue): Refusal[] {
  return changedCollections(root).flatMap((typed) => {
    const { value, type, path } = typed;
    const errors = isMap(value) && typeof type === "string" ? errorsOf(value, type) : [];
    return errors.map((error) => ({ ...within(path, error), depth: podDepth(typed) }));
  });
}
