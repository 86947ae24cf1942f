// The ends of messages that say what was probably meant, or what is there.
import leven from "leven";

const NOTHING_NEAR = "nothing there is named like it, so correct or drop the entry";
const MAX_LISTED = 6;
/** Longer text is compared by its start, which bounds the work. */
const MAX_COMPARED = 128;

/** The first few of a list, and how many more there are. */
export function listSome(items: Iterable<string>, limit = MAX_LISTED): string {
  const all = [...new Set(items)];
  const more = all.length > limit ? ` and ${all.length - limit} more` : "";
  return all.slice(0, limit).join(", ") + more;
}

/** Two neighbouring letters that were swapped are one typo, though they count as two edits. */
function typosBetween(a: string, b: string, most: number): number {
  const edits = leven(a, b, { maxDistance: most + 2 });
  return edits === 2 && [...a].sort().join("") === [...b].sort().join("") ? 1 : edits;
}

/** Whether one name is the other with whole words before or after it, as `web-ui` is to `web`. */
function extendsByWords(a: string, b: string): boolean {
  const [short, long] = a.length < b.length ? [a, b] : [b, a];
  const isBreak = (at: number) => /[-_./:]/.test(long.charAt(at));
  const isAtStart = long.startsWith(short) && isBreak(short.length);
  const isAtEnd = long.endsWith(short) && isBreak(long.length - short.length - 1);
  return short.length > 2 && (isAtStart || isAtEnd);
}

/** The candidates that a typo could have turned into `wanted`. At most three, and often none. */
export function typosOf(wanted: string, candidates: Iterable<string>): string[] {
  const typed = wanted.replaceAll("*", "").toLowerCase().slice(0, MAX_COMPARED);
  const most = Math.min(3, Math.floor((typed.length + 2) / 4));
  const ranked = [...new Set(candidates)]
    .filter((name) => name !== "" && Math.abs(Math.min(name.length, MAX_COMPARED) - typed.length) <= most)
    .map((name) => ({ name, typos: typosBetween(typed, name.toLowerCase().slice(0, MAX_COMPARED), most) }))
    .filter(({ typos }) => typos <= most)
    .sort((a, b) => a.typos - b.typos);
  const nearest = ranked.filter(({ typos }) => typos === ranked[0]?.typos);
  return nearest.slice(0, 3).map(({ name }) => name);
}

/** The candidates that are near `wanted`: by a typo, else by a word more or less. */
export function nearTo(wanted: string, candidates: Iterable<string>): string[] {
  const all = [...new Set(candidates)];
  const typos = typosOf(wanted, all);
  const typed = wanted.replace(/^[*-]+|[*-]+$/g, "").toLowerCase();
  return typos.length > 0 ? typos : all.filter((name) => extendsByWords(typed, name.toLowerCase())).slice(0, 3);
}

/**
 * Whether two keys differ by swapped neighbours, a doubled letter, or a letter lost inside a word. Keys that are meant
 * to differ mostly do so in other ways: `zone-a` and `zone-b`, `node1` and `node11`, `host` and `hosts`.
 */
export function isTypo(a: string, b: string): boolean {
  const [short, long] = a.length < b.length ? [a, b] : [b, a];
  if (long.length < 4 || long.length - short.length > 1) return false;
  let at = 0;
  while (at < short.length && short[at] === long[at]) at++;
  const [previous, letter, next] = [long.charAt(at - 1), long.charAt(at), long.charAt(at + 1)];
  if (short.length === long.length)
    return /^[a-z]{2}$/i.test(letter + next) && short.slice(at) === next + letter + long.slice(at + 2);
  const isInWord = /^[a-z]{3}$/i.test(previous + letter + (letter === previous ? letter : next));
  return isInWord && short.slice(at) === long.slice(at + 1);
}

export function didYouMean(names: readonly string[]): string {
  return `did you mean ${names.map((name) => `"${name}"`).join(" or ")}?`;
}

/** Names the near candidates. If none is near, it suggests nothing, and says `otherwise`. */
export function suggest(wanted: string, candidates: Iterable<string>, otherwise = NOTHING_NEAR): string {
  const all = [...candidates].filter((name) => name !== "");
  const near = nearTo(wanted, all);
  if (near.length > 0) return didYouMean(near);
  return all.length === 0 ? "there are none" : otherwise;
}

/** As `suggest`, for a closed set of choices, such as a pod's containers. If none is near, it says what is there. */
export function suggestOrList(wanted: string, candidates: Iterable<string>): string {
  const all = [...candidates].filter((name) => name !== "");
  return suggest(wanted, all, `the choices are ${listSome(all, 12)}`);
}
