// The release store: the operator's layout, and `manifests/` for remote manifests, each named by its URL's hash.
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { sha256 } from "./checksum.ts";
import { errorCode, onFile } from "./files.ts";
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
    const target = this.remoteFile(url);
    staged(target, (stage) => {
      writeFileSync(join(stage, "download"), bytes, { flush: true });
      renameSync(join(stage, "download"), target);
    });
  }
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** Gives `write` a folder beside the target. Its name starts with a dot, so no reader ever takes it for content. */
function staged(target: string, write: (stage: string) => void): void {
  onFile(dirname(target), () => {
    mkdirSync(dirname(target), { recursive: true });
    const stage = mkdtempSync(join(dirname(target), ".partial-"));
    try {
      write(stage);
    } finally {
      rmSync(stage, { recursive: true, force: true });
    }
  });
}
