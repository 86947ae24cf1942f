// Reports what is wrong with a value that an entry is about to write at a place that has a type.

import type { Json, Path } from "../core/json.ts";
import { isList, isMap, mapValues, setIn } from "../core/json.ts";
import type { TypeViolation } from "../k8s/types/check-types.ts";
import type { Type } from "../k8s/types/index.ts";
import { formOf, typeBelow } from "../k8s/types/index.ts";
import { isSchema } from "../k8s/types/schema-type.ts";
import type { Config } from "../spec/config.ts";
import { resolvePlain } from "../yaml/scalars.ts";
import type { Context, ResourceField } from "./context.ts";

/** Reports each violation once, at its own line of the config. False if the value must not be written. */
export function reportViolations(context: Context, violations: readonly TypeViolation[], cause: Path): boolean {
  const distinct = new Map(violations.map((one) => [JSON.stringify([one.path, one.message]), one]));
  for (const violation of distinct.values()) reportViolation(context, violation, [...cause, ...violation.path]);
  return violations.every(({ problem }) => problem !== "wrong-type");
}

/** The value less its misspelt fields, which are left out as any unknown field of a config is. */
export function withoutMisspelt(value: Json, violations: readonly TypeViolation[]): Json {
  const misspelt = violations.filter(({ problem }) => problem === "misspelt");
  return misspelt.reduce((result, { path }) => setIn(result, path, undefined) ?? null, value);
}

export function reportViolation(
  context: Context,
  { problem, message }: TypeViolation,
  cause: Path | undefined,
  place?: ResourceField,
  mayFail = true,
): void {
  const isError = problem === "wrong-type" || (problem === "misspelt" && context.config.strict);
  const code = problem === "wrong-type" ? "invalid-config" : "unknown-field";
  context.report(isError && mayFail ? "error" : "stop", code, message, cause, place);
}

/**
 * The value that stands at `cause` in the spec, as its type wants it. A number becomes the text that was typed where a
 * CRD takes only text. Any type overrules the guess, from a name such as `args` or `labels`, that a field holds text.
 */
export function fitToType(config: Config, value: Json, type: Type | undefined, cause: Path): Json {
  if (type === undefined || value === null) return value;
  const fit = (item: Json, step: string | number) =>
    fitToType(config, item, type === "any" ? type : typeBelow(type, step), [...cause, step]);
  if (isList(value)) return value.map(fit);
  if (isMap(value)) return mapValues(value, fit);
  const form = formOf(type);
  const path = ["spec", ...cause];
  if (typeof value === "string") {
    const typed = type === "any" || /^(?:integer|number|boolean)$/.test(form) ? config.source.get(path) : undefined;
    return typed !== undefined && typed === resolvePlain(value) ? typed : value;
  }
  const wantsText = form === "string" || (form === "int-or-string" && !Number.isInteger(value));
  if (typeof value !== "number" || !wantsText || !isSchema(type)) return value;
  const spelling = config.source.spelling(path);
  return spelling !== undefined && resolvePlain(spelling) === value ? spelling : String(value);
}
