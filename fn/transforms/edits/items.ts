// Text that is a list, such as `NO_PROXY`, `JAVA_OPTS` or the value of `--feature-gates`.

import type { Json } from "../../core/json.ts";
import type { Sequence } from "./sequences.ts";

interface Item {
  /** The separator and the blanks before it. */
  readonly gap: string;
  readonly text: string;
}

/** A separator between quotes parts nothing. A blank one stands for any run of blanks. */
function splitItems(text: string, separator: string): Item[] {
  const mark = separator.trim().replace(/\W/g, "\\$&");
  const [gap, end] = mark ? [String.raw`\s|${mark}`, String.raw`\s*(?:${mark}|$)`] : [String.raw`\s`, String.raw`\s`];
  const item = new RegExp(`((?:${gap})*)((?:"[^"]*"|'[^']*'|(?!${end}).)+)`, "gsy");
  return Array.from(text.matchAll(item), ([, gap = "", text = ""]) => ({ gap, text }));
}

function joinItems(items: readonly Item[]): string {
  return items.map(({ gap, text }) => gap + text).join("");
}

/** The `KEY` of `KEY=VALUE`. */
function keyOf(item: string | undefined): string | undefined {
  return /^([^=]+)=/.exec(item ?? "")?.[1];
}

/**
 * An item `KEY=VALUE` replaces the one with that key, unless either side repeats the key, as with `--add-opens=`.
 * `KEY` alone removes it. New items go last, and are spaced as the last one is.
 */
export function itemList(text: string, separator: string): Sequence {
  const items = splitItems(text, separator);
  const [lead, tail] = [items[0]?.gap ?? "", text.slice(joinItems(items).length)];
  const gap = items.slice(1).at(-1)?.gap ?? separator;
  const print = (result: readonly Item[]) =>
    joinItems(result.map((item, index) => (index === 0 ? { ...item, gap: lead } : item))) + tail;
  /** Words such as `--add-opens a=b` belong together. Other items that are given in one entry do not. */
  function runsOf(entry: Json): string[][] {
    const texts = splitItems(String(entry), separator).map((item) => item.text);
    return separator.trim() ? texts.map((one) => [one]) : [texts];
  }
  function indexesOfRun(among: readonly Item[], run: readonly string[], byKey = false): number[] {
    const fits = (item: string | undefined, wanted: string) => item === wanted || (byKey && keyOf(item) === wanted);
    return [...among.keys()]
      .filter((start) => run.every((wanted, offset) => fits(among[start + offset]?.text, wanted)))
      .flatMap((start) => run.map((_, offset) => start + offset));
  }
  return {
    noun: "item",
    entries: items.map((item) => item.text),
    match: (patterns) => patterns.map((pattern) => runsOf(pattern).flatMap((run) => indexesOfRun(items, run, true))),
    with(added) {
      const [runs, result] = [added.flatMap(runsOf), [...items]];
      for (const run of runs) {
        const key = run.length === 1 ? keyOf(run[0]) : undefined;
        const isOnlyValue = key !== undefined && runs.flat().filter((other) => keyOf(other) === key).length === 1;
        const same = isOnlyValue ? result.filter((item) => keyOf(item.text) === key) : [];
        const [own, second] = same;
        // Of a key that stands twice, the last may be the one that counts.
        const isPresent = second ? same.at(-1)?.text === run[0] : indexesOfRun(result, run).length > 0;
        if (own && !second) result[result.indexOf(own)] = { ...own, text: run.join("") };
        else if (!isPresent) result.push(...run.map((word) => ({ gap, text: word })));
      }
      return print(result);
    },
    without: (indexes) => print(items.filter((_, index) => !indexes.has(index))),
  };
}
