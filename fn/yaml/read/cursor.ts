// The parser's place in a text. Beside the line feed, Go ends a line at a carriage return, U+0085, U+2028 and U+2029.
import type { Origin } from "../../core/result.ts";
import { syntaxFailure } from "./syntax-error.ts";

/** The characters that end a line, and all that are blank, for use inside the brackets of a pattern. */
export const BREAKS = String.raw`\n\r\x85\u2028\u2029`;
export const BLANKS = String.raw` \t${BREAKS}`;

/** Blanks and comments up to their last line break. Go asks for no space before a comment that follows a token. */
const BLANK_LINES = new RegExp(`(?:[${BLANKS}]*#[^${BREAKS}]*(?=[${BREAKS}]))*(?:[${BLANKS}]*[${BREAKS}])?`, "y");
const SPACES = / */y;
const TABS_AND_COMMENT = new RegExp(`[ \\t]*(?:#[^${BREAKS}]*)?`, "y");
const MARKER = new RegExp(String.raw`(?:---|\.\.\.)(?![^${BLANKS}])`, "y");

/** Where a match at `offset` ends, for a sticky pattern that may match nothing. */
export function endOf(pattern: RegExp, text: string, offset: number): number {
  pattern.lastIndex = offset;
  pattern.test(text);
  return pattern.lastIndex;
}

export class Cursor {
  readonly text: string;
  readonly origin: Origin;
  /** The next character that is neither blank nor in a comment. */
  at = 0;
  /** Its column, as far as spaces lead there. The end of the document is left of every column, at -1. */
  column = 0;
  startsLine = true;
  followsTab = false;
  #lineStart = 0;

  constructor(text: string, origin: Origin) {
    this.text = text;
    this.origin = origin;
  }

  /** Goes to the first token at or after `offset`. */
  moveTo(offset: number, isLineStart = false): void {
    const { text } = this;
    const lastLine = endOf(BLANK_LINES, text, offset);
    this.startsLine = isLineStart || lastLine > offset;
    if (this.startsLine) this.#lineStart = lastLine;
    const indented = endOf(SPACES, text, lastLine);
    this.followsTab = text[indented] === "\t";
    this.at = this.followsTab || text[indented] === "#" ? endOf(TABS_AND_COMMENT, text, indented) : indented;
    const isOver = this.at === text.length || (this.at === this.#lineStart && this.sees(MARKER));
    this.column = isOver ? -1 : indented - this.#lineStart;
  }

  sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.text);
  }

  /** Passes a token and gives its end, if it is next. */
  take(pattern: RegExp): number | undefined {
    if (!this.sees(pattern)) return undefined;
    const end = pattern.lastIndex;
    this.moveTo(end);
    return end;
  }

  /** Throws the Failure for a syntax error. */
  refuse(reason: string, offset = this.at): never {
    throw syntaxFailure(reason, this.text, offset, this.origin);
  }
}
