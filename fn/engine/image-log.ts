// Where the images of one resource came from, for `images -o pairs`, `lock` and `copy`.

import { withoutDigest } from "../k8s/image-reference.ts";

/** An image that a config pins. */
export interface PinUse {
  /** `KIND/NAME` of the config. */
  readonly owner: string;
  /** Its key in `registry.digests`. */
  readonly key: string;
  /** Whether the output takes the digest. A split reference may have no field for one. */
  readonly isWritten: boolean;
  /** Where the same version stands until an override's target has been copied. */
  readonly source?: string;
  readonly field: string;
}

export class ImageLog {
  /** Each new reference, with those that it replaced. */
  readonly moves: Map<string, ReadonlySet<string>>;
  readonly pins: PinUse[] = [];
  readonly #mirrored = new Set<string>();

  constructor(moves: Iterable<[string, ReadonlySet<string>]> = []) {
    this.moves = new Map(moves);
  }

  /** A mirror holds a copy of what it was given, so it does not pass an override to reach the image before that. */
  noteMove(from: string, to: string, isMirror: boolean): void {
    const earlier = isMirror && !this.#mirrored.has(from) ? undefined : this.moves.get(from);
    this.moves.set(to, new Set([...(this.moves.get(to) ?? []), ...(earlier ?? [from])]));
    if (isMirror) this.#mirrored.add(to);
  }

  /** The image of which a mirror's is a copy; undefined if no mirror has moved it in this run. */
  mirroredFrom(image: string): string | undefined {
    return this.#mirrored.has(image) ? [...(this.moves.get(image) ?? [])][0] : undefined;
  }

  /** An image keeps its sources when it gains a digest, which replaces any that they had. */
  notePin(image: string, pinned: string): void {
    const sources = this.moves.get(image);
    if (sources) this.moves.set(pinned, new Set(Array.from(sources, withoutDigest)));
    if (this.#mirrored.has(image)) this.#mirrored.add(pinned);
  }
}
