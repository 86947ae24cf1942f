// File operations whose errors are results.

import { isUtf8 } from "node:buffer";
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { MAX_INPUT_BYTES, tooLarge } from "../core/limits.ts";
import { Failure, orUndefined } from "../core/result.ts";
import { willRead } from "./outputs.ts";

/** Throws a Failure for a path that may not be read. */
export type Guard = (path: string) => void;

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file or folder; check the path",
  ENOTDIR: "a part of this path is a file, not a folder; check the path",
  EEXIST: "a file stands where a folder must go; check the path",
  ENAMETOOLONG: "the name is too long",
  EPERM: "permission is denied; check the file's owner and mode",
  EACCES: "permission is denied; check the file's owner and mode",
  EISDIR: "this is a folder; name a file in it",
  ELOOP: "its symbolic links form a loop",
  EROFS: "the file system is read-only",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the file would pass the limit on a file's size",
  EBUSY: "it is in use, or is a mount of its own; mount its folder instead",
};

/** The system's refusal of a file operation as a Failure. Any other error comes back as it is. */
export function fileFailure(path: string, error: unknown): unknown {
  const code = errorCode(error);
  if (code === undefined) return error;
  return new Failure("load-failed", `cannot use ${path}: ${REASONS[code] ?? `the system reports ${code}`}`);
}

/** Runs a file operation, and turns the system's refusal into a Failure. */
export function onFile<Value>(path: string, step: () => Value): Value {
  try {
    return step();
  } catch (error) {
    throw fileFailure(path, error);
  }
}

/** The path with its symbolic links resolved; the path itself if it is not on a disk, as a pipe is not. */
export function realPath(path: string): string {
  return orUndefined(() => realpathSync.native(path)) ?? path;
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** A path that the system gave as bytes. Throws a Failure unless it is UTF-8, since its text would name another file. */
export function pathText(bytes: Buffer, foundAt: string): string {
  if (isUtf8(bytes)) return bytes.toString();
  throw new Failure("load-failed", `cannot use ${foundAt}: it leads to a name that is not UTF-8; rename that`);
}

/** The names of the wanted entries of a folder, in the order of their bytes. A link is no file here. */
export function entriesIn(folder: string, isWanted: (name: string, isFile: boolean) => boolean): string[] {
  // Node's types lack this form, in which each name is a Buffer.
  const options = { withFileTypes: true, encoding: "buffer" as BufferEncoding } as const;
  return onFile(folder, () => readdirSync(folder, options))
    .filter((entry) => isWanted(String(entry.name), entry.isFile()))
    .map(({ name }) => Buffer.from(name))
    .sort(Buffer.compare)
    .map((name) => pathText(name, join(folder, String(name))));
}

/** The content of a file on disk. A pipe or device has no size to check first, so `readToEnd` reads those. */
export function readBytes(path: string): Buffer {
  willRead(path);
  return onFile(path, () => {
    const stats = statSync(path);
    if (stats.size > MAX_INPUT_BYTES) throw tooLarge(path);
    if (stats.isCharacterDevice())
      throw new Failure("load-failed", `cannot use ${path}: this is a device; name a file`);
    return readFileSync(path);
  });
}

/** The code that Node or undici gives an error, such as ENOENT. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}
