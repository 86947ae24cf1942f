// How a patch picks its resources. Each field of a target is a regular expression, which kustomize anchors.

import { groupBy } from "../core/json.ts";
import { Bundle } from "../k8s/bundle.ts";
import { generatedStemOf } from "../k8s/names.ts";
import { groupOf, metadataText, type Resource } from "../kio/resource.ts";
import type { ChangedResource } from "./plan.ts";

export type Target = Readonly<
  Partial<Record<"group" | "version" | "kind" | "namespace" | "name" | "annotationSelector", string>>
>;

/** A pattern for each resource whose name varies. */
export type NamePatterns = ReadonlyMap<Resource, string>;

export const HOOK = "helm.sh/hook";

export function isHook(resource: Resource): boolean {
  return metadataText(resource, "annotations", HOOK) !== undefined;
}

/** A pattern that matches only this text. */
export function literally(text: string): string {
  return text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&");
}

/**
 * Gives the target for one of these resources. The API version is left out where it is not needed, so that the patch
 * goes on to meet its resource under a new one.
 */
export function targetsAmong(
  resources: readonly Resource[],
  changed: readonly ChangedResource[],
  namePatterns?: NamePatterns,
): (resource: Resource) => Target {
  const kindAndName = ({ ref }: Resource) => `${ref.kind}/${ref.name}`;
  const bundle = new Bundle([...resources, ...changed.map(({ after }) => after)]);
  // kustomize matches a renamed resource by its old name and its new.
  const renamed = changed.flatMap(({ before, after }) => (kindAndName(before) === kindAndName(after) ? [] : after));
  const byName = groupBy([...resources, ...renamed], kindAndName);
  return (resource) => {
    const namesakes = byName.get(kindAndName(resource)) ?? [];
    const isAmbiguous = namesakes.length > 1;
    // A field that is left out matches everything, and kustomize takes an absent namespace for `default`.
    const { apiVersion, kind, name, namespace = isAmbiguous && "default" } = resource.ref;
    const group = literally(groupOf(resource)) || (isAmbiguous && "^$");
    // kustomize gives a generated resource its hash only after all patches, so a patch may meet the name with or without.
    const stem = generatedStemOf(resource);
    const pattern = stem === undefined ? literally(name) : `${literally(stem)}(${name.slice(stem.length)})?`;
    // Where hooks go through kustomize apart from the rest, one may have the very identity of a resource.
    const differsAsHook = namesakes.some((other) => isHook(other) !== isHook(resource));
    return {
      ...(group && { group }),
      ...(isAmbiguous && { version: literally(apiVersion.slice(apiVersion.indexOf("/") + 1)) }),
      kind: literally(kind),
      // kustomize matches no namespace on a kind that it knows to have none, even if the manifest states one.
      ...(namespace && !bundle.isClusterScoped(resource) && { namespace: literally(namespace) }),
      name: namePatterns?.get(resource) ?? pattern,
      ...(differsAsHook && { annotationSelector: isHook(resource) ? HOOK : `!${HOOK}` }),
    };
  };
}
