// The images that the input's containers run. They are the evidence by which other text is judged to be an image.

import {
  type ImageReference,
  lastSegment,
  parseReference,
  qualify,
  repositoryOf,
  trimSlash,
} from "../../k8s/image-reference.ts";
import type { Mirrors } from "../mirrors.ts";

/** A host whose own name says that it serves images, such as `registry.example.com` or `cr.example.io`. */
export const REGISTRY_HOST = /(?:^|[.-])(?:registry|docker|(?:[a-z]{0,2}|[a-z]{4,})cr)[.-]/;

export function publisherOf({ host, path }: ImageReference): string {
  return host ?? path.slice(0, path.indexOf("/"));
}

export class KnownImages {
  readonly references = new Set<string>();
  /** Includes the names from before mirroring, as in input that a base has mirrored. */
  readonly repositories = new Set<string>();
  /** Registry hosts, and accounts on Docker Hub. */
  readonly publishers = new Set<string>();
  /** Registry hosts, also from before mirroring. They can make text doubtful, but never certain. */
  readonly hosts = new Set<string>();
  readonly #programs = new Set<string>();
  readonly #mirrors: Mirrors;

  constructor(images: Iterable<string>, mirrors: Mirrors) {
    this.#mirrors = mirrors;
    for (const text of images) {
      const reference = parseReference(text);
      if (!reference) continue;
      const repository = repositoryOf(reference);
      this.references.add(qualify(text));
      this.repositories.add(repository);
      if (!repository.includes("/library/")) this.#programs.add(lastSegment(reference));
      if (reference.name.includes("/")) this.publishers.add(publisherOf(reference));
      for (const name of [text, ...mirrors.originsOf(text)]) {
        const origin = parseReference(name);
        this.hosts.add(origin?.host ?? "docker.io");
        if (origin) this.repositories.add(repositoryOf(origin));
      }
    }
  }

  /** Whether a container runs a name that ends in this word, and that is no official image. */
  isProgram(word: string): boolean {
    return this.#programs.has(word);
  }

  isInMirror(prefix: string): boolean {
    return this.#mirrors.originsOf(`${trimSlash(prefix)}/x`).length > 0;
  }

  isRegistry(host: string): boolean {
    return this.hosts.has(host) || REGISTRY_HOST.test(host);
  }
}
