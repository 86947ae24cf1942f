// The release store: the operator's layout, and `manifests/` for remote manifests, each named by its URL's hash.

import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Failure, type ResultCode } from "../../core/result.ts";
import { isFolder, onFile } from "../files.ts";
import { type File, listFiles } from "../manifest-files.ts";
import { destination } from "../outputs.ts";
import { withLock } from "../writer.ts";

export function sha256(parts: readonly (Uint8Array | string)[]): string {
  return parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest("hex");
}

export function verifyChecksum(code: ResultCode, what: string, parts: readonly Uint8Array[], wanted?: string): void {
  const actual = wanted && sha256(parts);
  if (actual === wanted) return;
  throw new Failure(code, `${what} has the sha256 ${actual}, not ${wanted}; if the change is expected, update sha256`);
}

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

  /** An old release may have an empty file, which is no failed download. */
  files(folder: string): File[] {
    const isEmpty = ({ path }: File) => statSync(path, { throwIfNoEntry: false })?.size === 0;
    return listFiles(join(this.root, folder)).filter((file) => !isEmpty(file));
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
    withLock(target, (stage) => {
      if (this.has(folder)) return;
      const fresh = join(stage, "new");
      mkdirSync(fresh);
      for (const [name, bytes] of files) writeFileSync(join(fresh, name), bytes, { flush: true });
      // A container reads the store as another user.
      chmodSync(fresh, 0o755);
      renameSync(fresh, destination(target));
    });
  }
}
