// A comparison as a reviewer reads it, for both the text and the Markdown format: a verdict, then the findings by kind.

import { groupBy } from "../core/json.ts";
import { describeRef, type ResourceRef } from "../core/result.ts";
import { listSome } from "../core/suggest.ts";
import { linesOf, valueLines } from "../report/lines.ts";
import { formatCause } from "../report/results.ts";
import {
  type Comparison,
  DECISION_KINDS,
  FINDING_KINDS,
  type Finding,
  type FindingKind,
  openFindings,
  REVIEW_KINDS,
} from "./findings.ts";

/** One finding, or several that say the same. */
export interface Item {
  readonly ids: readonly string[];
  /** The resource and field, or the entry. */
  readonly place: string;
  /** The other places of which the same holds. */
  readonly others: readonly string[];
  /** The config line behind it. */
  readonly cause?: string;
  readonly message?: string;
  /** Values, or a diff of them. */
  readonly lines?: readonly string[];
  /** Sentences, one for each part of the finding. */
  readonly points?: readonly string[];
}

export interface Section {
  readonly title: string;
  readonly items: readonly Item[];
}

type Shown = Finding & Omit<Item, "ids" | "others">;

const MAX_VALUE_LINES = 12;

const TITLES: Readonly<Record<FindingKind, string>> = {
  dataLoss: "Data at risk",
  broken: "Broken: this held together before",
  immutable: "Immutable: the API server will refuse the change",
  unmatched: "Unmatched: an entry no longer finds its target",
  shadowed: "Shadowed: upstream changed a value that the config replaces",
  privileges: "Privileges: what the release may now do",
  reached: "Reached: a glob changes a new resource",
  warnings: "Warnings that are new with this release",
};

const ALL_CLEAR =
  "This upgrade needs no decision: no data at risk, broken relation, immutable change, unmatched entry, shadowed value or new privilege";

function firstLines(lines: readonly string[]): string[] {
  return lines.length > MAX_VALUE_LINES
    ? [...lines.slice(0, MAX_VALUE_LINES), `… and ${lines.length - MAX_VALUE_LINES} more lines`]
    : [...lines];
}

/** Upstream's old and new value, and the config's. Values of several lines show as a diff, and the start of the config's. */
function shadowLines({ old, new: now, yours }: Comparison["shadowed"][number]): string[] {
  const [oldLines = [], newLines = [], yourLines = []] = [old, now, yours].map((value) =>
    value === undefined ? ["(absent)"] : linesOf(value),
  );
  if ([oldLines, newLines, yourLines].every((lines) => lines.length === 1))
    return [`old:   ${oldLines[0]}`, `new:   ${newLines[0]}`, `yours: ${yourLines[0]}`];
  return [
    "from old to new:",
    ...firstLines(valueLines({ before: old, after: now })),
    "yours:",
    ...firstLines(yourLines).map((line) => `  ${line}`),
  ];
}

function placeOf({ resource, field }: { resource?: ResourceRef; field?: string }): string {
  return [resource && describeRef(resource), field].filter(Boolean).join(" ");
}

function shownFindings(comparison: Comparison): Record<FindingKind, Shown[]> {
  const { dataLoss, broken, immutable, unmatched, shadowed, privileges, reached, warnings } = comparison;
  const atPlace = <Own extends { resource: ResourceRef }>(finding: Own) => ({ ...finding, place: placeOf(finding) });
  const losses = new Set(dataLoss.map(({ id }) => id));
  return {
    dataLoss: dataLoss.map(atPlace),
    broken: broken.map(({ cause, ...finding }) => ({ ...atPlace(finding), cause: cause && formatCause(cause) })),
    immutable: immutable.filter(({ id }) => !losses.has(id)).map(atPlace),
    unmatched: unmatched.map(({ cause, ...finding }) => ({ ...finding, place: formatCause(cause) })),
    shadowed: shadowed.map((shadow) => ({
      ...atPlace(shadow),
      cause: formatCause(shadow.cause),
      message: shadow.field
        ? undefined
        : "upstream now ships this resource too, and yours replaces it; rename or drop yours, or accept this",
      lines: shadowLines(shadow),
    })),
    privileges: privileges.map(({ message: _, gains, ...finding }) => ({ ...atPlace(finding), points: gains })),
    reached: reached.map((finding) => ({ ...atPlace(finding), cause: formatCause(finding.cause) })),
    warnings: warnings.map(({ cause, ...finding }) => ({
      ...finding,
      place: placeOf(finding) || finding.code,
      cause: cause && formatCause(cause),
    })),
  };
}

/** One entry, or one change upstream, often has the same effect on many resources. */
function groupAlike(findings: readonly Shown[]): Item[] {
  const groups = groupBy(findings, ({ cause, message, lines, points }) =>
    JSON.stringify([cause, message, lines, points]),
  );
  return [...groups.values()].flatMap(([first, ...rest]) =>
    first ? { ...first, ids: [first, ...rest].map(({ id }) => id), others: rest.map(({ place }) => place) } : [],
  );
}

/** The findings that are open, the gravest first, and then the entries that can go. */
export function sectionsOf(comparison: Comparison): Section[] {
  const shown = shownFindings(comparison);
  const redundant = comparison.redundant.map(({ cause }) => ({ ids: [], place: formatCause(cause), others: [] }));
  return [
    ...FINDING_KINDS.map((kind) => ({
      title: TITLES[kind],
      items: groupAlike(shown[kind].filter(({ accepted }) => !accepted)),
    })),
    { title: "Redundant: upstream now ships the value, so the entry can go", items: redundant },
  ].filter(({ items }) => items.length > 0);
}

/** The findings that `--accept` has decided, a line each. */
export function acceptedLines(comparison: Comparison): string[] {
  return Object.entries(shownFindings(comparison)).flatMap(([kind, findings]) =>
    findings.flatMap(({ id, accepted, place }) => (accepted ? `${id} ${kind}: ${place}` : [])),
  );
}

export function describeOthers({ others }: Item): string | undefined {
  return others.length > 0 ? `also ${listSome(others, 5)}` : undefined;
}

/** The verdict, and the counts, in one line. */
export function summaryOf(comparison: Comparison): string {
  const shown = shownFindings(comparison);
  const counts = (lists: readonly (readonly [string, readonly unknown[]])[]) =>
    lists.flatMap(([word, { length }]) => (length > 0 ? `${length} ${word}` : [])).join(", ");
  const openCounts = (kinds: readonly FindingKind[]) =>
    counts(kinds.map((kind) => [kind, shown[kind].filter(({ accepted }) => !accepted)]));
  const [toDecide, toReview, accepted] = [
    openCounts(DECISION_KINDS),
    openCounts(REVIEW_KINDS),
    acceptedLines(comparison).length,
  ];
  const isClear = openFindings(comparison, FINDING_KINDS).length === 0;
  return [
    isClear && accepted === 0 && `${ALL_CLEAR}.`,
    isClear && accepted > 0 && "Every finding is decided.",
    toDecide && `To decide: ${toDecide}.`,
    toReview && `To review: ${toReview}.`,
    accepted > 0 && `Accepted: ${accepted}.`,
    `Resources: ${counts(Object.entries(comparison.resources)) || "no change"}.`,
    `Images: ${counts(Object.entries(comparison.images)) || "no change"}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export const INVENTORY_TITLE = "New images, and resources that come and go";

/** What leaves comes first, since a long list is cut short. */
export function inventoryOf({ images, resources, renamed }: Comparison): string[] {
  const paired = new Set(renamed.flatMap(({ from, to }) => [from, to]));
  const signed = (sign: string, refs: readonly ResourceRef[]) =>
    refs.flatMap((ref) => (paired.has(ref) ? [] : `${sign} ${describeRef(ref)}`));
  return [
    ...signed("-", resources.removed),
    ...renamed.map(({ from, to }) => `! ${describeRef(from)} becomes ${describeRef(to)}`),
    ...images.added.map((image) => `+ ${image}`),
    ...signed("+", resources.added),
  ];
}

/** Callers in other bundles know a Service by its name, and no finding can see them. */
export function describeLostAddresses({ resources }: Comparison): string | undefined {
  const services = resources.removed.filter(({ apiVersion, kind }) => apiVersion === "v1" && kind === "Service");
  return services.length > 0
    ? `Callers outside these manifests will no longer find ${listSome(services.map(describeRef), 5)}`
    : undefined;
}
