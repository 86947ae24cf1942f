// Text from a manifest may hold anything. In a report it must not start a line, move the cursor or reorder the text.

/** Control characters other than the tab, line separators, and the marks that change the direction of text. */
const UNPRINTABLE = /(?!\t)[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** The text as one line that is safe for a terminal, with every other character as it was. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => (character === "\n" ? "\\n" : unicodeEscape(character)));
}

/** A report as indented JSON. It also escapes the unprintable characters that JSON would let through. */
export function printableJson(value: unknown): string {
  const text = JSON.stringify(value, null, 2);
  return `${text.replace(UNPRINTABLE, (character) => (character === "\n" ? character : unicodeEscape(character)))}\n`;
}

/** A word of a command that is shown, so that a shell reads it back as it is. */
export function shellWord(word: string): string {
  return /^[\w./=:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
