// Checks a value that a config wants to write against the type of its place, be it Kubernetes' own or a CRD's.

import type { Json, Path } from "../../core/json.ts";
import { asList, canonical, child, equal, groupBy, isList, isMap } from "../../core/json.ts";
import { didYouMean, typosOf } from "../../core/suggest.ts";
import type { Type } from "./index.ts";
import { bareName, fieldNamesOf, formOf, isModel, isOpen, requiredFieldsOf, typeBelow } from "./index.ts";
import { parseQuantity } from "./quantity.ts";
import { brokenBound } from "./schema-bounds.ts";
import { isSchema } from "./schema-type.ts";

export interface TypeViolation {
  /** From the value that was checked. */
  readonly path: Path;
  /** `wrong-type` also stands for a value out of bounds. `misspelt`: the field is nearly a known one. `unknown`: it is not, and may be newer than our types. */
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
function placeBelow(model: Type, key: string): string | undefined {
  let level: { type: Type | undefined; path: string }[] = [{ type: model, path: "" }];
  for (let depth = 0; depth < MAX_SEARCH_DEPTH; depth++) {
    level = level.flatMap(({ type, path }) =>
      fieldNamesOf(type)
        .filter((name) => /^(?:spec|template|jobTemplate|containers|securityContext|resources|metadata)$/.test(name))
        .map((name) => {
          const field = typeBelow(type, name);
          return { type: typeBelow(field, 0) ?? field, path: `${path}${name}${formOf(field) === "list" ? "[]" : ""}.` };
        }),
    );
    const found = level.find(({ type }) => fieldNamesOf(type).includes(key));
    if (found) return found.path + key;
  }
  return undefined;
}

/** Explains a field that a model lacks. */
export function unknownField(model: Type, key: string, path: Path): TypeViolation {
  const name = isSchema(model) ? model.name : bareName(model);
  const near = typosOf(key, fieldNamesOf(model));
  if (near.length > 0)
    return { path, problem: "misspelt", message: `${name} has no field "${key}"; ${didYouMean(near)}` };
  const below = placeBelow(model, key);
  const advice = below ? `it may belong further down, at ${below}` : "check that your cluster has it";
  const source = isSchema(model) ? "its CRD" : "the types that we know";
  return {
    path,
    problem: "unknown",
    message: `${name} has no field "${key}" in ${source}; ${advice}`,
  };
}

/** Gives the entry of `shipped` that an entry stands for: an equal one, else one of its name, at its index if possible. */
function twinsIn(shipped: Json | undefined): (entry: Json, index: number) => Json | undefined {
  const list = asList(shipped);
  const byContent = new Map(list.map((entry) => [canonical(entry), entry]));
  const byName = groupBy(list, (entry) => child(entry, "name"));
  return (entry, index) => {
    if (list.length === 0) return undefined;
    const name = child(entry, "name");
    const atIndex = child(list[index], "name") === name ? list[index] : undefined;
    return byContent.get(canonical(entry)) ?? atIndex ?? byName.get(name)?.[0];
  };
}

function isNullable(type: Type | undefined): boolean {
  return isSchema(type) && type.keyword("nullable") === true;
}

/**
 * What is wrong with a value of a type. Null and the directives of a patch pass. So does an unknown field that
 * `shipped`, the value that is there now, has too, since the vendor knows its cluster better than our types do. Under a
 * CRD, whatever is unchanged passes, and its schema is not read.
 */
export function checkType(value: Json, type: Type | undefined, shipped?: Json, path: Path = []): TypeViolation[] {
  if (type === undefined || (isSchema(type) && equal(value, shipped))) return [];
  // The API server drops a null from a map, but not from a list.
  const isRefusedNull = () =>
    typeof path.at(-1) === "number" && isSchema(type) && !isNullable(type) && type.keyword("default") === undefined;
  const form = formOf(type);
  if (form === "any" || (value === null && !isRefusedNull())) return [];
  const scalar = SCALARS[form];
  if (scalar) {
    if (!scalar.accepts(value)) return wrongType(scalar.noun, value, path);
    const message = isSchema(type) && brokenBound(type, value);
    return message ? [{ path, problem: "wrong-type", message }] : [];
  }
  if (form === "list") {
    if (!isList(value)) return wrongType("a list (each entry starts with a dash)", value, path);
    const [entryType, twinOf] = [typeBelow(type, 0), twinsIn(shipped)];
    return value.flatMap((item, index) =>
      child(item, "$patch") && !isModel(entryType)
        ? []
        : checkType(item, entryType, twinOf(item, index), [...path, index]),
    );
  }
  if (!isMap(value)) return wrongType("a map", value, path);
  return Object.entries(value).flatMap(([key, item]) => {
    if (key === "$patch" || key === "$retainKeys") return [];
    const below = typeBelow(type, key);
    if (below !== undefined) return checkType(item, below, child(shipped, key), [...path, key]);
    const passes = key.startsWith("$") || child(shipped, key) !== undefined || isOpen(type);
    return passes ? [] : unknownField(type, key, [...path, key]);
  });
}

interface TypedCollection {
  readonly value: Json & object;
  readonly type: Type;
  readonly path: Path;
}

/** The maps and lists in a value that have a type, less those that are as in `shipped`. */
export function* changedCollections(
  value: Json | undefined,
  type: Type | undefined,
  path: Path,
  shipped?: Json,
): Generator<TypedCollection> {
  if (type === undefined || typeof value !== "object" || value === null || equal(value, shipped)) return;
  yield { value, type, path };
  const twinOf = twinsIn(shipped);
  for (const [step, item] of isList(value) ? value.entries() : Object.entries(value)) {
    const twin = typeof step === "number" ? twinOf(item, step) : child(shipped, step);
    yield* changedCollections(item, typeBelow(type, step), [...path, step], twin);
  }
}

/** The fields that the type requires and the value lacks, each by its path. What is as in `shipped` is passed over. */
export function* missingFields(
  root: Json | undefined,
  rootType: Type | undefined,
  start: Path,
  shipped?: Json,
): Generator<Path> {
  for (const { value, type, path } of changedCollections(root, rootType, start, shipped))
    for (const name of isMap(value) ? requiredFieldsOf(type) : []) {
      const field = child(value, name);
      if (field === undefined || (field === null && !isNullable(typeBelow(type, name)))) yield [...path, name];
    }
}
