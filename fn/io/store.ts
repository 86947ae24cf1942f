// The release store: the operator's layout, and `manifests/` for remote manifests, each named by its URL's hash.

import { chmodSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "./checksum.ts";
import { errorCode, isFolder, onFile, replaceFile, staged } from "./files.ts";
import { listFiles } from "./manifest-files.ts";

export class Store {
  readonly root: string;

  constructor(root: string) {
    this.root = root;
  }

  /** Whether the folder holds any manifest. */
  has(folder: string): boolean {
    const path = join(this.root, folder);
    return isFolder(path) && listFiles(path).length > 0;
  }

  list(folder: string): string[] {
    const path = join(this.root, folder);
    const names = isFolder(path) ? onFile(path, () => readdirSync(path)) : [];
    return names.filter((name) => !name.startsWith(".") && this.has(join(folder, name))).sort();
  }

  remoteFile(url: string): string {
    return join(this.root, "manifests", `${sha256([url])}.yaml`);
  }

  /** The folder appears whole or not at all. If another fetch got there first, its copy stays. */
  putFolder(folder: string, files: ReadonlyMap<string, Uint8Array>): void {
    const target = join(this.root, folder);
    staged(target, (stage) => {
      for (const [name, bytes] of files) writeFileSync(join(stage, name), bytes, { flush: true });
      // A temporary folder is private, but a container reads the store as another user.
      chmodSync(stage, 0o755);
      try {
        renameSync(stage, target);
      } catch (error) {
        if (!/^(?:ENOTEMPTY|EEXIST|EPERM)$/.test(errorCode(error) ?? "") || !this.has(folder)) throw error;
      }
    });
  }

  putRemote(url: string, bytes: Uint8Array): void {
    replaceFile(this.remoteFile(url), bytes);
  }
}
