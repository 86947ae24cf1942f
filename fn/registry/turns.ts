/** Lets steps with the same key run one after another, and steps with different keys at once. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  take<Value>(key: string, step: () => Promise<Value>): Promise<Value> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(step, step);
    this.#last.set(key, result);
    return result;
  }
}
