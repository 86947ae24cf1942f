// The images in the output of a whole run, as `allow` and the `images` command see them.

import type { Context } from "../engine/context.ts";
import type { OverrideSpec } from "../spec/schema/index.ts";
import { findImages, type Search } from "./find/index.ts";
import { Mirrors } from "./mirrors.ts";

/** Searches with every config's `find` and `ignore`. */
export function findInOutput(
  output: Pick<Context, "resources" | "conventions">,
  specs: readonly OverrideSpec[],
): Search {
  return findImages(output, {
    find: specs.flatMap(({ registry }) => registry?.find ?? []),
    mirrors: allMirrors(specs),
    ignore: specs.flatMap(({ registry }) => registry?.ignore ?? []),
  });
}

/** The mirrors of all the configs, as one. */
export function mirrorsOf(specs: readonly OverrideSpec[]): Mirrors {
  return new Mirrors({ mirrors: allMirrors(specs), maxDepth: specs.at(-1)?.registry?.maxDepth });
}

function allMirrors(specs: readonly OverrideSpec[]): Record<string, string> {
  return Object.fromEntries(specs.flatMap(({ registry }) => Object.entries(registry?.mirrors ?? {})));
}
