import type { Origin } from "../../core/result.ts";

export function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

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
  let breaks: number[] | undefined;
  return (offset) => {
    if (offset > 0) breaks ??= Array.from(text.matchAll(/\n/g), ({ index }) => index);
    let [above, most] = [0, breaks?.length ?? 0];
    while (above < most) {
      const middle = (above + most) >> 1;
      if ((breaks?.[middle] ?? offset) < offset) above = middle + 1;
      else most = middle;
    }
    return { ...origin, line: (origin.line ?? 1) + above };
  };
}
