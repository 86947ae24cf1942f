// How manifests from outside the input reach the core. Hosts implement it over files; a test may use a map.
import type { JsonMap, Path } from "../../core/json.ts";
import { Failure, type Result } from "../../core/result.ts";
import type { Manifest } from "../../kio/resource.ts";
import type { Config } from "../../spec/config.ts";

/** Something to load, and the place in the spec that asks for it. */
export type Source = { readonly cause: Path } & (
  | { readonly type: "store"; readonly folder: string }
  | { readonly type: "url"; readonly url: string; readonly sha256?: string }
);

/** Also a resource that stands in the config itself, and so needs no library. */
export type ListedSource = Source | { readonly type: "inline"; readonly resource: JsonMap; readonly cause: Path };

/** What `fetch` would have to get. A release's exact version may not be known yet. */
export type Missing = Source | { readonly type: "release"; readonly component: string; readonly version: string };

export interface Library {
  /** The names in a folder of the release store that hold any manifest. */
  list(folder: string): readonly string[];
  /** Undefined if the source must be fetched first. Never opens the network. */
  read(
    source: Source,
    config: Config,
  ): { readonly resources: readonly Manifest[]; readonly results: readonly Result[] } | undefined;
  /** The command that downloads what the config needs. */
  fetchCommand(config: Config): string;
}

/** What a config loads before its `additionalManifests`. */
export interface LoadPlan {
  readonly version?: string;
  readonly sources?: readonly ListedSource[];
  readonly missing?: Missing;
  /** For the summary: the product and its version. */
  readonly title?: string;
  /** Fits the given resources, and all that was loaded, to the config. */
  adapt?(loaded: readonly Loaded[]): readonly Loaded[];
}

export interface Loaded {
  readonly manifest: Manifest;
  readonly cause: Path;
}

export function isAdditional({ cause }: Pick<Loaded, "cause">): boolean {
  return cause[0] === "additionalManifests";
}

/** What a section of the config lists, in order. */
export function listedSources(
  { spec }: Config,
  section: "manifests" | "additionalManifests",
  version: string | undefined,
): ListedSource[] {
  return (spec[section] ?? []).map(({ URL = "", sha256, inline }, index) => {
    const cause = [section, index];
    if (inline) return { type: "inline", resource: inline, cause };
    const url = version === undefined ? URL : URL.replaceAll("${VERSION}", version);
    return { type: "url", url, sha256: sha256?.toLowerCase(), cause };
  });
}

/** Throws a Failure for a URL that wants a version from a config that has none. */
export function checkVersionIsFilled(source: Source, config: Config): void {
  if (source.type !== "url" || !source.url.includes("${VERSION}")) return;
  const message = "holds ${VERSION}, but this config has no version; write the version out";
  throw new Failure("invalid-config", message, { cause: config.causeAt(source.cause) });
}

export function isRemote(url: string): boolean {
  return /^https?:\/\//i.test(url);
}
