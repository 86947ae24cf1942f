// The `images` command's four formats. A list and the pairs are fed to other programs, so they hold only valid
// references, and whatever they leave out gets a result.

import { printable, printableJson } from "../core/printable.ts";
import { describeRef, type Result } from "../core/result.ts";
import type { ImageRow } from "../images/inventory/survey.ts";
import { listingResults, listingWarningOf, type Planned, planTransfers } from "../images/inventory/transfers.ts";

type Formatted = { text: string; results: Result[] };

function table(found: readonly ImageRow[]): Formatted {
  const images = found.map(({ listed }) => listed);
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

/** `entriesOf` gives what one image adds to the list: a line, a warning, or both. */
function lines(rows: readonly ImageRow[], entriesOf: (row: ImageRow) => (Planned & { line?: string })[]): Formatted {
  const entries = rows.flatMap((row) => entriesOf(row).map((entry) => ({ ...entry, listed: row.listed })));
  const texts = entries.flatMap(({ line, transfer }) =>
    transfer ? `${transfer.source} ${transfer.target}` : (line ?? []),
  );
  return { text: [...[...new Set(texts)].sort(), ""].join("\n"), results: listingResults(entries) };
}

export const IMAGE_FORMATS: Readonly<Record<string, (rows: readonly ImageRow[]) => Formatted>> = {
  table,
  list: (rows) =>
    lines(rows, ({ listed }) => (listed.certain ? [listingWarningOf(listed) ?? { line: listed.image }] : [])),
  pairs: (rows) => lines(rows, planTransfers),
  json: (rows) => ({ text: printableJson(rows.map(({ listed }) => listed)), results: [] }),
};
