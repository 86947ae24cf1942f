// Keeps a command from overwriting what it reads, and two of its outputs from sharing a file.
//
// A command claims each output before it writes any, and the readers in `io` announce each input. Whichever of the two
// comes second throws. A process runs one command, so the lists are the module's own, and no reader can lack them.

import { type BigIntStats, fstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { orUndefined } from "../core/result.ts";

/** A wrong call. It is no Failure, so that it ends the command at once. */
export class OverwriteError extends Error {}

/** A file or folder, under whatever name it was reached. */
interface Location {
  readonly path: string;
  /** The path with its links resolved, also if it does not exist yet. */
  readonly real: string;
  readonly stats: BigIntStats | undefined;
}

interface Claim extends Location {
  readonly flag: string;
  readonly isEarlierOutput: boolean;
  refusal?: OverwriteError;
}

/** Linux follows no more links than this for one path. */
export const MAX_LINKS = 40;

const inputs = new Set<string>();
const claims: Claim[] = [];

/** Where a write to the path would land. A write through a dangling link creates the link's target. */
export function destination(path: string, links = 0): string {
  const real = orUndefined(() => realpathSync.native(path));
  if (real !== undefined || dirname(path) === path) return real ?? path;
  const folder = destination(dirname(path), links);
  const target = links < MAX_LINKS ? orUndefined(() => readlinkSync(path)) : undefined;
  if (target === undefined) return join(folder, basename(path));
  return destination(isAbsolute(target) ? target : folder + sep + target, links + 1);
}

/** A path that cannot be examined cannot be read or written either, and whoever tries that reports why. */
function locate(path: string): Location {
  return { path, real: destination(path), stats: orUndefined(() => statSync(path, { bigint: true })) };
}

/** Whether the path is the folder or lies below it, judged by their text. */
export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

function isSameFile(a: BigIntStats | undefined, b: BigIntStats | undefined): boolean {
  return a !== undefined && a.dev === b?.dev && a.ino === b.ino;
}

/** Whether writing the output may change what is at the other location. */
function covers(output: Location, other: Location): boolean {
  return isSameFile(output.stats, other.stats) || contains(output.real, other.real);
}

/** Voids a claim. `conflict` is what follows the output's name in the message. */
function refuse(claim: Claim, conflict: string): never {
  claim.refusal = new OverwriteError(`${claim.flag} ${claim.path} ${conflict}; name another path`);
  throw claim.refusal;
}

function checkInput(claim: Claim, input: Location): void {
  if (covers(claim, input)) refuse(claim, `would overwrite the input ${input.path}`);
  if (claim.stats && !claim.isEarlierOutput && contains(input.real, claim.real))
    refuse(claim, `would overwrite a part of the input folder ${input.path}`);
}

/** Announces a file or folder that this process, or a program that it starts, is about to read. */
export function willRead(path: string): void {
  inputs.add(path);
  if (claims.length === 0) return;
  const input = locate(path);
  for (const claim of claims) if (!claim.refusal) checkInput(claim, input);
}

/**
 * Claims a file, or a folder with all that is in it, for the flag that names it. With `isEarlierOutput`, the caller
 * vouches that the path holds only what an earlier run wrote. It may then lie in an input folder, and is not read there.
 *
 * Returns a check to call just before the write, since an input that was found later may have voided the claim.
 */
export function claimOutput(path: string, flag: string, isEarlierOutput = false): () => void {
  const claim: Claim = { ...locate(path), flag, isEarlierOutput };
  // A terminal, a pipe or /dev/null has no content to lose.
  if (claim.stats && !claim.stats.isFile() && !claim.stats.isDirectory()) return () => {};
  const rival = claims.find((other) => covers(claim, other) || covers(other, claim));
  if (rival) refuse(rival, `and ${flag} ${path} would overwrite each other`);
  // The shell may have opened the same file, as in `< FILE` or `> FILE`.
  const [stdin, stdout] = [0, 1].map((descriptor) => orUndefined(() => fstatSync(descriptor, { bigint: true })));
  if (isSameFile(claim.stats, stdin)) refuse(claim, "would overwrite the input on stdin");
  if (isSameFile(claim.stats, stdout) && !path.startsWith("/dev/"))
    refuse(claim, "and stdout would overwrite each other");
  for (const input of inputs) checkInput(claim, locate(input));
  claims.push(claim);
  return () => {
    if (claim.refusal) throw claim.refusal;
  };
}

/** Whether an entry of an input folder is what an earlier run left at one of this run's outputs. */
export function isEarlierOutput(path: string): boolean {
  return claims.some((claim) => claim.isEarlierOutput && claim.real === destination(path));
}
