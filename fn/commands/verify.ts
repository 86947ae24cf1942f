import { groupBy } from "../core/json.ts";
import type { Result } from "../core/result.ts";
import { Failure, hasErrors } from "../core/result.ts";
import { lockKey } from "../images/pins.ts";
import { Crane } from "../io/crane.ts";
import { parseReference, qualify, repositoryOfText } from "../k8s/image-reference.ts";
import type { ListedImage } from "../report/images.ts";
import { faultOf, listingWarnings, placeOfListed, planCopies } from "../report/transfers.ts";
import type { Command } from "./command.ts";
import { reply } from "./command.ts";
import { CONFIG_OPTIONS } from "./options.ts";
import { forEachImage, summary } from "./registry/each-image.ts";
import { lostParts, refuseLost } from "./registry/lost-parts.ts";
import { outputImages } from "./run/output-images.ts";

export const verifyCommand: Command = {
  usage: "verify [-c CONFIG] [PATH…]",
  summary: "check that every image of the output can be pulled",
  details: "It checks each tag and digest, and each platform's manifest and layers. It needs crane.",
  options: CONFIG_OPTIONS,
  takesPaths: true,
  async run(system, options) {
    const { rows, results, settle } = await outputImages(system, options);
    if (hasErrors(results)) return reply(settle(results), () => "");
    const crane = await Crane.open(system.env);
    const certain = rows.map(({ listed }) => ({ listed, ...faultOf(listed) })).filter(({ listed }) => listed.certain);
    const whole = groupBy(
      certain.filter(({ warning }) => !warning),
      ({ listed }) => qualify(listed.image),
    );
    const images = [...whole.values()].flatMap(([first]) => first?.listed ?? []);
    // `copy` gives such an image a tag of its own, since another needs the one that it names.
    const untagged = new Set(
      planCopies(rows).transfers.flatMap(({ target, listed }) =>
        target === lockKey(listed.image) ? [] : listed.image,
      ),
    );
    const warnings = listingWarnings(certain);
    const failures = await forEachImage(system, "verifying", images, placeOfListed, (listed) =>
      verify(crane, listed, !untagged.has(listed.image), warnings),
    );
    return reply(
      [
        ...settle([...failures, ...results, ...warnings]),
        summary(`${images.length - failures.length} of ${images.length} images can be pulled`),
      ],
      () => "",
    );
  },
};

async function verify(crane: Crane, listed: ListedImage, hasOwnTag: boolean, warnings: Result[]): Promise<void> {
  const image = qualify(listed.image);
  const { tag, digest: pinned } = parseReference(image) ?? {};
  const isMoved = listed.sources.length > 0;
  const remedy = isMoved ? "run apply-overrides copy" : "correct its name, or put it there";
  const checksTag = !pinned || (tag !== undefined && hasOwnTag);
  const tagged = checksTag ? await crane.digestIfPresent(lockKey(image)) : undefined;
  const digest = pinned ?? tagged;
  if (!digest) throw new Failure("image-missing", `${image}: the registry does not have it; ${remedy}`);
  refuseLost(image, await lostParts(crane, repositoryOfText(image), { digest }), remedy);
  if (!checksTag || tagged === digest) return;
  const state = tagged ? `stands for ${tagged}` : "is gone";
  // A vendor may move a tag. In a mirror, an image with no tag is the next garbage collection's.
  const fix = isMoved
    ? `a garbage collection may delete it, so run apply-overrides copy${tagged ? " --force" : ""}`
    : "to follow it, run apply-overrides lock --update";
  const failure = new Failure(
    "tag-conflict",
    `${image} can be pulled, but its tag ${state}; ${fix}`,
    placeOfListed(listed),
  );
  if (isMoved) throw failure;
  warnings.push({ ...failure.result, severity: "warning" });
}
