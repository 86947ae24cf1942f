// Checks a value that a config wants to write against the type of its place, be it Kubernetes' own or a CRD's.

import { child, equal, isList, isMap, type Json, type Path } from "../core/json.ts";
import { didYouMean, typosOf } from "../core/suggest.ts";
import { bareName, fieldNamesOf, formOf, isModel, isOpen, type Type, typeBelow } from "../k8s/types/index.ts";
import { parseQuantity } from "../k8s/types/quantity.ts";
import { isSchema, type SchemaType } from "../k8s/types/schema-type.ts";
import { type TypedValue, typedValues } from "../k8s/types/walk.ts";
import { resolvePlain } from "../yaml/scalars.ts";
import type { Format } from "./formats.ts";
import { brokenBound } from "./schema-bounds.ts";
import { perhapsNewer, type Violation, violation } from "./violation.ts";

const FORMS: Readonly<Record<string, Format>> = {
  string: { wanted: "text", accepts: (value) => typeof value === "string" },
  integer: { wanted: "a whole number", accepts: Number.isInteger },
  number: { wanted: "a number", accepts: (value) => typeof value === "number" },
  boolean: { wanted: "true or false", accepts: (value) => typeof value === "boolean" },
  "int-or-string": {
    wanted: "a whole number or text",
    accepts: (value) => typeof value === "string" || Number.isInteger(value),
  },
  quantity: {
    wanted: "a quantity such as 250m, 2 or 512Mi",
    accepts: (value) => typeof value !== "object" && parseQuantity(value) !== undefined,
  },
  list: { wanted: "a list (each entry starts with a dash)", accepts: isList },
  map: { wanted: "a map", accepts: isMap },
  model: { wanted: "a map", accepts: isMap },
};

/** The fields below which a misplaced field is looked for. */
const NESTING = /^(?:spec|template|jobTemplate|containers|securityContext|resources|metadata)$/;

/** It never quotes text, which may be secret. */
function describeValue(value: Json): string {
  if (value === null) return "empty";
  if (typeof value === "object") return isList(value) ? "a list" : "a map";
  return typeof value === "string" ? "text" : String(value);
}

/** Explains a value that lacks the form of its type. */
export function wrongType(form: string, value: Json, path: Path): Violation {
  const { wanted = form, accepts } = FORMS[form] ?? {};
  let hint = "";
  if (form === "string" && typeof value !== "object") hint = "; put it in quotes";
  if (form === "string" && isMap(value)) hint = "; text that starts with { needs quotes";
  if (typeof value === "string" && accepts?.(resolvePlain(value))) hint = "; remove its quotes";
  // A number may be a secret that lacks its quotes.
  const found = typeof value === "number" && form === "string" ? "a number" : describeValue(value);
  return { ...violation(path, "must be {}, but is {}{}", "", wanted, found, hint), problem: "wrong-type" };
}

/** The paths from a type down to a field of this name, such as `template.spec.tolerations`. */
function pathsTo(key: string, type: Type | undefined): string[] {
  return fieldNamesOf(type).flatMap((name) => {
    const field = NESTING.test(name) ? typeBelow(type, name) : undefined;
    const step = formOf(field) === "list" ? `${name}[]` : name;
    return name === key ? name : pathsTo(key, typeBelow(field, 0) ?? field).map((rest) => `${step}.${rest}`);
  });
}

/** Explains a field that a model lacks. Undefined if the type is no model, or takes the field. */
export function unknownField(model: Type | undefined, key: string, path: Path): Violation | undefined {
  if (!model || !isModel(model) || isOpen(model) || typeBelow(model, key)) return undefined;
  const name = isSchema(model) ? model.name : bareName(model);
  const near = typosOf(key, fieldNamesOf(model));
  const lacks = violation(path, '{} has no field "{}"', didYouMean(near), name, key);
  if (near.length > 0) return { ...lacks, code: "unknown-field", problem: "misspelt" };
  const [below] = pathsTo(key, model).sort((a, b) => a.length - b.length);
  const hint = below ? `it may belong further down, at ${below}` : "check that your cluster has it";
  const source = isSchema(model) ? "its CRD" : "the types that we know";
  return perhapsNewer({ ...lacks, rule: `${lacks.rule} in ${source}`, hint, problem: "unknown" });
}

/**
 * What is wrong with a value of a type. Null and the directives of a patch pass. So does an unknown field that
 * `upstream`, the value that is there now, has too, since the vendor knows its cluster better than our types do. Under a
 * CRD, whatever is unchanged passes, and its schema is not read.
 */
export function checkType(value: Json, type: Type | undefined, upstream?: Json, path: Path = []): Violation[] {
  return [...typedValues({ value, type, path, before: upstream }, passes)].flatMap((at) => violationAt(at) ?? []);
}

function passes({ value, type, path, before, parent }: TypedValue): boolean {
  const step = path.at(-1);
  const isDirective =
    typeof step === "number" ? child(value, "$patch") && !isModel(type) : step === "$patch" || step === "$retainKeys";
  return Boolean(parent && isDirective) || (isSchema(type) && equal(value, before));
}

function violationAt({ value, type, path, before, parent }: TypedValue): Violation | undefined {
  const step = path.at(-1);
  const isNewField = typeof step === "string" && !step.startsWith("$") && before === undefined;
  if (type === undefined) return isNewField ? unknownField(parent?.type, step, path) : undefined;
  // The API server drops a null from a map, but not from a list.
  const takesNull = (item: SchemaType) => item.keyword("nullable") === true || item.keyword("default") !== undefined;
  if (value === null && (typeof step !== "number" || !isSchema(type) || takesNull(type))) return undefined;
  if (FORMS[formOf(type)]?.accepts(value) === false) return wrongType(formOf(type), value, path);
  const bound = isSchema(type) && type.form !== "any" && typeof value !== "object" && brokenBound(type, value);
  return bound ? { ...violation(path, bound.rule, "", ...bound.params), problem: "wrong-type" } : undefined;
}
