// An operator is a product whose custom resource works as a config, and renders what that operator would install.

import type { Context, Conventions } from "../engine/context.ts";
import type { Library, LoadPlan, Missing, Release, Source } from "../engine/load/library.ts";
import type { Resource } from "../kio/resource.ts";
import type { Config } from "../spec/config.ts";
import type { ConfigKind, Sections } from "../spec/schema/index.ts";

/** Where a folder of the store comes from: the files of one GitHub release. */
export interface ReleaseAddress {
  /** `OWNER/NAME` on GitHub. */
  readonly repository: string;
  /** Whether the wanted version names one release, so that the list of releases is not needed. */
  readonly isExact: boolean;
  readonly wanted: string;
  /** The versions that these release tags stand for, the newest first. */
  versionsIn(tags: readonly string[]): string[];
  /** Whether a published version is one that was asked for. */
  accepts(version: string): boolean;
  tagOf(version: string): string;
  folderOf(version: string): string;
  filesOf(version: string): { readonly asset: string; readonly saveAs: string; readonly isRequired: boolean }[];
}

export interface Operator {
  readonly kinds: readonly ConfigKind[];
  /** Those of its sections that an `Overrides` config takes too. */
  readonly sharedSections: Sections;
  /** What holds for its product's resources under a config of any kind, and what more holds under this one. */
  conventions(config: Config | undefined): Partial<Conventions>;
  /** Its transforms for a config of any kind. They run after the general ones, and before `patches`. */
  transforms(config: Config): readonly ((context: Context) => void)[];
  /** Its checks of what one of its configs has made. They only report. */
  checks(config: Config): readonly ((context: Context) => void)[];
  /** Whether a given resource is the business of one of its configs. */
  isInScope(resource: Resource, config: Config): boolean;
  /** Decides what one of its configs loads. `installed` is the version that an earlier run loaded. */
  plan(context: Context, library: Library, installed: string | undefined): LoadPlan;
  /** What `fetch` gets for one of its configs. `sources` is given the exact version of `release`. */
  planFetch(config: Config, library: Library): { release?: Release; sources(version: string | undefined): Source[] };
  /** Undefined if the release or folder is not this operator's. */
  addressOf(missing: Missing): ReleaseAddress | undefined;
}
