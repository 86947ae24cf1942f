// The `images` command's four formats. A list and the pairs are fed to other programs, so they hold only valid
// references, and whatever they leave out gets a result.

import { printable, printableJson } from "../core/printable.ts";
import { describeRef, type Result } from "../core/result.ts";
import { parseReference, qualify, repositoryOf } from "../k8s/image-reference.ts";
import type { ImageRow, ListedImage } from "./images.ts";

export interface Formatted {
  readonly text: string;
  readonly results: readonly Result[];
}

/** What one image adds to a list: a line, a warning, or both. */
interface Entry {
  readonly line?: string;
  readonly warning?: string;
}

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
    ...images.map(({ resource, field, why, certain, image, sources }) =>
      [describeRef(resource), field, certain ? why : `doubtful: ${why}`, image, sources.join(", ")].map((cell) =>
        printable(cell),
      ),
    ),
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

function lines(rows: readonly ImageRow[], entriesOf: (row: ImageRow) => Entry[]): Formatted {
  const entries = rows.flatMap((row) => entriesOf(row).map((entry) => ({ ...entry, ...row.listed })));
  const results = entries.flatMap(({ warning, resource, field }): Result[] =>
    warning ? [{ severity: "warning", code: "image-not-listed", message: warning, resourceRef: resource, field }] : [],
  );
  const distinct = new Map(results.toReversed().map((result) => [result.message, result]));
  return { text: distinctLines(entries.flatMap(({ line }) => line ?? [])), results: [...distinct.values()].reverse() };
}

/** Why the text names no one image, if so. */
function faultOf({ image, lacks }: ListedImage): Entry | undefined {
  if (lacks === "name") return { warning: `${image} is a prefix, so it is left out; copy the images below it by hand` };
  if (lacks === "tag")
    return { warning: `the tag of ${image} is a variable, so it is left out; copy the versions in use by hand` };
  return parseReference(image)
    ? undefined
    : { warning: `${JSON.stringify(image)} is not a valid image reference, so it is left out; correct it` };
}

function pairOf(source: string, { listed, isWhole }: ImageRow): Entry {
  const [from, to] = [parseReference(source), parseReference(listed.image)];
  const fault = faultOf(listed);
  if (fault || !from || !to) return fault ?? {};
  const [fromTag, toTag] = [from, to].map(({ tag, digest }) => tag ?? (digest ? undefined : "latest"));
  const differs = from.digest && to.digest ? from.digest !== to.digest : fromTag && toTag && fromTag !== toTag;
  if (differs)
    return {
      warning: `${listed.image} is another version than ${source}, and a copy would overwrite it, so the pair is left out; put that image in place yourself`,
    };
  // A push by digest alone makes no tag.
  const target = to.tag && from.digest ? `${repositoryOf(to)}:${to.tag}` : qualify(listed.image);
  const line = `${qualify(source)} ${target}`;
  if (isWhole || from.tag || from.digest) return { line };
  return {
    line,
    warning: `${source} has no tag here, so its pair copies latest; if the tag stands elsewhere, copy that version too`,
  };
}

export const IMAGE_FORMATS: Readonly<Record<string, (rows: readonly ImageRow[]) => Formatted>> = {
  table: (rows) => ({ text: table(rows.map(({ listed }) => listed)), results: [] }),
  list: (rows) => lines(rows, ({ listed }) => (listed.certain ? [faultOf(listed) ?? { line: listed.image }] : [])),
  pairs: (rows) => lines(rows, (row) => row.listed.sources.map((source) => pairOf(source, row))),
  json: (rows) => ({ text: printableJson(rows.map(({ listed }) => listed)), results: [] }),
};
