// Holds a value to the rules of its model, and of each model below it.

import { isMap } from "../../core/json.ts";
import { memoize } from "../../core/memoize.ts";
import { requiredFieldsOf } from "../../k8s/types/index.ts";
import { changedCollections, type TypedValue } from "../../k8s/types/walk.ts";
import { type Violation, violation } from "../violation.ts";
import { accessRules } from "./access-rules.ts";
import { checkFields, type FieldRules } from "./combinators.ts";
import { containerRules } from "./container-rules.ts";
import { dataRules } from "./data-rules.ts";
import { networkRules } from "./network-rules.ts";
import { podRules } from "./pod-rules.ts";
import { volumeRules } from "./volume-rules.ts";
import { workloadRules } from "./workload-rules.ts";

/** Required text that the server defaults, or lets be empty. */
const MAY_BE_EMPTY = /^(?:value|apiGroup|group)$/;

const TABLES = [containerRules, volumeRules, podRules, workloadRules, networkRules, accessRules, dataRules];
const rulesByModel = memoize(() => new Map<string, FieldRules>(TABLES.flatMap((table) => Object.entries(table()))));

export function ruleViolations(root: TypedValue): Violation[] {
  return changedCollections(root).flatMap(({ value, type, path }) => {
    if (!isMap(value) || typeof type !== "string") return [];
    const empty = requiredFieldsOf(type)
      .filter((name) => value[name] === "" && !MAY_BE_EMPTY.test(name))
      .map((name) => ({ ...violation([...path, name], "{field} is empty", "give it a value"), related: [path] }));
    return [...checkFields(rulesByModel().get(type) ?? {}, { path, value }), ...empty];
  });
}
