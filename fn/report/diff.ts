// The `diff` command's three formats.

import { structuredPatch } from "diff";
import { formatField, formatPath } from "../core/field.ts";
import type { Json } from "../core/json.ts";
import { groupBy } from "../core/json.ts";
import { printable, printableJson } from "../core/printable.ts";
import { type Cause, describeRef } from "../core/result.ts";
import { type History, tally } from "../engine/outcome.ts";
import { toYaml } from "../yaml/write/emit.ts";
import { type ExplainedField, type Explanation, explain } from "./explain.ts";
import { formatCause } from "./results.ts";

/** Gives text a terminal style, or leaves it as it is. */
export type Paint = (style: "bold" | "dim" | "red" | "green" | "yellow" | "cyan", text: string) => string;

const SIGNS = { added: ["+", "green"], removed: ["-", "red"], changed: ["~", "yellow"] } as const;
/** Past this many differing lines, finding the shortest diff takes longer than anyone would read. */
const MAX_EDITS = 5000;
const MAX_SHOWN_LINES = 40;

function paintLine(line: string, paint: Paint): string {
  if (line.startsWith("@@")) return paint("cyan", line);
  return /^[-+]/.test(line) ? paint(line.startsWith("+") ? "green" : "red", line) : printable(line);
}

function hunks(before: string, after: string, context: number): { header: string; lines: string[] }[] {
  const sided = (sign: string, text: string) =>
    text === ""
      ? []
      : text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => sign + line);
  const patch =
    before && after ? structuredPatch("", "", before, after, "", "", { context, maxEditLength: MAX_EDITS }) : undefined;
  const [gone, come] = [sided("-", before), sided("+", after)];
  const whole = {
    oldStart: Math.min(1, gone.length),
    oldLines: gone.length,
    newStart: Math.min(1, come.length),
    newLines: come.length,
    lines: [...gone, ...come],
  };
  return (patch?.hunks ?? [whole]).map(({ oldStart, oldLines, newStart, newLines, lines }) => ({
    header: `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    lines,
  }));
}

/** A value as the lines that show it. Text of several lines shows as it is. */
function linesOf(value: Json | undefined): string[] {
  if (value === undefined) return [];
  const text = typeof value === "string" && value.includes("\n") ? value : toYaml(value);
  return text.replace(/\n$/, "").split("\n");
}

function valueLines({ before, after }: ExplainedField): string[] {
  const [old = "", now = ""] = [before, after].map((value) =>
    linesOf(value)
      .map((line) => `${line}\n`)
      .join(""),
  );
  const parts = hunks(old, now, 1).map(({ lines }) =>
    lines.map((line) => `${line.charAt(0)} ${line.slice(1)}`.trimEnd()),
  );
  return parts.flatMap((lines, index) => (index > 0 ? ["  …", ...lines] : lines));
}

/** Under each resource, each config entry; under each entry, the fields that it changed. */
function fieldList({ action, ref, cause, fields, texts }: Explanation, paint: Paint): string[] {
  const [sign, colour] = SIGNS[action];
  const why = (causes: readonly Cause[]) => paint("dim", `# ${causes.map(formatCause).join(", ")}`);
  const title = `${paint(colour, sign)} ${paint("bold", describeRef(ref))}${cause ? `  ${why([cause])}` : ""}`;
  const body = [...groupBy(fields, ({ causes }) => why(causes))].flatMap(([comment, own]) => [
    `  ${comment}`,
    ...own.flatMap((field) => [
      `  ${paint("cyan", formatField(field.field))}`,
      ...valueLines(field).map((line) => `    ${paintLine(line, paint)}`),
    ]),
  ]);
  // A release is too long to read; what the config itself brings is not.
  const isOwn = action === "added" && /^(?:workloads|deployments|additionalManifests)$/.test(String(cause?.path[1]));
  const content = isOwn ? linesOf(texts()[1]) : [];
  if (content.length > 0 && content.length <= MAX_SHOWN_LINES)
    return [title, ...content.map((line) => `    ${paintLine(`+ ${line}`, paint)}`), ""];
  return body.length > 0 ? [title, ...body, ""] : [title];
}

function unified({ action, ref, cause, fields, texts }: Explanation, paint: Paint): string[] {
  const reasons = fields.flatMap(({ field, causes }) =>
    causes.map((one) => `${formatCause(one)}: ${formatField(field)}`),
  );
  const name = describeRef(ref).replace(" ", "/");
  return [
    ...[...(cause ? [formatCause(cause)] : []), ...new Set(reasons)].map((reason) => paint("dim", `# ${reason}`)),
    paint("bold", `--- ${action === "added" ? "/dev/null" : `a/${name}`}`),
    paint("bold", `+++ ${action === "removed" ? "/dev/null" : `b/${name}`}`),
    ...hunks(...texts(), 3).flatMap(({ header, lines }) =>
      [header, ...lines].map((line) => paintLine(line.replace(/\r$/, ""), paint)),
    ),
    "",
  ];
}

function summary(histories: readonly History[], explanations: readonly Explanation[]): string {
  return explanations.length > 0 ? `Resources: ${tally(histories)}.` : `No changes (${tally(histories)}).`;
}

function textFormat(describe: (explanation: Explanation, paint: Paint) => string[]) {
  return (histories: readonly History[], paint: Paint): string => {
    const explanations = explain(histories);
    const lines = explanations.flatMap((explanation) =>
      describe(explanation, (style, text) => paint(style, printable(text))),
    );
    return `${[...lines, ...(lines.at(-1) ? [""] : []), summary(histories, explanations)].join("\n")}\n`;
  };
}

function json(histories: readonly History[]): string {
  const explanations = explain(histories);
  const describeCause = ({ path, origin }: Cause) => ({
    spec: formatPath(path),
    file: origin?.file,
    line: origin?.line,
  });
  const resources = explanations.map(({ action, ref, cause, fields }) => ({
    action,
    resource: ref,
    cause: cause && describeCause(cause),
    changes: fields.map(({ field, before, after, causes }) => ({
      field: formatField(field),
      before,
      after,
      causes: causes.map(describeCause),
    })),
  }));
  return printableJson({ resources, summary: summary(histories, explanations) });
}

export const DIFF_FORMATS: Readonly<Record<string, (histories: readonly History[], paint: Paint) => string>> = {
  fields: textFormat(fieldList),
  unified: textFormat(unified),
  json,
};
