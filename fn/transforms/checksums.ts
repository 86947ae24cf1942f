// `checksums`: a pod template's annotation follows the data of the ConfigMaps that it reads, and nothing else.

import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { asMap, canonical, equal, isEmpty, mergeKeys } from "../core/json.ts";
import { configMapsNamed } from "../engine/config-maps.ts";
import type { Context } from "../engine/context.ts";
import { mayShareNamespace } from "../k8s/names.ts";
import { namesBelow } from "../k8s/relations/references.ts";
import type { Resource } from "../kio/resource.ts";

const ANNOTATION = "apply-overrides.dev/checksum";

/** It runs once, after every config, since a later one may still change the data. */
export function setChecksums(context: Context): void {
  const sums = new Map<Resource, string>();
  function sumOf(configMap: Resource): string {
    const data = ["data", "binaryData"].map((key) => asMap(configMap.get([key])));
    if (!sums.has(configMap)) sums.set(configMap, bytesToHex(sha256(canonical(data))));
    return sums.get(configMap) ?? "";
  }
  for (const { resource, podSpec, podMetadata } of context.workloads) {
    const names = new Set(
      namesBelow(resource, podSpec).flatMap(({ kind, name }) => (kind === "ConfigMap" ? name : [])),
    );
    const read = [...names]
      .sort()
      .flatMap((name) => configMapsNamed(context, name))
      .filter((one) => mayShareNamespace(one, resource));
    const checksum = read.length > 0 ? bytesToHex(sha256(read.map(sumOf).join())) : null;
    const path = [...podMetadata, "annotations"];
    const annotations = mergeKeys(asMap(resource.get(path)), [[ANNOTATION, checksum ?? undefined]]);
    if (checksum) context.set(resource, [...path, ANNOTATION], checksum, ["checksums"]);
    else if (!equal(annotations, asMap(resource.get(path))))
      context.set(resource, path, isEmpty(annotations) ? undefined : annotations, ["checksums"]);
  }
}
