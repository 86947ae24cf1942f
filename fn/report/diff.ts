// The `diff` command's formats.

import { formatPath } from "../core/field.ts";
import { groupBy } from "../core/json.ts";
import { printable, printableJson } from "../core/printable.ts";
import { type Cause, describeRef } from "../core/result.ts";
import { type History, tally } from "../engine/outcome.ts";
import { sectionOf } from "../spec/lower.ts";
import { type Explanation, explain } from "./explain.ts";
import { linesOf, type Paint, paintLine, unifiedDiff, valueLines } from "./lines.ts";
import { collapsible, diffBlock, fitBlocks } from "./markdown.ts";
import { describeCause, formatCause } from "./results.ts";

const SIGNS = { added: ["+", "green"], removed: ["-", "red"], changed: ["~", "yellow"] } as const;
const MAX_SHOWN_LINES = 40;

/** Under each resource, each config entry; under each entry, the fields that it changed. */
function fieldList({ action, ref, cause, fields, texts }: Explanation, paint: Paint): string[] {
  const [sign, colour] = SIGNS[action];
  const causeComment = (causes: readonly Cause[]) => paint("dim", `# ${causes.map(formatCause).join(", ")}`);
  const title = `${paint(colour, sign)} ${paint("bold", describeRef(ref))}${cause ? `  ${causeComment([cause])}` : ""}`;
  const body = [...groupBy(fields, ({ causes }) => causeComment(causes))].flatMap(([comment, entryFields]) => [
    `  ${comment}`,
    ...entryFields.flatMap((field) => [
      `  ${paint("cyan", formatPath(field.field))}`,
      ...valueLines(field).map((line) => `    ${paintLine(line, paint)}`),
    ]),
  ]);
  // A short resource that the config makes or brings is shown whole. Those of a loaded release are only named.
  const comesFromConfig =
    action === "added" && ["workloads", "additionalManifests"].includes(sectionOf(cause?.path[1]));
  const content = comesFromConfig ? linesOf(texts()[1]) : [];
  if (content.length > 0 && content.length <= MAX_SHOWN_LINES)
    return [title, ...content.map((line) => `    ${paintLine(`+ ${line}`, paint)}`), ""];
  return body.length > 0 ? [title, ...body, ""] : [title];
}

function unified({ action, ref, cause, fields, texts }: Explanation, paint: Paint): string[] {
  const reasons = fields.flatMap(({ field, causes }) =>
    causes.map((entry) => `${formatCause(entry)}: ${formatPath(field)}`),
  );
  const name = describeRef(ref).replace(" ", "/");
  return [
    ...[...(cause ? [formatCause(cause)] : []), ...new Set(reasons)].map((reason) => paint("dim", `# ${reason}`)),
    paint("bold", `--- ${action === "added" ? "/dev/null" : `a/${name}`}`),
    paint("bold", `+++ ${action === "removed" ? "/dev/null" : `b/${name}`}`),
    ...unifiedDiff(...texts(), 3).map((line) => paintLine(line.replace(/\r$/, ""), paint)),
    "",
  ];
}

function summary(histories: readonly History[], explanations: readonly Explanation[]): string {
  return explanations.length > 0 ? `Resources: ${tally(histories)}.` : `No changes (${tally(histories)}).`;
}

function textFormat(describe: (explanation: Explanation, paint: Paint) => string[]) {
  return (histories: readonly History[], paint: Paint): string => {
    const explanations = explain(histories);
    const paintSafely: Paint = (style, text) => paint(style, printable(text));
    const lines = explanations.flatMap((explanation) => describe(explanation, paintSafely));
    return `${[...lines, ...(lines.at(-1) ? [""] : []), summary(histories, explanations)].join("\n")}\n`;
  };
}

function markdown(histories: readonly History[]): string {
  const explanations = explain(histories);
  const folds = explanations.map((explanation) => {
    const [, ...body] = fieldList(explanation, (_, text) => printable(text));
    const cause = explanation.cause ? [`# ${printable(formatCause(explanation.cause))}`] : [];
    // A diff is coloured only if each + and - stands at the start of its line.
    const lines = [...cause, ...body.map((line) => line.replace(/^ {4}(?=[-+ ])/, ""))];
    const name = describeRef(explanation.ref);
    return { name, text: collapsible(`${explanation.action}: ${name}`, diffBlock(lines)) };
  });
  const lead = `**${summary(histories, explanations)}**`;
  return `${[lead, ...fitBlocks(folds, lead.length)].join("\n\n")}\n`;
}

/** A resource's changes, as `-o json` has them. */
export function describeExplanation({ action, ref, cause, fields }: Explanation) {
  const changes = fields.map((each) => ({
    ...each,
    field: formatPath(each.field),
    causes: each.causes.map(describeCause),
  }));
  return { action, resource: ref, cause: cause && describeCause(cause), changes };
}

function json(histories: readonly History[]): string {
  const explanations = explain(histories);
  return printableJson({ resources: explanations.map(describeExplanation), summary: summary(histories, explanations) });
}

export const DIFF_FORMATS: Readonly<Record<string, (histories: readonly History[], paint: Paint) => string>> = {
  fields: textFormat(fieldList),
  unified: textFormat(unified),
  markdown,
  json,
};
