// Runs steps several at a time, or in turns.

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

/** Lets steps with the same key run one after another, and steps with different keys at once. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  take<Value>(key: string, step: () => Promise<Value>): Promise<Value> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(step, step);
    this.#last.set(key, result);
    return result;
  }
}
