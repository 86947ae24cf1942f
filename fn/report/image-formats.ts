// The `images` command's four formats. A list and the pairs are fed to other programs, so they hold only valid
// references, and whatever they leave out gets a result.

import { printable, printableJson } from "../core/printable.ts";
import { describeRef, type Result } from "../core/result.ts";
import type { ImageRow, ListedImage } from "../images/inventory/survey.ts";
import { listingResults, listingWarningOf, type Planned, planTransfers } from "../images/inventory/transfers.ts";

interface Formatted {
  readonly text: string;
  readonly results: readonly Result[];
}

/** What one image adds to a list: a line, a warning, or both. */
interface Entry extends Planned {
  readonly line?: string;
}

function table(images: readonly ListedImage[]): string {
  const hasMoves = images.some(({ sources }) => sources.length > 0);
  const rows = [
    ["RESOURCE", "FIELD", "WHY", "IMAGE", ...(hasMoves ? ["WAS"] : [])],
    ...images.map(({ resource, field, why, certain, image, sources }) =>
      [describeRef(resource), field, certain ? why : `doubtful: ${why}`, image, sources.join(", ")].map(printable),
    ),
  ];
  const widths = rows.reduce<number[]>(
    (most, row) => row.map((cell, column) => Math.max(cell.length, most[column] ?? 0)),
    [],
  );
  const padded = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)));
  return padded.map((row) => `${row.join("  ").trimEnd()}\n`).join("");
}

function lines(rows: readonly ImageRow[], entriesOf: (row: ImageRow) => Entry[]): Formatted {
  const entries = rows.flatMap((row) => entriesOf(row).map((entry) => ({ ...entry, listed: row.listed })));
  const distinct = [...new Set(entries.flatMap(({ line }) => line ?? []))].sort();
  return { text: [...distinct, ""].join("\n"), results: listingResults(entries) };
}

function pairOf({ transfer, ...rest }: Planned): Entry {
  return { line: transfer && `${transfer.source} ${transfer.target}`, ...rest };
}

export const IMAGE_FORMATS: Readonly<Record<string, (rows: readonly ImageRow[]) => Formatted>> = {
  table: (rows) => ({ text: table(rows.map(({ listed }) => listed)), results: [] }),
  list: (rows) =>
    lines(rows, ({ listed }) => (listed.certain ? [listingWarningOf(listed) ?? { line: listed.image }] : [])),
  pairs: (rows) => lines(rows, (row) => planTransfers(row).map(pairOf)),
  json: (rows) => ({ text: printableJson(rows.map(({ listed }) => listed)), results: [] }),
};
