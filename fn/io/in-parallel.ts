// Runs steps several at a time.

import pLimit from "p-limit";

/** Runs every step to its end, and then throws the first error. A slow step holds up no other. */
export async function inParallel<Item>(
  items: readonly Item[],
  count: number,
  step: (item: Item) => Promise<void>,
): Promise<void> {
  const inTurn = pLimit(count);
  const outcomes = await Promise.allSettled(items.map((item) => inTurn(step, item)));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}
