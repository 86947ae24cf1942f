import { isJsonText } from "../read/parse.ts";
import { doubleQuoted } from "../scalars.ts";

/** A backslash pair, the two escapes of one character past U+FFFF, or a character that Go alters in YAML. */
const SPECIAL = /\\ud[89ab]..\\ud[c-f]..|\\.|[\x7f-\x9f\u2028\u2029\ufffe\uffff]/gi;

/**
 * A document that may stand among others. Go reads JSON there as YAML, which lacks `\/` and escapes of half a
 * character, and refuses a tab around the value. Those are written another way. Any other text comes back as it is.
 */
export function portableJson(text: string): string {
  if (!isJsonText(text)) return text;
  const value = text.trim();
  const [before = "", after = ""] = text.split(value).map((space) => space.replaceAll("\t", " "));
  return (before + value + after).replace(SPECIAL, (found) =>
    found.length === 2 && found !== "\\/" ? found : doubleQuoted(JSON.parse(`"${found}"`)).slice(1, -1),
  );
}
