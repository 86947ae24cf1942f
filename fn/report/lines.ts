// Values and their differences as lines of a report.

import { structuredPatch } from "diff";
import type { Difference } from "../core/differences.ts";
import type { Json } from "../core/json.ts";
import { printable } from "../core/printable.ts";
import { toYaml } from "../yaml/write/emit.ts";

/** Gives text a terminal style, or leaves it as it is. */
export type Paint = (style: "bold" | "dim" | "red" | "green" | "yellow" | "cyan", text: string) => string;

/** Past this many differing lines, finding the shortest diff takes longer than anyone would read. */
const MAX_EDITS = 5000;

export function paintLine(line: string, paint: Paint): string {
  if (line.startsWith("@@")) return paint("cyan", line);
  return /^[-+]/.test(line) ? paint(line.startsWith("+") ? "green" : "red", line) : printable(line);
}

export function hunks(before: string, after: string, context: number): { header: string; lines: string[] }[] {
  const sided = (sign: string, text: string) =>
    text === ""
      ? []
      : text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => sign + line);
  const patch =
    before && after ? structuredPatch("", "", before, after, "", "", { context, maxEditLength: MAX_EDITS }) : undefined;
  const [gone, come] = [sided("-", before), sided("+", after)];
  const whole = {
    oldStart: Math.min(1, gone.length),
    oldLines: gone.length,
    newStart: Math.min(1, come.length),
    newLines: come.length,
    lines: [...gone, ...come],
  };
  return (patch?.hunks ?? [whole]).map(({ oldStart, oldLines, newStart, newLines, lines }) => ({
    header: `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    lines,
  }));
}

/** A value as the lines that show it. Text of several lines shows as it is. */
export function linesOf(value: Json | undefined): string[] {
  if (value === undefined) return [];
  const text = typeof value === "string" && value.includes("\n") ? value : toYaml(value);
  return text.replace(/\n$/, "").split("\n");
}

export function valueLines({ before, after }: Pick<Difference, "before" | "after">): string[] {
  const [old = "", now = ""] = [before, after].map((value) =>
    linesOf(value)
      .map((line) => `${line}\n`)
      .join(""),
  );
  const parts = hunks(old, now, 1).map(({ lines }) =>
    lines.map((line) => `${line.charAt(0)} ${line.slice(1)}`.trimEnd()),
  );
  return parts.flatMap((lines, index) => (index > 0 ? ["  …", ...lines] : lines));
}
