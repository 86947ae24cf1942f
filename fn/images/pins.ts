// The lock: which entry of `registry.digests` belongs to an image.

import { parseReference, repositoryOf } from "../k8s/image-reference.ts";
import type { Registry } from "../spec/schema/index.ts";
import { Mirrors } from "./mirrors.ts";

/** The full name and tag by which the lock knows an image. With no tag, a runtime pulls `latest`. */
export function lockKey(image: string): string {
  const reference = parseReference(image);
  return reference ? `${repositoryOf(reference)}:${reference.tag ?? "latest"}` : image;
}

export class Lock {
  readonly #entries: ReadonlyMap<string, { readonly written: string; readonly digest: string }>;
  /** The lock's keys, by their mirrored names. */
  readonly #byMirrored: ReadonlyMap<string, string>;

  constructor(registry: Registry) {
    const mirrors = new Mirrors(registry);
    this.#entries = new Map(
      Object.entries(registry.digests ?? {}).map(([written, digest]) => [lockKey(written), { written, digest }]),
    );
    this.#byMirrored = new Map(
      [...this.#entries.keys()].map((key) => [lockKey(mirrors.move({ reference: key })?.image ?? key), key]),
    );
  }

  /** The key of an image that no mirror has moved in this run. One that lies in the mirror has the key of its source. */
  keyOf(image: string): string {
    const own = lockKey(image);
    return this.#entries.has(own) ? own : (this.#byMirrored.get(own) ?? own);
  }

  entryOf(key: string): { readonly written: string; readonly digest: string } | undefined {
    return this.#entries.get(key);
  }
}
