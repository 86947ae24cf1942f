// Works through a list of images, several at a time, and goes on past a failure.

import { Readable } from "node:stream";
import type { Result, ResultPlace } from "../../core/result.ts";
import type { System } from "../command.ts";
import { attemptAsync, progressOn } from "../command.ts";

const PARALLEL_IMAGES = 8;

/** Gives one result for each item whose step fails, at the item's place, in the order of the items. */
export async function forEachImage<Item>(
  system: System,
  verb: string,
  items: readonly Item[],
  placeOf: (item: Item) => ResultPlace,
  step: (item: Item) => Promise<void>,
): Promise<Result[]> {
  const progress = progressOn(system);
  const failures: Result[][] = [];
  let done = 0;
  async function work([index, item]: [number, Item]): Promise<void> {
    const results: Result[] = [];
    await attemptAsync(results, () => step(item));
    failures[index] = results.map((result) => ({ ...placeOf(item), ...result }));
    progress.transient(`${verb}: ${++done} of ${items.length} images`);
  }
  await Readable.from([...items.entries()]).forEach(work, { concurrency: PARALLEL_IMAGES });
  progress.transient("");
  return failures.flat();
}

export function summary(message: string): Result {
  return { severity: "info", code: "summary", message };
}
