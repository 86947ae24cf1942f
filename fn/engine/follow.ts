// Follows a path of the config into a resource.

import type { Path } from "../core/json.ts";
import type { Arrival, Step } from "../core/path.ts";
import { follow } from "../core/path.ts";
import type { Resource } from "../kio/resource.ts";
import { openEmbedded } from "../yaml/embedded.ts";

/** Only the top-level keys that the path may enter are parsed. */
export function followIn(resource: Resource, steps: readonly Step[]): Arrival[] {
  const [first] = steps;
  const read = (key: string) => (first?.type !== "key" || first.key === key ? (resource.get([key]) ?? null) : null);
  return follow(Object.fromEntries(resource.keys().map((key) => [key, read(key)])), steps, openEmbedded);
}

/** Cuts a path where it enters a string: the field of the resource, and the way on inside that field's text. */
export function splitAtText(resource: Resource, path: Path): { outer: Path; inner: Path } {
  const depth = path.findIndex((_, index) => index > 0 && typeof resource.get(path.slice(0, index)) === "string");
  return depth === -1 ? { outer: path, inner: [] } : { outer: path.slice(0, depth), inner: path.slice(depth) };
}
