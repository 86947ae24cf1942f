// The strings of a resource in which a namespace may be named.

import { stringsIn } from "../../core/json.ts";
import { isHostAnnotation, SOURCE_MARK } from "../../kio/bookkeeping.ts";
import type { Resource } from "../../kio/resource.ts";
import { holdsNoReference } from "../references.ts";
import type { Text } from "../texts.ts";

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
