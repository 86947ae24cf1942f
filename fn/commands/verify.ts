import { groupBy } from "../core/json.ts";
import { Failure, hasErrors, type Result } from "../core/result.ts";
import { type ListedImage, placeOfListed } from "../images/inventory/rows.ts";
import { digestTag, planCopies, wholeImages } from "../images/inventory/transfers.ts";
import { willRead } from "../io/outputs.ts";
import { parseReference, qualify, withoutDigest } from "../k8s/image-reference.ts";
import { withRegistries } from "../registry/client/registries.ts";
import type { Repository } from "../registry/client/repository.ts";
import { layoutToRead, nameOfEntry } from "../registry/layout.ts";
import { describeParts, lostParts } from "../registry/oci/contents.ts";
import { isForeign } from "../registry/oci/manifest.ts";
import type { Call } from "./call.ts";
import { outputImages } from "./images.ts";
import { type Reply, reply, summary } from "./reply.ts";
import { forEachImage } from "./run/each-image.ts";

export async function verifyCommand(call: Call): Promise<Reply> {
  const folder = call.lastValue("from");
  if (folder) return verifyFolder(call, folder);
  const { rows, results, settle } = await outputImages(call, { isConfigOptional: true });
  if (hasErrors(settle(results))) return reply(settle(results));
  const { whole, results: unlisted } = wholeImages(rows);
  const byImage = groupBy(whole, ({ image }) => qualify(image));
  const images = [...byImage.values()].map(([first]) => first);
  const pulledByTag = new Set(rows.flatMap(({ image, isPulledByTag }) => (isPulledByTag ? qualify(image) : [])));
  // Where a manifest names the same tag with no digest, `copy` makes that tag follow upstream, and not the lock.
  for (const image of pulledByTag) if (byImage.has(withoutDigest(image))) pulledByTag.delete(image);
  const verdicts = new Map<ListedImage, Verdict>();
  return withRegistries(call.env, call.flags.has("insecure"), async (repositoryOf) => {
    const repositoryFor = ({ image, sources }: ListedImage) =>
      repositoryOf(image, sources.length > 0 ? "the mirror" : "the registry");
    const step = async (listed: ListedImage) =>
      verdicts.set(listed, await verify(repositoryFor(listed), listed, pulledByTag));
    const { failures } = await forEachImage(call, "verifying", images, step, placeOfListed);
    const warnings = [...unlisted, ...images.flatMap((listed) => verdicts.get(listed)?.warning ?? [])];
    const shallow = [...verdicts.values()].filter(({ isShallow }) => isShallow).length;
    const pulls = [...new Set(images.map(repositoryFor))].reduce((sum, { manifests }) => sum + manifests.size, 0);
    const parts = [
      `${verdicts.size} of ${images.length} images can be pulled`,
      `${pulls} manifests were read`,
      shallow > 0 && `the platforms and layers of ${shallow} were not checked, since their registry counts pulls`,
    ];
    return reply([...settle([...failures, ...results, ...warnings]), summary(parts.filter(Boolean).join("; "))]);
  });
}

interface Verdict {
  /** Whether only its tag or digest was looked up. */
  readonly isShallow: boolean;
  readonly warning?: Result;
}

/** Throws a Failure unless the image can be pulled. */
async function verify(repository: Repository, listed: ListedImage, pulledByTag: ReadonlySet<string>): Promise<Verdict> {
  const image = qualify(listed.image);
  const { tag, digest: pinned } = parseReference(image) ?? {};
  const isMoved = repository.side === "the mirror";
  const remedy = isMoved ? "run apply-overrides copy" : "correct its name, or put it there";
  const digest = await repository.resolve(pinned ?? tag ?? "latest");
  if (!digest) throw new Failure("image-missing", `${image}: ${repository.side} does not have it; ${remedy}`);

  // It is mirrors that lose parts of an image. A public registry is not worth a pull for each platform.
  const isShallow = !isMoved && repository.connection.countsPulls;
  const lost = isShallow ? [] : await lostParts(repository, digest);
  // A foreign layer is pulled from its own address, which an air gap cannot reach.
  const needed = lost.filter(({ descriptor }) => isMoved || !isForeign(descriptor));
  if (needed.length > 0)
    throw new Failure("image-missing", `${image}: ${repository.side} lacks ${describeParts(needed)}; ${remedy}`);

  if (!pinned || !tag) return { isShallow };
  const tagged = await repository.resolve(tag);
  const tagState = tagged ? `stands for ${tagged}` : "is gone";
  if (pulledByTag.has(image) && isMoved && tagged !== digest) {
    const fix = `run apply-overrides copy${tagged ? " --force" : ""}`;
    throw new Failure(
      tagged ? "tag-conflict" : "image-missing",
      `${image}: an image of registry.extra is pulled by its tag, which ${tagState}; ${fix}`,
    );
  }
  if (tagged === digest || (await repository.resolve(digestTag(digest))) === digest) return { isShallow };
  // A vendor may move a tag. In a mirror, an image with no tag is the next garbage collection's.
  const fix = isMoved
    ? "a garbage collection may delete it, so run apply-overrides copy, which gives it a tag"
    : "to follow it, run apply-overrides lock --update";
  const message = `${image} can be pulled, but its tag ${tagState}; ${fix}`;
  return { isShallow, warning: { severity: "warning", code: "tag-conflict", message, ...placeOfListed(listed) } };
}

/** Checks every byte, with no network. With a config or a path, the folder must also hold all that `copy` would put there. */
async function verifyFolder(call: Call, folder: string): Promise<Reply> {
  willRead(folder);
  const hasInput = call.valuesOf("config").length + call.paths.length > 0;
  const output = hasInput ? await outputImages(call) : undefined;
  const plan = planCopies(output?.rows ?? []);
  const results = [...(output?.results ?? []), ...plan.results];
  const settle = output?.settle ?? ((all) => [...all]);
  if (hasErrors(settle(results))) return reply(settle(results));

  const layout = layoutToRead(folder);
  const absent = plan.transfers.filter(({ source }) => !layout.find(source));
  const lacking = absent
    .filter(({ source }) => !layout.leftOut.has(source))
    .map(({ source, listed }) => ({ ...layout.lacks(source).result, ...placeOfListed(listed) }));
  const { entries } = layout;
  const { failures } = await forEachImage(call, "verifying", entries, async (entry) => {
    const lost = await lostParts(layout, entry.digest);
    if (lost.length > 0) throw layout.damaged(nameOfEntry(entry), describeParts(lost));
  });
  const leftOut = absent.length - lacking.length;
  const message = `${folder}: ${entries.length - failures.length} of ${entries.length} images and attachments are intact${leftOut > 0 ? `; --since has left out ${leftOut} more` : ""}`;
  return reply([...settle([...failures, ...lacking, ...results]), summary(message)]);
}
