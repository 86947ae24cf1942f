// The `compare` command's formats.

import { printable, printableJson } from "../../core/printable.ts";
import { describeExplanation } from "../../report/diff.ts";
import { type Paint, paintLine } from "../../report/lines.ts";
import { describeCause } from "../../report/results.ts";
import { LISTED_KINDS } from "../findings.ts";
import type { Comparison } from "../index.ts";
import { markdown } from "./markdown.ts";
import { INVENTORY_TITLE, type Item, reportOf } from "./report.ts";

function itemLines({ ids, place, others, cause, message, lines = [], points = [] }: Item, paint: Paint): string[] {
  const sentences = [others, message, ...points].flatMap((sentence) => sentence || []);
  return [
    `  ${paint("cyan", printable(place))}${ids ? `  ${paint("dim", `[${ids}]`)}` : ""}`,
    ...(cause ? [`    ${paint("dim", printable(`# ${cause}`))}`] : []),
    ...sentences.map((sentence) => `    ${printable(sentence)}`),
    ...lines.map((line) => `    ${paintLine(line, paint)}`),
  ];
}

/** With no finding and no Service that goes, it is the one line of the summary. */
function text(comparison: Comparison, paint: Paint): string {
  const { summary, toRead, unseen, sections, inventory, lostServices } = reportOf(comparison);
  const parts = sections.map(({ title, items }) => ({ title, body: items.flatMap((item) => itemLines(item, paint)) }));
  if (sections.length > 0 && inventory.length > 0)
    parts.push({ title: INVENTORY_TITLE, body: inventory.map((line) => `  ${paintLine(line, paint)}`) });
  const lines = [
    ...parts.flatMap(({ title, body }) => [paint("bold", title), ...body, ""]),
    ...(lostServices ? [printable(lostServices)] : []),
    printable([summary, toRead && `${toRead}, with -o markdown.`, unseen].filter(Boolean).join(" ")),
  ];
  return `${lines.join("\n")}\n`;
}

function json(comparison: Comparison): string {
  const { images, resources, renamed, unseen } = comparison;
  const findings = LISTED_KINDS.map((kind) => [
    kind,
    comparison[kind].map(({ cause, ...finding }) => ({
      ...finding,
      ...(kind === "shadowed" && { old: finding.old ?? null, new: finding.new ?? null, yours: finding.yours ?? null }),
      cause: cause && describeCause(cause),
    })),
  ]);
  const changes = comparison.changes().map(describeExplanation);
  return printableJson({ ...Object.fromEntries(findings), images, resources, renamed, unseen, changes });
}

type Format = (comparison: Comparison, paint: Paint) => string;

export const COMPARISON_FORMATS: Readonly<Record<string, Format>> = { text, markdown, json };
