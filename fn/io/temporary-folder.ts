import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onFile, realPath } from "./files.ts";

/** A new folder for another program to read or fill. With `using`, it is gone at the end of the block. */
export class TemporaryFolder implements Disposable {
  readonly path = realPath(onFile(tmpdir(), () => mkdtempSync(join(tmpdir(), "apply-overrides-"))));

  /** Returns the file's path. */
  write(name: string, content: Uint8Array | string): string {
    const file = join(this.path, name);
    onFile(file, () => mkdirSync(dirname(file), { recursive: true }));
    onFile(file, () => writeFileSync(file, content));
    return file;
  }

  [Symbol.dispose](): void {
    rmSync(this.path, { recursive: true, force: true });
  }
}
