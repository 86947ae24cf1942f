// A comparison as a reviewer reads it, for both the text and the Markdown format: a verdict, then the findings by kind.

import type { Difference } from "../../core/differences.ts";
import { groupBy, groupsBy, type Json } from "../../core/json.ts";
import { describeRef, type ResourceRef } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { firstLines, linesOf, valueLines } from "../../report/lines.ts";
import { formatCause } from "../../report/results.ts";
import { DECISION_KINDS, LISTED_KINDS, type ListedKind, REVIEW_KINDS, type ReportedFinding } from "../findings.ts";
import type { Comparison } from "../index.ts";
import { routineNounOf } from "../routine.ts";

/** One finding, or several that say the same. */
export interface Item {
  /** Joined by commas. */
  readonly ids?: string;
  /** The resource and field, or the entry. */
  readonly place: string;
  /** Names the other places of which the same holds. */
  readonly others?: string;
  /** The config line behind it. */
  readonly cause?: string;
  readonly message?: string;
  /** Values, or a diff of them. */
  readonly lines?: readonly string[];
  /** Sentences, one for each part of the finding. */
  readonly points?: readonly string[];
}

export const INVENTORY_TITLE = "New images, and resources that come and go";

const MAX_VALUE_LINES = 12;
/** Two values that are no longer than this stand in their finding's line. */
const MAX_INLINE_VALUE = 60;

const TITLES: Readonly<Record<ListedKind, string>> = {
  dataLoss: "Data at risk",
  broken: "Broken: this fails with the new release",
  needs: "Needs: what the cluster must now have",
  immutable: "Immutable: the API server will refuse the change",
  unmatched: "Unmatched: an entry no longer finds its target",
  shadowed: "Shadowed: upstream changed a value that the config replaces",
  privileges: "Privileges: what the release may now do",
  reached: "Reached: a glob changes a new resource",
  warnings: "Warnings that are new with this release",
  redundant: "Redundant: upstream now ships the value, so the entry can go",
};

const ALL_CLEAR = "This upgrade needs no decision: it changes no more than images, versions and checksums.";
const NO_FINDING =
  "No finding: no data at risk, and nothing broken, immutable, unmatched, shadowed or newly privileged.";

function diffLines(before: Json | undefined, after: Json | undefined): readonly string[] {
  return firstLines(valueLines({ before, after }), MAX_VALUE_LINES);
}

/** Upstream's old and new value, and the config's. Values of several lines show as a diff, and the start of the config's. */
function shadowLines({ old, new: now, yours }: ReportedFinding): string[] {
  const [oldLines = [], newLines = [], yourLines = []] = [old, now, yours].map((value) =>
    value === undefined ? ["(absent)"] : linesOf(value),
  );
  if ([oldLines, newLines, yourLines].every((lines) => lines.length === 1))
    return [`old:   ${oldLines[0]}`, `new:   ${newLines[0]}`, `yours: ${yourLines[0]}`];
  const shown = firstLines(yourLines, MAX_VALUE_LINES).map((line) => `  ${line}`);
  return ["from old to new:", ...diffLines(old, now), "yours:", ...shown];
}

/** An immutable field's two values, before the advice if they are short, and else as a diff. */
function withValues({ old, new: now, message }: ReportedFinding): Pick<Item, "message" | "lines"> {
  const texts = [old, now].map((value) => (value === null ? "nothing" : JSON.stringify(value)));
  if (texts.every(({ length }) => length <= MAX_INLINE_VALUE))
    return { message: `from ${texts.join(" to ")}; ${message}` };
  return { message, lines: diffLines(old ?? undefined, now ?? undefined) };
}

function itemOf(finding: ReportedFinding, kind?: ListedKind): Item {
  const { id, resource, field, code, message, gains } = finding;
  const place = [resource && describeRef(resource), field].filter(Boolean).join(" ") || code;
  const cause = finding.cause && formatCause(finding.cause);
  if (!place) return { ids: kind && id, place: cause ?? "", message };
  if (kind === "immutable" && finding.old !== undefined) return { ids: id, place, cause, ...withValues(finding) };
  if (kind !== "shadowed") return { ids: id, place, cause, ...(gains ? { points: gains } : { message }) };
  const ofWhole = "upstream now ships this resource too, and yours replaces it; rename or drop yours, or accept this";
  return { ids: id, place, cause, message: field ? undefined : ofWhole, lines: shadowLines(finding) };
}

/** Advice follows a semicolon. If all the points end in the same, it stands once, after them. */
function withAdviceOnce(points: readonly string[]): readonly string[] {
  const advice = /; ([^;]+)$/.exec(points[0] ?? "")?.[1];
  if (!advice || !points.every((point) => point.endsWith(`; ${advice}`))) return points;
  return [...points.map((point) => point.slice(0, -`; ${advice}`.length)), advice];
}

/** The findings of one kind. Several changes of one CRD stand under its name. */
function itemsOf(findings: readonly ReportedFinding[], kind: ListedKind): Item[] {
  if (kind === "redundant") return findings.map((finding) => itemOf(finding));
  const definitionOf = ({ resource, message, cause, old }: ReportedFinding) =>
    resource?.kind === "CustomResourceDefinition" && message && !cause && old === undefined && describeRef(resource);
  const items = [...groupBy(findings, (finding) => definitionOf(finding) || finding)].map(([place, own]): Item => {
    if (own.length === 1) return itemOf(own[0], kind);
    const points = own.map(({ field, message }) => [field, message].filter(Boolean).join(": "));
    return { ids: own.map(({ id }) => id).join(), place: String(place), points: withAdviceOnce(points) };
  });
  // One entry, or one change upstream, often has the same effect on many resources.
  return groupsBy(items, ({ cause, message, lines, points }) => [cause, message, lines, points]).map((alike) => {
    const others = [...new Set(alike.slice(1).map(({ place }) => place))].join(", ");
    return { ...alike[0], ids: alike.map(({ ids }) => ids).join(), others: others && `also ${others}` };
  });
}

/** The resources that come or go, or that change in more than what every release changes. */
function beyondRoutine({ resources, images, changes }: Comparison): ResourceRef[] {
  const without = (references: readonly string[], text: string) =>
    references.reduce((rest, reference) => rest.replaceAll(reference, ""), text);
  const isImage = ({ field, before, after }: Difference) =>
    field.at(-1) === "image" ||
    (typeof before === "string" &&
      typeof after === "string" &&
      before !== after &&
      without(images.removed, before) === without(images.added, after));
  const changed = changes().filter(({ fields }) => fields.some((field) => !routineNounOf(field) && !isImage(field)));
  return [...changed.map(({ ref }) => ref), ...resources.removed, ...resources.added];
}

export function reportOf(comparison: Comparison) {
  const { images, resources, renamed } = comparison;
  const losses = new Set(comparison.dataLoss.map(({ id }) => id));
  const all = (kind: ListedKind) => comparison[kind].filter(({ id }) => kind === "dataLoss" || !losses.has(id));
  const open = (kind: ListedKind) => all(kind).filter(({ accepted }) => !accepted);
  const accepted = LISTED_KINDS.flatMap((kind) =>
    all(kind).flatMap((finding) => (finding.accepted ? `${finding.id} ${kind}: ${itemOf(finding).place}` : [])),
  );
  const sections = LISTED_KINDS.map((kind) => ({ title: TITLES[kind], items: itemsOf(open(kind), kind) }));

  const counts = (lists: readonly (readonly [string, readonly unknown[]])[]) =>
    lists.flatMap(([word, { length }]) => (length > 0 ? `${length} ${word}` : [])).join(", ");
  const openCounts = (kinds: readonly ListedKind[]) => counts(kinds.map((kind) => [kind, open(kind)]));
  const [toDecide, toReview] = [DECISION_KINDS, REVIEW_KINDS].map(openCounts);
  const installers = comparison.unseen.map(describeRef);
  const isClear = !toDecide && !toReview;
  const unjudged = isClear ? beyondRoutine(comparison).map(describeRef) : [];
  const allClear =
    installers.length > 0 ? "No finding in these manifests." : unjudged.length > 0 ? NO_FINDING : ALL_CLEAR;
  const imageCounts = counts(Object.entries(images)) || (installers.length === 0 && "no change");
  const unseen = [
    installers.length > 0 && `what is installed by ${installers.join(", ")}, unless you rendered it into both sides`,
    isClear && "the cluster, and what the programs do",
  ].filter(Boolean);
  const summary = [
    isClear && (accepted.length > 0 ? "Every finding is decided." : allClear),
    toDecide && `To decide: ${toDecide}.`,
    toReview && `To review: ${toReview}.`,
    accepted.length > 0 && `Accepted: ${accepted.length}.`,
    `Resources: ${counts(Object.entries(resources)) || "no change"}.`,
    imageCounts && `Images: ${imageCounts}.`,
  ];

  const paired = new Set(renamed.flatMap(({ from, to }) => [from, to]));
  const signed = (sign: string, refs: readonly ResourceRef[]) =>
    refs.flatMap((ref) => (paired.has(ref) ? [] : `${sign} ${describeRef(ref)}`));
  const services = resources.removed.filter(({ apiVersion, kind }) => apiVersion === "v1" && kind === "Service");
  const lost = listSome(services.map(describeRef), 5);
  return {
    summary: summary.filter(Boolean).join(" "),
    /** With no open finding: the resources whose changes no rule judges, such as a program's flags. */
    toRead: unjudged.length > 0 ? `Read the changes to ${listSome(unjudged, 5)}` : undefined,
    unseen: unseen.length > 0 ? `Not seen: ${unseen.join("; ")}.` : undefined,
    sections: sections.filter(({ items }) => items.length > 0),
    /** The findings that `--accept` has decided, a line each. */
    accepted,
    /** What leaves comes first, since a long list is cut short. */
    inventory: [
      ...signed("-", resources.removed),
      ...renamed.map(({ from, to }) => `! ${describeRef(from)} becomes ${describeRef(to)}`),
      ...images.added.map((image) => `+ ${image}`),
      ...signed("+", resources.added),
    ],
    /** Callers in other bundles know a Service by its name, and no finding can see them. */
    lostServices: lost && `Callers outside these manifests will no longer find ${lost}.`,
  };
}
