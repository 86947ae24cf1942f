// `copy --dry-run --size`: the manifests and blobs that a copy would move.

import { contentsVia } from "./copy-to-folder.ts";
import { type ImageStore, lackedBy } from "./oci/contents.ts";
import { absentIfRefused } from "./oci/errors.ts";
import type { Descriptor } from "./oci/manifest.ts";
import { attachmentsBelow, type Origin } from "./origin.ts";

/** What a mirror refuses to tell of counts in full, after a call of `onRefusal`. */
export async function partsToMove(
  origin: Origin,
  given: ImageStore,
  withAttachments: boolean,
  onRefusal: () => void,
): Promise<Descriptor[]> {
  if (!origin.digest) return [];
  const refused = (error: unknown) => absentIfRefused(error) ?? void onRefusal();
  const destination: ImageStore = {
    manifest: (digest) => given.manifest(digest).catch(refused),
    holds: async (blob) => (await given.holds(blob).catch(refused)) ?? false,
  };
  const image = await contentsVia(destination, origin, origin.digest);
  if (image.manifests.length === 0) throw origin.lacks();
  const subjects = withAttachments ? image.manifests.map(({ descriptor }) => descriptor.digest) : [];
  const all = [image];
  for (const { descriptor } of await attachmentsBelow(origin.store, subjects))
    all.push(await contentsVia(destination, origin, descriptor.digest));
  const parts = (
    await lackedBy(
      destination,
      all.flatMap(({ blobs }) => blobs),
    )
  ).map(({ descriptor }) => descriptor);
  for (const { descriptor } of all.flatMap(({ manifests }) => manifests))
    if (!(await destination.manifest(descriptor.digest))) parts.push(descriptor);
  return parts;
}
