// The images that the input's containers run. They are the evidence by which other text is judged to be an image.

import type { ImageReference } from "../../k8s/image-reference.ts";
import { lastSegment, parseReference, qualify, repositoryOf, trimSlash } from "../../k8s/image-reference.ts";
import type { Mirrors } from "../mirrors.ts";

/** A host whose own name says that it serves images, such as `registry.example.com` or `cr.example.io`. */
export const REGISTRY_HOST = /(?:^|[.-])(?:registry|docker|(?:[a-z]{0,2}|[a-z]{4,})cr)[.-]/;
const SIGNS = "image|img\\b|repo(?!rt)|registry|\\bhub\\b|oci:|@sha|\\w:\\w|docker|podman|FROM |cr\\.";

export function publisherOf({ host, path }: ImageReference): string {
  return host ?? path.slice(0, path.indexOf("/"));
}

export type KnownImages = ReturnType<typeof knownImages>;

export function knownImages(images: readonly string[], mirrors: Mirrors) {
  const parsed = (texts: readonly string[]) => texts.flatMap((text) => parseReference(text) ?? []);
  const valid = images.filter(parseReference);
  const running = parsed(valid);
  const withOrigins = [...running, ...parsed(valid.flatMap((image) => mirrors.originsOf(image)))];
  const hosts = new Set(withOrigins.flatMap(({ host }) => host ?? []));
  const domains = [...hosts].filter((host) => host.includes(".")).map((host) => host.replace(/\W/g, "\\$&"));
  return {
    references: new Set(valid.map(qualify)),
    /** Includes the names from before mirroring, as in input that a base has mirrored. */
    repositories: new Set(withOrigins.map(repositoryOf)),
    /** Registry hosts, and accounts on Docker Hub. */
    publishers: new Set(running.filter(({ name }) => name.includes("/")).map(publisherOf)),
    /** The last words of the names that are no official images. */
    programs: new Set(running.filter((image) => !repositoryOf(image).includes("/library/")).map(lastSegment)),
    /** Fits any text in which a search could find something. The rest needs no parse. */
    signs: new RegExp([SIGNS, ...domains].join("|"), "i"),
    /** Whether a host serves images, by its name or by what containers run. It can make text doubtful, but never certain. */
    isRegistry: (host: string) => hosts.has(host) || REGISTRY_HOST.test(host),
    isInMirror: (prefix: string) => mirrors.originsOf(`${trimSlash(prefix)}/x`).length > 0,
  };
}
