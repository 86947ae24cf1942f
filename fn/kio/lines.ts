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

function lineBreaks(text: string): number[] {
  const breaks: number[] = [];
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) breaks.push(at);
  return breaks;
}
