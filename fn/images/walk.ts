// Walks a value, and the YAML or JSON inside its strings, giving each string the context that it stands in.

import { asText, isList, isMap, type Json, type JsonMap, type Path } from "../core/json.ts";
import { parseReference } from "../k8s/image-reference.ts";
import { isHostAnnotation, SOURCE_MARK } from "../kio/bookkeeping.ts";
import { readEmbedded } from "../yaml/embedded.ts";
import { judge, type KeyHint, type KnownImages } from "./judge.ts";
import { namingOf } from "./naming.ts";
import { scanText } from "./scan-text.ts";
import type { ImageMatch, Span } from "./site.ts";
import { findSplit, hasSharedRegistry, MAY_HOLD_FIELDS } from "./split.ts";

/** Schemas, records of the past, and text that selects or points rather than pulls. */
const SKIPPED_KEY =
  /^(?:openAPIV3Schema|managedFields|valueFrom|labels|matchLabels|nodeSelector|apiVersion|apiGroups?|kubectl\.kubernetes\.io\/last-applied-configuration)$/;
const CONTAINER_LIST = /containers?$|^steps$|^sidecars$/i;
const CONTAINER_FIELD = /^(?:command|args|imagePullPolicy|env|volumeMounts|ports)$/;
/** The image of a disk may be a virtual machine's. */
const DISK = /disks?$/i;
/** The keys of a name-and-value pair that hold the value. */
const VALUE_KEY = /^(?:value|default)$/;

export interface SearchContext {
  readonly known: KnownImages;
  /** The text of the scalar at a path, and where it stands. */
  spanAt(path: Path): Span | undefined;
  /** A cheap test that spares a parse. */
  mayHoldImage(value: Json): boolean;
  /** Whether the user says that this field holds images. */
  isForced(path: Path): boolean;
  /** Whether the caller has dealt with this field. */
  isTaken(path: Path): boolean;
  /** Whether the value is itself inside a string. Only whole scalars are judged there; the text scan does the rest. */
  readonly isEmbedded: boolean;
  readonly hasSharedRegistry?: boolean;
}

export function hintOf(name: string): KeyHint {
  return { name, naming: namingOf(name), isWholeValue: true };
}

/** Adds to `found` every match in `value`, which stands at `path` under `hint`. */
export function walk(
  value: Json | undefined,
  path: Path,
  hint: KeyHint,
  search: SearchContext,
  found: ImageMatch[],
): void {
  if (value === undefined || !(hint.naming === "image" || hint.naming === "related" || search.mayHoldImage(value)))
    return;
  if (typeof value === "string") walkString(path, hint, search, found);
  else if (isMap(value)) walkMap(value, path, hint, search, found);
  else if (isList(value)) {
    value.forEach((item, index) => {
      const previous = asText(value[index - 1]);
      const isFlagValue = previous !== undefined && /^--?[a-z][\w.-]*$/i.test(previous);
      walk(item, [...path, index], isFlagValue ? hintOf(previous) : hint, search, found);
    });
  }
}

function walkMap(map: JsonMap, path: Path, outer: KeyHint, outerSearch: SearchContext, found: ImageMatch[]): void {
  if (map.kind === "Secret" && "apiVersion" in map) return;
  const keys = Object.keys(map).filter((key) => !isMatchKey(key, map));
  const search = hasSharedRegistry(map) ? { ...outerSearch, hasSharedRegistry: true } : outerSearch;
  const spanOf = (key: string) => (search.isTaken([...path, key]) ? undefined : search.spanAt([...path, key]));
  // In a list of images, `name` labels the entry.
  const split = findSplit(keys, spanOf, outer.naming === "image" && typeof path.at(-1) !== "number");
  if (split)
    found.push(
      weighSplit(
        split,
        keys.some((key) => search.isForced([...path, key])),
        search,
      ),
    );
  for (const key of keys) {
    const place = [...path, key];
    if (key === "_example" || isHostAnnotation(key) || key === SOURCE_MARK || search.isTaken(place)) continue;
    if (SKIPPED_KEY.test(key) && !search.isForced(place)) continue;
    if (split?.split?.names.some((span) => isSameSpan(span, spanOf(key)))) continue;
    walk(map[key], place, hintInMap(map, key, path, outer), search, found);
  }
}

function weighSplit(split: ImageMatch, isForced: boolean, search: SearchContext): ImageMatch {
  if (isForced) return { ...split, certain: true };
  const lacksRegistry = search.hasSharedRegistry && !parseReference(split.reference)?.host;
  return lacksRegistry ? { ...split, why: "takes its registry from a shared setting", certain: false } : split;
}

/** What a key says of its value. One that says nothing takes a weaker form of what its map stands under. */
function hintInMap(map: JsonMap, key: string, path: Path, outer: KeyHint): KeyHint {
  const hint = hintOf((VALUE_KEY.test(key) && asText(map.name)) || key);
  if (key === "image") {
    if (path.some((step) => DISK.test(String(step)))) return { ...hint, naming: "related" };
    const inContainer =
      CONTAINER_LIST.test(outer.name) || Object.keys(map).some((other) => CONTAINER_FIELD.test(other));
    return { ...hint, inContainer };
  }
  if (hint.naming !== "none") return hint;
  if (outer.naming === "image") return /^ref(?:erence)?$/.test(key) ? outer : { ...outer, naming: "related" };
  return outer.naming === "related" ? { ...outer, isWholeValue: false } : hint;
}

/** A rule that rewrites or redirects images names them as its own input spells them, so that name must stay. */
function isMatchKey(key: string, map: JsonMap): boolean {
  return (key === "name" && ("newName" in map || "newTag" in map)) || (key === "source" && "mirrors" in map);
}

function isSameSpan(a: Span, b: Span | undefined): boolean {
  return a.start === b?.start && a.path.at(-1) === b.path.at(-1);
}

function walkString(path: Path, hint: KeyHint, search: SearchContext, found: ImageMatch[]): void {
  const span = search.spanAt(path);
  if (!span) return;
  const { known } = search;
  if (search.isEmbedded) {
    const verdict = judge(span.text, hint, known);
    if (verdict) found.push({ ...span, ...verdict, reference: span.text });
    return;
  }
  const isForced = search.isForced(path);
  if (hint.naming === "prose" && !isForced) return;
  const structured = matchesInside(span, search);
  const claimed = new Set(structured.flatMap((one) => (one.split?.names ?? [one]).map(({ start }) => start)));
  const outer: KeyHint = isForced
    ? { name: "registry.find", naming: "image", isWholeValue: true, inContainer: true }
    : hint;
  const scanned = scanText(span.text, outer, known).filter(({ start }) => !claimed.has(start));
  const all = [...structured, ...scanned.map((match) => ({ ...match, path, reference: match.text }))];
  for (const one of all.sort((a, b) => a.start - b.start)) {
    found.push(isForced && !one.isIncomplete ? { ...one, certain: true } : one);
  }
}

/** What the structure of embedded YAML or JSON shows, and its text alone does not. */
function matchesInside({ path, text }: Span, { known, mayHoldImage }: SearchContext): ImageMatch[] {
  const found: ImageMatch[] = [];
  if (!/^\s*[[{]|\n./.test(text) || !MAY_HOLD_FIELDS.test(text)) return found;
  for (const embedded of readEmbedded(text)) {
    if (typeof embedded.value !== "object") continue;
    const spanAt = (inner: Path) => {
      const scalar = embedded.scalarAt(inner);
      return scalar && { path, ...scalar };
    };
    const never = () => false;
    walk(
      embedded.value,
      [],
      hintOf(""),
      { known, spanAt, mayHoldImage, isForced: never, isTaken: never, isEmbedded: true },
      found,
    );
  }
  // An alias shows the same characters again.
  return [...new Map(found.map((one) => [one.start, one])).values()];
}
