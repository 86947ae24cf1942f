// Combinators for declaring validation rules.
//
// A rule belongs to a model, and reads nothing outside its own value, so an unchanged value needs no check.
// A field is a path with dots, where `*` is each entry of a list or map, and `a|b` is both.

import type { Json, JsonMap, Path } from "../../core/json.ts";
import { asList, asMap, child, getIn, isList } from "../../core/json.ts";
import { didYouMean, typosOf } from "../../core/suggest.ts";
import type { ModelName } from "../../k8s/models.generated.ts";
import { holdsPlaceholder } from "../../k8s/variables.ts";
import type { Format } from "../formats.ts";
import { repeatsIn } from "../refusal.ts";

export interface Problem {
  /** From the rule's value. */
  readonly at: Path;
  /** It follows the name of the field. */
  readonly problem: string;
  readonly hint: string;
  /** The other field that makes it an error. */
  readonly because?: Path;
  readonly mayBeNewer?: boolean;
}

export type Constraint = (value: JsonMap) => Problem[];

export interface ModelRules {
  readonly formats?: Readonly<Record<string, Format>>;
  /** What holds between fields. */
  readonly constraints?: readonly Constraint[];
}

export type RuleTable = Partial<Record<ModelName, ModelRules>>;

export interface Condition {
  /** It follows "where". */
  readonly text: string;
  readonly path?: Path;
  holds(value: JsonMap): boolean;
}

/** Go reads null, empty text and an empty list as it reads an absent field. */
export function isSet(value: Json | undefined): value is Json {
  return value !== undefined && value !== null && value !== "" && !(isList(value) && value.length === 0);
}

/** Every place that a field stands for, set or not. */
export function placesOf(root: Json, field: string): [Path, Json | undefined][] {
  let places: [Path, Json | undefined][] = [[[], root]];
  for (const step of field.split("."))
    places = places.flatMap(([path, value]) => {
      const keys = step !== "*" ? step.split("|") : isList(value) ? [...value.keys()] : Object.keys(asMap(value));
      return keys.map((key): [Path, Json | undefined] => [[...path, key], child(value, key)]);
    });
  return places;
}

/** `undefined` among the values stands for an absent field. */
export function is(field: string, ...values: (string | number | boolean | undefined)[]): Condition {
  const path = field.split(".");
  return {
    text: `${field} is ${values.map((value) => value ?? "not set").join(" or ")}`,
    path,
    holds(root) {
      const found = getIn(root, path);
      return values.some((value) => (value === undefined ? !isSet(found) : value === found));
    },
  };
}

export function isNot(field: string, ...values: (string | number | boolean | undefined)[]): Condition {
  const { path, holds } = is(field, ...values);
  const named = values.filter((value) => value !== undefined);
  return {
    text: `${field} is ${named.length > 0 ? `not ${named.join(" or ")}` : "set"}`,
    path,
    holds: (root) => !holds(root) && !holdsPlaceholder(getIn(root, field.split("."))),
  };
}

export function has(field: string): Condition {
  return isNot(field, undefined);
}

function where(condition: Condition | undefined, constraint: Constraint): Constraint {
  if (!condition) return constraint;
  return (value) =>
    (condition.holds(value) ? constraint(value) : []).map((error) => ({
      ...error,
      problem: `${error.problem} where ${condition.text}`,
      because: condition.path,
    }));
}

export function formatErrors(root: JsonMap, field: string, { accepts, wanted, choices }: Format): Problem[] {
  return placesOf(root, field).flatMap(([at, value]): Problem[] => {
    const isEmptyEntry = value === "" && typeof at.at(-1) === "number";
    if (!(isSet(value) || isEmptyEntry) || accepts(value) || holdsPlaceholder(value)) return [];
    const problem = isList(value) ? `cannot have ${value.length} entries` : `cannot be ${JSON.stringify(value)}`;
    if (!choices) return [{ at, problem, hint: `use ${wanted}` }];
    const near = typosOf(String(value), choices);
    if (near.length > 0) return [{ at, problem, hint: didYouMean(near) }];
    const unknown = `is ${JSON.stringify(value)}, which the Kubernetes that we know refuses`;
    return [{ at, problem: unknown, hint: `use ${wanted}, or check that your cluster has it`, mayBeNewer: true }];
  });
}

export function restrict(field: string, format: Format, condition?: Condition): Constraint {
  return where(condition, (value) => formatErrors(value, field, format));
}

export function forbid(field: string, condition?: Condition): Constraint {
  return where(condition, (root) =>
    placesOf(root, field)
      .filter(([, value]) => isSet(value))
      .map(([at]) => ({ at, problem: "cannot be set", hint: "leave it out, or set it to null" })),
  );
}

export function need(field: string, condition?: Condition): Constraint {
  return where(condition, (root) =>
    placesOf(root, field)
      .filter(([, value]) => !isSet(value))
      .map(([at]) => ({ at, problem: "is required", hint: "give it a value" })),
  );
}

/** A field that is required under a condition, and forbidden otherwise. */
export function onlyWith(field: string, other: string, value: string): Constraint {
  const constraints = [need(field, is(other, value)), forbid(field, isNot(other, value))];
  return (root) => constraints.flatMap((constraint) => constraint(root));
}

export function atMostOne(...fields: string[]): Constraint {
  return (value) => {
    const found = fields.filter((field) => isSet(value[field]));
    return found.length > 1 ? [{ at: [], problem: `has ${found.join(" and ")}`, hint: "keep one of them" }] : [];
  };
}

export function exactlyOne(...fields: string[]): Constraint {
  return (value) =>
    fields.some((field) => isSet(value[field]))
      ? atMostOne(...fields)(value)
      : [{ at: [], problem: `has none of ${fields.join(", ")}`, hint: "add one" }];
}

/** No two entries of a list agree in all of these keys. */
export function unique(list: string, ...keys: string[]): Constraint {
  return (value) =>
    repeatsIn(asList(value[list]).map((entry) => keys.map((key) => child(entry, key) ?? "").join(" "))).map(
      (repeat) => ({ at: [list], problem: `has ${repeat} twice`, hint: "keep one" }),
    );
}

/** For a rule that the other words cannot say. An empty field is the value itself. */
export function refuse(field: string, problem: string, hint: string, test: (value: JsonMap) => boolean): Constraint {
  return (value) => (test(value) ? [{ at: field ? field.split(".") : [], problem, hint }] : []);
}

/** A rule that depends on the version of Kubernetes, or on a feature gate. */
export function versionDependent(constraint: Constraint): Constraint {
  return (value) =>
    constraint(value).map((error) => ({
      ...error,
      hint: `${error.hint}, or check that your cluster allows it`,
      mayBeNewer: true,
    }));
}
