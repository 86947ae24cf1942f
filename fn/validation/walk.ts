// Holds a value to the rules of its model, and of each model below it.

import { fieldAt, formatField } from "../core/field.ts";
import type { Json, JsonMap, Path } from "../core/json.ts";
import { child, equal, isList, isMap } from "../core/json.ts";
import { fieldsOf, typeBelow } from "../k8s/types/index.ts";
import { holdsPlaceholder } from "../k8s/variables.ts";
import type { Resource } from "../kio/resource.ts";
import type { Refusal } from "./refusal.ts";
import { labelRefusals } from "./refusal.ts";
import { accessRules } from "./rules/access-rules.ts";
import type { ModelRules, Problem } from "./rules/combinators.ts";
import { formatErrors } from "./rules/combinators.ts";
import { containerRules } from "./rules/container-rules.ts";
import { networkRules } from "./rules/network-rules.ts";
import { podRules } from "./rules/pod-rules.ts";
import { volumeRules } from "./rules/volume-rules.ts";
import { workloadRules } from "./rules/workload-rules.ts";

let table: Readonly<Record<string, ModelRules | undefined>> | undefined;

function rulesOf(model: string): ModelRules | undefined {
  table ??= {
    ...containerRules(),
    ...volumeRules(),
    ...podRules(),
    ...workloadRules(),
    ...networkRules(),
    ...accessRules(),
  };
  return table[model];
}

function errorsOf(value: JsonMap, model: string): Problem[] {
  const empty = [...fieldsOf(model)]
    .filter(([name, { isRequired }]) => isRequired && value[name] === "" && !MAY_BE_EMPTY.test(`${model}.${name}`))
    .map(([name]) => ({ at: [name], problem: "is empty", hint: "give it a value" }));
  const { formats = {}, constraints = [] } = rulesOf(model) ?? {};
  const entries = Object.entries(formats);
  const errors = entries.flatMap(([field, format]) => formatErrors(value, field, format));
  // What goes with a choice is not known while the choice itself is not.
  const isUndecided = entries.some(
    ([field, { choices, accepts }]) =>
      choices && value[field] && (holdsPlaceholder(value[field]) || !accepts(value[field])),
  );
  return [...empty, ...errors, ...(isUndecided ? [] : constraints.flatMap((constraint) => constraint(value)))];
}

/** Required text that the server defaults, or lets be empty. */
const MAY_BE_EMPTY = /\.(?:value|apiGroup|group)$/;

/** A value in a resource. */
interface Place {
  readonly resource: Resource;
  readonly path: Path;
  /** How many steps a message leaves out. A pod's field is named from its spec, so it reads the same in every kind. */
  readonly depth: number;
}

/** The errors of a value of a type. Whatever equals `shipped`, the value that was there, is passed over. */
export function ruleRefusals(
  resource: Resource,
  path: Path,
  type: string | undefined,
  value: Json | undefined,
  shipped: Json | undefined,
): Refusal[] {
  return walk({ resource, path, depth: 0 }, type, value, shipped);
}

function walk(outer: Place, type: string | undefined, value: Json | undefined, shipped: Json | undefined): Refusal[] {
  if (type === undefined || !(isMap(value) || isList(value)) || !/[A-Z]/.test(type) || equal(value, shipped)) return [];
  const place = type === "V1PodSpec" ? { ...outer, depth: outer.path.length } : outer;
  const below = (item: Json, step: string | number) =>
    typeof item === "object"
      ? walk({ ...place, path: [...place.path, step] }, typeBelow(type, step), item, child(shipped, step))
      : [];
  if (isList(value)) return value.flatMap(below);
  return [
    ...errorsOf(value, type).map((error) => refusalFor(place, error)),
    ...(type === "V1LabelSelector" ? labelRefusals(place.resource, [...place.path, "matchLabels"]) : []),
    ...Object.entries(value).flatMap(([key, item]) => below(item, key)),
  ];
}

function refusalFor({ resource, path, depth }: Place, { at, problem, hint, because, mayBeNewer }: Problem): Refusal {
  const whole = [...path, ...at];
  const field = formatField(fieldAt(whole, (part) => resource.get(part)).slice(depth));
  return {
    code: mayBeNewer ? "unknown-field" : "invalid-config",
    message: `${field || "the pod"} ${problem}`,
    hint,
    paths: [whole, ...(because ? [[...path, ...because]] : []), path],
    mayBeNewer,
  };
}
