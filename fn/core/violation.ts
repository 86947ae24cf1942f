// A broken rule, as data. It becomes a sentence only when it is reported.

import type { Json, Path } from "./json.ts";

export interface Violation {
  readonly path: Path;
  /** Constant text, with `{}` for each parameter, and a word such as `{field}` for what the path leads to. */
  readonly rule: string;
  readonly params: readonly (Json | undefined)[];
}

export function formatViolation({ rule, params }: Violation, names: Readonly<Record<string, string>> = {}): string {
  const rest = [...params];
  return rule.replace(/\{(\w*)\}/g, (_, word: string) => String(word ? names[word] : rest.shift()));
}
