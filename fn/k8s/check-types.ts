// Checks a value that a config wants to write against the Kubernetes type of its place.

import type { Json, Path } from "../core/json.ts";
import { asList, child, isList, isMap } from "../core/json.ts";
import { didYouMean, typosOf } from "../core/suggest.ts";
import { parseQuantity } from "./quantity.ts";
import { bareName, fieldsOf, isModel, typeBelow } from "./types.ts";

export interface TypeViolation {
  /** From the value that was checked. */
  readonly path: Path;
  /** `misspelt`: the field is nearly a known one. `unknown`: it is not, and may be newer than our types. */
  readonly problem: "wrong-type" | "misspelt" | "unknown";
  readonly message: string;
}

const SCALARS: Readonly<Record<string, { readonly noun: string; accepts(value: Json): boolean }>> = {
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
};

/** How far below its place a misplaced field is looked for. A container's field is four levels below a Deployment's spec. */
const MAX_SEARCH_DEPTH = 4;

/** It never quotes text, which may be secret. */
export function describeValue(value: Json): string {
  if (value === null) return "empty";
  if (isList(value) || isMap(value)) return isList(value) ? "a list" : "a map";
  return typeof value === "string" ? "text" : String(value);
}

function wrongType(noun: string, value: Json, path: Path): TypeViolation[] {
  let hint = "";
  if (noun === "text" && typeof value !== "object") hint = "; put it in quotes";
  if (typeof value === "string" && /^(?:\d+|true|false)$/.test(value)) hint = "; remove its quotes";
  // A number may be a secret that lacks its quotes.
  const found = typeof value === "number" && noun === "text" ? "a number" : describeValue(value);
  return [{ path, problem: "wrong-type", message: `must be ${noun}, but is ${found}${hint}` }];
}

/** The shortest path from a model down to a field of this name, such as `template.spec.tolerations`. */
function placeBelow(model: string, key: string): string | undefined {
  let level = [{ type: model, path: "" }];
  for (let depth = 0; depth < MAX_SEARCH_DEPTH; depth++) {
    level = level.flatMap(({ type, path }) =>
      [...fieldsOf(type)]
        .filter(([name]) => /^(?:spec|template|jobTemplate|containers|securityContext|resources|metadata)$/.test(name))
        .map(([name, field]) => ({
          type: typeBelow(field.type, 0) ?? field.type,
          path: `${path}${name}${field.type.startsWith("[") ? "[]" : ""}.`,
        })),
    );
    const found = level.find(({ type }) => fieldsOf(type).has(key));
    if (found) return found.path + key;
  }
  return undefined;
}

/** Explains a field that a model lacks. */
export function unknownField(model: string, key: string, path: Path): TypeViolation {
  const name = bareName(model);
  const near = typosOf(key, fieldsOf(model).keys());
  if (near.length > 0)
    return { path, problem: "misspelt", message: `${name} has no field "${key}"; ${didYouMean(near)}` };
  const below = placeBelow(model, key);
  const advice = below ? `it may belong further down, at ${below}` : "check that your cluster has it";
  return {
    path,
    problem: "unknown",
    message: `${name} has no field "${key}" in the types that we know, and it is written as given; ${advice}`,
  };
}

/**
 * What is wrong with a value of a type. Null and the directives of a patch pass. So does an unknown field that
 * `shipped`, the value that is there now, has too, since the vendor knows its cluster better than our types do.
 */
export function checkType(value: Json, type: string | undefined, shipped?: Json, path: Path = []): TypeViolation[] {
  if (value === null || type === undefined || type === "any") return [];
  const scalar = SCALARS[type];
  if (scalar) return scalar.accepts(value) ? [] : wrongType(scalar.noun, value, path);
  if (type.startsWith("[")) {
    if (!isList(value)) return wrongType("a list (each entry starts with a dash)", value, path);
    const twinOf = (item: Json) => asList(shipped).find((one) => child(one, "name") === child(item, "name"));
    return value.flatMap((item, index) =>
      child(item, "$patch") && !isModel(typeBelow(type, 0))
        ? []
        : checkType(item, typeBelow(type, 0), twinOf(item), [...path, index]),
    );
  }
  if (!isMap(value)) return wrongType("a map", value, path);
  return Object.entries(value).flatMap(([key, item]) => {
    const below = typeBelow(type, key);
    if (below !== undefined && key !== "$patch") return checkType(item, below, child(shipped, key), [...path, key]);
    return key.startsWith("$") || child(shipped, key) !== undefined ? [] : unknownField(type, key, [...path, key]);
  });
}

/** The fields that the type requires and the value lacks, each by its path. */
export function* missingFields(value: Json | undefined, type: string | undefined, path: Path): Generator<Path> {
  if (type === undefined || typeof value !== "object" || value === null) return;
  for (const [name, { isRequired }] of isMap(value) ? fieldsOf(type) : [])
    if (isRequired && (child(value, name) ?? null) === null) yield [...path, name];
  for (const [step, item] of isList(value) ? value.entries() : Object.entries(value))
    yield* missingFields(item, typeBelow(type, step), [...path, step]);
}
