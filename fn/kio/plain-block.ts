// A cheap text test that spares most documents a parse. It knows only plain block YAML, and gives up on all else.
// The patterns check whole runs of lines; the loop checks only how one run hangs on those above it.
import { MAX_DEPTH } from "./limits.ts";

const { raw } = String;

/** Line breaks and marks on which YAML readers disagree. */
const UNSAFE_CHARACTERS = ["\r", "\x85", "\u2028", "\u2029", "\ufeff"];
/** The levels by which a run may go below its first key. */
const RUN_DEPTH = 32;
/** The pairs in one run, which bounds the stack of the pattern engine. */
const RUN_LENGTH = 1000;

/** The rest of a line that holds nothing more. */
export const LINE_END = raw` *(?:(?<= )#.*)?\n`;
/** All the blank lines and comments that follow. */
export const GAP = raw`(?: *(?:#.*)?\n)*(?! *[#\n])`;

/** Go refuses a much longer key. */
export const KEY = raw`(?:[\w$][\w./$-]{0,511}|"[^"\\\n]{1,512}"|'[^'\n]{1,512}'):`;
/** Unquoted text up to the end of its line or to a comment, with the spaces before that. */
const WORDS = raw`[^\n\t:#]*(?:(?::(?=\S)|(?<! )#)[^\n\t:#]*)*(?=[#\n])`;
const PLAIN = raw`(?=[^\s,[\]{}#&*!|>'"%@\x60?:-]|-\S)${WORDS}`;
const QUOTED = raw`"[^"\\\n]*"|'[^'\n]*'`;
const FLOW_ITEM = raw`(?:[\w/][\w./-]*|${QUOTED})`;
const FLOW_PAIR = `${FLOW_ITEM}: ${FLOW_ITEM}`;
const FLOW = raw`\[ *(?:${FLOW_ITEM}(?:, *${FLOW_ITEM})* *)?\]|\{ *(?:${FLOW_PAIR}(?:, *${FLOW_PAIR})* *)?\}`;
/** A line's indentation, and the spaces after its dash if it has one. `pad` is one space to stand for that dash. */
const LINE_START = "(?<first> *)(?:-(?<dash>(?<pad> ) *))?";

/** A value that starts on the line of its key or dash, with all its lines. `margin` matches the column of that. */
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
 * Pairs that nest two columns at a time, so that every second column up to the last pair holds an open map. If the
 * first pair follows a dash, the further items of that list belong to the run too.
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
/** A key whose value starts further right than a run allows. */
const OPEN_KEY = new RegExp(`${LINE_START}${KEY}(?<open>${LINE_END})${GAP}`, "y");
/** A list item that has no key on the line of its dash. */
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
  /** The open collections: twice the column, less one for a map, so that a list may share its key's column. */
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
