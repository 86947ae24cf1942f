// Image references, by the grammar of the distribution project. Every step takes linear time.

export interface ImageReference {
  /** As written, less tag and digest. */
  readonly name: string;
  /** Absent for a Docker Hub short name. */
  readonly host?: string;
  readonly path: string;
  readonly tag?: string;
  readonly digest?: string;
}

export const SHA256 = "sha256:";

const DOCKER_HUB = "docker.io";
/** The distribution project's limit on a repository's path. */
const MAX_PATH = 255;
/** Room for the longest host, path, tag and digest together. Longer text is refused before any pattern runs. */
const MAX_REFERENCE = 1024;
const HOST = /^(?:[a-z\d](?:[a-z\d-]*[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?)*|\[[\da-f:]+\])(?::\d+)?$/i;
const PATH = /^[a-z\d]+(?:(?:[./]|__?|-+)[a-z\d]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^(?:sha256:[\da-f]{64}|sha384:[\da-f]{96}|sha512:[\da-f]{128})$/;
/** A runtime takes this for the ID of a local image. */
const IMAGE_ID = /^[\da-f]{64}$/;

/** A path holds no capital, so a first segment with one can only be a host. */
function looksLikeHost(segment: string): boolean {
  return /[.:A-Z]/.test(segment) || segment === "localhost";
}

export function isTag(text: string): boolean {
  return TAG.test(text);
}

export function isDigest(text: string): boolean {
  return DIGEST.test(text);
}

/** Whether the text is a digest that lacks its `sha256:`. */
export function isBareDigest(text: string): boolean {
  return IMAGE_ID.test(text);
}

export function parseReference(text: string): ImageReference | undefined {
  if (text.length > MAX_REFERENCE || IMAGE_ID.test(text)) return undefined;
  const [tagged = "", digest, extra] = text.split("@");
  if (extra !== undefined || (digest !== undefined && !isDigest(digest))) return undefined;
  const colon = tagged.indexOf(":", tagged.lastIndexOf("/") + 1);
  const [name, tag] = colon === -1 ? [tagged] : [tagged.slice(0, colon), tagged.slice(colon + 1)];
  if (tag !== undefined && !isTag(tag)) return undefined;
  const first = name.slice(0, Math.max(0, name.indexOf("/")));
  const host = looksLikeHost(first) ? first : undefined;
  const path = host ? name.slice(host.length + 1) : name;
  if (!PATH.test(path) || (host && !HOST.test(host))) return undefined;
  const reference = { name, host, path, tag, digest };
  const repository = repositoryOf(reference);
  return repository.length - repository.indexOf("/") - 1 > MAX_PATH ? undefined : reference;
}

function canonicalHost(host: string): string {
  return host.toLowerCase().replace(/^(?:index|registry-1)\.(?=docker\.io$)/, "");
}

/** The full name with no tag or digest: `redis:7` is in `docker.io/library/redis`. */
export function repositoryOf({ host = DOCKER_HUB, path }: ImageReference): string {
  const registry = canonicalHost(host);
  return `${registry}/${registry === DOCKER_HUB && !path.includes("/") ? "library/" : ""}${path}`;
}

export function suffixOf({ tag, digest }: ImageReference): string {
  return `${tag ? `:${tag}` : ""}${digest ? `@${digest}` : ""}`;
}

export function lastSegment({ path }: ImageReference): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The reference with its Docker Hub name completed; text that is not a reference comes back as it is. */
export function qualify(text: string): string {
  const reference = parseReference(text);
  return reference ? repositoryOf(reference) + suffixOf(reference) : text;
}

/** The repository of a reference; text that is not one comes back as it is. */
export function repositoryOfText(text: string): string {
  const reference = parseReference(text);
  return reference ? repositoryOf(reference) : text;
}

export function withoutDigest(text: string): string {
  return text.replace(/@.*/, "");
}

export function trimSlash(prefix: string): string {
  return prefix.replace(/\/$/, "");
}

/** Whether images can stand under this text: a host, or a host or Docker Hub name with part of a path. */
export function isPrefix(text: string): boolean {
  return parseReference(`${trimSlash(text)}/x`) !== undefined;
}

/** The full forms of a prefix. `redis` has two: a Docker Hub account, and an official image. */
export function completePrefix(text: string): string[] {
  const [first = "", ...rest] = trimSlash(text).split("/");
  const segments = looksLikeHost(first) ? [canonicalHost(first), ...rest] : [DOCKER_HUB, first, ...rest];
  const [host, only, more] = segments;
  const mayBeOfficial = host === DOCKER_HUB && only !== undefined && only !== "library" && more === undefined;
  return mayBeOfficial ? [segments.join("/"), `${DOCKER_HUB}/library/${only}`] : [segments.join("/")];
}

export function isSamePrefix(a: string, b: string): boolean {
  return completePrefix(a)[0] === completePrefix(b)[0];
}

/** A repository and every prefix that it lies under, the longest first: `a/b/c`, `a/b`, `a`. */
export function prefixesOf(repository: string): string[] {
  const segments = repository.split("/");
  return segments.map((_, index) => segments.slice(0, segments.length - index).join("/"));
}

/** A test of whether a repository, by its full name, lies under one of these prefixes. */
export function prefixTest(prefixes: readonly string[]): (repository: string) => boolean {
  const complete = new Set(prefixes.flatMap(completePrefix));
  return (repository) => prefixesOf(repository).some((prefix) => complete.has(prefix));
}

/** How many segments of a path a prefix takes up. The host does not count. */
export function depthOfPrefix(prefix: string): number {
  return (completePrefix(prefix)[0] ?? "").split("/").length - 1;
}
