// A cheap text test that spares most documents a parse. It knows only plain block YAML, and gives up on all else.
import { MAX_DEPTH } from "./limits.ts";
import { resolvePlain } from "./scalars.ts";

export interface Outline {
  /** Each top-level key, and where its line starts. */
  readonly sections: ReadonlyMap<string, number>;
  /** Those of the identity fields that the document has. */
  readonly identity: ReadonlyMap<string, string>;
  /** The column of the top-level keys. */
  readonly column: number;
}

/** The fields that an outline reads: the first two at the top, the others under `metadata`. */
const IDENTITY = /^(?:apiVersion|kind)$/;
const METADATA_IDENTITY = /^(?:name|namespace|generateName)$/;

/** Indentation, a dash, a key, and the first character of the value. */
const LINE = /( *)(- +)?(?:([\w$][\w./$-]{0,511}|"[\w./$-]{1,512}"):(?: +|(?=\n)))?(?=([\s\S]))/y;
const COMMON_LINE = / *(?:[\w$][\w./$-]{0,511}:(?: (?:\w[^\n\t:#]*|"[^"\\\n]*"|'[^'\n]*'))?|- \w[^\n\t:#]*)\n/y;
const MARGIN = / */y;
const END = String.raw`(?: +#[^\n]*| *)\n`;
const WORDS = String.raw`(?:[^\s:]|:(?=\S)| +(?=[^\s#]))*`;
const DOUBLE = String.raw`"[^"\\]*(?:\\(?:["\\/ntr \n]|u[\da-fA-F]{4})[^"\\]*)*"`;
const SINGLE = "'[^']*(?:''[^']*)*'";
const FLOW_ITEM = String.raw`(?:[\w/][\w./-]*|"[^"\\\n]*"|'[^'\n]*')`;
const FLOW_PAIR = `${FLOW_ITEM}: ${FLOW_ITEM}`;
const PLAIN = new RegExp(String.raw`((?:[^\s,[\]{}#&*!|>'"%@\x60?:-]|-(?=\S))${WORDS})${END}`, "y");
const CONTINUATION = new RegExp(`${WORDS} *\n`, "y");
const QUOTED = new RegExp(`(${DOUBLE}|${SINGLE})${END}`, "y");
const FLOW = new RegExp(
  String.raw`(?:\[ *(?:${FLOW_ITEM}(?:, *${FLOW_ITEM})* *)?\]|\{ *(?:${FLOW_PAIR}(?:, *${FLOW_PAIR})* *)?\})${END}`,
  "y",
);
const BLOCK_HEADER = new RegExp(String.raw`[|>][+-]?${END}\n*(?=( +)\S)`, "y");
/** Past this, the patterns above could exhaust the stack of the regular expression engine. */
const MAX_PLAIN_LINE = 1 << 16;

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

/** The outline of a document that is certainly a well-formed map with no anchors; otherwise undefined. */
export function outline(document: string): Outline | undefined {
  const scan = new Scan(document.endsWith("\n") ? document : `${document}\n`);
  return !/[\r\x85\u2028\u2029\ufeff]/.test(document) && scan.run() ? scan : undefined;
}

class Scan implements Outline {
  readonly sections = new Map<string, number>();
  readonly identity = new Map<string, string>();
  readonly #text: string;
  /** The open collections: twice the column, less one for a map, so that a list may share its key's column. */
  readonly #levels: number[] = [];
  #at = 0;
  /** Whether the last key or dash still waits for its value. */
  #isOpen = true;
  #section = "";

  constructor(text: string) {
    this.#text = text;
  }

  get column(): number {
    return Math.ceil((this.#levels[0] ?? 0) / 2);
  }

  run(): boolean {
    const text = this.#text;
    let mayContinue = false;
    while (this.#at < text.length) {
      const last = this.#stepOverCommonLines();
      if (last) mayContinue = last === "plain";
      const lineStart = this.#at;
      if (lineStart === text.length) break;
      const lineEnd = text.indexOf("\n", lineStart);
      const line = matchAt(LINE, text, lineStart);
      if (!line || lineEnd - lineStart > MAX_PLAIN_LINE) return false;
      const { 0: head, 1: spaces = "", 2: dash, 3: key, 4: first } = line;
      this.#at += head.length;
      if (!dash && !key && (first === "\n" || first === "#")) {
        mayContinue &&= first === "\n";
        this.#at = lineEnd + 1;
      } else if (mayContinue && spaces.length > this.#column()) {
        if (!matchAt(CONTINUATION, text, lineStart + spaces.length)) return false;
        this.#at = lineEnd + 1;
      } else {
        if (!dash && !key) return false;
        if (dash && !this.#enter(2 * spaces.length)) return false;
        if (key && !this.#enter(2 * (spaces.length + (dash?.length ?? 0)) - 1)) return false;
        const form = this.#value(first ?? "", lineEnd);
        if (!form || !this.#note(key, form, lineStart, lineStart + head.length)) return false;
        mayContinue = form === "plain" && !(key && this.#isIdentity(key));
      }
    }
    return this.sections.size > 0;
  }

  /**
   * Most lines are `key:`, `key: words` or `- words`, deep inside. This takes a run of them in one tight loop, and
   * gives the form of the last; undefined if it took none.
   */
  #stepOverCommonLines(): "closed" | "plain" | undefined {
    const text = this.#text;
    const levels = this.#levels;
    let at = this.#at;
    let isOpen = this.#isOpen;
    let depth = levels.length;
    COMMON_LINE.lastIndex = at;
    while (depth >= 2 && COMMON_LINE.test(text)) {
      MARGIN.lastIndex = at;
      MARGIN.test(text);
      const level = 2 * (MARGIN.lastIndex - at) - (text[MARGIN.lastIndex] === "-" ? 0 : 1);
      const parents = isOpen && level > (levels[depth - 1] ?? 0) ? depth : levels.lastIndexOf(level, depth - 1);
      if (parents < 2 || parents + 1 >= MAX_DEPTH) break;
      levels[parents] = level;
      depth = parents + 1;
      at = COMMON_LINE.lastIndex;
      isOpen = text[at - 2] === ":";
    }
    if (at === this.#at) return undefined;
    this.#at = at;
    this.#isOpen = isOpen;
    levels.length = depth;
    return isOpen || text[at - 2] === '"' || text[at - 2] === "'" ? "closed" : "plain";
  }

  /** The column of the innermost key or dash. */
  #column(): number {
    return Math.ceil((this.#levels.at(-1) ?? 0) / 2);
  }

  /** Starts an entry at a level, if the lines above allow one there. */
  #enter(level: number): boolean {
    const levels = this.#levels;
    const top = levels[levels.length - 1];
    if (this.#isOpen && (top === undefined || level > top)) return levels.push(level) < MAX_DEPTH;
    while ((levels[levels.length - 1] ?? level) > level) levels.pop();
    this.#isOpen = true;
    return levels[levels.length - 1] === level;
  }

  /** Steps over a value. A plain one that a comment ends counts as closed. */
  #value(first: string, lineEnd: number): "empty" | "plain" | "closed" | undefined {
    const text = this.#text;
    this.#isOpen = first === "\n" || first === "#";
    if (this.#isOpen) {
      this.#at = lineEnd + 1;
      return "empty";
    }
    if (first === "|" || first === ">") return this.#skipBlock() ? "closed" : undefined;
    const pattern = first === '"' || first === "'" ? QUOTED : first === "[" || first === "{" ? FLOW : PLAIN;
    const { 0: whole, 1: value = "" } = matchAt(pattern, text, this.#at) ?? [];
    if (!whole) return undefined;
    this.#at += whole.length;
    if (this.#at > lineEnd + 1 && new RegExp(`\n(?! {${this.#column() + 1}}|\n)`).test(value)) return undefined;
    return pattern === PLAIN && !whole.includes("#", value.length) ? "plain" : "closed";
  }

  #skipBlock(): boolean {
    const text = this.#text;
    const [header, margin = ""] = matchAt(BLOCK_HEADER, text, this.#at) ?? [];
    if (!header || margin.length <= this.#column()) return false;
    this.#at += header.length;
    while (text.startsWith(margin, this.#at) || matchAt(BLANK, text, this.#at)) {
      this.#at = text.indexOf("\n", this.#at) + 1;
    }
    return true;
  }

  #isIdentity(key: string): boolean {
    const depth = this.#levels.length;
    return depth === 1
      ? IDENTITY.test(key)
      : depth === 2 && this.#section === "metadata" && METADATA_IDENTITY.test(key);
  }

  /** Records a section or an identity field. False if either is written in a way that needs the parser. */
  #note(key: string | undefined, form: string, lineStart: number, valueStart: number): boolean {
    const levels = this.#levels;
    if (levels.length > 2) return true;
    if ((levels[0] ?? 0) % 2 === 0 || key?.startsWith('"')) return false;
    if (!key) return true;
    if (levels.length === 1) {
      if (this.sections.has(key) || (key === "metadata" && form !== "empty")) return false;
      this.sections.set(key, lineStart);
      this.#section = key;
    }
    if (!this.#isIdentity(key)) return true;
    const [, quote, name] = matchAt(NAME, this.#text, valueStart) ?? [];
    if (name === undefined || this.identity.has(key) || (!quote && resolvePlain(name) !== name)) return false;
    this.identity.set(key, name);
    return true;
  }
}

const BLANK = / *\n/y;
const NAME = new RegExp(String.raw`(["']?)(\w[\w./:-]*)\1${END}`, "y");
