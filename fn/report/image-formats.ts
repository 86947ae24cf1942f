// The `images` command's four formats.

import { describeRef } from "../core/result.ts";
import { qualify } from "../k8s/image-reference.ts";
import type { ListedImage } from "./images.ts";

function distinctLines(lines: readonly string[]): string {
  return [...new Set(lines)]
    .sort()
    .map((line) => `${line}\n`)
    .join("");
}

function table(images: readonly ListedImage[]): string {
  const hasMoves = images.some(({ sources }) => sources.length > 0);
  const rows = [
    ["RESOURCE", "FIELD", "WHY", "IMAGE", ...(hasMoves ? ["WAS"] : [])],
    ...images.map(({ resource, field, why, certain, image, sources }) => [
      describeRef(resource),
      field.replace(/^spec\.(?:.*\.)?template\.spec\./, ""),
      certain ? why : `doubtful: ${why}`,
      image,
      sources.join(", "),
    ]),
  ];
  const widths = rows.reduce<number[]>(
    (most, row) => row.map((cell, column) => Math.max(cell.length, most[column] ?? 0)),
    [],
  );
  return rows
    .map(
      (row) =>
        `${row
          .map((cell, column) => cell.padEnd(widths[column] ?? 0))
          .join("  ")
          .trimEnd()}\n`,
    )
    .join("");
}

export const IMAGE_FORMATS: Readonly<Record<string, (images: readonly ListedImage[]) => string>> = {
  table,
  list: (images) => distinctLines(images.filter(({ certain }) => certain).map(({ image }) => image)),
  pairs: (images) =>
    distinctLines(
      images.flatMap(({ image, sources }) => sources.map((source) => `${qualify(source)} ${qualify(image)}`)),
    ),
  json: (images) => `${JSON.stringify(images, null, 2)}\n`,
};
