// Resources together with what went wrong in reading them.
import { asText } from "../core/json.ts";
import { attempt, errorResult, type Result } from "../core/result.ts";
import type { Manifest } from "./resource.ts";
import { readStream } from "./stream.ts";

export interface Manifests {
  readonly resources: readonly Manifest[];
  readonly results: readonly Result[];
}

/** The resources of a YAML or JSON stream, and an error for each document that is not one. */
export function readManifests(text: string, file = "input"): Manifests {
  const { resources, results } = readStream(text, file);
  return { resources: resources.filter(isManifest), results: [...results, ...checkManifests(resources)] };
}

export function joinManifests(parts: readonly Manifests[]): Manifests {
  return { resources: parts.flatMap(({ resources }) => resources), results: parts.flatMap(({ results }) => results) };
}

/** What `read` returns, or no resources and the Failure that it throws. */
export function orFailure(read: () => Manifests): Manifests {
  const results: Result[] = [];
  return attempt(results, read) ?? { resources: [], results };
}

function isManifest({ ref }: Manifest): boolean {
  return ref.apiVersion !== "" && ref.kind !== "";
}

/** An error for each document that is not a Kubernetes resource. */
export function checkManifests(manifests: readonly Manifest[]): Result[] {
  return manifests
    .filter((manifest) => !isManifest(manifest))
    .map((manifest) => {
      const missing = ["apiVersion", "kind"].filter((key) => !asText(manifest.get([key]))).join(" and no ");
      const message = `this is not a Kubernetes resource: it has no ${missing}; add what is missing, or leave it out`;
      return errorResult("invalid-input", message, { file: manifest.locate([]) });
    });
}
