import type { Origin } from "./result.ts";

/** Gives the origin of each offset in a text that starts at `origin`. The text is scanned once, on first use. */
export function originsIn(text: string, origin: Origin): (offset: number) => Origin {
  let breaks: number[] | undefined;
  return (offset) => {
    if (offset === 0) return { ...origin, line: origin.line ?? 1 };
    breaks ??= lineBreaks(text);
    let [low, high] = [0, breaks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((breaks[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return { ...origin, line: (origin.line ?? 1) + low };
  };
}

/** The origin of an offset, for which lines are counted only if something asks. */
export class DeferredOrigin implements Origin {
  readonly file: string;
  readonly #originAt: (offset: number) => Origin;
  readonly #offset: number;

  constructor(file: string, originAt: (offset: number) => Origin, offset: number) {
    this.file = file;
    this.#originAt = originAt;
    this.#offset = offset;
  }

  get line(): number | undefined {
    return this.#originAt(this.#offset).line;
  }
}

function lineBreaks(text: string): number[] {
  const breaks: number[] = [];
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) breaks.push(at);
  return breaks;
}
