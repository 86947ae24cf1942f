// Works through a list of images, several at a time, and goes on past a failure.

import pLimit from "p-limit";
import type { Result, ResultPlace } from "../../core/result.ts";
import { progressOn, showProgress } from "../../io/progress.ts";
import type { Meter } from "../../registry/oci/contents.ts";
import type { Call } from "../call.ts";
import { resultsOf } from "../reply.ts";

/** This is twice as many as crane moves at once, so that it never waits for the questions before and after a transfer. */
const PARALLEL_IMAGES = 16;

/** Gives one result for each item whose step fails, at the item's place and in their order, and the bytes that have moved. */
export async function forEachImage<Item>(
  call: Call,
  verb: string,
  items: readonly Item[],
  step: (item: Item, meter: Meter) => Promise<unknown>,
  placeOf?: (item: Item) => ResultPlace,
): Promise<{ failures: Result[]; bytes: number }> {
  using _progress = progressOn(call.streams.stderr);
  let [done, bytes] = [0, 0];
  function advance(moreBytes: number): void {
    bytes += moreBytes;
    showProgress(`${verb}: ${done} of ${items.length} images${bytes > 0 ? `, ${formatBytes(bytes)}` : ""}`);
  }
  const failures = await pLimit(PARALLEL_IMAGES).map(items, async (item) => {
    const results = await step(item, advance).then(() => [], resultsOf);
    done++;
    advance(0);
    return results.map((result) => ({ ...placeOf?.(item), ...result }));
  });
  return { failures: failures.flat(), bytes };
}

/** In the decimal units that registries use, such as "12.3 MB". */
export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return power === 0 ? `${bytes} bytes` : `${(bytes / 1000 ** power).toFixed(1)} ${"kMGT"[power - 1]}B`;
}
