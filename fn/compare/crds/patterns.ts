// Whether a schema's new `pattern` takes every text that the old one did. It walks both automata side by side.

import { RE2JS } from "re2js";
import { distinctBy } from "../../core/json.ts";
import { orUndefined } from "../../core/result.ts";

/** A compiled pattern, as in Go's regexp/syntax. */
type Program = { start: number; inst: Instruction[] };
type Instruction = { op: number; out: number; arg: number; runes: Iterable<number>; matchRune(rune: number): boolean };

const OP = { alt: 1, altMatch: 2, assertion: 4, fail: 5, match: 6, firstRune: 8, lastRune: 11 };
const [AT_START, AT_END] = [4, 8];
const MAX_STATES = 5000;
/** Tried first, so that an example is easy to read. */
const PRINTABLE = [97, 48, ...Array.from({ length: 95 }, (_, index) => 32 + index)];

const readsRune = ({ op }: Instruction) => op >= OP.firstRune && op <= OP.lastRune;

/** A shortest text that only `old` matches, or false if there is none. Undefined if that cannot be told, as with `\b`. */
export function textNoLongerMatched(old: string, now: string): string | false | undefined {
  const [from, to] = [old, now].map((pattern) => orUndefined((): Program => RE2JS.compile(pattern).re2().prog));
  if (!from || !to) return undefined;
  const all = [...from.inst, ...to.inst];
  if (all.some(({ op, arg }) => op === OP.assertion && arg !== AT_START && arg !== AT_END)) return undefined;
  const alphabet = distinctRunes(all.filter(readsRune));
  const queue = [{ text: "", inOld: [from.start], inNew: [to.start] }];
  const seen = new Set<string>();
  for (const { text, inOld, inNew } of queue) {
    const place = text === "" ? AT_START : 0;
    if (hasMatch(from, reached(from, inOld, place | AT_END)) && !hasMatch(to, reached(to, inNew, place | AT_END)))
      return text;
    const [oldThreads, newThreads] = [reached(from, inOld, place), reached(to, inNew, place)];
    for (const rune of alphabet) {
      const next = { inOld: advanced(from, oldThreads, rune), inNew: advanced(to, newThreads, rune) };
      const key = JSON.stringify(next);
      if (!seen.has(key)) queue.push({ text: text + String.fromCodePoint(rune), ...next });
      if (seen.add(key).size > MAX_STATES) return undefined;
    }
  }
  return false;
}

/** One character for each set of them that no instruction tells apart. */
function distinctRunes(readers: Instruction[]): number[] {
  const edges = readers.flatMap(({ runes }) => [...runes]).flatMap((rune) => [rune, rune + 1]);
  const runes = [...PRINTABLE, 0, ...edges.filter((edge) => edge <= 0x10ffff).sort((a, b) => a - b)];
  return distinctBy(new Set(runes), (rune) => readers.map((reader) => reader.matchRune(rune)));
}

/** The instructions that `threads` lead to without reading a character. */
function reached({ inst }: Program, threads: readonly number[], place: number): number[] {
  const found = new Set(threads);
  for (const index of found) {
    const step = inst[index];
    if (!step || readsRune(step) || step.op === OP.fail || step.op === OP.match) continue;
    if (step.op !== OP.assertion || step.arg & place) found.add(step.out);
    if (step.op === OP.alt || step.op === OP.altMatch) found.add(step.arg);
  }
  return [...found];
}

function hasMatch({ inst }: Program, threads: readonly number[]): boolean {
  return threads.some((index) => inst[index]?.op === OP.match);
}

/** A match may begin anywhere in a text, and holds whatever follows it. */
function advanced(program: Program, threads: readonly number[], rune: number): number[] {
  if (hasMatch(program, threads)) return threads.filter((index) => hasMatch(program, [index]));
  const next = threads.flatMap((index) => {
    const step = program.inst[index];
    return step && readsRune(step) && step.matchRune(rune) ? step.out : [];
  });
  return [...new Set([program.start, ...next])].sort((a, b) => a - b);
}
