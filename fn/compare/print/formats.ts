// The `compare` command's formats.

import { printable, printableJson } from "../../core/printable.ts";
import { describeExplanation } from "../../report/diff.ts";
import { type Paint, paintLine } from "../../report/lines.ts";
import { describeCause } from "../../report/results.ts";
import { type Comparison, FINDING_KINDS } from "../findings.ts";
import { markdown } from "./markdown.ts";
import { INVENTORY_TITLE, type Item, installersIn, reportOf } from "./report.ts";

function itemLines({ ids, place, others, cause, message, lines = [], points = [] }: Item, paint: Paint): string[] {
  const sentences = [others, message, ...points].flatMap((sentence) => sentence ?? []);
  return [
    `  ${paint("cyan", printable(place))}${ids ? `  ${paint("dim", `[${ids}]`)}` : ""}`,
    ...(cause ? [`    ${paint("dim", printable(`# ${cause}`))}`] : []),
    ...sentences.map((sentence) => `    ${printable(sentence)}`),
    ...lines.map((line) => `    ${paintLine(printable(line), paint)}`),
  ];
}

/** With no finding and no Service that goes, it is the one line of the summary. */
function text(comparison: Comparison, paint: Paint): string {
  const report = reportOf(comparison);
  const sections = report.sections.flatMap(({ title, items }) => [
    paint("bold", title),
    ...items.flatMap((item) => itemLines(item, paint)),
    "",
  ]);
  const inventory = sections.length > 0 ? report.inventory : [];
  const listed = inventory.map((line) => `  ${paintLine(printable(line), paint)}`);
  const rest = listed.length > 0 ? [paint("bold", INVENTORY_TITLE), ...listed, ""] : [];
  const note = report.lostServices ? [`${printable(report.lostServices)}.`] : [];
  const toRead = report.toRead && `${report.toRead}, with -o markdown.`;
  const verdict = printable([report.summary, toRead, report.unseen].filter(Boolean).join(" "));
  return `${[...sections, ...rest, ...note, verdict].join("\n")}\n`;
}

function json(comparison: Comparison): string {
  const { images, resources, renamed, changes } = comparison;
  const findings = [...FINDING_KINDS, "redundant" as const].map((kind) => [
    kind,
    comparison[kind].map(({ cause, ...finding }) => ({
      ...finding,
      ...(kind === "shadowed" && { old: finding.old ?? null, new: finding.new ?? null, yours: finding.yours ?? null }),
      cause: cause && describeCause(cause),
    })),
  ]);
  const described = changes().map(describeExplanation);
  return printableJson({
    ...Object.fromEntries(findings),
    images,
    resources,
    renamed,
    unseen: installersIn(comparison),
    changes: described,
  });
}

export const COMPARISON_FORMATS: Readonly<Record<string, (comparison: Comparison, paint: Paint) => string>> = {
  text,
  markdown,
  json,
};
