// The `compare` command's formats.

import { printable, printableJson } from "../core/printable.ts";
import type { Cause } from "../core/result.ts";
import { describeExplanation } from "../report/diff.ts";
import { type Paint, paintLine } from "../report/lines.ts";
import { describeCause } from "../report/results.ts";
import type { Comparison } from "./findings.ts";
import { markdown } from "./markdown.ts";
import {
  describeLostAddresses,
  describeOthers,
  INVENTORY_TITLE,
  type Item,
  inventoryOf,
  sectionsOf,
  summaryOf,
} from "./sections.ts";

const MAX_LISTED = 20;

function itemLines(item: Item, paint: Paint): string[] {
  const { ids, place, cause, message, lines = [], points = [] } = item;
  const sentences = [describeOthers(item), message, ...points].flatMap((sentence) => sentence ?? []);
  return [
    `  ${paint("cyan", printable(place))}${ids.length > 0 ? `  ${paint("dim", `[${ids.join(",")}]`)}` : ""}`,
    ...(cause ? [`    ${paint("dim", printable(`# ${cause}`))}`] : []),
    ...sentences.map((sentence) => `    ${printable(sentence)}`),
    ...lines.map((line) => `    ${paintLine(printable(line), paint)}`),
  ];
}

/** With no finding and no Service that goes, it is the one line of the summary. */
function text(comparison: Comparison, paint: Paint): string {
  const sections = sectionsOf(comparison).flatMap(({ title, items }) => [
    paint("bold", title),
    ...items.flatMap((item) => itemLines(item, paint)),
    "",
  ]);
  const inventory = sections.length > 0 ? inventoryOf(comparison) : [];
  const more = inventory.length > MAX_LISTED ? [`… and ${inventory.length - MAX_LISTED} more; -o json has all`] : [];
  const listed = [...inventory.slice(0, MAX_LISTED), ...more].map((line) => `  ${paintLine(printable(line), paint)}`);
  const rest = listed.length > 0 ? [paint("bold", INVENTORY_TITLE), ...listed, ""] : [];
  const lost = describeLostAddresses(comparison);
  const note = lost ? [`${printable(lost)}.`] : [];
  return `${[...sections, ...rest, ...note, summaryOf(comparison)].join("\n")}\n`;
}

function json(comparison: Comparison): string {
  const { broken, shadowed, unmatched, redundant, reached, warnings, changes, changesInPairs: _, ...rest } = comparison;
  const described = <Finding extends { cause?: Cause }>(finding: Finding) => ({
    ...finding,
    cause: finding.cause && describeCause(finding.cause),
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
    reached: reached.map(described),
    warnings: warnings.map(described),
    broken: broken.map(described),
    ...rest,
    changes: changes().map(describeExplanation),
  });
}

export const COMPARISON_FORMATS: Readonly<Record<string, (comparison: Comparison, paint: Paint) => string>> = {
  text,
  markdown,
  json,
};
