// What the containers of the input say about other text.

import { type ImageReference, lastSegment, parseReference, qualify, repositoryOf } from "../k8s/image-reference.ts";

/** A host whose own name says that it serves images, such as `registry.example.com` or `cr.example.io`. */
export const REGISTRY_HOST = /(?:^|[.-])(?:registry|docker|(?:[a-z]{0,2}|[a-z]{4,})cr)[.-]/;

export function publisherOf({ host, path }: ImageReference): string {
  return host ?? path.slice(0, path.indexOf("/"));
}

export class KnownImages {
  readonly references = new Set<string>();
  readonly repositories = new Set<string>();
  /** Registry hosts, and accounts on Docker Hub. */
  readonly publishers = new Set<string>();
  /** Registry hosts, with those that a mirror has kept in a path. They raise a doubt, and never make a match certain. */
  readonly hosts = new Set<string>();
  /** The last segments of the names that are not official images. */
  readonly programs = new Set<string>();

  constructor(images: Iterable<string>) {
    for (const text of images) {
      const reference = parseReference(text);
      if (!reference) continue;
      const repository = repositoryOf(reference);
      this.references.add(qualify(text));
      this.repositories.add(repository);
      if (reference.name.includes("/")) this.publishers.add(publisherOf(reference));
      if (!repository.includes("/library/")) this.programs.add(lastSegment(reference));
      for (const segment of reference.name.split("/").slice(0, -1)) if (segment.includes(".")) this.hosts.add(segment);
    }
  }

  isRegistry(host: string): boolean {
    return this.hosts.has(host) || REGISTRY_HOST.test(host);
  }
}
