// The images in the output of a whole run, as `allow` and the `images` command see them.

import type { Context } from "../engine/context.ts";
import type { OverrideSpec } from "../spec/schema.ts";
import { isBroughtBy } from "./brought.ts";
import { findImages, type Search } from "./find.ts";
import { isRuleOutput } from "./targets.ts";

/** Searches with every config's `find` and `ignore`. What a config wrote vouches for nothing, so the input decides. */
export function findInOutput(
  output: Pick<Context, "resources" | "conventions">,
  specs: readonly OverrideSpec[],
): Search {
  const writers = specs.map((spec) => ({ isOutput: isRuleOutput(spec.registry ?? {}), isBrought: isBroughtBy(spec) }));
  return findImages(
    output,
    {
      find: specs.flatMap(({ registry }) => registry?.find ?? []),
      mirrors: Object.fromEntries(specs.flatMap(({ registry }) => Object.entries(registry?.mirrors ?? {}))),
      ignore: specs.flatMap(({ registry }) => registry?.ignore ?? []),
    },
    (image, site) => !writers.some(({ isOutput, isBrought }) => isOutput(image) || isBrought(site)),
  );
}
