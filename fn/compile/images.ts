// Container images that only change their name, as entries of kustomize's `images`. Those hold for any tag.

import { equal, groupBy, isList, isMap, type Json, type Path } from "../core/json.ts";
import { parseReference, SHA256, suffixOf } from "../k8s/image-reference.ts";
import { isCrd } from "../k8s/kinds.ts";
import type { Manifest } from "../kio/resource.ts";
import type { Write } from "./operations.ts";
import type { ImageEntry, Plan, Rename } from "./plan.ts";

/** kustomize renames the `image` of each entry of such a list, at any depth. */
const CONTAINER_LISTS = ["containers", "initContainers"];
/** It then goes down these paths, and renames again. */
const FIXED_PATHS = [["spec"], ["spec", "template", "spec"]].flatMap((pod) => [
  ...CONTAINER_LISTS.map((list) => [...pod, list, "image"]),
  [...pod, "volumes", "image", "reference"],
]);

/** The entries that give exactly what the plan does, and the plan less the writes and guards that they stand for. */
export function withImageEntries(plan: Plan): { plan: Plan; images: ImageEntry[] } {
  const renames = plan.changed.flatMap(({ before, writes }) => (isCrd(before) ? [] : writes.flatMap(renameBy)));
  if (renames.length === 0) return { plan, images: [] };
  const successors = new Map(plan.changed.map(({ before, after }) => [before, after]));
  const output = plan.present.flatMap((resource) => imagesIn(successors.get(resource) ?? resource));
  if (!output.every((image) => typeof image === "string")) return { plan, images: [] };

  const images = [...groupBy(renames, ({ entry }) => entry.name).values()].flatMap(([first]) => {
    if (!first) return [];
    // kustomize takes the name for a regular expression, dots and all.
    const pattern = new RegExp(`^${first.entry.name}(?::[^/@]*)?(?:@.*)?$`);
    const isRival = ({ entry }: Rename) => pattern.test(entry.name) && !equal(entry, first.entry);
    return renames.some(isRival) || output.some((image) => pattern.test(image)) ? [] : first.entry;
  });
  const names = new Set(images.map(({ name }) => name));
  const changed = plan.changed.map((step) => {
    const taken = isCrd(step.before) ? [] : step.writes.flatMap(renameBy).filter(({ entry }) => names.has(entry.name));
    return {
      ...step,
      guards: step.guards.filter(({ path }) => !taken.some(({ write }) => equal(write.replaces?.path, path))),
      writes: step.writes.filter((write) => !taken.some((rename) => rename.write === write)),
      renames: taken,
    };
  });
  return { plan: { ...plan, changed }, images: images.sort((a, b) => (a.name < b.name ? -1 : 1)) };
}

function renameBy(write: Write): Rename[] {
  const [list, index, key] = write.path.slice(-3);
  if (key !== "image" || typeof index !== "number" || !CONTAINER_LISTS.includes(String(list))) return [];
  const [old, now] = [write.replaces?.value, write.value].map(
    (text) => typeof text === "string" && parseReference(text),
  );
  // Most versions of kustomize know no other kind of digest.
  const isRename = old && now && suffixOf(old) === suffixOf(now) && (old.digest ?? SHA256).startsWith(SHA256);
  return isRename ? [{ write, entry: { name: old.name, newName: now.name } }] : [];
}

/** Each value that kustomize takes for an image. One that is no text stands for something that it would fail on, or alter. */
function imagesIn(resource: Manifest): Json[] {
  if (isCrd(resource)) return [];
  const keys = resource.keys().filter((key) => resource.mayMention(key, /containers|initContainers/));
  return [
    ...keys.flatMap((key) => containerImages(key, resource.peek([key]))),
    ...FIXED_PATHS.flatMap((path) => valuesAlong(resource.peek(["spec"]), path.slice(1))),
  ];
}

function containerImages(key: string, value: Json | undefined): Json[] {
  if (isMap(value)) return Object.entries(value).flatMap((entry) => containerImages(...entry));
  if (!isList(value)) return [];
  const own = CONTAINER_LISTS.includes(key) ? valuesAlong(value, ["image"]) : [];
  return [...own, ...value.flatMap((item) => containerImages("", item))];
}

function valuesAlong(value: Json | undefined, [key, ...rest]: Path): Json[] {
  if (value === undefined) return [];
  // kustomize makes an empty list of a null one.
  if (value === null) return key === "image" ? [null] : [];
  if (key === undefined) return [value];
  if (isList(value)) return value.flatMap((item) => valuesAlong(item, [key, ...rest]));
  return isMap(value) ? valuesAlong(value[key], rest) : [null];
}
