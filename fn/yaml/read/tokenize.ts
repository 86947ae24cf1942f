// Cuts text into tokens where Go's reader does, and has the parser of the `yaml` package nest them. That package's own
// lexer follows YAML 1.2, and so refuses or misreads text that kubectl takes: Go asks for no indentation inside quotes
// and brackets, for no space before most comments, and reads `{a:}` as the key `a:`.
import { CST, Parser } from "yaml";
import { MAX_DEPTH } from "../../core/limits.ts";
import type { Origin } from "../../core/result.ts";
import type { ScalarNode, Span } from "../tree.ts";
import { matchAt } from "./plain-block.ts";
import { BREAKS, type Refuse, scanBlock, scanQuoted } from "./scan-scalar.ts";
import { failureAt, syntaxFailure, TOO_DEEP, UNCLOSED } from "./syntax-error.ts";

export interface Tokens {
  readonly tokens: CST.Token[];
  /** The quoted and block scalars by their offset. Among the tokens, an empty string stands in for each. */
  readonly scalars: ReadonlyMap<number, ScalarNode>;
  /** The offset of each token that is not blank, in order. */
  readonly starts: readonly number[];
}

/** The part of a text to read, less its folds. */
export interface Part extends Span {
  readonly folds?: readonly Span[];
  readonly isJson?: boolean;
}

const { raw } = String;
const BLANK = raw` \t${BREAKS}`;
const sticky = (pattern: string) => new RegExp(pattern, "y");

const LINE_BREAK = sticky(raw`\r\n|[${BREAKS}]`);
const SPACE = / +|[ \t]+/y;
const REST_OF_LINE = sticky(`[^${BREAKS}]*`);
const MARKER = sticky(raw`(?:---|\.\.\.)(?![^${BLANK}])`);
const INDICATOR = sticky(`[-?:](?![^${BLANK}])`);
const FLOW_COLON = /:[[{]/y;
/** An anchor or alias, such as `*a` in `*a: 1`, or a tag. Names that Go refuses end where YAML 1.2 ends them. */
const PROPERTY = sticky(raw`[&*][\w-]+(?=:)|!<[^>${BLANK}]*>|[&*!][^${BLANK},[\]{}]*`);
/** What ends a line of unquoted text: a colon before a blank, a comment, or the line's end. */
const PLAIN_STOP = new RegExp(raw`:(?![^${BLANK}])|[ \t]#|[${BREAKS}]|$`, "g");
const FLOW_PLAIN_STOP = new RegExp(raw`:(?![^${BLANK}[{])|[ \t]#|[,[\]{}${BREAKS}]|$`, "g");
const BLANKS = sticky(`[${BLANK}]*`);
/** The indentation at the end of a run of blanks. */
const LAST_MARGIN = new RegExp(raw`[${BREAKS}]( *)(\t[ \t]*)?$`);
const ANY_BREAK = new RegExp(`[${BREAKS}]`);
/** What may follow the closing quote of a string of several lines. */
const AFTER_QUOTE = sticky(raw`[ \t]*(?:[#,:\]}${BREAKS}]|$)`);

/** Throws a Failure at a syntax error inside a token, and at deep nesting before that costs memory or stack. */
export function tokenize(text: string, origin: Origin, part: Part = { start: 0, end: text.length }): Tokens {
  return new Tokenizer(text, origin, part).run();
}

class Tokenizer {
  readonly #text: string;
  readonly #origin: Origin;
  readonly #part: Part;
  /** The part's own text, in which all private offsets count. */
  readonly #source: string;
  readonly #parser = new Parser();
  readonly #tokens: CST.Token[] = [];
  readonly #scalars = new Map<number, ScalarNode>();
  readonly #starts: number[] = [];
  /** The columns of the open block maps and lists, and the offsets of the open brackets. */
  readonly #columns: number[] = [];
  readonly #brackets: number[] = [];
  #at = 0;
  #lineStart = 0;
  /** Where the present run of blanks ends, so that it is scanned once however many lines it has. */
  #blanksEnd = 0;
  /** The column of the node that a colon would make a key. */
  #keyColumn: number | undefined;
  #isInDocument = false;
  /** Whether a quote or bracket has just closed. Inside brackets, a colon then needs no blank after it. */
  #followsClosing = false;

  constructor(text: string, origin: Origin, part: Part) {
    this.#text = text;
    this.#origin = origin;
    this.#part = part;
    this.#source = text.slice(part.start, part.end);
  }

  run(): Tokens {
    const { start, folds = [] } = this.#part;
    if (this.#source.startsWith("\ufeff")) this.#at = this.#lineStart = 1;
    for (let passed = 0; this.#at < this.#source.length; ) {
      const fold = folds[passed];
      if (fold && fold.start - start === this.#at) {
        this.#at = this.#lineStart = fold.end - start;
        passed++;
      } else if (!this.#blank()) this.#token();
    }
    if (this.#brackets[0] !== undefined) this.#refuse(UNCLOSED, this.#brackets[0]);
    for (const token of this.#parser.end()) this.#tokens.push(token);
    return { tokens: this.#tokens, scalars: this.#scalars, starts: this.#starts };
  }

  /** Passes spaces, a comment or a line break. The parser is not shown comments. */
  #blank(): boolean {
    const first = this.#source.charAt(this.#at);
    if (first === " " || first === "\t") this.#emit(this.#match(SPACE) ?? first);
    else if (first === "#") this.#at += this.#match(REST_OF_LINE)?.length ?? 1;
    else {
      const lineBreak = first === "\n" ? first : this.#match(LINE_BREAK);
      if (!lineBreak) return false;
      if (this.#at >= this.#blanksEnd) this.#blanksEnd = this.#at + (this.#match(BLANKS)?.length ?? 0);
      // A `|` may stand as far left as its key, where the parser would take it for the next key.
      const joinsLines = this.#keyColumn === undefined && /[|>]/.test(this.#source.charAt(this.#blanksEnd));
      this.#emit(joinsLines ? " " : "\n", lineBreak.length);
      this.#lineStart = this.#at;
      if (this.#brackets.length === 0) this.#keyColumn = undefined;
    }
    return true;
  }

  #token(): void {
    const first = this.#source.charAt(this.#at);
    const column = this.#at - this.#lineStart;
    this.#starts.push(this.#part.start + this.#at);
    if (column === 0 && this.#documentMark(first)) return;
    if (!this.#isInDocument) this.#emit(CST.DOCUMENT, 0);
    this.#isInDocument = true;
    const inFlow = this.#brackets.length > 0;
    const isIndicator =
      (inFlow && (first === "?" || (first === ":" && (this.#followsClosing || this.#match(FLOW_COLON))))) ||
      ("-?:".includes(first) && this.#match(INDICATOR));
    this.#followsClosing = "\"']}".includes(first);
    if (!inFlow) this.#trackColumns(column, isIndicator ? first : undefined);

    if (first === "[" || first === "{") this.#brackets.push(this.#at);
    else if (first === "]" || first === "}") this.#brackets.pop();
    if (isIndicator || "[]{}".includes(first) || (inFlow && first === ",")) this.#emit(first);
    else if ("&*!".includes(first)) this.#emit(this.#match(PROPERTY) ?? first);
    else if (first === '"' || first === "'") this.#quoted();
    else if (!inFlow && (first === "|" || first === ">"))
      this.#standIn(scanBlock(this.#source, this.#at, this.#parentColumn(), this.#refuse), true);
    else this.#plain(inFlow);
  }

  /** Passes a directive, `---` or `...`. */
  #documentMark(first: string): boolean {
    const mark = first === "%" && !this.#isInDocument ? this.#match(REST_OF_LINE) : this.#match(MARKER);
    if (!mark) return false;
    this.#emit(mark);
    this.#isInDocument = mark === "---";
    this.#columns.length = 0;
    return true;
  }

  /** A token closes the collections to its right, and a dash, question mark or colon may open one. */
  #trackColumns(column: number, indicator: string | undefined): void {
    if (this.#keyColumn === undefined) while (this.#parentColumn() > column) this.#columns.pop();
    const opened = indicator === ":" ? (this.#keyColumn ?? column) : column;
    if (indicator && opened > this.#parentColumn()) this.#columns.push(opened);
    this.#keyColumn = indicator ? undefined : (this.#keyColumn ?? column);
  }

  #parentColumn(): number {
    return this.#columns.at(-1) ?? -1;
  }

  #quoted(): void {
    const scalar = scanQuoted(this.#source, this.#at, this.#part.isJson ?? false, this.#refuse);
    const hasLines = !this.#part.isJson && ANY_BREAK.test(this.#source.slice(this.#at, scalar.end));
    // A quote that was left open runs on to the next one, which may be far below the line to fix.
    if (hasLines && !matchAt(AFTER_QUOTE, this.#source, scalar.end)) this.#refuse(UNCLOSED, this.#at);
    this.#standIn(scalar, hasLines);
  }

  /** The line break in the stand-in keeps a scalar of several lines from being a key. */
  #standIn(scalar: ScalarNode, hasLines: boolean): void {
    const [start, end] = [this.#part.start + scalar.start, this.#part.start + scalar.end];
    this.#scalars.set(start, this.#part.start === 0 ? scalar : { ...scalar, start, end });
    this.#emit(hasLines ? '"\n"' : '""', scalar.end - this.#at);
  }

  /** Unquoted text goes on over each line that is indented past its parent, and inside brackets over any line. */
  #plain(inFlow: boolean): void {
    const source = this.#source;
    const stops = inFlow ? FLOW_PLAIN_STOP : PLAIN_STOP;
    let end = this.#at + 1;
    for (let from = end; ; ) {
      const stop = matchAt(stops, source, from)?.index ?? source.length;
      let last = stop;
      while (last > from && (source[last - 1] === " " || source[last - 1] === "\t")) last--;
      if (last > from) end = last;
      if (source[stop] === ":") break;
      const blanks = matchAt(BLANKS, source, stop)?.[0] ?? "";
      const margin = LAST_MARGIN.exec(blanks);
      from = stop + blanks.length;
      if (!margin || source[from] === "#" || (!inFlow && (margin[1]?.length ?? 0) <= this.#parentColumn())) break;
      if (margin[0].length === 1 && matchAt(MARKER, source, from)) break;
    }
    this.#emit(CST.SCALAR, 0);
    this.#emit(source.slice(this.#at, end));
  }

  #match(pattern: RegExp): string | undefined {
    return matchAt(pattern, this.#source, this.#at)?.[0];
  }

  /** Hands the parser a lexeme for the next `length` characters. */
  #emit(lexeme: string, length = lexeme.length): void {
    const parser = this.#parser;
    parser.offset = this.#part.start + this.#at;
    for (const token of parser.next(lexeme)) this.#tokens.push(token);
    if (parser.stack.length > 2 * MAX_DEPTH) throw failureAt(TOO_DEEP, this.#text, parser.offset, this.#origin);
    this.#at += length;
  }

  readonly #refuse: Refuse = (reason, offset) => {
    throw syntaxFailure(reason, this.#text, this.#part.start + offset, this.#origin);
  };
}
