// How a patch picks its resources. Each field of a target is a regular expression, which kustomize anchors.

import { groupBy } from "../core/json.ts";
import { Bundle } from "../k8s/bundle.ts";
import { generatedStemOf } from "../k8s/names.ts";
import { groupOf, metadataText, type Resource } from "../kio/resource.ts";
import type { ChangedResource } from "./plan.ts";

export type Target = Readonly<
  Partial<Record<"group" | "version" | "kind" | "namespace" | "name" | "annotationSelector", string>>
>;

export const HOOK = "helm.sh/hook";

export function isHook(resource: Resource): boolean {
  return metadataText(resource, "annotations", HOOK) !== undefined;
}

/** A pattern that matches only this text. */
export function literally(text: string): string {
  return text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&");
}

/** Targets for the resources of one bundle. */
export class Targets {
  readonly #bundle: Bundle;
  readonly #namePatterns: ReadonlyMap<Resource, string>;
  readonly #namesakes: ReadonlyMap<string, readonly Resource[]>;

  /** `namePatterns` are for resources whose names vary. */
  constructor(
    resources: readonly Resource[],
    changed: readonly ChangedResource[],
    namePatterns: ReadonlyMap<Resource, string> = new Map(),
  ) {
    this.#namePatterns = namePatterns;
    this.#bundle = new Bundle([...resources, ...changed.map(({ after }) => after)]);
    // kustomize matches a renamed resource by its old name and its new.
    const renamed = changed.flatMap(({ before, after }) => (kindAndName(before) === kindAndName(after) ? [] : after));
    this.#namesakes = groupBy([...resources, ...renamed], kindAndName);
  }

  /** kustomize gives a generated resource its hash only after all patches, so a patch may meet the name with or without. */
  nameOf(resource: Resource): string {
    const { name } = resource.ref;
    const stem = generatedStemOf(resource);
    const pattern = stem === undefined ? literally(name) : `${literally(stem)}(${name.slice(stem.length)})?`;
    return this.#namePatterns.get(resource) ?? pattern;
  }

  /** kustomize matches no namespace on a kind that it knows to have none, even if the manifest states one. */
  namespaceOf(resource: Resource): string | undefined {
    return this.#bundle.isClusterScoped(resource) ? undefined : resource.ref.namespace;
  }

  /** The API version is left out where it is not needed, so that the patch goes on to meet its resource under a new one. */
  of(resource: Resource): Target {
    const { apiVersion, kind } = resource.ref;
    const namesakes = this.#namesakes.get(kindAndName(resource)) ?? [];
    const isAmbiguous = namesakes.length > 1;
    // Where hooks go through kustomize apart from the rest, one may have the very identity of a resource.
    const differsAsHook = namesakes.some((other) => isHook(other) !== isHook(resource));
    // A field that is left out matches everything, and kustomize takes an absent namespace for `default`.
    const group = literally(groupOf(resource)) || (isAmbiguous ? "^$" : undefined);
    const namespace =
      this.namespaceOf(resource) ?? (isAmbiguous && !this.#bundle.isClusterScoped(resource) && "default");
    return {
      ...(group && { group }),
      ...(isAmbiguous && { version: literally(apiVersion.slice(apiVersion.indexOf("/") + 1)) }),
      kind: literally(kind),
      ...(namespace && { namespace: literally(namespace) }),
      name: this.nameOf(resource),
      ...(differsAsHook && { annotationSelector: isHook(resource) ? HOOK : `!${HOOK}` }),
    };
  }
}

function kindAndName({ ref }: Resource): string {
  return `${ref.kind}/${ref.name}`;
}
