// What the name of a key, flag or variable says about its value.

/**
 * `image`: the value is an image (`sidecarImage`). `related`: it may well hold some (`RELATED_IMAGE_DB`).
 * `part`: it holds the start of a reference (`imageRepository`). `prose`: it is for people to read.
 */
type Naming = "image" | "related" | "part" | "prose" | "none";

/** What surrounds a candidate. */
export interface KeyHint {
  /** The key, flag or variable that it stands under. */
  readonly name: string;
  readonly naming: Naming;
  /** Whether it is that name's whole value. */
  readonly isWholeValue: boolean;
  /** Whether the name is the `image` of something shaped like a container. */
  readonly inContainer?: boolean;
  /** Whether the field holds a whole reference by its type, as an image volume's does. */
  readonly isTyped?: boolean;
  /** Whether the map that holds the name is itself called an image. */
  readonly isUnderImage?: boolean;
}

const IMAGE = /^(?:images?|img)$|[a-z]{3}images?$/;
const SAME_THING = /^(?:names?|refs?|references?|override|spec)$/;
const PART = /^(?:repo|repos|repository|registry|prefix|base|hub)$/;
/** After the word "image", these make it the name of something else. */
const ATTRIBUTE =
  /^(?:pull|policy|secrets?|tags?|versions?|digest|paths?|dir|directory|files?|formats?|types?|size|labels?|annotations?|selector|keys?|host|server|service|endpoint|address|addr|port|namespace|family|project|id|class|mode|cache|stream)$/;
/** Before the word "image", these may mean a virtual machine's. */
const MACHINE = /^(?:source|disk|boot|machine|os|vm)$/;
const PROSE =
  /^(?:descriptions?|summary|message|documentation|docs?|readme|help|notes?|comments?|usage|changelog|examples?)(?:\.(?:md|txt))?$/i;

/** The words of a name in any style, in lower case: `--sidecar-image`, `SIDECAR_IMAGE` and `sidecarImage` are alike. */
export function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter((word) => word !== "");
}

/** Only the part after a slash counts: the rest of `example.com/sidecar-image` says who owns the key. */
export function namingOf(name: string): Naming {
  const own = name.slice(name.lastIndexOf("/") + 1);
  if (PROSE.test(own)) return "prose";
  if (!/ima?g/i.test(own)) return /registry|^hub$/i.test(own) ? "part" : "none";
  const words = wordsOf(own);
  const at = words.findLastIndex((word) => IMAGE.test(word));
  if (at === -1) return "none";
  const after = words.slice(at + 1);
  if (after.every((word) => SAME_THING.test(word))) return MACHINE.test(words[at - 1] ?? "") ? "related" : "image";
  // In RELATED_IMAGE_PROXY_SERVER the last words name a program, not an attribute of its image.
  if (words[at - 1] === "related") return "image";
  if (after.some((word) => PART.test(word))) return "part";
  return after.some((word) => ATTRIBUTE.test(word)) ? "none" : "related";
}

/** The hint for the whole value of a key, flag or variable. */
export function hintOf(name: string): KeyHint {
  return { name, naming: namingOf(name), isWholeValue: true };
}

/** Whether the name says that its value is an image, or may hold some. */
export function suggestsImages({ naming }: KeyHint): boolean {
  return naming === "image" || naming === "related";
}

/** What a key is about, less the words for an image and its parts: `db` in `DB_IMAGE_TAG`. */
export function stemOf(key: string): string {
  return wordsOf(key)
    .filter((word) => !/^(?:images?|img|tag|version|digest|repo|repository|registry|name|default)$/.test(word))
    .join(" ");
}
