// Reports what is wrong with a value that an entry is about to write at a place that has a Kubernetes type.
import type { Json, Path } from "../core/json.ts";
import { setIn } from "../core/json.ts";
import type { TypeViolation } from "../k8s/check-types.ts";
import type { Context } from "./context.ts";

/** Reports each violation once, at its own line of the config. False if the value must not be written. */
export function reportViolations(context: Context, violations: readonly TypeViolation[], cause: Path): boolean {
  const distinct = new Map(violations.map((one) => [JSON.stringify([one.path, one.message]), one]));
  for (const { path, problem, message } of distinct.values()) {
    const isError = problem === "wrong-type" || (problem === "misspelt" && context.config.strict);
    const code = problem === "wrong-type" ? "invalid-config" : "unknown-field";
    context.report(isError ? "error" : "warning", code, message, [...cause, ...path]);
  }
  return violations.every(({ problem }) => problem !== "wrong-type");
}

/** The value less its misspelt fields, which are left out as any unknown field of a config is. */
export function withoutMisspelt(value: Json, violations: readonly TypeViolation[]): Json {
  const misspelt = violations.filter(({ problem }) => problem === "misspelt");
  return misspelt.reduce((result, { path }) => setIn(result, path, undefined) ?? null, value);
}
