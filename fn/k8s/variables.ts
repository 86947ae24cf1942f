// References from one environment variable to another.

import type { Json } from "../core/json.ts";
import { asText, child } from "../core/json.ts";

/** `$$` is an escaped dollar sign. */
const REFERENCE = /\$\$|\$\(([^)]+)\)/g;

/** The names that a variable refers to as `$(NAME)`. */
export function referencesOf(variable: Json): string[] {
  return [...(asText(child(variable, "value")) ?? "").matchAll(REFERENCE)].flatMap(([, name]) => name ?? []);
}
