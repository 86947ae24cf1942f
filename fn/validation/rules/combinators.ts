// Combinators for declaring validation rules.
//
// A model's rules are listed by field, and read nothing outside the model's value, so an unchanged value needs no check.
// A field is a path with dots, where `*` is each entry of a list or map, and `a|b` is both. `self` is the value itself.
// Rules by field are a rule too: they hold for the map at their place, which is their `self`.

import { asList, asMap, child, getIn, isList, type Json, type JsonMap, type Path } from "../../core/json.ts";
import { didYouMean, typosOf } from "../../core/suggest.ts";
import { keyValue } from "../../k8s/merge/list-entries.ts";
import type { ModelName } from "../../k8s/models.generated.ts";
import { holdsPlaceholder } from "../../k8s/variables.ts";
import type { Format } from "../formats.ts";
import { perhapsNewer, repeatsIn, type Violation, violation } from "../violation.ts";

/** A field of a model's value, set or not. */
interface Place {
  readonly path: Path;
  readonly value: Json | undefined;
}

/** The paths of the place, and of what it finds, start at `self`. */
export type Constraint = (self: JsonMap, place: Place) => Violation[];
type Rule = Format | Constraint | FieldRules | readonly Rule[];
export interface FieldRules {
  readonly [field: string]: Rule;
}
export type RuleTable = Partial<Record<ModelName, FieldRules>>;

/** Go reads null, empty text and an empty list as it reads an absent field. */
export function isSet(value: Json | undefined): value is Json {
  return value !== undefined && value !== null && value !== "" && !(isList(value) && value.length === 0);
}

/** Every place that a field stands for. */
export function placesOf(self: JsonMap, field: string): Place[] {
  let places: Place[] = [{ path: [], value: self }];
  for (const step of field === "self" ? [] : field.split("."))
    places = places.flatMap(({ path, value }) => {
      const keys = step !== "*" ? step.split("|") : isList(value) ? [...value.keys()] : Object.keys(asMap(value));
      return keys.map((key) => ({ path: [...path, key], value: child(value, key) }));
    });
  return places;
}

/** What the map at a place breaks of the rules for its fields. Any change in the map could have caused that. */
export function checkFields(rules: FieldRules, { path, value }: Place): Violation[] {
  const self = asMap(value);
  const fromRoot = (below: Path) => [...path, ...below];
  // What goes with a choice is not known while the choice itself is not.
  const isUndecided = ([field = ""]: Path) =>
    isSet(self[field]) &&
    [rules[field] ?? []].flat().some((rule) => isFormat(rule) && rule.choices && !rule.accepts(self[field] ?? null));
  return Object.entries(rules)
    .flatMap(([field, rule]) => placesOf(self, field).flatMap((place) => check(rule, self, place)))
    .filter(({ related }) => !related.some(isUndecided))
    .map((error) => ({ ...error, path: fromRoot(error.path), related: [...error.related, []].map(fromRoot) }));
}

function check(rule: Rule, self: JsonMap, place: Place): Violation[] {
  if (typeof rule === "function") return rule(self, place);
  if (isFormat(rule)) return formatErrors(rule, place);
  return isRuleList(rule) ? rule.flatMap((part) => check(part, self, place)) : checkFields(rule, place);
}

const isFormat = (rule: Rule): rule is Format => "accepts" in rule;
const isRuleList: (rule: Rule) => rule is readonly Rule[] = Array.isArray;

function formatErrors({ accepts, wanted, choices }: Format, { path, value }: Place): Violation[] {
  const isEmptyEntry = value === "" && typeof path.at(-1) === "number";
  if (!(isSet(value) || isEmptyEntry) || accepts(value) || holdsPlaceholder(value)) return [];
  if (isList(value)) return [violation(path, "{field} cannot have {} entries", `use ${wanted}`, value.length)];
  const found = JSON.stringify(value);
  if (!choices) return [violation(path, "{field} cannot be {}", `use ${wanted}`, found)];
  const near = typosOf(String(value), choices);
  if (near.length > 0) return [violation(path, "{field} cannot be {}", didYouMean(near), found)];
  const hint = `use ${wanted}, or check that your cluster has it`;
  return [perhapsNewer(violation(path, "{field} is {}, which the Kubernetes that we know refuses", hint, found))];
}

/**
 * Rules for each entry of a list. What an entry breaks stands at the list, under the entry's `key`, so that an upstream
 * error in one entry does not hide a new one in another.
 */
export function entries(key: string, rules: FieldRules): Constraint {
  return (_, { path, value: list }) =>
    asList(list).flatMap((value) =>
      checkFields(rules, { path: [], value }).map((error) => {
        const entry = isSet(child(value, key)) ? `{field}[${key}={}]` : "{field}[{}]";
        const rule = error.rule.replace("{field}", [entry, ...error.path].join("."));
        return violation(path, rule, error.hint, child(value, key) ?? "", ...error.params);
      }),
    );
}

/**
 * Rules that hold under a condition, which is written as the message prints it: `FIELD is A or B`, `FIELD is not A or B`
 * or `LIST has A`, and several joined by `and`. `set` stands for any value, and `unset` for none.
 * No condition holds for a placeholder.
 */
export function when(condition: `${string} ${"is" | "has"} ${string}`, ...rules: Rule[]): Constraint {
  const tests = condition.split(" and ").map((clause) => {
    const [, field = "", verb, words = ""] = /^(\S+) (is not|is|has) (.+)$/.exec(clause) ?? [];
    return { path: field.split("."), isNegated: verb === "is not", words: words.split(" or ") };
  });
  return (self, place) => {
    const holds = tests.every(({ path, isNegated, words }) => {
      const value = getIn(self, path);
      const found = isSet(value) ? ["set", ...[value].flat().map(String)] : ["unset"];
      return words.some((word) => found.includes(word)) !== isNegated && !holdsPlaceholder(value);
    });
    return (holds ? check(rules, self, place) : []).map((error) => ({
      ...error,
      rule: `${error.rule} where ${condition}`,
      related: tests.map(({ path }) => path),
    }));
  };
}

/** For a rule that the other combinators cannot express. */
export function refuse(rule: string, hint: string, test: (self: JsonMap, place: Place) => unknown): Constraint {
  return (self, place) => (test(self, place) ? [violation(place.path, rule, hint)] : []);
}

export const required = refuse("{field} is required", "give it a value", (_, { value }) => !isSet(value));
export const forbidden = refuse("{field} cannot be set", "leave it out, or set it to null", (_, { value }) =>
  isSet(value),
);

/** The member of a union that its `type` names is required, and any other forbidden. */
export function onlyForType(type: string): Rule {
  return [when(`type is ${type}`, required), when(`type is not ${type}`, forbidden)];
}

export function atMostOneOf(...names: string[]): Constraint {
  return (_, { path, value }) => {
    const found = names.filter((name) => isSet(child(value, name)));
    return found.length > 1 ? [violation(path, "{field} has {}", "set all but one to null", found.join(" and "))] : [];
  };
}

export function exactlyOneOf(...names: string[]): Rule {
  const hasNone = (_: JsonMap, { value }: Place) => !names.some((name) => isSet(child(value, name)));
  return [atMostOneOf(...names), refuse(`{field} has none of ${names.join(", ")}`, "add one", hasNone)];
}

/** No two entries of a list agree in all of these keys. */
export function unique(keys: readonly string[], hint = "keep one"): Constraint {
  const idOf = (entry: Json) => keys.map((key) => keyValue(entry, key) ?? "").join("/");
  const rule = `{field} has the ${keys.join("/")} {} twice`;
  return (_, { path, value }) => repeatsIn(asList(value).map(idOf)).map((id) => violation(path, rule, hint, id));
}

/** A rule that depends on the version of Kubernetes, or on a feature gate. */
export function versionDependent(rule: Rule): Constraint {
  return (self, place) =>
    check(rule, self, place).map((error) =>
      perhapsNewer({ ...error, hint: `${error.hint}, or check that your cluster allows it` }),
    );
}
