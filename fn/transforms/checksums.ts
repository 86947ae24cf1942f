// `checksums`: a pod template's annotation follows the data of the ConfigMaps that it reads, and on request of the
// Secrets. A checksum that covers a Secret has a prefix, so that a later run without `checksums` covers it too.

import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { asMap, asText, canonical, indexBy, isEmpty, mergeKeys, type Path } from "../core/json.ts";
import { memoize } from "../core/memoize.ts";
import type { Change, Context } from "../engine/context.ts";
import { checkExceptions, selectsWorkload } from "../engine/select/index.ts";
import { isConfigMap, isSecret } from "../k8s/kinds.ts";
import { mayShareNamespace, namesOf } from "../k8s/names.ts";
import type { Workload } from "../k8s/workloads.ts";
import { getRare, isKind, type Resource } from "../kio/resource.ts";
import { namesBelow } from "../relations/references.ts";

const ANNOTATION = "apply-overrides.dev/checksum";
const WITH_SECRETS = "secrets-";

/** It runs once, after every config, since a later one may still change the data. */
export function setChecksums(context: Context): void {
  const { checksums } = context.config.spec;
  const { secrets = false, except } = typeof checksums === "object" ? checksums : {};
  const checksumOf = checksumsOver(context.resources);
  checkExceptions(context, { except }, ["checksums"]);
  for (const workload of context.workloads.filter(hasMutableTemplate))
    write(context, workload, selectsWorkload({ except }, workload) ? checksumOf(workload, secrets) : undefined);
}

/**
 * For a run with no `checksums`: renews those of an earlier run. It does so only where this run has changed what one
 * covers, since the input may lack a ConfigMap that the earlier run had.
 */
export function renewChecksums(context: Context, input: () => readonly Resource[]): void {
  const checksums = memoize(() => ({ before: checksumsOver(input()), after: checksumsOver(context.resources) }));
  for (const workload of context.workloads) {
    const given = context.journal.given(workload.resource);
    // The resource as it came still has its text, which is searched without a parse.
    if (!given || !getRare(given, pathOf(workload)) || !hasMutableTemplate(workload)) continue;
    const existing = asText(workload.resource.get(pathOf(workload)));
    if (existing === undefined) continue;
    const { before, after } = checksums();
    const coversSecrets = existing.startsWith(WITH_SECRETS);
    const checksum = after(workload, coversSecrets);
    if (checksum !== before({ ...workload, resource: given }, coversSecrets)) write(context, workload, checksum);
  }
}

/**
 * For a run with no `checksums`. A chart's own checksum was taken before the config changed the ConfigMap, so its pod gets
 * ours too, and restarts as the chart meant.
 */
export function followChartChecksums(context: Context): void {
  const { journal } = context;
  const workloads = context.workloads.filter((one) => hasMutableTemplate(one) && hasOnlyChartChecksum(context, one));
  if (workloads.length === 0) return;
  const changed = context.resources.filter(isConfigMap).flatMap((source) => {
    const changes = journal.historyOf(source).filter(({ field }) => field[0] === "data" || field[0] === "binaryData");
    return changes.length > 0 ? { source, entries: changes.map(entryOf) } : [];
  });
  const checksumOf = checksumsOver(context.resources);
  for (const workload of workloads) {
    const restarting = new Set(journal.historyOf(workload.resource).filter(restartsAnyway).map(entryOf));
    const unseen = changed.filter(({ entries }) => entries.some((entry) => !restarting.has(entry)));
    if (checksumsOver(unseen.map(({ source }) => source))(workload)) write(context, workload, checksumOf(workload));
  }
}

function entryOf({ cause }: Change): string {
  return JSON.stringify([cause.config, cause.path]);
}

/** A mirror or a namespace move that changes both a ConfigMap and its pod template restarts the pod by itself. */
function restartsAnyway({ cause: { path } }: Change): boolean {
  return path[1] === "namespace" || path[2] === "mirrors";
}

/** Whether the pod template has its chart's checksum, and none of ours. */
function hasOnlyChartChecksum({ journal }: Context, { resource, podMetadata }: Workload): boolean {
  // The resource as it came still has its text, which is searched without a parse.
  if (!journal.upstream(resource).mayMention(String(podMetadata[0]), /checksum|hash/i)) return false;
  const annotations = asMap(resource.get([...podMetadata, "annotations"]));
  const isChecksum = ([key, value]: [string, unknown]) =>
    /checksum/i.test(key) || (/hash/i.test(key) && /^(?:\w+[:-])?[\da-f]{8,}$/i.test(String(value)));
  return !(ANNOTATION in annotations) && Object.entries(annotations).some(isChecksum);
}

/** A Job's pod template is immutable, unlike a CronJob's. Loose pod fields in a custom resource are no template. */
function hasMutableTemplate({ resource, room }: Workload): boolean {
  return room ? room.isWhole && room.annotations?.at(-1) === "annotations" : !isKind(resource, "batch", "Job");
}

function pathOf({ podMetadata }: Workload): Path {
  return [...podMetadata, "annotations", ANNOTATION];
}

function write(context: Context, workload: Workload, checksum: string | undefined): void {
  const { resource } = workload;
  const path = pathOf(workload);
  const rest = mergeKeys(asMap(resource.get(path.slice(0, -1))), [[ANNOTATION, undefined]]);
  const emptiesMap = checksum === undefined && isEmpty(rest) && resource.get(path) !== undefined;
  context.set(resource, emptiesMap ? path.slice(0, -1) : path, checksum, ["checksums"]);
}

/** Gives a pod's checksum, if it reads any of the resources. A change to the formula would restart users' pods. */
function checksumsOver(resources: readonly Resource[]) {
  const sourcesNamed = indexBy(resources, (source) =>
    isConfigMap(source) || isSecret(source) ? namesOf(source).map((name) => `${source.ref.kind}/${name}`) : [],
  );
  const sumOf = memoize((source: Resource) => {
    const data = ["data", isSecret(source) ? "stringData" : "binaryData"].map((key) => asMap(source.get([key])));
    return bytesToHex(sha256(canonical(data)));
  });
  return ({ resource, podSpec }: Workload, coversSecrets = false): string | undefined => {
    // A running pod has no more use for its pull secrets.
    const names = namesBelow(resource, podSpec)
      .filter(({ kind, path }) => kind !== "Secret" || (coversSecrets && !path.includes("imagePullSecrets")))
      .map(({ kind, name }) => `${kind}/${name}`);
    const read = [...new Set(names)]
      .sort()
      .flatMap(sourcesNamed)
      .filter((source) => mayShareNamespace(source, resource));
    if (read.length === 0) return undefined;
    return (read.some(isSecret) ? WITH_SECRETS : "") + bytesToHex(sha256(read.map(sumOf).join()));
  };
}
