// The `images` command's four formats. A list and the pairs are fed to other programs, so they hold only valid
// references, and whatever they leave out gets a result.

import { printable, printableJson } from "../core/printable.ts";
import { describeRef, type Result } from "../core/result.ts";
import { type ImageRow, listedOf } from "../images/inventory/rows.ts";
import { planTransfers, wholeImages } from "../images/inventory/transfers.ts";

type Formatted = { text: string; results: Result[] };

function table(images: readonly ImageRow[]): Formatted {
  const hasMoves = images.some(({ sources }) => sources.length > 0);
  const rows = [
    ["RESOURCE", "FIELD", "WHY", "IMAGE", ...(hasMoves ? ["WAS"] : [])],
    ...images.map(({ resource, field, why, certain, image, sources }) =>
      [describeRef(resource), field, certain ? why : `doubtful: ${why}`, image, sources.join(", ")].map(printable),
    ),
  ];
  const widths = [0, 1, 2, 3].map((column) => rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const padded = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)));
  return { text: padded.map((row) => `${row.join("  ").trimEnd()}\n`).join(""), results: [] };
}

function sortedLines(lines: readonly string[]): string {
  return [...[...new Set(lines)].sort(), ""].join("\n");
}

export const IMAGE_FORMATS: Readonly<Record<string, (rows: readonly ImageRow[]) => Formatted>> = {
  table,
  list(rows) {
    const { whole, results } = wholeImages(rows);
    return { text: sortedLines(whole.map(({ image }) => image)), results };
  },
  pairs(rows) {
    const { transfers, results } = planTransfers(rows);
    return { text: sortedLines(transfers.map(({ source, target }) => `${source} ${target}`)), results };
  },
  json: (rows) => ({ text: printableJson(rows.map(listedOf)), results: [] }),
};
