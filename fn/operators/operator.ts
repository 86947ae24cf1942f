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
