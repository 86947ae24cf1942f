// File operations whose faults are results.
import { closeSync, openSync, realpathSync } from "node:fs";
import { attempt, Failure } from "../kio/result.ts";
import { readAll } from "./descriptors.ts";
import { errorCode } from "./error-code.ts";

/** Throws a Failure for a path that may not be read. */
export type Guard = (path: string) => void;

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file or folder; check the path",
  ENOTDIR: "there is no such file or folder; check the path",
  EACCES: "permission is denied; check the file's owner and mode",
  EISDIR: "this is a folder; name a file in it",
  ELOOP: "its symbolic links form a loop",
  EROFS: "the file system is read-only",
  ENOSPC: "the disk is full",
};

/** Runs a file operation, and turns the system's refusal into a Failure. */
export function onFile<Value>(path: string, step: () => Value): Value {
  try {
    return step();
  } catch (error) {
    const code = errorCode(error);
    if (code === undefined) throw error;
    throw new Failure("load-failed", `cannot use ${path}: ${REASONS[code] ?? `the system reports ${code}`}`);
  }
}

/** The path with its symbolic links resolved; the path itself if it is not on a disk, as a pipe is not. */
export function realPath(path: string): string {
  return attempt([], () => onFile(path, () => realpathSync(path))) ?? path;
}

export function readBytes(path: string): Uint8Array {
  return onFile(path, () => {
    const descriptor = openSync(path, "r");
    try {
      return readAll(descriptor, path);
    } finally {
      closeSync(descriptor);
    }
  });
}
