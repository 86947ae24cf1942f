// A comparison as a pull request comment: the verdict and the findings in the open, and all else folded.

import { formatPath } from "../core/field.ts";
import { groupBy } from "../core/json.ts";
import { describeRef } from "../core/result.ts";
import { listSome } from "../core/suggest.ts";
import type { Explanation } from "../report/explain.ts";
import { valueLines } from "../report/lines.ts";
import { codeBlock, codeSpan, collapsible, fitBlocks, prose, roomAfter } from "../report/markdown.ts";
import { type Comparison, DECISION_KINDS, openFindings } from "./findings.ts";
import { INVENTORY_TITLE, type Item, reportOf } from "./report.ts";
import { routineNounOf, VERSION_LABELS } from "./routine.ts";

/** A finding with more lines than this folds them, so that the first screen holds every finding. */
const MAX_OPEN_LINES = 4;
/** The room that the fold's own tags and title take. */
const FOLD_SIZE = 200;

function bullet({ ids, place, others, cause, message, lines = [], points = [] }: Item): string {
  const head = [
    `- ${codeSpan(place)}`,
    others && ` (${prose(others)})`,
    cause && `, by ${codeSpan(cause)}`,
    message && `: ${prose(message.replace(/\?$/, ""))}${message.endsWith("?") ? "?" : "."}`,
    ids && ` <sub>${ids}</sub>`,
  ]
    .filter(Boolean)
    .join("");
  const list = (some: readonly string[]) => some.map((point) => `- ${prose(point)}`).join("\n");
  const openCount = points.length > MAX_OPEN_LINES ? MAX_OPEN_LINES - 1 : points.length;
  const [open, folded] = [points.slice(0, openCount), points.slice(openCount)];
  const values = lines.length > 0 && codeBlock(lines, "diff");
  const nested = [list(open), folded.length > 0 && `\n${collapsible(`${folded.length} more`, list(folded))}`];
  const text = [head, ...nested.flatMap((block) => (block ? block.replace(/^(?=.)/gm, "  ") : []))].join("\n");
  // Values stand outside the list, where no line of theirs can be taken for a part of it.
  return values ? `${text}\n\n${lines.length > MAX_OPEN_LINES ? collapsible("The values", values) : values}` : text;
}

function resourceCount(count: number): string {
  return `${count} ${count === 1 ? "resource" : "resources"}`;
}

/** One sentence for the changes that every release brings. */
function routineLine(changes: readonly Explanation[]): string[] {
  const routine = changes.flatMap(({ ref, fields }) =>
    fields.map((field) => ({ ref, field, noun: routineNounOf(field.field) })),
  );
  const parts = [...groupBy(routine, ({ noun }) => noun)].flatMap(([noun, own]) => {
    const steps = own.map(({ field: { before, after } }) => `${before ?? "(none)"} to ${after ?? "(none)"}`);
    const values = noun === VERSION_LABELS ? `, from ${listSome(steps, 3)}` : "";
    return noun ? `${noun} in ${resourceCount(new Set(own.map(({ ref }) => ref)).size)}${values}` : [];
  });
  return parts.length > 0 ? [`Not listed: ${prose(parts.join("; "))}.`] : [];
}

function changeBlock({ ref, fields }: Explanation): string[] {
  const lines = fields
    .filter((field) => !routineNounOf(field.field))
    .flatMap((field) => [`@@ ${formatPath(field.field)}`, ...valueLines(field)]);
  return lines.length > 0 ? [`${codeSpan(describeRef(ref))}\n${codeBlock(lines, "diff")}`] : [];
}

/** Definitions come last, since they are long, and the first to be left out of a full comment. */
function changesFold(comparison: Comparison, room: number): string[] {
  const isDefinition = ({ ref }: Explanation) => Number(ref.kind === "CustomResourceDefinition");
  const changed = comparison.changesInPairs();
  const blocks = changed.toSorted((a, b) => isDefinition(a) - isDefinition(b)).flatMap(changeBlock);
  const body = fitBlocks([...routineLine(changed), ...blocks], room - FOLD_SIZE);
  return changed.length > 0 ? [collapsible(`All changes, in ${resourceCount(changed.length)}`, body.join("\n\n"))] : [];
}

export function markdown(comparison: Comparison): string {
  const { summary, sections, accepted, inventory, lostServices } = reportOf(comparison);
  const findings = sections.flatMap(({ title, items }) => [`### ${title}`, ...items.map(bullet)]);
  const hint = "Fix each finding, or pass the id beside it to `--accept`.";
  const fold = (title: string, lines: readonly string[]) =>
    lines.length > 0 ? [collapsible(title, codeBlock(lines, "diff"))] : [];
  const lead = `**${summary}**`;
  const blocks = [
    ...findings,
    ...(openFindings(comparison, DECISION_KINDS).length > 0 ? [hint] : []),
    ...(lostServices ? [`${prose(lostServices)}.`] : []),
    ...fold("Accepted", accepted),
    ...fold(INVENTORY_TITLE, inventory),
  ];
  const head = [lead, ...fitBlocks(blocks, roomAfter(lead) - FOLD_SIZE)].join("\n\n");
  return `${[head, ...changesFold(comparison, roomAfter(head))].join("\n\n")}\n`;
}
