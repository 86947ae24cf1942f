import { LineCounter } from "yaml";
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
  const firstLine = origin.line ?? 1;
  const lines = new LineCounter();
  return (offset) => {
    if (offset === 0) return { ...origin, line: firstLine };
    if (lines.lineStarts.length === 0) {
      lines.addNewLine(0);
      for (const { index } of text.matchAll(/\n/g)) {
        lines.addNewLine(index + 1);
      }
    }
    return { ...origin, line: firstLine + lines.linePos(offset).line - 1 };
  };
}
