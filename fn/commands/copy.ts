import type { JsonMap } from "../core/json.ts";
import { Failure, hasErrors } from "../core/result.ts";
import { Crane } from "../io/crane.ts";
import { claimLayout, Layout } from "../io/oci-layout.ts";
import { willRead } from "../io/outputs.ts";
import { parseReference, repositoryOfText } from "../k8s/image-reference.ts";
import type { Transfer } from "../report/transfers.ts";
import { placeOfListed, planCopies } from "../report/transfers.ts";
import type { Command, Reply, System } from "./command.ts";
import { reply } from "./command.ts";
import type { Options } from "./options.ts";
import { CONFIG_OPTIONS, UsageError } from "./options.ts";
import { forEachImage, summary } from "./registry/each-image.ts";
import { lostParts, refuseLost } from "./registry/lost-parts.ts";
import { NEEDS_CONFIG } from "./run/apply-inputs.ts";
import { outputImages } from "./run/output-images.ts";

export const copyCommand: Command = {
  usage: "copy -c CONFIG [PATH…]",
  summary: "copy the images that the config moves, and verify them",
  details: "It copies all platforms, always to a tag, and skips what is there. It needs crane.",
  options: [...CONFIG_OPTIONS, "to", "from", "force", "dry-run"],
  takesPaths: true,
  run: copyAll,
};

/** Where the images come from: their registries, or a folder. */
interface ImageSource {
  digestOf(source: string): Promise<string>;
  /** Puts an image, or one part of it, at the target. */
  send(source: string, descriptor: JsonMap, target: string): Promise<void>;
}

function registries(crane: Crane): ImageSource {
  return {
    digestOf: async (source) => parseReference(source)?.digest ?? crane.digest(source),
    send: (source, { digest }, target) => crane.copy(`${repositoryOfText(source)}@${digest}`, target),
  };
}

function folder(crane: Crane, path: string): ImageSource {
  const layout = new Layout(path);
  function descriptorOf(source: string): JsonMap {
    const found = layout.find(source);
    if (found) return found;
    throw new Failure(
      "image-missing",
      `${source}: ${path} does not hold it; run copy --to with this config and these manifests`,
    );
  }
  return {
    digestOf: async (source) => String(descriptorOf(source).digest),
    send: (source, descriptor, target) =>
      layout.push(descriptor.mediaType ? descriptor : descriptorOf(source), target, crane),
  };
}

/** Returns whether anything had to be sent. */
async function copyOne(
  crane: Crane,
  origin: ImageSource,
  { source, target }: Transfer,
  mayMoveTag: boolean,
): Promise<boolean> {
  const digest = await origin.digestOf(source);
  const present = await crane.digestIfPresent(target);
  if (present && present !== digest && !mayMoveTag)
    throw new Failure(
      "tag-conflict",
      `${target} exists with other content (${present}) than ${source}; if nothing needs that, run copy --force`,
    );
  if (present !== digest) await origin.send(source, { digest }, target);
  const repository = repositoryOfText(target);
  let lost = await lostParts(crane, repository, { digest });
  const mendable = lost.filter(({ hasManifest }) => !hasManifest);
  // crane takes an index that is there for complete, so each lost child goes by its own digest.
  for (const { descriptor } of mendable) await origin.send(source, descriptor, `${repository}@${descriptor.digest}`);
  if (mendable.length > 0) lost = await lostParts(crane, repository, { digest });
  refuseLost(target, lost, "check that the registry keeps what it is sent");
  return present !== digest || mendable.length > 0;
}

async function copyAll(system: System, options: Options): Promise<Reply> {
  const [to, from] = [options.lastValue("to"), options.lastValue("from")];
  if (to && from) throw new UsageError("copy takes --to or --from, one on each side of the air gap");
  if (to) claimLayout(to, "--to");
  if (from) willRead(from);
  const output = await outputImages(system, options, NEEDS_CONFIG);
  const { transfers, results: planned } = planCopies(output.rows);
  const results = output.settle([...output.results, ...planned]);
  if (hasErrors(results) || options.flags.has("dry-run"))
    return reply(results, () => transfers.map(({ source, target }) => `${source} ${target}\n`).join(""));
  const crane = await Crane.open(system.env);
  const layout = to ? Layout.create(to) : undefined;
  const origin = from ? folder(crane, from) : registries(crane);
  let copied = 0;
  const failures = await forEachImage(
    system,
    "copying",
    transfers,
    ({ listed }) => placeOfListed(listed),
    async (transfer) => {
      const { source } = transfer;
      const isNew = await (layout
        ? layout.add(source, await origin.digestOf(source), crane)
        : copyOne(crane, origin, transfer, options.flags.has("force")));
      if (isNew) copied++;
    },
  );
  const counts = `${copied} copied, ${transfers.length - copied - failures.length} already there, ${failures.length} failed`;
  return reply(
    [
      ...output.settle([...failures, ...output.results, ...planned]),
      summary(transfers.length > 0 ? `images: ${counts}` : "the config moves no image"),
    ],
    () => "",
  );
}
