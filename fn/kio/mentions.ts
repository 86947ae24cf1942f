// Text tests that spare a parse. Each is false only if nothing can match, however it is spelt.
import { blockTextOf, type Json } from "./json.ts";

export function textMayMention(text: string, pattern: RegExp | string): boolean {
  if (text.includes("\\") && /\\[u/\n]/.test(text)) return true;
  return typeof pattern === "string" ? text.includes(pattern) : pattern.test(text);
}

export function valueMayMention(value: Json, pattern: RegExp | string): boolean {
  const text = blockTextOf(value);
  return text === undefined || textMayMention(text, pattern);
}
