// The annotations by which kustomize, kpt, Helm and this function keep track of a resource.
import { asList, asMap, asText, getIn, isEmpty, type Json, type JsonMap, mergeKeys, setIn } from "../core/json.ts";
import type { Origin } from "../core/result.ts";
import { type Manifest, metadataText, type Resource } from "./resource.ts";

/** Marks what the function loaded or made, as `KIND/NAME` or `KIND/NAME@VERSION`. */
export const SOURCE_MARK = "apply-overrides.dev/source";
const ANNOTATIONS = ["metadata", "annotations"] as const;

/** Set by a host to keep track of a resource; a user's own `config.kubernetes.io/depends-on` is not among them. */
const HOST_KEY =
  /^(?:internal\.(?:config\.(?:kubernetes|k8s)\.io|kpt\.dev)\/|(?:kustomize\.)?config\.k8s\.io\/id$|config\.kubernetes\.io\/(?:path|index)$|postrenderer\.helm\.sh\/)/;

export function isHostAnnotation(key: string): boolean {
  return HOST_KEY.test(key);
}

/** Whether the annotation is a host's or the source mark, and so no part of what the vendor wrote. */
export function isBookkeeping(key: string): boolean {
  return isHostAnnotation(key) || key === SOURCE_MARK;
}

export function hostAnnotations(resource: Resource): JsonMap {
  return Object.fromEntries(Object.entries(asMap(resource.get(ANNOTATIONS))).filter(([key]) => isHostAnnotation(key)));
}

/** The resource with exactly these host annotations. */
export function withHostAnnotations(resource: Manifest, wanted: JsonMap): Manifest {
  if (isEmpty(wanted) && !resource.mayMention("metadata", /config\.k|helm\.sh/)) return resource;
  const present = Object.keys(hostAnnotations(resource)).map((key) => [key, undefined] as const);
  if (isEmpty(wanted) && present.length === 0) return resource;
  const annotations = mergeKeys(asMap(resource.get(ANNOTATIONS)), [...present, ...Object.entries(wanted)]);
  return resource.with(ANNOTATIONS, isEmpty(annotations) ? undefined : annotations);
}

export function isLocalConfig(resource: Resource): boolean {
  const value = metadataText(resource, "annotations", "config.kubernetes.io/local-config");
  return value !== undefined && value !== "false";
}

/** Whether this is the file that drives kpt or kustomize. */
export function isHostFile({ ref }: Resource): boolean {
  return ref.kind === "Kptfile" || ref.apiVersion.startsWith("kustomize.config.k8s.io/");
}

/** Whether this entry of a HelmRelease's `postRenderers` is the one that `compile` writes. Tools may have dropped its comments. */
export function isCompiledPostRenderer(entry: Json | undefined): boolean {
  return asList(getIn(entry, ["kustomize", "patches"])).some((patch) =>
    asText(getIn(patch, ["target", "annotationSelector"]))?.includes("apply-overrides.dev/"),
  );
}

/** The names that a resource had before kustomize's prefixes and suffixes. */
export function previousNames(resource: Resource): string[] {
  return metadataText(resource, "annotations", "internal.config.kubernetes.io/previousNames")?.split(",") ?? [];
}

/** The file that kpt read the resource from. */
export function hostOrigin(resource: Resource): Origin | undefined {
  const read = (name: string) =>
    metadataText(resource, "annotations", `internal.config.kubernetes.io/${name}`) ??
    metadataText(resource, "annotations", `config.kubernetes.io/${name}`);
  const file = read("path");
  return file === undefined ? undefined : { file, index: Number(read("index")) || 0 };
}

export interface Mark {
  /** `KIND/NAME` of the config. */
  readonly owner: string;
  readonly version?: string;
}

export function markOf(resource: Resource): Mark | undefined {
  const [owner, version] = metadataText(resource, "annotations", SOURCE_MARK)?.split("@") ?? [];
  return owner === undefined ? undefined : { owner, version };
}

export function withMark(resource: Manifest, { owner, version }: Mark): Manifest {
  return resource.with([...ANNOTATIONS, SOURCE_MARK], version ? `${owner}@${version}` : owner);
}

/** New metadata for a resource, with the host's annotations and the source mark that it has now. */
export function keepBookkeeping(resource: Resource, metadata: Json | undefined): Json | undefined {
  const kept = Object.entries(asMap(resource.get(ANNOTATIONS))).filter(([key]) => isBookkeeping(key));
  return kept.reduce((result, [key, value]) => setIn(result, ["annotations", key], value), metadata);
}
