import { Failure, type ResultCode } from "../../core/result.ts";

/** Loading node:crypto takes several milliseconds, which only a run with a checksum or a remote manifest pays. */
export function sha256(parts: readonly (Uint8Array | string)[]): string {
  const crypto: typeof import("node:crypto") = require("node:crypto");
  return parts.reduce((hash, part) => hash.update(part), crypto.createHash("sha256")).digest("hex");
}

export function verifyChecksum(
  code: ResultCode,
  what: string,
  parts: readonly Uint8Array[],
  wanted: string | undefined,
): void {
  const actual = wanted && sha256(parts);
  if (actual === wanted) return;
  throw new Failure(code, `${what} has the sha256 ${actual}, not ${wanted}; if the change is expected, update sha256`);
}
