// The lock: which entry of `registry.digests` belongs to an image.

import { parseReference, repositoryOf } from "../k8s/image-reference.ts";
import type { Registry } from "../spec/schema.ts";
import { Mirrors } from "./mirrors.ts";
import { isRuleOutput } from "./targets.ts";

/** The full name and tag by which the lock knows an image. With no tag, a runtime pulls `latest`. */
export function lockKey(image: string): string {
  const reference = parseReference(image);
  return reference ? `${repositoryOf(reference)}:${reference.tag ?? "latest"}` : image;
}

export class Lock {
  readonly #entries: ReadonlyMap<string, { readonly written: string; readonly digest: string }>;
  /** The lock's keys, by their mirrored names. */
  readonly #byMirrored: ReadonlyMap<string, string>;
  readonly #catchAll: Mirrors;
  readonly #isOwnTarget: (image: string) => boolean;

  constructor(registry: Registry) {
    const mirrors = new Mirrors(registry);
    const rest = registry.mirrors?.["*"];
    this.#entries = new Map(
      Object.entries(registry.digests ?? {}).map(([written, digest]) => [lockKey(written), { written, digest }]),
    );
    this.#byMirrored = new Map(
      [...this.#entries.keys()].map((key) => [lockKey(mirrors.move({ reference: key })?.image ?? key), key]),
    );
    this.#catchAll = new Mirrors({ mirrors: rest && !registry.maxDepth ? { "*": rest } : {} });
    this.#isOwnTarget = isRuleOutput(registry);
  }

  /**
   * The key of an image that no mirror has moved in this run. If an earlier run moved it, the key is the entry that
   * mirrors to it, or else is read from the host that the `"*"` mirror keeps in the path.
   */
  keyOf(image: string): string {
    const own = lockKey(image);
    if (this.#entries.has(own) || this.#isOwnTarget(image)) return own;
    const origin = this.#catchAll.originsOf(own).find((name) => parseReference(name)?.host);
    return this.#byMirrored.get(own) ?? origin ?? own;
  }

  entryOf(key: string): { readonly written: string; readonly digest: string } | undefined {
    return this.#entries.get(key);
  }
}
