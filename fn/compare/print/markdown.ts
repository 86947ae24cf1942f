// A comparison as a pull request comment: the verdict and the findings in the open, and all else folded.

import { type Difference, differences } from "../../core/differences.ts";
import { formatPath } from "../../core/field.ts";
import { asMap, canonical, getIn, groupBy, groupsBy, isMap, type Json, sortedBy } from "../../core/json.ts";
import { describeRef } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { leavesOf, likeness, takeBestPairs } from "../../pairing/likeness.ts";
import type { Explanation } from "../../report/explain.ts";
import { valueLines } from "../../report/lines.ts";
import { type Block, codeSpan, collapsible, diffBlock, fitBlocks, listFold, prose } from "../../report/markdown.ts";
import { DECISION_KINDS } from "../findings.ts";
import { type Comparison, openFindings } from "../index.ts";
import { routineNounOf, VERSION_LABELS } from "../routine.ts";
import { INVENTORY_TITLE, type Item, reportOf } from "./report.ts";

/** A finding with more lines than this folds them, so that the first screen holds every finding. */
const MAX_OPEN_LINES = 4;
/** The room that the fold's own tags and title take. */
const FOLD_SIZE = 200;
/** The room that the findings leave, so that the changed resources can at least be named. */
const ROOM_FOR_CHANGES = 20_000;

function bullet({ ids, place, others, cause, message, lines = [], points = [] }: Item): string {
  const head = [
    `- ${codeSpan(place)}`,
    others && ` (${prose(others)})`,
    cause && `, by ${codeSpan(cause)}`,
    message && `: ${prose(message.replace(/\?$/, ""))}${message.endsWith("?") ? "?" : "."}`,
    ids && ` <sub>${ids}</sub>`,
  ];
  const openCount = points.length > MAX_OPEN_LINES ? MAX_OPEN_LINES - 1 : points.length;
  const listed = points.map((point) => `- ${prose(point)}`);
  const [open, folded] = [listed.slice(0, openCount), listed.slice(openCount)];
  const fold = folded.length > 0 ? `\n${collapsible(`${folded.length} more`, folded.join("\n"))}` : [];
  const text = [head.filter(Boolean).join(""), ...open.concat(fold)].join("\n").replace(/\n(?=.)/g, "\n  ");
  const values = lines.length > 0 && diffBlock(lines);
  // Values stand outside the list, where no line of theirs can be taken for a part of it.
  return values ? `${text}\n\n${lines.length > MAX_OPEN_LINES ? collapsible("The values", values) : values}` : text;
}

function resourceCount(count: number): string {
  return `${count} ${count === 1 ? "resource" : "resources"}`;
}

/** One sentence for the changes that every release brings. */
function routineLine(changes: readonly Explanation[]): Block[] {
  const all = changes.flatMap(({ ref, fields }) => fields.map((field) => ({ ref, field })));
  const parts = [...groupBy(all, ({ field }) => routineNounOf(field))].flatMap(([noun, own]) => {
    const steps = own.map(({ field: { before, after } }) => `${before ?? "(none)"} to ${after ?? "(none)"}`);
    const values = noun === VERSION_LABELS ? `, from ${listSome(steps, 3)}` : "";
    return noun ? `${noun} in ${resourceCount(new Set(own.map(({ ref }) => ref)).size)}${values}` : [];
  });
  return parts.length > 0 ? [{ text: `Not listed: ${prose(parts.join("; "))}.` }] : [];
}

/** A container that goes and a like one that comes are one with a new name, so only their differences show. */
function withRenamedContainers(fields: readonly Difference[]): Difference[] {
  const containers = fields.filter(({ field }) => /^(?:initC|c)ontainers$/.test(String(field.at(-2))));
  // One that has only moved stands here twice under one name, and its new place is the change.
  const single = groupsBy(containers, ({ field }) => field).flatMap((same) => (same.length === 1 ? same : []));
  const lacking = (side: "before" | "after") => new Set(single.filter((change) => change[side] === undefined));
  const listOf = ({ field }: Difference) => formatPath(field.slice(0, -1));
  const pairs = takeBestPairs(lacking("after"), lacking("before"), (gone, come) =>
    listOf(gone) === listOf(come) ? likeness(leavesOf(gone.before), leavesOf(come.after)) : 0,
  );
  return fields.flatMap((change) => {
    const [gone, come] = pairs.find((pair) => pair.includes(change)) ?? [];
    if (!gone || !come) return change;
    return change === come ? [...differences(gone.before, come.after, come.field)] : [];
  });
}

/** A version of a CRD that comes or goes would fill its block with its schema. */
function withoutSchema(change: Difference): Difference {
  const short = (value: Json | undefined) =>
    isMap(value) && getIn(value, ["schema", "openAPIV3Schema"]) ? { ...value, schema: "…" } : value;
  return { ...change, before: short(change.before), after: short(change.after) };
}

/** Schemas are long, and repeat themselves. A field that comes or goes is only named, and a change stands once for all its places. */
function schemaLines(changes: readonly Difference[]): string[] {
  const linesFor = (change: Difference) => {
    const schema = change.before ?? change.after;
    if (change.field.at(-2) !== "properties" || !isMap(schema) || (change.before && change.after))
      return valueLines(change);
    const inner = listSome(Object.keys(asMap(schema.properties)), 10);
    return [`${change.before ? "-" : "+"} the field${inner && `, with ${inner}`}`];
  };
  const placeOf = ({ field }: Difference) =>
    formatPath(field)
      .replace(".schema.openAPIV3Schema", "")
      .replace(/\.properties(\.\w+)/g, "$1");
  const alike = groupsBy(changes, ({ field, before, after }) => [field.at(-1), canonical(before), canonical(after)]);
  return alike.flatMap(([first, ...rest]) => [
    `@@ ${placeOf(first)}${rest.length > 0 ? `, and ${rest.length} more alike` : ""}`,
    ...linesFor(first),
  ]);
}

function changeBlock({ ref, fields }: Explanation): Block[] {
  const changes = withRenamedContainers(fields).filter((field) => !routineNounOf(field));
  const inSchema = ({ field }: Difference) => field.includes("openAPIV3Schema");
  const lines = [
    ...changes
      .filter((change) => !inSchema(change))
      .flatMap((change) => [`@@ ${formatPath(change.field)}`, ...valueLines(withoutSchema(change))]),
    ...schemaLines(changes.filter(inSchema)),
  ];
  const name = describeRef(ref);
  return lines.length > 0 ? [{ name, text: `${codeSpan(name)}\n${diffBlock(lines)}` }] : [];
}

/** Definitions come last, since they are long, and the first to be left out of a full comment. */
function changesFold(comparison: Comparison, taken: number): string[] {
  const changed = comparison.changesInPairs();
  const blocks = sortedBy(changed, ({ ref }) => Number(ref.kind === "CustomResourceDefinition")).flatMap(changeBlock);
  const body = fitBlocks([...routineLine(changed), ...blocks], taken + FOLD_SIZE);
  return changed.length > 0 ? [collapsible(`All changes, in ${resourceCount(changed.length)}`, body.join("\n\n"))] : [];
}

export function markdown(comparison: Comparison): string {
  const { summary, toRead, unseen, sections, accepted, inventory, lostServices } = reportOf(comparison);
  const findings = sections.flatMap(({ title, items }) => [
    { text: `### ${title}` },
    ...items.map((item) => ({ name: item.place, text: bullet(item) })),
  ]);
  const hint = "Fix each finding, or pass the id beside it to `--accept`.";
  const lead = `**${summary}**`;
  const blocks = [
    ...(toRead ? [{ text: `${prose(toRead)}.` }] : []),
    ...(unseen ? [{ name: "Not seen", text: prose(unseen) }] : []),
    ...findings,
    ...(openFindings(comparison, DECISION_KINDS).length > 0 ? [{ text: hint }] : []),
    ...(lostServices ? [{ text: prose(lostServices) }] : []),
    ...listFold("Accepted", accepted),
    ...listFold(INVENTORY_TITLE, inventory),
  ];
  const head = [lead, ...fitBlocks(blocks, lead.length + ROOM_FOR_CHANGES)].join("\n\n");
  return `${[head, ...changesFold(comparison, head.length)].join("\n\n")}\n`;
}
