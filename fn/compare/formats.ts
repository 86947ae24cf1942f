// The `compare` command's formats. What needs a decision comes first, and the rest is kept short.

import { groupBy } from "../core/json.ts";
import { printable, printableJson } from "../core/printable.ts";
import type { Cause } from "../core/result.ts";
import { describeRef } from "../core/result.ts";
import type { Paint } from "../report/lines.ts";
import { linesOf, paintLine, valueLines } from "../report/lines.ts";
import { codeBlock, codeSpan, collapsible, fitIntoComment } from "../report/markdown.ts";
import { describeCause, formatCause } from "../report/results.ts";
import type { Comparison } from "./index.ts";
import { needsDecision } from "./index.ts";

/** One finding: where it stands, the config line behind it, and the lines that show it. */
interface Finding {
  readonly place: string;
  readonly cause?: string;
  readonly lines: readonly string[];
}

const MAX_VALUE_LINES = 12;
const MAX_LISTED = 20;

function firstLines(lines: readonly string[]): string[] {
  return lines.length > MAX_VALUE_LINES
    ? [...lines.slice(0, MAX_VALUE_LINES), `… and ${lines.length - MAX_VALUE_LINES} more lines`]
    : [...lines];
}

/** Upstream's old and new value, and the config's. Values of several lines show as a diff, and the start of the config's. */
function shadowLines({ old, new: now, yours }: Comparison["shadowed"][number]): string[] {
  const [oldLines = [], newLines = [], yourLines = []] = [old, now, yours].map((value) =>
    value === undefined ? ["(absent)"] : linesOf(value),
  );
  if ([oldLines, newLines, yourLines].every((lines) => lines.length === 1))
    return [`old:   ${oldLines[0]}`, `new:   ${newLines[0]}`, `yours: ${yourLines[0]}`];
  return [
    "from old to new:",
    ...firstLines(valueLines({ before: old, after: now })),
    "yours:",
    ...firstLines(yourLines).map((line) => `  ${line}`),
  ];
}

function sectionsOf({
  shadowed,
  unmatched,
  immutable,
  redundant,
}: Comparison): { title: string; findings: Finding[] }[] {
  const placeOf = ({ resource, field }: Comparison["immutable"][number]) => `${describeRef(resource)} ${field}`;
  // One entry often hides the same change in many resources.
  const alike = [
    ...groupBy(shadowed, (shadow) => [formatCause(shadow.cause), ...shadowLines(shadow)].join("\n")).values(),
  ];
  const sections = [
    {
      title: "Shadowed: upstream changed a value that the config replaces",
      findings: alike.flatMap(([first, ...others]) =>
        first
          ? {
              place: placeOf(first) + (others.length > 0 ? `, and ${others.length} more like it` : ""),
              cause: formatCause(first.cause),
              lines: shadowLines(first),
            }
          : [],
      ),
    },
    {
      title: "Unmatched: an entry no longer finds its target",
      findings: unmatched.map(({ cause, message }) => ({ place: formatCause(cause), lines: [message] })),
    },
    {
      title: "Immutable: the API server will refuse the change, so the resource must be made afresh",
      findings: immutable.map((change) => ({ place: placeOf(change), lines: [] })),
    },
    {
      title: "Redundant: upstream now ships the value, so the entry can go",
      findings: redundant.map(({ cause }) => ({ place: formatCause(cause), lines: [] })),
    },
  ];
  return sections.filter(({ findings }) => findings.length > 0);
}

function summaryOf(comparison: Comparison): string {
  const { shadowed, unmatched, immutable, images, resources } = comparison;
  const counts = (lists: Readonly<Record<string, readonly unknown[]>>) =>
    Object.entries(lists)
      .flatMap(([word, { length }]) => (length > 0 ? `${length} ${word}` : []))
      .join(", ") || "no change";
  const lead = needsDecision(comparison)
    ? `To decide: ${counts({ shadowed, unmatched, immutable })}.`
    : "This upgrade needs no decision.";
  return `${lead} Resources: ${counts(resources)}. Images: ${counts(images)}.`;
}

/** The images to copy, and the resources that come and go. */
function inventoryOf({ images, resources }: Comparison): string[] {
  const signed = (sign: string, items: readonly string[]) => items.map((item) => `${sign} ${item}`);
  return [
    ...signed("+", images.added),
    ...signed("+", resources.added.map(describeRef)),
    ...signed("-", resources.removed.map(describeRef)),
  ];
}

function text(comparison: Comparison, paint: Paint): string {
  const sections = sectionsOf(comparison).flatMap(({ title, findings }) => [
    paint("bold", title),
    ...findings.flatMap(({ place, cause, lines }) => [
      `  ${paint("cyan", printable(place))}`,
      ...(cause ? [`    ${paint("dim", printable(`# ${cause}`))}`] : []),
      ...lines.map((line) => `    ${paintLine(printable(line), paint)}`),
    ]),
    "",
  ]);
  const inventory = sections.length > 0 ? inventoryOf(comparison) : [];
  const more = inventory.length > MAX_LISTED ? [`… and ${inventory.length - MAX_LISTED} more; -o json has all`] : [];
  const listed = [...inventory.slice(0, MAX_LISTED), ...more].map((line) => `  ${paintLine(printable(line), paint)}`);
  return `${[...sections, ...(listed.length > 0 ? [paint("bold", "New images, and resources that come and go"), ...listed, ""] : []), summaryOf(comparison)].join("\n")}\n`;
}

function markdown(comparison: Comparison): string {
  const blocks = sectionsOf(comparison).flatMap(({ title, findings }) => [
    `### ${title}`,
    ...findings.map(
      ({ place, cause, lines }) =>
        `${codeSpan(place)}${cause ? `, by ${codeSpan(cause)}` : ""}${lines.length > 0 ? `\n\n${codeBlock(lines, "diff")}` : ""}`,
    ),
  ]);
  const inventory = inventoryOf(comparison);
  const details =
    inventory.length > 0
      ? [collapsible("New images, and resources that come and go", codeBlock(inventory, "diff"))]
      : [];
  return fitIntoComment(`**${summaryOf(comparison)}**`, [...blocks, ...details]);
}

function json({ shadowed, unmatched, redundant, ...rest }: Comparison): string {
  const described = <Finding extends { cause: Cause }>(finding: Finding) => ({
    ...finding,
    cause: describeCause(finding.cause),
  });
  return printableJson({
    shadowed: shadowed.map((shadow) => ({
      ...described(shadow),
      old: shadow.old ?? null,
      new: shadow.new ?? null,
      yours: shadow.yours ?? null,
    })),
    unmatched: unmatched.map(described),
    redundant: redundant.map(described),
    ...rest,
  });
}

export const COMPARISON_FORMATS: Readonly<Record<string, (comparison: Comparison, paint: Paint) => string>> = {
  text,
  markdown,
  json,
};
