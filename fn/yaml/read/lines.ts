import { LineCounter } from "yaml";
import { memoize } from "../../core/memoize.ts";
import type { Origin } from "../../core/result.ts";

export function lineStartAt(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}

export function lineEndAt(text: string, offset: number): number {
  const end = text.indexOf("\n", offset);
  return end === -1 ? text.length : end;
}

export function columnAt(text: string, offset: number): number {
  return offset - lineStartAt(text, offset);
}

/** Gives the origin of each offset in a text that starts at `origin`. The text is scanned once, on first use. */
export function originsIn(text: string, origin: Origin): (offset: number) => Origin {
  const lines = memoize(() => {
    const counter = new LineCounter();
    for (const { index } of text.matchAll(/\n/g)) counter.addNewLine(index + 1);
    return counter;
  });
  // The counter lacks the first line, and so counts from 0.
  return (offset) => ({ ...origin, line: (origin.line ?? 1) + (offset && lines().linePos(offset).line) });
}
