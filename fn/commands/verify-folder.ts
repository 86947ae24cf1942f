// `verify --from`: checks a folder of `copy --to` byte for byte, with no network.

import { hasErrors } from "../core/result.ts";
import { placeOfListed, planCopies } from "../images/inventory/transfers.ts";
import { willRead } from "../io/outputs.ts";
import { Layout, nameOfEntry } from "../registry/layout.ts";
import { describeParts, lostParts } from "../registry/oci/contents.ts";
import { damagedInFolder, lackedByFolder } from "../registry/origin.ts";
import { type Reply, reply, type System } from "./command.ts";
import type { Options } from "./options.ts";
import { NEEDS_CONFIG } from "./run/apply-inputs.ts";
import { forEachImage, summary } from "./run/each-image.ts";
import { outputImages } from "./run/output-images.ts";

/** With a config or a path, the folder must also hold each image that `copy` would put there. */
export async function verifyFolder(system: System, options: Options, folder: string): Promise<Reply> {
  willRead(folder);
  const hasInput = options.configs.length + options.paths.length > 0;
  const output = hasInput ? await outputImages(system, options, NEEDS_CONFIG) : undefined;
  const plan = planCopies(output?.rows ?? []);
  const results = [...(output?.results ?? []), ...plan.results];
  const settle = output?.settle ?? ((all) => [...all]);
  if (hasErrors(settle(results))) return reply(settle(results), () => "");

  const layout = Layout.read(folder);
  const absent = plan.transfers.filter(({ source }) => !layout.find(source));
  const lacking = absent
    .filter(({ source }) => !layout.isLeftOut(source))
    .map(({ source, listed }) => ({ ...lackedByFolder(layout, source).result, ...placeOfListed(listed) }));
  const { entries } = layout;
  const { failures } = await forEachImage(system, "verifying", entries, async (entry) => {
    const lost = await lostParts(layout, entry.digest);
    if (lost.length > 0) throw damagedInFolder(layout, nameOfEntry(entry), describeParts(lost));
  });
  const leftOut = absent.length - lacking.length;
  const message = `${folder}: ${entries.length - failures.length} of ${entries.length} images and attachments are intact${leftOut > 0 ? `; --since has left out ${leftOut} more` : ""}`;
  return reply([...settle([...failures, ...lacking, ...results]), summary(message)], () => "");
}
