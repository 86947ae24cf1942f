// Container images that only change their name, as entries of kustomize's `images`. Those hold for any tag.

import { asText, equal, indexBy, isList, isMap, type Json, type Path, sortedBy } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import { parseReference, SHA256, suffixOf } from "../k8s/image-reference.ts";
import { isCrd } from "../k8s/kinds.ts";
import { selects } from "../k8s/names.ts";
import type { Manifest, Resource } from "../kio/resource.ts";
import type { Write } from "./operations.ts";
import type { ChangedResource, Plan } from "./plan.ts";

/** A write that changes only an image's name. */
type Rename = ReturnType<typeof renameBy>[number];

/** kustomize renames the `image` of each entry of such a list, at any depth. */
const CONTAINER_LISTS = ["containers", "initContainers"];
/** It then goes down these paths, and renames again. */
const FIXED_PATHS = [["spec"], ["spec", "template", "spec"]].flatMap((pod) => [
  ...CONTAINER_LISTS.map((list) => [...pod, list, "image"]),
  [...pod, "volumes", "image", "reference"],
]);

/** The renames for which an entry gives exactly what the plan does. */
export function imageRenames({ changed, successors }: Plan): Rename[] {
  const renames = changed.flatMap((step) =>
    isCrd(step.before) ? [] : step.writes.flatMap((write) => renameBy(write, step)),
  );
  const output = renames.length > 0 ? [...successors.values()].flatMap(imagesIn) : [];
  if (!output.every((image) => typeof image === "string")) return [];
  const isExact = memoize((name: string) => {
    // kustomize takes the name for a regular expression, dots and all.
    const pattern = new RegExp(`^${name}(?::[^/@]*)?(?:@.*)?$`);
    const matching = renames.map(({ entry }) => entry).filter((entry) => pattern.test(entry.name));
    return matching.every((entry) => equal(entry, matching[0])) && !output.some((image) => pattern.test(image));
  });
  return renames.filter(({ entry }) => isExact(entry.name));
}

function renameBy(write: Write, step: ChangedResource) {
  const [list, index, key] = write.path.slice(-3);
  if (key !== "image" || typeof index !== "number" || !CONTAINER_LISTS.includes(String(list))) return [];
  const [old, now] = [write.replaces?.value, write.value].map((text) => parseReference(asText(text) ?? ""));
  // Most versions of kustomize know no other kind of digest.
  const isRename = old && now && suffixOf(old) === suffixOf(now) && (old.digest ?? SHA256).startsWith(SHA256);
  return isRename ? [{ step, write, entry: { name: old.name, newName: now.name } }] : [];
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

/**
 * A Component's `replacements`, which fail its build where an image has come from another repository, and so has escaped
 * `images`. A JSON Patch can test only a whole value, tag and all. The path of a replacement may hold a regular expression,
 * and must find something. So each of these looks for a new name, and puts nothing in place of the nothing before it.
 */
export function imageGuards(renames: readonly Rename[], { successors }: Plan): Json[] {
  const selectorOf = ({ ref: { kind, namespace, name } }: Resource) => ({
    kind,
    ...(namespace && { namespace }),
    name,
  });
  const keyOf = ({ step }: Rename) => JSON.stringify(selectorOf(step.after));
  const byName = indexBy([...successors], (states) => states.map(({ ref }) => `${ref.kind}/${ref.name}`));
  const isAmbiguous = ({ before, after: { ref } }: ChangedResource) =>
    byName(`${ref.kind}/${ref.name}`).some(
      (states) => states[0] !== before && states.some((other) => selects(ref.namespace, other.ref.namespace)),
    );
  const certain = sortedBy(renames, keyOf).filter(({ step }) => !isAmbiguous(step));
  // The first one lends its kind as the source. A selector also matches earlier names, which are most often shorter.
  const guarded = sortedBy(certain, ({ step }) => -step.after.ref.name.length);
  const source = guarded[0]?.step.after;
  if (!source) return [];
  const targets = guarded.map(({ step: { after }, write, entry: { newName } }) => {
    const list = write.path.slice(0, -2).map((step) => String(step).replaceAll(".", "\\."));
    // kustomize matches the value with its quotes, and prints the path that finds nothing.
    const pattern = `^\\W?${newName}(:|@|\\W?$)|(${after.ref.kind} ${after.ref.name} changed, compile again)`;
    const fieldPaths = [[...list, `[image=${pattern}]`, "image"].join(".")];
    return { select: selectorOf(after), fieldPaths, options: { delimiter: newName } };
  });
  return [{ source: { ...selectorOf(source), fieldPath: "kind", options: { delimiter: source.ref.kind } }, targets }];
}
