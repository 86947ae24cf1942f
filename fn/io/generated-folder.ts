// A folder of files that one command writes, keeps fresh and prunes. Only a file with that command's first line is its own.

import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { GeneratedFile } from "../compile/removals.ts";
import { attempt, Failure } from "../core/result.ts";
import { entriesIn, onFile } from "./files.ts";
import { claimOutput } from "./outputs.ts";
import { decodeText } from "./text.ts";
import { removeLeftovers, withLock, writeReplacement } from "./writer.ts";

export class GeneratedFolder {
  readonly path: string;
  /** The command's own files, by their path in the folder. */
  readonly own = new Map<string, GeneratedFile>();
  readonly #mark: string;
  readonly #subfolders: readonly string[];
  readonly #checkClaim: () => void;

  /**
   * Claims the folder, so it must be made before any input is read. `mark` is how the first line of an own file starts.
   * Files are looked for only in the folder itself and in `subfolders`.
   */
  constructor(path: string, flag: string, mark: string, subfolders: readonly string[] = []) {
    this.path = path;
    this.#mark = mark;
    this.#subfolders = subfolders;
    const holdsOthers = this.#read().length > this.own.size;
    this.#checkClaim = claimOutput(path, flag, !holdsOthers);
  }

  /** Reads the own files anew, and returns the paths of all manifest files. */
  #read(): string[] {
    this.own.clear();
    const files = onFile(this.path, () => ["", ...this.#subfolders].flatMap((folder) => this.#manifestsIn(folder)));
    for (const file of files) {
      const path = join(this.path, file);
      const bytes = onFile(path, () => readFileSync(path));
      // A file that is not text is not ours. Git may have changed the line ends on checkout.
      const text = attempt([], () => decodeText(bytes, path))?.replaceAll("\r\n", "\n") ?? "";
      const [firstLine = ""] = text.split("\n", 1);
      if (text.startsWith(this.#mark)) this.own.set(file, { firstLine, text: text.slice(firstLine.length + 1) });
    }
    return files;
  }

  #manifestsIn(folder: string): string[] {
    const path = join(this.path, folder);
    if (!existsSync(path)) return [];
    const misplaced = `${path} is a link or a file, where a folder must go; move it, or name another folder`;
    if (folder && !lstatSync(path).isDirectory()) throw new Failure("load-failed", misplaced);
    const names = entriesIn(path, (name, isFile) => isFile && /\.(?:ya?ml|json)$/i.test(name));
    return names.map((name) => (folder ? `${folder}/${name}` : name));
  }

  /**
   * The files that are missing, out of date or no longer needed. One whose first line alone differs is fresh, so that another
   * spelling of the call rewrites nothing. Throws a Failure if anything but an own file stands where one must go.
   */
  staleAgainst(files: ReadonlyMap<string, string>): string[] {
    const missing = [...files.keys()].filter((file) => !this.own.has(file));
    for (const path of missing.map((file) => join(this.path, file))) {
      const message = `${path} is not this command's own file, so it is not replaced; move it, or name another folder`;
      if (onFile(path, () => lstatSync(path, { throwIfNoEntry: false }))) throw new Failure("load-failed", message);
    }
    const outdated = [...files].flatMap(([file, text]) => ((this.own.get(file)?.text ?? text) === text ? [] : file));
    return [...missing, ...outdated, ...[...this.own.keys()].filter((file) => !files.has(file))];
  }

  /**
   * Makes the folder hold these files, unless `mayChange` refuses. That is asked under the lock, about the folder as it
   * then is. Returns what was stale.
   */
  update(files: ReadonlyMap<string, string>, firstLine: string, mayChange: () => boolean): string[] {
    this.#checkClaim();
    // The stage must share a disk with the folder, which may be a mount of its own.
    const inside = join(this.path, "files");
    if (this.staleAgainst(files).length === 0) {
      removeLeftovers(inside);
      return [];
    }
    const write = (stage: string) => {
      this.#read();
      const stale = this.staleAgainst(files);
      if (mayChange()) this.#replace(stage, stale, files, firstLine);
      return stale;
    };
    return withLock(inside, write, this.path);
  }

  /**
   * Writes all new text aside, then renames it over the old, and removes files last. So no file that stays is missing at any
   * moment. If a step fails, those before it are undone.
   */
  #replace(stage: string, stale: readonly string[], files: ReadonlyMap<string, string>, firstLine: string): void {
    /** Returns the step that gives a file this text, or with none removes it. */
    const prepare = (name: string, file: string, heading?: string, text?: string) => {
      const [staged, path] = [join(stage, name), join(this.path, file)];
      if (text === undefined) return () => renameSync(path, staged);
      // These files can be made again, and thousands of flushes would take seconds.
      writeReplacement(staged, path, `${heading}\n${text}`, { flush: false });
      return () => {
        mkdirSync(dirname(path), { recursive: true });
        renameSync(staged, path);
      };
    };
    const steps = stale.map((file, index) => ({ file, run: prepare(String(index), file, firstLine, files.get(file)) }));
    const done: string[] = [];
    try {
      for (const { file, run } of steps) {
        run();
        done.push(file);
      }
    } catch (error) {
      // With the stage gone, the folder is another run's.
      for (const file of existsSync(stage) ? done : []) {
        const old = this.own.get(file);
        if (old) prepare("old", file, old.firstLine, old.text)();
        else rmSync(join(this.path, file));
      }
      throw error;
    } finally {
      for (const folder of this.#subfolders.map((name) => join(this.path, name)))
        if (existsSync(folder) && entriesIn(folder, () => true).length === 0) rmdirSync(folder);
    }
  }
}
