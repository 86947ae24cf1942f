// Variables in text: references from one environment variable to another, and placeholders.

import { asText, child, type Json } from "../core/json.ts";

/** `$$` is an escaped dollar sign. */
const REFERENCE = /\$\$|\$\(([^)]+)\)/g;

/** The names that a variable refers to as `$(NAME)`. */
export function referencesOf(variable: Json): string[] {
  return [...(asText(child(variable, "value")) ?? "").matchAll(REFERENCE)].flatMap(([, name]) => name ?? []);
}

/** `$ZONE`, `${ZONE}` or `$(ZONE)`, which a later tool fills in, as Flux and envsubst do. */
const PLACEHOLDER = /\$\w+|\$\{[^}]*\}|\$\([^)]*\)/g;

export function holdsPlaceholder(value: Json | undefined): boolean {
  return typeof value === "string" && value.search(PLACEHOLDER) !== -1;
}

export function fillPlaceholders(text: string, filling: string): string {
  return text.replace(PLACEHOLDER, filling);
}
