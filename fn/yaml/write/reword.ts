import { getIn } from "../../core/json.ts";
import { type TextEdit, withEdits } from "../../core/text-edits.ts";
import { tryParseTree } from "../read/parse.ts";

const BETWEEN_WORDS = /([^\w.:/@+-]+)/;

/**
 * The source of a scalar with only its changed words swapped, so that folding, escapes and quotes stay.
 * `column` is that of the scalar's key or dash. Undefined if the result would not read back as `after`.
 */
export function reword(source: string, before: string, after: string, column: number): string | undefined {
  const [oldParts, newParts] = [before.split(BETWEEN_WORDS), after.split(BETWEEN_WORDS)];
  if (oldParts.length !== newParts.length) return undefined;
  const edits: TextEdit[] = [];
  let searched = /^[|>]/.test(source) ? source.indexOf("\n") : 0;
  for (const [index, word] of oldParts.entries()) {
    const isWord = index % 2 === 0 && word !== "";
    const at = isWord ? source.indexOf(word, searched) : searched;
    if (at === -1 || (!isWord && word !== newParts[index])) return undefined;
    if (!isWord) continue;
    searched = at + word.length;
    if (word !== newParts[index]) edits.push({ start: at, end: searched, text: newParts[index] });
  }
  const result = withEdits(source, edits);
  const reread = tryParseTree(`${" ".repeat(column)}k: ${result}\n`);
  return getIn(reread?.root.value, ["k"]) === after ? result : undefined;
}
