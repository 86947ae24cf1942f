// Checks a value that a config wants to write against the type of its place, be it Kubernetes' own or a CRD's.

import { child, equal, isList, isMap, type Json, type Path } from "../../core/json.ts";
import { didYouMean, typosOf } from "../../core/suggest.ts";
import type { Violation } from "../../core/violation.ts";
import { resolvePlain } from "../../yaml/scalars.ts";
import { bareName, fieldNamesOf, formOf, isModel, isOpen, type Type, typeBelow } from "./index.ts";
import { parseQuantity } from "./quantity.ts";
import { brokenBound } from "./schema-bounds.ts";
import { isSchema } from "./schema-type.ts";
import { type TypedValue, typedValues } from "./walk.ts";

/** Its path starts at the value that was checked. */
export interface TypeViolation extends Violation {
  /** `wrong-type` also stands for a value out of bounds. `misspelt`: the field is nearly a known one. `unknown`: it is not, and may be newer than our types. */
  readonly problem: "wrong-type" | "misspelt" | "unknown";
}

const FORMS: Readonly<Record<string, { readonly noun: string; accepts(value: Json): boolean }>> = {
  string: { noun: "text", accepts: (value) => typeof value === "string" },
  integer: { noun: "a whole number", accepts: Number.isInteger },
  number: { noun: "a number", accepts: (value) => typeof value === "number" },
  boolean: { noun: "true or false", accepts: (value) => typeof value === "boolean" },
  "int-or-string": {
    noun: "a whole number or text",
    accepts: (value) => typeof value === "string" || Number.isInteger(value),
  },
  quantity: {
    noun: "a quantity such as 250m, 2 or 512Mi",
    accepts: (value) => typeof value !== "object" && parseQuantity(value) !== undefined,
  },
  list: { noun: "a list (each entry starts with a dash)", accepts: isList },
  map: { noun: "a map", accepts: isMap },
  model: { noun: "a map", accepts: isMap },
};

/** The fields below which a misplaced field is looked for. */
const NESTING = /^(?:spec|template|jobTemplate|containers|securityContext|resources|metadata)$/;

/** It never quotes text, which may be secret. */
function describeValue(value: Json): string {
  if (value === null) return "empty";
  if (isList(value) || isMap(value)) return isList(value) ? "a list" : "a map";
  return typeof value === "string" ? "text" : String(value);
}

/** Explains a value that lacks the form of its type. */
export function wrongType(form: string, value: Json, path: Path): TypeViolation {
  const { noun = form, accepts } = FORMS[form] ?? {};
  let hint = "";
  if (form === "string" && typeof value !== "object") hint = "; put it in quotes";
  if (form === "string" && isMap(value)) hint = "; text that starts with { needs quotes";
  if (typeof value === "string" && accepts?.(resolvePlain(value))) hint = "; remove its quotes";
  // A number may be a secret that lacks its quotes.
  const found = typeof value === "number" && form === "string" ? "a number" : describeValue(value);
  return { path, problem: "wrong-type", rule: "must be {}, but is {}{}", params: [noun, found, hint] };
}

/** The paths from a type down to a field of this name, such as `template.spec.tolerations`. */
function pathsTo(key: string, type: Type | undefined): string[] {
  return fieldNamesOf(type).flatMap((name) => {
    const field = NESTING.test(name) ? typeBelow(type, name) : undefined;
    const step = formOf(field) === "list" ? `${name}[]` : name;
    return name === key ? name : pathsTo(key, typeBelow(field, 0) ?? field).map((rest) => `${step}.${rest}`);
  });
}

/** Explains a field that a model lacks. */
export function unknownField(model: Type, key: string, path: Path): TypeViolation {
  const name = isSchema(model) ? model.name : bareName(model);
  const near = typosOf(key, fieldNamesOf(model));
  if (near.length > 0)
    return { path, problem: "misspelt", rule: '{} has no field "{}"; {}', params: [name, key, didYouMean(near)] };
  const [below] = pathsTo(key, model).sort((a, b) => a.length - b.length);
  const advice = below ? `it may belong further down, at ${below}` : "check that your cluster has it";
  const source = isSchema(model) ? "its CRD" : "the types that we know";
  return { path, problem: "unknown", rule: '{} has no field "{}" in {}; {}', params: [name, key, source, advice] };
}

/**
 * What is wrong with a value of a type. Null and the directives of a patch pass. So does an unknown field that
 * `upstream`, the value that is there now, has too, since the vendor knows its cluster better than our types do. Under a
 * CRD, whatever is unchanged passes, and its schema is not read.
 */
export function checkType(value: Json, type: Type | undefined, upstream?: Json, path: Path = []): TypeViolation[] {
  return [...typedValues({ value, type, path, before: upstream }, passes)].flatMap(violationsAt);
}

function passes({ value, type, path, before, parent }: TypedValue): boolean {
  const step = path.at(-1);
  const isDirective =
    typeof step === "number" ? child(value, "$patch") && !isModel(type) : step === "$patch" || step === "$retainKeys";
  return Boolean(parent && isDirective) || (isSchema(type) && equal(value, before));
}

function violationsAt({ value, type, path, before, parent }: TypedValue): TypeViolation[] {
  const step = path.at(-1);
  if (type === undefined) {
    const isNewField = typeof step === "string" && !step.startsWith("$") && before === undefined;
    return isNewField && parent?.type && !isOpen(parent.type) ? [unknownField(parent.type, step, path)] : [];
  }
  // The API server drops a null from a map, but not from a list.
  const refusesNull = () =>
    typeof step === "number" &&
    isSchema(type) &&
    type.keyword("nullable") !== true &&
    type.keyword("default") === undefined;
  const form = FORMS[formOf(type)];
  if (!form || (value === null && !refusesNull())) return [];
  if (!form.accepts(value)) return [wrongType(formOf(type), value, path)];
  const bound = isSchema(type) && typeof value !== "object" && brokenBound(type, value);
  return bound ? [{ ...bound, path, problem: "wrong-type" }] : [];
}
