// A folder of files that one command writes, keeps fresh and prunes. Only a file with that command's first line is its own.

import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, rmdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Failure } from "../core/result.ts";
import { entriesIn, onFile, staged } from "./files.ts";
import { claimOutput } from "./outputs.ts";

/** The paths in the folder that are not as they should be. */
export interface StaleFiles {
  readonly missing: readonly string[];
  readonly outdated: readonly string[];
  readonly unwanted: readonly string[];
}

export class GeneratedFolder {
  readonly path: string;
  readonly #subfolders: readonly string[];
  /** The text of each of the command's own files, below its first line. */
  readonly #own = new Map<string, string>();
  readonly #checkClaim: () => void;

  /**
   * Claims the folder, so it must be made before any input is read. `mark` is how the first line of an own file starts.
   * Files are looked for only in the folder itself and in `subfolders`.
   */
  constructor(path: string, flag: string, mark: string, subfolders: readonly string[] = []) {
    this.path = path;
    this.#subfolders = subfolders;
    let holdsOthers = false;
    for (const file of ["", ...subfolders].flatMap((folder) => this.#manifestsIn(folder))) {
      // Git may have changed the line ends on checkout.
      const text = new TextDecoder().decode(onFile(join(path, file), () => readFileSync(join(path, file))));
      if (text.startsWith(mark)) this.#own.set(file, text.slice(text.indexOf("\n") + 1).replaceAll("\r\n", "\n"));
      else holdsOthers = true;
    }
    this.#checkClaim = claimOutput(path, flag, !holdsOthers);
  }

  #manifestsIn(folder: string): string[] {
    const path = join(this.path, folder);
    if (!existsSync(path)) return [];
    if (folder && !lstatSync(path).isDirectory())
      throw new Failure(
        "load-failed",
        `${path} is a link or a file, where a folder must go; move it, or name another folder`,
      );
    const names = entriesIn(path, (name, isFile) => isFile && /\.(?:ya?ml|json)$/i.test(name));
    return names.map((name) => (folder ? `${folder}/${name}` : name));
  }

  /**
   * A file whose first line alone differs is fresh, so that another spelling of the call rewrites nothing. Throws a Failure
   * if anything but an own file stands where one must go.
   */
  staleAgainst(files: ReadonlyMap<string, string>): StaleFiles {
    const missing = [...files.keys()].filter((file) => !this.#own.has(file));
    const foreign = missing
      .map((file) => join(this.path, file))
      .find((path) => lstatSync(path, { throwIfNoEntry: false }));
    if (foreign)
      throw new Failure(
        "load-failed",
        `${foreign} is not this command's own file, so it is not replaced; move it, or name another folder`,
      );
    return {
      missing,
      outdated: [...files].flatMap(([file, text]) => ((this.#own.get(file) ?? text) === text ? [] : file)),
      unwanted: [...this.#own.keys()].filter((file) => !files.has(file)),
    };
  }

  /** Writes all new text aside first, and then only renames. If any step fails, those before it are undone. */
  update(files: ReadonlyMap<string, string>, firstLine: string, { missing, outdated, unwanted }: StaleFiles): void {
    this.#checkClaim();
    const written = [...missing, ...outdated];
    if (written.length + unwanted.length === 0) return;
    const undoings: (() => void)[] = [];
    const move = (from: string, to: string) => {
      renameSync(from, to);
      undoings.push(() => renameSync(to, from));
    };
    const makeFolder = (folder: string) => {
      if (existsSync(folder)) return;
      makeFolder(dirname(folder));
      mkdirSync(folder);
      undoings.push(() => rmdirSync(folder));
    };
    // The stage must share a disk with the folder, which may be a mount of its own.
    staged(existsSync(this.path) ? join(this.path, "files") : this.path, (stage) => {
      for (const [index, file] of written.entries())
        writeFileSync(join(stage, `new-${index}`), `${firstLine}\n${files.get(file)}`);
      try {
        for (const [index, file] of [...outdated, ...unwanted].entries())
          move(join(this.path, file), join(stage, `old-${index}`));
        for (const [index, file] of written.entries()) {
          makeFolder(dirname(join(this.path, file)));
          move(join(stage, `new-${index}`), join(this.path, file));
        }
      } catch (error) {
        for (const undo of undoings.reverse()) undo();
        throw error;
      }
    });
    for (const folder of this.#subfolders.map((name) => join(this.path, name)))
      if (existsSync(folder) && entriesIn(folder, () => true).length === 0) onFile(folder, () => rmdirSync(folder));
  }
}
