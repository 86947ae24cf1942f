// Fits a value that an entry is about to write to the type of its place, and reports violations.

import { type Json, type Path, setIn } from "../core/json.ts";
import { formOf, holdsText, type Type } from "../k8s/types/index.ts";
import { isSchema } from "../k8s/types/schema-type.ts";
import { rewriteTyped, type TypedValue } from "../k8s/types/walk.ts";
import type { Resource } from "../kio/resource.ts";
import type { Config } from "../spec/config.ts";
import { distinct } from "../validation/introduced.ts";
import { formatViolation, type Violation } from "../validation/violation.ts";
import type { Context } from "./context.ts";

/** Reports each violation once, at its own line of the config. False if the value must not be written. */
export function reportViolations(context: Context, violations: readonly Violation[], cause: Path): boolean {
  for (const violation of distinct(violations)) reportViolation(context, violation, [...cause, ...violation.path]);
  return violations.every(({ problem }) => problem !== "wrong-type");
}

/** The value less its misspelt fields, which are left out as any unknown field of a config is. */
export function withoutMisspelt(value: Json, violations: readonly Violation[]): Json {
  const misspelt = violations.filter(({ problem }) => problem === "misspelt");
  return misspelt.reduce((result, { path }) => setIn(result, path, undefined) ?? null, value);
}

/** `resource` is the one in which the violation's path starts, if it does in one. */
export function reportViolation(
  context: Context,
  violation: Violation,
  cause: Path | undefined,
  resource?: Resource,
  mayFail = true,
): void {
  const isError = mayFail && (violation.problem !== "misspelt" || context.config.strict);
  const { code, path, level = isError ? "error" : "stop" } = violation;
  context.report(level, code, formatViolation(violation, resource), cause, resource && { resource, path });
}

/**
 * The value that stands at `cause` in the spec, as its type at `place` wants it. A number becomes text where a CRD takes
 * only text. Any type overrules the guess, from a name such as `args` or `labels`, that a field holds text.
 */
export function fitToType(config: Config, root: Json, rootType: Type | undefined, cause: Path, place: Path = []): Json {
  return withTextWhere(config, root, rootType, cause, ({ value, type, path }) => {
    const form = formOf(type);
    if (type === "any" || /^(?:integer|number|boolean)$/.test(form)) return false;
    const wantsText = form === "string" || (form === "int-or-string" && !Number.isInteger(value));
    return holdsText([...place, ...path]) || (typeof value === "number" && wantsText && isSchema(type));
  });
}

/** The value that stands at `cause` in the spec, with some of its numbers and booleans as the text that was typed. */
export function withTextWhere(
  config: Config,
  root: Json,
  type: Type | undefined,
  cause: Path,
  wantsText: (scalar: TypedValue) => boolean,
): Json {
  return rewriteTyped(root, type, (typed) => {
    const { value, path } = typed;
    const isUnquoted = typeof value === "number" || typeof value === "boolean";
    return isUnquoted && wantsText(typed) ? (config.spellingAt([...cause, ...path]) ?? String(value)) : value;
  });
}
