// Values and their differences as lines of a report.

import { formatPatch, OMIT_HEADERS, structuredPatch } from "diff";
import type { Difference } from "../core/differences.ts";
import type { Json } from "../core/json.ts";
import { printable } from "../core/printable.ts";
import { toYaml } from "../yaml/write/emit.ts";

/** Gives text a terminal style, or leaves it as it is. */
export type Paint = (style: "bold" | "dim" | "red" | "green" | "yellow" | "cyan", text: string) => string;

/** Past this many differing lines, finding the shortest diff takes longer than anyone would read. */
const MAX_EDITS = 5000;

export function paintLine(line: string, paint: Paint): string {
  const text = printable(line);
  if (text.startsWith("@@")) return paint("cyan", text);
  return /^[-+]/.test(text) ? paint(text.startsWith("+") ? "green" : "red", text) : text;
}

/** The lines of a unified diff. Texts that differ too much give one hunk that replaces everything. */
export function unifiedDiff(before: string, after: string, context: number): string[] {
  const patch =
    before && after && structuredPatch("", "", before, after, "", "", { context, maxEditLength: MAX_EDITS });
  if (patch) return patch.hunks.length > 0 ? splitLines(formatPatch(patch, OMIT_HEADERS)) : [];
  const [old, now] = [splitLines(before), splitLines(after)];
  const range = ({ length }: readonly string[]) => `${Math.min(1, length)},${length}`;
  return [`@@ -${range(old)} +${range(now)} @@`, ...old.map((line) => `-${line}`), ...now.map((line) => `+${line}`)];
}

function splitLines(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

/** No more than so many lines, and then one that counts the rest. */
export function firstLines(lines: readonly string[], most: number): readonly string[] {
  return lines.length > most ? [...lines.slice(0, most), `… and ${lines.length - most} more lines`] : lines;
}

/** A value as the lines that show it. Text of several lines shows as it is. */
export function linesOf(value: Json | undefined): string[] {
  if (value === undefined) return [];
  return splitLines(typeof value === "string" && value.includes("\n") ? value : toYaml(value));
}

/** The change of a value as lines of a diff, with one line of context. */
export function valueLines({ before, after }: Pick<Difference, "before" | "after">): string[] {
  const textOf = (value: Json | undefined) => [...linesOf(value), ""].join("\n");
  const lines = unifiedDiff(textOf(before), textOf(after), 1).slice(1);
  return lines.map((line) => (line.startsWith("@@") ? "  …" : `${line.charAt(0)} ${line.slice(1)}`.trimEnd()));
}
