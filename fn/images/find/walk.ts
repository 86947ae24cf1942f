// Walks a value, and the YAML or JSON inside its strings, giving each string the context that it stands in.

import { asText, child, isList, isMap, type Json, type JsonMap, type Path } from "../../core/json.ts";
import { parseReference } from "../../k8s/image-reference.ts";
import { isBookkeeping, isCompiledPostRenderer } from "../../kio/bookkeeping.ts";
import { readEmbedded } from "../../yaml/embedded.ts";
import { valueMayMention } from "../../yaml/read/folded-node.ts";
import { type ImageMatch, matchAt, type Span, spanKey, spansOf } from "../site.ts";
import { readAssignments } from "./assignments.ts";
import { unescaped } from "./escapes.ts";
import { forcedMatches } from "./find-rules.ts";
import { judge } from "./judge.ts";
import type { KnownImages } from "./known.ts";
import { hintOf, type KeyHint } from "./naming.ts";
import { findLoneTags, withNeighbours } from "./neighbours.ts";
import { belowSharedRegistry } from "./prefixes.ts";
import { scanText } from "./scan-text.ts";
import { expressionTest, isSettings } from "./source-code.ts";
import { findSplits, type Holder, hasSharedRegistry, isPartKey, MAY_HOLD_FIELDS } from "./split.ts";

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

interface SearchContext {
  readonly known: KnownImages;
  /** The text of the scalar at a path, and where it stands. Undefined if it is not to be searched. */
  spanAt(path: Path): Span | undefined;
  /** Whether `registry.find` says that this field holds images. */
  isForced?(path: Path): boolean;
  /** Whether the value is itself inside a string. Only whole scalars are judged there; the text scan does the rest. */
  readonly isEmbedded?: boolean;
}

/** Every match in `value`, which stands at `path` under `hint`. */
export function walk(value: Json | undefined, path: Path, hint: KeyHint, search: SearchContext): ImageMatch[] {
  const { known, isForced } = search;
  if (value === undefined || !mayHoldImage(value, hint, known)) return [];
  if (isMap(value)) return walkMap(value, path, hint, search);
  if (isList(value)) return walkList(value, path, hint, search);
  const span = typeof value === "string" && search.spanAt(path);
  if (!span) return [];
  if (search.isEmbedded) return matchAt(span, judge(span.text, hint, known));
  const matchesUnder = (outer: KeyHint) => matchesInString(span, hint.name, outer, known);
  if (isForced?.(path)) return forcedMatches(span, hint, matchesUnder);
  return hint.naming === "prose" ? [] : matchesUnder(hint);
}

/** A cheap test that spares a parse. */
function mayHoldImage(value: Json, { naming, isUnderImage }: KeyHint, { signs }: KnownImages): boolean {
  if (isUnderImage || (naming !== "none" && naming !== "prose")) return true;
  return typeof value === "string" ? signs.test(value) || /[:/]/.test(value) : valueMayMention(value, signs);
}

function walkList(list: readonly Json[], path: Path, hint: KeyHint, search: SearchContext): ImageMatch[] {
  const inner = list.flatMap((item, index) => {
    const flag = flagOf(list[index - 1]);
    return walk(item, [...path, index], flag ? hintOf(flag) : hint, search);
  });
  const holder = fieldsOfList(list, path, search);
  const matches = withFields(holder, inner, /^(?:image_?)?registry$/i, search);
  return [...matches, ...findLoneTags(holder, matches)];
}

function flagOf(item: Json | undefined): string | undefined {
  return typeof item === "string" && FLAG.test(item) ? item : undefined;
}

/** A list's entries as names with values: a variable or parameter, `--flag=value`, or the word after a flag. */
function fieldsOfList(list: readonly Json[], path: Path, { spanAt }: SearchContext): Holder {
  const fields = new Map<string, () => Span | undefined>();
  for (const [index, item] of list.entries()) {
    const variable = asText(child(item, "name"));
    if (variable) fields.set(variable, () => spanAt([...path, index, "value"]));
    if (typeof item !== "string" || flagOf(item)) continue;
    const [lead = "", flag = flagOf(list[index - 1])] = /^(--?[a-z][\w.-]*)=/i.exec(item) ?? [];
    const afterLead = (span?: Span) =>
      span && { ...span, start: span.start + lead.length, text: span.text.slice(lead.length) };
    if (flag) fields.set(flag.replace(/^-+/, ""), () => afterLead(spanAt([...path, index])));
  }
  return { keys: [...fields.keys()], spanOf: (name) => fields.get(name)?.(), isEntry: true };
}

function walkMap(map: JsonMap, path: Path, outer: KeyHint, search: SearchContext): ImageMatch[] {
  // Its guards and its `images` entries name what the chart prints, which no rule here changes.
  if (isCompiledPostRenderer(map)) return [];
  const keys = Object.keys(map).filter((key) => !isMatchKey(key, map));
  const inner = keys.flatMap((key) => {
    if (key === "_example" || isBookkeeping(key)) return [];
    if (SKIPPED_KEY.test(key) && !search.isForced?.([...path, key])) return [];
    const found = walk(map[key], [...path, key], hintInMap(map, key, path, outer), search);
    const isShared = found[0]?.lacks === "name" && SHARED_SECTION.test(outer.name) && REGISTRY_KEY.test(key);
    return isShared ? found.map((match) => ({ ...match, isSharedRegistry: true })) : found;
  });
  const isEntry = typeof path.at(-1) === "number";
  const spanOf = (key: string) => search.spanAt([...path, key]);
  const holder = { keys, spanOf, isEntry, isImageMap: outer.naming === "image" && !isEntry };
  const matches = withFields(holder, inner, REGISTRY_KEY, search);
  if (map.kind === "Secret" && "apiVersion" in map) return matches.map((match) => ({ ...match, isSecret: true }));
  // An annotation records a version more often than it sets one.
  const tags = path.at(-1) === "annotations" ? [] : findLoneTags(holder, matches);
  const images = hasSharedRegistry(map) ? matches.map((match) => belowSharedRegistry(match, search.known)) : matches;
  return [...images, ...tags];
}

/** The matches inside a map or list, with what its fields spell together in place of their parts. */
function withFields(holder: Holder, inner: ImageMatch[], registryKey: RegExp, search: SearchContext): ImageMatch[] {
  const splits = findSplits(holder, search.known).map((match) =>
    spansOf(match).some(({ path }) => search.isForced?.(path)) ? { ...match, certain: true, isTyped: true } : match,
  );
  const parts = new Set(splits.flatMap(spansOf).map(spanKey));
  const rest = parts.size === 0 ? inner : inner.filter((match) => !parts.has(spanKey(match)));
  const matches = withNeighbours([...splits, ...rest], holder);
  // A registry that completes the image beside it may complete the others here and below as well.
  const isShared = splits.some(({ split }) => split?.names[1]) && holder.keys.some((key) => registryKey.test(key));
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

/** `key` is the name that the string stands under. What a parse of it finds wins over what a scan finds. */
function matchesInString(written: Span, key: string, hint: KeyHint, known: KnownImages): ImageMatch[] {
  const span = { ...written, text: unescaped(written.text) };
  const parsed = matchesInside(span, key, known);
  const scanned = withAssignments(span, scanText(span, hint, known), parsed !== undefined, known);
  const claimed = new Set(parsed?.flatMap(spansOf).map(({ start }) => start));
  const unclaimed = scanned.filter((match) => !spansOf(match).some(({ start }) => claimed.has(start)));
  return [...(parsed ?? []), ...unclaimed].sort((a, b) => a.start - b.start);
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
function matchesInside({ path, text }: Span, key: string, known: KnownImages): ImageMatch[] | undefined {
  if (!/^\s*[[{]|\n./.test(text) || !MAY_HOLD_FIELDS.test(text)) return undefined;
  const documents = readEmbedded(text).filter(({ value }) => typeof value === "object");
  if (documents.length === 0) return undefined;
  const isExpression = expressionTest(text, key);
  const found = documents.flatMap((embedded) => {
    const spanAt = (inner: Path) => {
      const scalar = embedded.scalarAt(inner);
      return scalar && !isExpression(scalar.text, scalar.start) ? { path, ...scalar } : undefined;
    };
    return walk(embedded.value, [], hintOf(""), { known, spanAt, isEmbedded: true });
  });
  // An alias shows the same characters again.
  return [...new Map(found.map((match) => [match.start, match])).values()];
}
