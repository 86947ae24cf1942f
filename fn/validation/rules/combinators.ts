// Combinators for declaring validation rules.
//
// A rule belongs to a model, and reads nothing outside its own value, so an unchanged value needs no check.
// A field is a path with dots, where `*` is each entry of a list or map, and `a|b` is both.

import { asList, asMap, child, getIn, isList, type Json, type JsonMap, type Path } from "../../core/json.ts";
import { didYouMean, typosOf } from "../../core/suggest.ts";
import type { ModelName } from "../../k8s/models.generated.ts";
import { holdsPlaceholder } from "../../k8s/variables.ts";
import { type Format, strictAddress } from "../formats.ts";
import { type Refusal, refusal, repeatsIn } from "../refusal.ts";

/** The paths of what it finds start at its value. */
export type Constraint = (value: JsonMap) => Refusal[];

export interface ModelRules {
  readonly formats?: Readonly<Record<string, Format>>;
  /** What always holds. */
  readonly invariants?: readonly Constraint[];
  /** What holds between fields, once each enumeration among `formats` has a known value. */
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
      rule: `${error.rule} where ${condition.text}`,
      related: condition.path ? [condition.path] : [],
    }));
}

export function formatErrors(root: JsonMap, field: string, { accepts, wanted, choices }: Format): Refusal[] {
  return placesOf(root, field).flatMap(([at, value]): Refusal[] => {
    const isEmptyEntry = value === "" && typeof at.at(-1) === "number";
    if (!(isSet(value) || isEmptyEntry) || accepts(value) || holdsPlaceholder(value)) return [];
    const [rule, found] = isList(value)
      ? ["{field} cannot have {} entries", value.length]
      : ["{field} cannot be {}", JSON.stringify(value)];
    if (!choices) return [refusal(at, rule, `use ${wanted}`, found)];
    const near = typosOf(String(value), choices);
    if (near.length > 0) return [refusal(at, rule, didYouMean(near), found)];
    const hint = `use ${wanted}, or check that your cluster has it`;
    return [perhapsNewer(refusal(at, "{field} is {}, which the Kubernetes that we know refuses", hint, found))];
  });
}

export function restrict(field: string, format: Format, condition?: Condition): Constraint {
  return where(condition, (value) => formatErrors(value, field, format));
}

export function forbid(field: string, condition?: Condition): Constraint {
  return where(condition, (root) =>
    placesOf(root, field)
      .filter(([, value]) => isSet(value))
      .map(([at]) => refusal(at, "{field} cannot be set", "leave it out, or set it to null")),
  );
}

export function need(field: string, condition?: Condition): Constraint {
  return where(condition, (root) =>
    placesOf(root, field)
      .filter(([, value]) => !isSet(value))
      .map(([at]) => refusal(at, "{field} is required", "give it a value")),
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
    return found.length > 1 ? [refusal([], "{field} has {}", "keep one of them", found.join(" and "))] : [];
  };
}

export function exactlyOne(...fields: string[]): Constraint {
  return (value) =>
    fields.some((field) => isSet(value[field]))
      ? atMostOne(...fields)(value)
      : [refusal([], "{field} has none of {}", "add one", fields.join(", "))];
}

/** No two entries of a list agree in all of these keys. */
export function unique(list: string, ...keys: string[]): Constraint {
  return (value) =>
    repeatsIn(asList(value[list]).map((entry) => keys.map((key) => child(entry, key) ?? "").join(" "))).map((repeat) =>
      refusal([list], "{field} has {} twice", "keep one", repeat),
    );
}

/** No text stands twice at a field, which starts with a list. The rule's parameter is that text. */
export function noRepeats(field: string, rule: string, hint = "keep one"): Constraint {
  const [list = [], ...related] = field
    .replace(/\..*/, "")
    .split("|")
    .map((key) => [key]);
  return (root) =>
    repeatsIn(placesOf(root, field).map(([, value]) => value)).map((text) => ({
      ...refusal(list, rule, hint, text),
      related,
    }));
}

/** For a rule that the other words cannot say. An empty field is the value itself. */
export function refuse(field: string, rule: string, hint: string, test: (value: JsonMap) => unknown): Constraint {
  return (value) => (test(value) ? [refusal(field ? field.split(".") : [], rule, hint)] : []);
}

/** The same for each entry of a list. The field, such as `env.name`, is the list and the key that is the parameter. */
export function refuseEntry(
  field: string,
  rule: string,
  hint: string,
  test: (entry: JsonMap, owner: JsonMap) => unknown,
): Constraint {
  const [list = "", key = ""] = field.split(".");
  return (owner) =>
    asList(owner[list])
      .filter((entry) => test(asMap(entry), owner))
      .map((entry) => refusal([list], rule, hint, child(entry, key) ?? `no ${key}`));
}

/** The same for each key of a map. `judge` gives the rule that it breaks, and the hint. */
export function eachKey(field: string, judge: (key: string, value?: Json) => [string, string] | false): Constraint {
  return (root) =>
    placesOf(root, `${field}.*`).flatMap(([at, value]) => {
      const broken = typeof at.at(-1) === "string" && judge(String(at.at(-1)), value);
      return broken ? refusal(at, ...broken) : [];
    });
}

function perhapsNewer(error: Refusal): Refusal {
  return { ...error, code: "unknown-field", level: "stop" };
}

/** A rule that depends on the version of Kubernetes, or on a feature gate. */
export function versionDependent(constraint: Constraint): Constraint {
  return (value) =>
    constraint(value).map((error) =>
      perhapsNewer({ ...error, hint: `${error.hint}, or check that your cluster allows it` }),
    );
}

/** For a field that holds an IP address or a range. */
export function unambiguous(field: string): Constraint {
  return versionDependent(restrict(field, strictAddress));
}
