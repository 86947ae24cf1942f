// The strings of a resource in which a namespace may be named, and what each is called.

import { asMap, asText, type Path, stringsIn } from "../../core/json.ts";
import { isHostAnnotation, SOURCE_MARK } from "../../kio/bookkeeping.ts";
import type { Resource } from "../../kio/resource.ts";
import { holdsNoReference } from "../relations/references.ts";

/** A string of a resource. */
export interface Text {
  readonly resource: Resource;
  readonly path: Path;
  readonly text: string;
}

/** The strings under those top-level keys of a resource that pass `mayHold`. */
export function textsIn(resource: Resource, mayHold: (key: string) => boolean): Text[] {
  const skips = (key: string) => holdsNoReference(key) || isHostAnnotation(key) || key === SOURCE_MARK;
  return resource
    .keys()
    .filter((key) => key !== "apiVersion" && !skips(key) && mayHold(key))
    .flatMap((key) =>
      Array.from(stringsIn(resource.get([key]), [key], skips), ([path, text]) => ({ resource, path, text })),
    );
}

/** What a string is called: its key, its variable's name, the flag before it, or the key that its expression tests. */
export function titleOf({ resource, path }: Text): string {
  const [parent, last] = [path.slice(0, -1), path.at(-1)];
  if (last === "value") return asText(asMap(resource.get(parent)).name) ?? last;
  if (typeof last !== "number") return last ?? "";
  const previous = asText(resource.get([...parent, last - 1]));
  if (previous && /^--?[\w.-]+$/.test(previous)) return previous;
  const tested = parent.at(-1) === "values" ? asText(resource.get([...parent.slice(0, -1), "key"])) : undefined;
  return tested ?? String(parent.at(-1));
}
