// Walks a value, and the YAML or JSON inside its strings, giving each string the context that it stands in.
import { parseReference } from "../k8s/image-reference.ts";
import { isHostAnnotation, SOURCE_MARK } from "../kio/bookkeeping.ts";
import { readEmbedded } from "../kio/embedded.ts";
import { asText, isList, isMap, type Json, type JsonMap, type Path } from "../kio/json.ts";
import { type Clue, judge, type KnownImages } from "./judge.ts";
import { namingOf } from "./naming.ts";
import { scanText } from "./scan-text.ts";
import type { Sighting, Span } from "./site.ts";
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

export interface Ground {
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

export function clueOf(name: string): Clue {
  return { name, naming: namingOf(name), isWholeValue: true };
}

/** Adds to `found` every sighting in `value`, which stands at `path` under `clue`. */
export function walk(value: Json | undefined, path: Path, clue: Clue, ground: Ground, found: Sighting[]): void {
  if (value === undefined || !(clue.naming === "image" || clue.naming === "related" || ground.mayHoldImage(value)))
    return;
  if (typeof value === "string") walkString(path, clue, ground, found);
  else if (isMap(value)) walkMap(value, path, clue, ground, found);
  else if (isList(value)) {
    value.forEach((item, index) => {
      const previous = asText(value[index - 1]);
      const isFlagValue = previous !== undefined && /^--?[a-z][\w.-]*$/i.test(previous);
      walk(item, [...path, index], isFlagValue ? clueOf(previous) : clue, ground, found);
    });
  }
}

function walkMap(map: JsonMap, path: Path, outer: Clue, outerGround: Ground, found: Sighting[]): void {
  if (map.kind === "Secret" && "apiVersion" in map) return;
  const keys = Object.keys(map).filter((key) => !isMatchKey(key, map));
  const ground = hasSharedRegistry(map) ? { ...outerGround, hasSharedRegistry: true } : outerGround;
  const spanOf = (key: string) => (ground.isTaken([...path, key]) ? undefined : ground.spanAt([...path, key]));
  // In a list of images, `name` labels the entry.
  const split = findSplit(keys, spanOf, outer.naming === "image" && typeof path.at(-1) !== "number");
  if (split)
    found.push(
      weighSplit(
        split,
        keys.some((key) => ground.isForced([...path, key])),
        ground,
      ),
    );
  for (const key of keys) {
    const place = [...path, key];
    if (key === "_example" || isHostAnnotation(key) || key === SOURCE_MARK || ground.isTaken(place)) continue;
    if (SKIPPED_KEY.test(key) && !ground.isForced(place)) continue;
    if (split?.split?.names.some((span) => isSameSpan(span, spanOf(key)))) continue;
    walk(map[key], place, clueInMap(map, key, path, outer), ground, found);
  }
}

function weighSplit(split: Sighting, isForced: boolean, ground: Ground): Sighting {
  if (isForced) return { ...split, certain: true };
  const lacksRegistry = ground.hasSharedRegistry && !parseReference(split.reference)?.host;
  return lacksRegistry ? { ...split, why: "takes its registry from a shared setting", certain: false } : split;
}

/** What a key says of its value. One that says nothing takes a weaker form of what its map stands under. */
function clueInMap(map: JsonMap, key: string, path: Path, outer: Clue): Clue {
  const clue = clueOf((VALUE_KEY.test(key) && asText(map.name)) || key);
  if (key === "image") {
    if (path.some((step) => DISK.test(String(step)))) return { ...clue, naming: "related" };
    const inContainer =
      CONTAINER_LIST.test(outer.name) || Object.keys(map).some((other) => CONTAINER_FIELD.test(other));
    return { ...clue, inContainer };
  }
  if (clue.naming !== "none") return clue;
  if (outer.naming === "image") return /^ref(?:erence)?$/.test(key) ? outer : { ...outer, naming: "related" };
  return outer.naming === "related" ? { ...outer, isWholeValue: false } : clue;
}

/** A rule that rewrites or redirects images names them as its own input spells them, so that name must stay. */
function isMatchKey(key: string, map: JsonMap): boolean {
  return (key === "name" && ("newName" in map || "newTag" in map)) || (key === "source" && "mirrors" in map);
}

function isSameSpan(a: Span, b: Span | undefined): boolean {
  return a.start === b?.start && a.path.at(-1) === b.path.at(-1);
}

function walkString(path: Path, clue: Clue, ground: Ground, found: Sighting[]): void {
  const span = ground.spanAt(path);
  if (!span) return;
  const { known } = ground;
  if (ground.isEmbedded) {
    const verdict = judge(span.text, clue, known);
    if (verdict) found.push({ ...span, ...verdict, reference: span.text });
    return;
  }
  const isForced = ground.isForced(path);
  if (clue.naming === "prose" && !isForced) return;
  const structured = sightInside(span, ground);
  const claimed = new Set(structured.flatMap((one) => (one.split?.names ?? [one]).map(({ start }) => start)));
  const outer: Clue = isForced
    ? { name: "registry.find", naming: "image", isWholeValue: true, inContainer: true }
    : clue;
  const scanned = scanText(span.text, outer, known).filter(({ start }) => !claimed.has(start));
  const all = [...structured, ...scanned.map((match) => ({ ...match, path, reference: match.text }))];
  for (const one of all.sort((a, b) => a.start - b.start)) {
    found.push(isForced && !one.why.includes("template") ? { ...one, certain: true } : one);
  }
}

/** What the structure of embedded YAML or JSON shows, and its text alone does not. */
function sightInside({ path, text }: Span, { known, mayHoldImage }: Ground): Sighting[] {
  const found: Sighting[] = [];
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
      clueOf(""),
      { known, spanAt, mayHoldImage, isForced: never, isTaken: never, isEmbedded: true },
      found,
    );
  }
  // An alias shows the same characters again.
  return [...new Map(found.map((one) => [one.start, one])).values()];
}
