// Checks that a registry holds all of an image. A garbage collection may take an index's children and leave its tag.

import type { JsonMap } from "../../core/json.ts";
import { asMap, getIn, isList } from "../../core/json.ts";
import { Failure } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import { type Crane, isMissing } from "../../io/crane.ts";
import { isDigest } from "../../k8s/image-reference.ts";

/** Indexes seldom nest at all. */
const MAX_NESTING = 3;

export interface LostPart {
  readonly descriptor: JsonMap;
  /** Whether its manifest is there, and only a layer or its config is lost. Copying again does not mend that. */
  readonly hasManifest: boolean;
}

async function isPresent(check: Promise<unknown>): Promise<boolean> {
  return check.then(
    () => true,
    (error) => (isMissing(error) ? false : Promise.reject(error)),
  );
}

/** `crane validate` fails sound indexes, so this walks the index, and validates each image that can run. */
export async function lostParts(crane: Crane, repository: string, descriptor: JsonMap, depth = 0): Promise<LostPart[]> {
  const { digest, mediaType } = descriptor;
  if (!isDigest(String(digest)) || depth > MAX_NESTING)
    throw new Failure(
      "registry-failed",
      `${repository}: an index there is malformed; copy the image again with --force`,
    );
  const reference = `${repository}@${digest}`;
  const mayBeIndex = mediaType === undefined || /index|manifest\.list/.test(String(mediaType));
  // An attestation has no platform, and no config that could be validated.
  const runs = getIn(descriptor, ["platform", "os"]) !== "unknown";
  const manifest = mayBeIndex ? crane.manifest(reference) : undefined;
  if (manifest && !(await isPresent(manifest))) return [{ descriptor, hasManifest: false }];
  const children = (await manifest)?.manifests;
  if (!isList(children)) {
    if (runs && (await isPresent(crane.validate(reference)))) return [];
    const hasManifest = (await crane.digestIfPresent(reference)) !== undefined;
    return hasManifest && !runs ? [] : [{ descriptor, hasManifest }];
  }
  const lost: LostPart[] = [];
  for (const child of children) lost.push(...(await lostParts(crane, repository, asMap(child), depth + 1)));
  return lost;
}

/** Throws a Failure that says what an image lacks, and how to mend it. */
export function refuseLost(image: string, lost: readonly LostPart[], remedy: string): void {
  if (lost.length === 0) return;
  const names = lost.map(({ descriptor: { platform, digest }, hasManifest }) => {
    const { os, architecture } = asMap(platform);
    return `${hasManifest ? "a layer" : "the manifest"} of ${os ? `${os}/${architecture}` : digest}`;
  });
  const fix = lost.some(({ hasManifest }) => hasManifest) ? "delete the image there, and run copy again" : remedy;
  throw new Failure("image-missing", `${image}: the registry lacks ${listSome(names)}; ${fix}`);
}
