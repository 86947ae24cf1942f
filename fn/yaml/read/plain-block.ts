// Proves that a document is well-formed without parsing it, which makes a run four to nine times faster.
//
// It knows only "plain block YAML": what Kubernetes' own tools print, with no anchors, tags or nested flow style.
// For all other text the answer is no, and the parser decides. The patterns below each check a run of lines at once,
// and the loop at the end checks that each run is indented to fit the runs above it.
import { MAX_DEPTH } from "../../core/limits.ts";

const { raw } = String;

/** Line breaks and marks on which YAML readers disagree. */
const UNSAFE_CHARACTERS = ["\r", "\x85", "\u2028", "\u2029", "\ufeff"];
/** The levels by which a run may go below its first key. */
const RUN_DEPTH = 32;
/** The pairs in one run, which bounds the stack of the pattern engine. */
const RUN_LENGTH = 1000;

/** The rest of a line that holds only spaces or a comment, such as `  # note`. */
export const LINE_END = raw` *(?:(?<= )#.*)?\n`;
/** All the blank lines and comments that follow. */
export const GAP = raw`(?: *(?:#.*)?\n)*(?! *[#\n])`;

/** A key with its colon, such as `name:`, `app.io/x:`, `a b:`, `a-*:` or `"a b":`. Go refuses a much longer key. */
export const KEY = raw`(?:[\w$][\w./$* -]{0,511}(?<! )|"[^"\\\n]{1,512}"|'[^'\n]{1,512}'):`;
/** Unquoted text up to a comment or the end of its line. It takes `http://a#b c`, and refuses `a: b`. */
const WORDS = raw`[^\n\t:#]*(?:(?::(?=\S)|(?<! )#)[^\n\t:#]*)*(?=[#\n])`;
/** Such text that starts with no indicator. It takes `-x` and `web`, and refuses `- x`, `*a` and `{a}`. */
const PLAIN = raw`(?=[^\s,[\]{}#&*!|>'"%@\x60?:-]|-\S)${WORDS}`;
/** A quoted string on one line with no escape, such as `"a b"` or `'a'`. */
const QUOTED = raw`"[^"\\\n]*"|'[^'\n]*'`;
const FLOW_ITEM = raw`(?:[\w/][\w./-]*|${QUOTED})`;
const FLOW_PAIR = `${FLOW_ITEM}: ${FLOW_ITEM}`;
/** A flat list or map on one line, such as `[get, "*"]` or `{app: web}`. */
const FLOW = raw`\[ *(?:${FLOW_ITEM}(?:, *${FLOW_ITEM})* *)?\]|\{ *(?:${FLOW_PAIR}(?:, *${FLOW_PAIR})* *)?\}`;
/**
 * What stands before a line's key. In `  -  name:`, `first` is the two spaces before the dash, `dash` is the two after
 * it, and `pad` is one space that stands for the dash itself when later lines are lined up with the key.
 */
const LINE_START = "(?<first> *)(?:-(?<dash>(?<pad> ) *))?";

/**
 * The pattern of a value that starts on the line of its key or dash, with all its lines: `web`, `"a\n"`, `[a]`, or `|`
 * with its block. `margin` is a pattern for the indentation of that key or dash.
 */
function value(margin: string): string {
  const lineBreak = raw`\n(?=${margin} |\n)`;
  const plain = raw`${PLAIN}(?:\n(?: *\n)*${margin} +(?=[^\s#])${WORDS})*`;
  const double = raw`"[^"\\\n]*(?:(?:\\["\\/ntr ]|\\u[\da-fA-F]{4}|\\?${lineBreak})[^"\\\n]*)*"`;
  const single = raw`'[^'\n]*(?:(?:''|${lineBreak})[^'\n]*)*'`;
  const blockLines = raw`(?=(?<inner>${margin} +)\S)(?:\k<inner>.*\n|(?!\k<inner>) *\n)+(?!\k<inner>| *\n)`;
  const block = raw`[|>][+-]?${LINE_END}\n*${blockLines}`;
  return `(?:(?:${plain}|${double}|${single}|${FLOW})${LINE_END}|${block})${GAP}(?!${margin} )`;
}

/**
 * The pattern of consecutive pairs that nest two columns at a time, so that every second column up to the last pair
 * holds an open map. If the first pair follows a dash, the further items of that list belong to the run too:
 *
 *     - name: a
 *       limits:
 *         cpu: 1
 *     - name: b
 */
function runOfPairs(): string {
  const margin = raw`\k<first>\k<dash>\k<pad>\k<deeper>`;
  const lead = raw`\k<first>(?:-\k<dash>(?<= )|\k<dash>\k<pad>(?<deeper>(?:  ){0,${RUN_DEPTH}}))`;
  const scalarItem = raw`${margin}\k<list>- (?:${PLAIN}|${QUOTED})\n`;
  const scalarList = raw`\n(?=${margin}(?<list> *)- )(?:${scalarItem})+${GAP}(?!${margin}[ -])`;
  const open = `(?<open>${LINE_END})${GAP}(?!${margin} {3})`;
  return `(?=${LINE_START})(?:${lead}${KEY}(?: +${value(margin)}|${scalarList}|${open})){1,${RUN_LENGTH}}`;
}

const LEADING_GAP = new RegExp(GAP, "y");
const PAIRS = new RegExp(runOfPairs(), "y");
/** A key whose value starts further right than a run allows, as in a file that indents by four. */
const OPEN_KEY = new RegExp(`${LINE_START}${KEY}(?<open>${LINE_END})${GAP}`, "y");
/** A list item that has no key on the line of its dash, such as `- get` or a dash alone. */
const ITEM = new RegExp(`(?<first> *)-(?: +${value(raw`\k<first>`)}|(?<open>${LINE_END})${GAP})`, "y");

export function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

/** True only for well-formed YAML with no anchors. The text ends in a line feed. */
export function isPlainBlock(text: string): boolean {
  try {
    return !UNSAFE_CHARACTERS.some((character) => text.includes(character)) && nestsWell(text);
  } catch (error) {
    // A scalar of many megabytes can exhaust the stack of the pattern engine.
    if (error instanceof RangeError) return false;
    throw error;
  }
}

function nestsWell(text: string): boolean {
  /**
   * The nesting level of each collection that is still open. A list may stand in the same column as its key and yet
   * lie inside it, so a map in column 2 has the level 3, and a list in column 2 has the level 4.
   */
  const levels: number[] = [];
  /** Whether the last key or dash still waits for its value. */
  let isOpen = true;

  /** Starts an entry at a level, if the lines above allow one there. */
  function enter(level: number): boolean {
    if (isOpen && level > (levels[levels.length - 1] ?? -2)) levels.push(level);
    while ((levels[levels.length - 1] ?? level) > level) levels.pop();
    isOpen = true;
    return levels[levels.length - 1] === level && levels.length + RUN_DEPTH + 2 < MAX_DEPTH;
  }

  for (let at = matchAt(LEADING_GAP, text, 0)?.[0].length ?? 0; at < text.length; ) {
    const pairs = matchAt(PAIRS, text, at) ?? matchAt(OPEN_KEY, text, at);
    const lines = pairs ?? matchAt(ITEM, text, at);
    if (!lines?.groups) return false;
    const { first = "", dash, deeper = "", open } = lines.groups;
    const column = first.length + (dash ? dash.length + 1 : 0);
    if ((dash || !pairs) && !enter(2 * first.length)) return false;
    if (pairs && !enter(2 * column - 1)) return false;
    for (let inner = column + 2; inner <= column + deeper.length; inner += 2) levels.push(2 * inner - 1);
    isOpen = open !== undefined;
    at += lines[0].length;
  }
  return true;
}
