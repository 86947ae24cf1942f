// The images in the output of a whole run, as `allow` and the `images` command see them.

import type { Context } from "../engine/context.ts";
import type { OverrideSpec } from "../spec/schema.ts";
import { findImages, type Search } from "./find.ts";

/** Searches with every config's `find` and `ignore`. */
export function findInOutput(
  output: Pick<Context, "resources" | "conventions">,
  specs: readonly OverrideSpec[],
): Search {
  return findImages(output, {
    find: specs.flatMap(({ registry }) => registry?.find ?? []),
    mirrors: Object.fromEntries(specs.flatMap(({ registry }) => Object.entries(registry?.mirrors ?? {}))),
    ignore: specs.flatMap(({ registry }) => registry?.ignore ?? []),
  });
}
