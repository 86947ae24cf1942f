// The kpt packages among a run's resources, each with its pipeline and its record.

import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { asList, asMap, asText, canonical, child, holds, type JsonMap, mapValues, type Path } from "../../core/json.ts";
import { fileOf, isKptfile, isRecord, packageOf } from "../../kio/kpt.ts";
import type { Manifest } from "../../kio/resource.ts";
import { damaged, type Layer, readRecord, upstreamIdOf } from "./record.ts";

/** One function under `pipeline.mutators`. Its `id` is its `configPath`, its `configRef` or a hash of its `configMap`, if it has any. */
export type Step = ReturnType<typeof stepsOf>[number];

export interface Package {
  /** Empty, or ends in a slash. */
  readonly folder: string;
  readonly kptfile: Manifest | undefined;
  readonly steps: readonly Step[];
  /** The commit that `kpt pkg get` or `kpt pkg update` last fetched. */
  readonly upstream: string | undefined;
  readonly record: Manifest | undefined;
  layers: Layer[];
}

function folderOf(resource: Manifest): string {
  return fileOf(resource).replace(/[^/]*$/, "");
}

/** The id of a step whose settings stand at `path`. A step's index would not outlast a change of the pipeline. */
export function settingsId(holder: Manifest, path: Path): string {
  const settings = mapValues(asMap(holder.get(path)), (_, key) => holder.spelling([...path, key]) ?? "");
  return `configMap-${bytesToHex(sha256(canonical(settings))).slice(0, 8)}`;
}

function stepsOf(kptfile: Manifest) {
  const refId = ({ kind, name }: JsonMap) => (kind ? `${kind}/${name}` : undefined);
  return asList(kptfile.get(["pipeline", "mutators"])).map((step, index) => ({
    id: child(step, "configMap")
      ? settingsId(kptfile, ["pipeline", "mutators", index, "configMap"])
      : (asText(child(step, "configPath"))?.replace(/(?<![^/])\.?\//g, "") ?? refId(asMap(child(step, "configRef")))),
    index,
    program: asText(child(step, "exec") ?? child(step, "image")),
    selectors: asList(child(step, "selectors")).map(asMap),
    exclude: asList(child(step, "exclude")).map(asMap),
  }));
}

/** The layer as of another commit than its package's. */
function outdated(layer: Layer): Layer {
  const upstream = "unknown";
  return { ...layer, upstream, removed: layer.removed.map((entry) => ({ upstream, ...entry })) };
}

/** The outermost package comes first. Throws a Failure for a record that cannot be read. */
export function packagesIn(resources: readonly Manifest[]): Package[] {
  const [kptfiles, records] = [resources.filter(isKptfile), resources.filter(isRecord)];
  const packages = Array.from(new Set([...kptfiles, ...records].map(folderOf)), (folder): Package => {
    const kptfile = kptfiles.find((file) => folderOf(file) === folder);
    const [record, second] = records.filter((file) => folderOf(file) === folder);
    const recorded = record ? readRecord(record) : [];
    if (second) throw damaged(second, "the package holds two");
    const upstream = kptfile?.spelling(["upstreamLock", "git", "commit"]);
    // A subpackage has no commit. But an update gives its record an upstream-identifier, which each render drops.
    const layers = !upstream && record && upstreamIdOf(record) ? recorded.map(outdated) : recorded;
    return { folder, kptfile, steps: kptfile ? stepsOf(kptfile) : [], upstream, record, layers };
  });
  return packages.sort((a, b) => a.folder.length - b.folder.length);
}

/** Whether the step names this resource as its config, by file or by reference. */
export function isConfigOf({ folder, kptfile }: Package, { id }: Step, resource: Manifest): boolean {
  if (id !== `${resource.ref.kind}/${resource.ref.name}`) return fileOf(resource) === folder + id;
  return packageOf(resource) === (kptfile && packageOf(kptfile));
}

/** The id of a package's step, as the record of that package or of one inside it has it. */
export function stepIn(inner: Package, outer: Package, id: string | undefined): string {
  return inner.folder.slice(outer.folder.length).replace(/[^/]+/g, "..") + id;
}

export function hasSelectors({ selectors, exclude }: Step): boolean {
  return selectors.length + exclude.length > 0;
}

/** Whether kpt sends the resource to the step. */
export function selects({ selectors, exclude }: Step, resource: Manifest): boolean {
  const fields = { ...asMap(resource.get(["metadata"])), ...resource.ref };
  const fits = (selector: JsonMap) => holds(fields, selector);
  return (selectors.length === 0 || selectors.some(fits)) && !exclude.some(fits);
}

/** Whether kpt sends the step every resource of a kind. */
export function selectsAllOf({ selectors, exclude }: Step, kind: string): boolean {
  return (
    (selectors.length === 0 || selectors.some((selector) => holds({ kind }, selector))) &&
    exclude.every((selector) => selector.kind !== undefined && selector.kind !== kind)
  );
}
