// Scalars as Go's YAML readers see them. kubectl and kustomize follow neither YAML 1.1 nor 1.2 exactly.
import type { Scalar } from "../core/json.ts";
import { unicodeEscape } from "../core/printable.ts";

const NULL = /^(?:|~|null|Null|NULL)$/;
const TRUE = /^(?:y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(?:n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const PREFIXED_INTEGER = /^(?:0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+)$/;
const DECIMAL = /^(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;

/** What kubectl makes of unquoted text: `on` is true, `0644` is 420, and dates and `1:30` are strings. */
export function resolvePlain(text: string): Scalar {
  if (/^[-+.\d]/.test(text)) return resolveNumber(text) ?? text;
  if (text.length > 5) return text;
  if (NULL.test(text)) return null;
  if (TRUE.test(text)) return true;
  return FALSE.test(text) ? false : text;
}

function resolveNumber(text: string): number | undefined {
  if (text.startsWith("._")) return undefined;
  // Go takes a sign after `0b` too.
  const digits = text.replaceAll("_", "").replace(/^[-+]|(?<=^0b)[-+]/, "");
  const sign = /^(?:0b)?-/.test(text) ? -1 : 1;
  const integer = digits.replace(/^0(?=[0-7]+$)/, "0o");
  if (PREFIXED_INTEGER.test(integer) && BigInt(integer) < 2n ** 64n) return sign * Number(integer);
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? sign * Number(digits) : undefined;
}

/** Whatever some reader takes for a number, date, time, boolean, null or merge key. */
const TYPED = /^(?:[-+.\d][-+.,:_ \da-fxotz]*|[-+]?\.(?:inf|nan)|e[-+]?\d+|y|n|yes|no|on|off|true|false|null|~|=|<<)$/i;
/** Characters that Go rejects or alters unless they are escaped. */
const NEEDS_ESCAPE = /[^\t\n\x20-\x7e\xa1-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd\u{10000}-\u{10ffff}]/u;
const SYNTAX = /^[\s,[\]{}#&*!|>'"%@`?:]|^-\s|^(?:---|\.\.\.)|[\t\n]|:\s|\s#|[\s:]$/;

/** Whether the text reads back as the same string everywhere with no quotes. */
export function canBePlain(text: string, inFlow: boolean): boolean {
  if (text === "" || TYPED.test(text) || SYNTAX.test(text) || NEEDS_ESCAPE.test(text)) return false;
  return !inFlow || !/[,[\]{}?]/.test(text);
}

export function canBeSingleQuoted(text: string): boolean {
  return !/[\t\n]/.test(text) && !NEEDS_ESCAPE.test(text);
}

/** Whether `|` or `|-` can hold the text with no indentation indicator and no blanks at risk. */
export function canBeLiteral(text: string): boolean {
  return /^\S/.test(text) && text.includes("\n") && !/[ \t]\n|[ \t]$|\n\n$/.test(text) && !NEEDS_ESCAPE.test(text);
}

/** A double-quoted scalar that is valid JSON too. */
export function doubleQuoted(text: string): string {
  return JSON.stringify(text).replace(/[\x7f-\xa0\u2028\u2029\ufeff\ufffe\uffff]/g, unicodeEscape);
}
