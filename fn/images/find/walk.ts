// Walks a value, and the YAML or JSON inside its strings, giving each string the context that it stands in.

import { asText, isList, isMap, type Json, type JsonMap, type Path } from "../../core/json.ts";
import { parseReference } from "../../k8s/image-reference.ts";
import { isCompiledPostRenderer, isHostAnnotation, SOURCE_MARK } from "../../kio/bookkeeping.ts";
import { readEmbedded } from "../../yaml/embedded.ts";
import { type ImageMatch, type Span, spansOf } from "../site.ts";
import { readAssignments } from "./assignments.ts";
import { searchUnescaped } from "./escapes.ts";
import { asForced, FORCED, forcedPrefix } from "./forced.ts";
import { judge } from "./judge.ts";
import type { KnownImages } from "./known.ts";
import { findLoneTags } from "./lone-tags.ts";
import { hintOf, type KeyHint } from "./naming.ts";
import { withNeighbours } from "./neighbours.ts";
import { belowSharedRegistry } from "./prefixes.ts";
import { scanText } from "./scan-text.ts";
import { expressionTest, isSettings } from "./source-code.ts";
import { findSplits, type Holder, hasSharedRegistry, isPartKey, MAY_HOLD_FIELDS, spanKey } from "./split.ts";

/** Schemas, records of the past, and text that selects or points rather than pulls. */
const SKIPPED_KEY =
  /^(?:openAPIV3Schema|managedFields|valueFrom|labels|matchLabels|nodeSelector|apiVersion|apiGroups?|kubectl\.kubernetes\.io\/last-applied-configuration)$/;
const CONTAINER_LIST = /containers?$|^steps$|^sidecars$/i;
const CONTAINER_FIELD = /^(?:command|args|imagePullPolicy|env|volumeMounts|ports)$/;
/** The image of a disk may be a virtual machine's. */
const DISK = /disks?$/i;
/** The keys of a name-and-value pair that hold the value. */
const VALUE_KEY = /^(?:value|default)$/;

const SHARED_SECTION = /^(?:global|defaults?)$/;
const REGISTRY_KEY = /^(?:image_?)?registry$|^hub$/i;
const FLAG = /^--?[a-z][\w.-]*$/i;

export interface SearchContext {
  readonly known: KnownImages;
  /** The text of the scalar at a path, and where it stands. */
  spanAt(path: Path): Span | undefined;
  /** A cheap test that spares a parse. */
  mayHoldImage?(value: Json): boolean;
  /** Whether the user says that this field holds images. */
  isForced?(path: Path): boolean;
  /** Whether the field is a container's image, which the caller has listed already. */
  isTaken?(path: Path): boolean;
  /** Whether the value is itself inside a string. Only whole scalars are judged there; the text scan does the rest. */
  readonly isEmbedded?: boolean;
}

/** Adds to `found` every match in `value`, which stands at `path` under `hint`. */
export function walk(
  value: Json | undefined,
  path: Path,
  hint: KeyHint,
  search: SearchContext,
  found: ImageMatch[],
): void {
  if (value === undefined) return;
  const isHinted = hint.naming !== "none" && hint.naming !== "prose";
  if (!isHinted && !hint.isUnderImage && search.mayHoldImage?.(value) === false) return;
  if (isMap(value)) walkMap(value, path, hint, search, found);
  else if (isList(value)) walkList(value, path, hint, search, found);
  else if (typeof value === "string") for (const match of matchesInString(path, hint, search)) found.push(match);
}

function walkList(list: readonly Json[], path: Path, hint: KeyHint, search: SearchContext, found: ImageMatch[]): void {
  const fields = new Map(list.flatMap((item, index) => fieldInList(item, list[index - 1], [...path, index], search)));
  const holder = { keys: [...fields.keys()], spanOf: (name: string) => fields.get(name)?.(), isEntry: true };
  const splits = findSplits(holder, search.known);
  const inner: ImageMatch[] = [];
  list.forEach((item, index) => {
    const flag = flagOf(list[index - 1]);
    walk(item, [...path, index], flag ? hintOf(flag) : hint, search, inner);
  });
  const isShared = splits.some(hasSeveralNames) && holder.keys.some((name) => /^(?:image_?)?registry$/i.test(name));
  for (const match of merged(holder, splits, inner, isShared, search)) found.push(match);
  for (const tag of findLoneTags(holder, [...splits, ...inner])) found.push(tag);
}

function flagOf(item: Json | undefined): string | undefined {
  return typeof item === "string" && FLAG.test(item) ? item : undefined;
}

/** A list entry as a name with a value: a variable or parameter, `--flag=value`, or the word after a flag. */
function fieldInList(
  item: Json,
  previous: Json | undefined,
  path: Path,
  search: SearchContext,
): [string, () => Span | undefined][] {
  if (typeof item !== "string") {
    const name = isMap(item) ? asText(item.name) : undefined;
    return name ? [[name, () => search.spanAt([...path, "value"])]] : [];
  }
  const [lead = "", name = flagOf(previous)] = /^(--?[a-z][\w.-]*)=/i.exec(item) ?? [];
  function span(): Span | undefined {
    const whole = search.spanAt(path);
    return whole && { ...whole, start: whole.start + lead.length, text: whole.text.slice(lead.length) };
  }
  return name && !flagOf(item) ? [[name.replace(/^-+/, ""), span]] : [];
}

function walkMap(map: JsonMap, path: Path, outer: KeyHint, search: SearchContext, found: ImageMatch[]): void {
  // Its guards and its `images` entries name what the chart prints, which no rule here changes.
  if (isCompiledPostRenderer(map)) return;
  const keys = Object.keys(map).filter((key) => !isMatchKey(key, map));
  const spanOf = (key: string) => (search.isTaken?.([...path, key]) ? undefined : search.spanAt([...path, key]));
  const isEntry = typeof path.at(-1) === "number";
  const holder = { keys, spanOf, isEntry, isImageMap: outer.naming === "image" && !isEntry };
  const splits = findSplits(holder, search.known);
  const inner: ImageMatch[] = [];
  for (const key of keys) {
    const place = [...path, key];
    if (key === "_example" || isHostAnnotation(key) || key === SOURCE_MARK || search.isTaken?.(place)) continue;
    if (SKIPPED_KEY.test(key) && !search.isForced?.(place)) continue;
    const count = inner.length;
    walk(map[key], place, hintInMap(map, key, path, outer), search, inner);
    const match = inner[count];
    if (match?.lacks === "name" && SHARED_SECTION.test(outer.name) && REGISTRY_KEY.test(key))
      inner[count] = { ...match, isSharedRegistry: true };
  }
  if (map.kind === "Secret" && "apiVersion" in map) {
    for (const match of [...splits, ...inner]) found.push({ ...match, isSecret: true });
    return;
  }
  // A registry that completes the image beside it may complete the others here and below as well.
  const isShared = splits.some(hasSeveralNames) && keys.some((key) => REGISTRY_KEY.test(key));
  for (const match of merged(holder, splits, inner, isShared || hasSharedRegistry(map), search)) found.push(match);
  // An annotation records a version more often than it sets one.
  if (path.at(-1) === "annotations") return;
  for (const tag of findLoneTags(holder, [...splits, ...inner])) found.push(tag);
}

function hasSeveralNames({ split }: ImageMatch): boolean {
  return split !== undefined && split.names.length > 1;
}

/** The split references of a map or list, and those matches inside it that are not one of their fields. */
function merged(holder: Holder, splits: ImageMatch[], inner: ImageMatch[], isShared: boolean, search: SearchContext) {
  const fields = new Set(splits.flatMap(spansOf).map(spanKey));
  const judged = splits.map((match) => {
    const isForced = spansOf(match).some((span) => search.isForced?.(span.path));
    return isForced ? { ...match, certain: true, isTyped: true } : match;
  });
  const rest = fields.size === 0 ? inner : inner.filter((match) => !fields.has(spanKey(match)));
  const matches = withNeighbours([...judged, ...rest], holder);
  return isShared ? matches.map((match) => belowSharedRegistry(match, search.known)) : matches;
}

/** The hint that a key gives its value. A key that says nothing of images inherits its parent's hint, weakened. */
function hintInMap(map: JsonMap, key: string, path: Path, outer: KeyHint): KeyHint {
  const hint = hintOf((VALUE_KEY.test(key) && asText(map.name)) || key);
  if (key === "image") {
    if (path.some((step) => DISK.test(String(step)))) return { ...hint, naming: "related" };
    const others = Object.keys(map);
    // A container has no field for a tag or a registry; a chart's settings for one do.
    if (others.some(isPartKey)) return hint;
    const isListed = CONTAINER_LIST.test(outer.name) || /^(?:volumes|relatedImages)$/.test(outer.name);
    const inContainer = isListed || others.some((other) => CONTAINER_FIELD.test(other));
    return { ...hint, inContainer, isTyped: isListed && typeof path.at(-1) === "number" };
  }
  if (hint.name.startsWith("RELATED_IMAGE_")) return { ...hint, isTyped: true };
  const isUnderImage = outer.naming === "image";
  if (hint.naming !== "none") return { ...hint, isUnderImage };
  if (isUnderImage && key === "prefix") return { ...hint, naming: "part", isUnderImage };
  if (isUnderImage) return /^ref(?:erence)?$/.test(key) ? outer : { ...outer, naming: "related", isTyped: false };
  return outer.naming === "related" ? { ...outer, isWholeValue: false } : hint;
}

/** A rule that rewrites or redirects images names them as its own input spells them, so that name must stay. */
function isMatchKey(key: string, map: JsonMap): boolean {
  return (key === "name" && ("newName" in map || "newTag" in map)) || (key === "source" && "mirrors" in map);
}

function matchesInString(path: Path, hint: KeyHint, search: SearchContext): ImageMatch[] {
  const span = search.spanAt(path);
  if (!span) return [];
  const { known } = search;
  if (search.isEmbedded) {
    const verdict = judge(span.text, hint, known);
    return verdict ? [{ ...span, ...verdict, reference: span.text }] : [];
  }
  const isForced = search.isForced?.(path);
  if (hint.naming === "prose" && !isForced) return [];
  const prefix = isForced ? forcedPrefix(span, hint, known) : undefined;
  if (prefix) return [prefix];
  const outer = isForced ? FORCED : hint;
  const all = searchUnescaped(span.text, (text) => {
    const parsed = matchesInside({ ...span, text }, hint.name, search);
    const scanned = scanText({ ...span, text }, outer, known);
    const unparsed = withAssignments({ ...span, text }, scanned, parsed !== undefined, known);
    const claimed = new Set(parsed?.flatMap(spansOf).map(({ start }) => start));
    return [...(parsed ?? []), ...unparsed.filter((match) => !spansOf(match).some(({ start }) => claimed.has(start)))];
  });
  return all.sort((a, b) => a.start - b.start).map((match) => (isForced ? asForced(match) : match));
}

/** The matches of a text's scan, with the references that its assignments spell together in place of their parts. */
function withAssignments(span: Span, scanned: ImageMatch[], isYaml: boolean, known: KnownImages): ImageMatch[] {
  if (!MAY_HOLD_FIELDS.test(span.text) || !/[\s=]/.test(span.text)) return scanned;
  const byStart = new Map(scanned.map((match) => [match.start, match]));
  const isOfSettings = isSettings(span.text);
  // A script's `repo`, `image` and `tag` may have nothing to do with each other.
  const isCredible = ({ reference, certain, split }: ImageMatch) =>
    isOfSettings
      ? certain || reference.includes("/")
      : certain && (split?.names.length === 1 || parseReference(reference)?.host !== undefined);
  for (const holder of readAssignments(span, isYaml)) {
    const splits = findSplits(holder, known).filter(isCredible);
    for (const { start } of splits.flatMap(spansOf)) byStart.delete(start);
    const whole = holder.keys.map(holder.spanOf).flatMap((field) => (field && byStart.get(field.start)) ?? []);
    for (const match of withNeighbours([...splits, ...whole], holder)) byStart.set(match.start, match);
  }
  return [...byStart.values()];
}

/** The matches that take a parse of embedded YAML or JSON to find; undefined if the text was not read as such. */
function matchesInside({ path, text }: Span, key: string, search: SearchContext): ImageMatch[] | undefined {
  const { known, mayHoldImage } = search;
  if (!/^\s*[[{]|\n./.test(text) || !MAY_HOLD_FIELDS.test(text)) return undefined;
  const documents = readEmbedded(text).filter(({ value }) => typeof value === "object");
  if (documents.length === 0) return undefined;
  const found: ImageMatch[] = [];
  const isExpression = expressionTest(text, key);
  for (const embedded of documents) {
    const spanAt = (inner: Path) => {
      const scalar = embedded.scalarAt(inner);
      return scalar && !isExpression(scalar.text, scalar.start) ? { path, ...scalar } : undefined;
    };
    walk(embedded.value, [], hintOf(""), { known, spanAt, mayHoldImage, isEmbedded: true }, found);
  }
  // An alias shows the same characters again.
  return [...new Map(found.map((match) => [match.start, match])).values()];
}
