// Reports what is wrong with a value that an entry is about to write at a place that has a type.

import { type Json, type Path, setIn } from "../core/json.ts";
import { formatViolation } from "../core/violation.ts";
import type { TypeViolation } from "../k8s/types/check-types.ts";
import { formOf, type Type } from "../k8s/types/index.ts";
import { isSchema } from "../k8s/types/schema-type.ts";
import { rewriteTyped } from "../k8s/types/walk.ts";
import type { Config } from "../spec/config.ts";
import { distinct } from "../validation/introduced.ts";
import { resolvePlain } from "../yaml/scalars.ts";
import type { Context, ResourceField } from "./context.ts";

/** Reports each violation once, at its own line of the config. False if the value must not be written. */
export function reportViolations(context: Context, violations: readonly TypeViolation[], cause: Path): boolean {
  for (const violation of distinct(violations)) reportViolation(context, violation, [...cause, ...violation.path]);
  return violations.every(({ problem }) => problem !== "wrong-type");
}

/** The value less its misspelt fields, which are left out as any unknown field of a config is. */
export function withoutMisspelt(value: Json, violations: readonly TypeViolation[]): Json {
  const misspelt = violations.filter(({ problem }) => problem === "misspelt");
  return misspelt.reduce((result, { path }) => setIn(result, path, undefined) ?? null, value);
}

export function reportViolation(
  context: Context,
  violation: TypeViolation,
  cause: Path | undefined,
  place?: ResourceField,
  mayFail = true,
): void {
  const { problem } = violation;
  const isError = problem === "wrong-type" || (problem === "misspelt" && context.config.strict);
  const code = problem === "wrong-type" ? "invalid-config" : "unknown-field";
  context.report(isError && mayFail ? "error" : "stop", code, formatViolation(violation), cause, place);
}

/**
 * The value that stands at `cause` in the spec, as its type wants it. A number becomes the text that was typed where a
 * CRD takes only text. Any type overrules the guess, from a name such as `args` or `labels`, that a field holds text.
 */
export function fitToType(config: Config, root: Json, rootType: Type | undefined, cause: Path): Json {
  return rewriteTyped(root, rootType, ({ value, type, path: below }) => {
    const [form, path] = [formOf(type), ["spec", ...cause, ...below]];
    if (typeof value === "string") {
      const typed = type === "any" || /^(?:integer|number|boolean)$/.test(form) ? config.source.get(path) : undefined;
      return typed !== undefined && typed === resolvePlain(value) ? typed : value;
    }
    const wantsText = form === "string" || (form === "int-or-string" && !Number.isInteger(value));
    return typeof value === "number" && wantsText && isSchema(type) ? asTyped(config, value, path) : value;
  });
}

/** A number or a boolean as text, as it was typed at this path of the config. */
export function asTyped(config: Config, value: number | boolean, path: Path): string {
  return config.spellingAt(path.slice(1)) ?? String(value);
}
