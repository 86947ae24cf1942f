// Writes a command's files. New content is written aside and then renamed, so a file has its old content or the new,
// whenever the process ends. Runs that write the same file take turns.

import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { lockSync } from "proper-lockfile";
import { Failure, orUndefined } from "../core/result.ts";
import { errorCode, onFile } from "./files.ts";
import { claimOutput, destination } from "./outputs.ts";

type Content = Uint8Array | string;

/** A lock of this age is taken for that of a killed run. */
const STALE_MS = 5_000;
const RETRY_MS = 25;
const MAX_WAIT_MS = 60_000;

/** A name for a file that is open already, such as /dev/stderr. */
const DESCRIPTOR = /^\/(?:dev\/(?:std|fd\/)|proc\/)/;

/** Runs a step that nothing depends on. Returns whether the system allowed it. */
function tryTo(step: () => unknown): boolean {
  return orUndefined(() => [step()]) !== undefined;
}

/** How the paths of a target's lock and stages start. With the dot, no reader takes them for content. */
function prefixOf(target: string): string {
  return join(dirname(target), `.${basename(target).slice(0, 50)}.apply-overrides-`);
}

function locksAndStages(prefix: string): string[] {
  const paths = readdirSync(dirname(prefix)).map((name) => join(dirname(prefix), name));
  return paths.filter((path) => path.startsWith(prefix));
}

/** Waits for the lock on a file. */
function acquireLock(target: string): Disposable {
  const lockfilePath = `${prefixOf(target)}lock`;
  for (let waited = 0; waited < MAX_WAIT_MS; waited += RETRY_MS) {
    try {
      const release = lockSync(target, { lockfilePath, realpath: false, stale: STALE_MS, onCompromised: () => {} });
      return { [Symbol.dispose]: () => tryTo(release) };
    } catch (error) {
      if (errorCode(error) !== "ELOCKED") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  }
  throw new Failure("load-failed", `${target} stays locked; if no other run is writing it, delete ${lockfilePath}`);
}

/** An empty folder beside a file, where new content is written before it gets its place. Failures are reported for `shown`. */
export class Stage implements Disposable {
  readonly path: string;
  readonly #shown: string;

  /** Removes every other stage of `target`: a killed run's, or that of a run which then cannot write, and so undoes nothing. */
  constructor(target: string, shown: string) {
    const prefix = prefixOf(target);
    this.#shown = shown;
    this.path = onFile(shown, () => mkdtempSync(prefix));
    for (const other of this.run(() => locksAndStages(prefix))) {
      if (other === `${prefix}lock` || other === this.path) continue;
      const taken = join(this.path, basename(other));
      if (tryTo(() => renameSync(other, taken))) tryTo(() => rmSync(taken, { recursive: true }));
    }
  }

  run<Value>(step: (path: string) => Value): Value {
    try {
      return onFile(this.#shown, () => step(this.path));
    } catch (error) {
      throw this.explained(error);
    }
  }

  /** The error of a write, or its real cause if another run has taken this stage away. */
  explained(error: unknown): unknown {
    if (existsSync(this.path)) return error;
    const message = `another run has begun to write ${this.#shown}; run this again when that has ended`;
    return new Failure("load-failed", message);
  }

  [Symbol.dispose](): void {
    tryTo(() => rmSync(this.path, { recursive: true }));
  }
}

/** Runs `step` as the only writer of the file that `path` leads to, and gives it a stage. Failures are reported for `shown`. */
export function withLock<Value>(path: string, step: (stage: string) => Value, shown = path): Value {
  const target = destination(path);
  return onFile(shown, () => {
    mkdirSync(dirname(target), { recursive: true });
    using _lock = acquireLock(target);
    using stage = new Stage(target, shown);
    return stage.run(step);
  });
}

/** For a run that has nothing to write to `path`: clears away what a killed run has left there. */
export function removeLeftovers(path: string): void {
  tryTo(() => locksAndStages(prefixOf(destination(path))).length > 0 && withLock(path, () => {}));
}

/** Writes the file that will replace `target`, with that one's mode and, as far as this user may, its owner and group. */
export function writeReplacement(file: string, target: string, content: Content, { flush = true } = {}): void {
  writeFileSync(file, content, { flush });
  const old = statSync(target, { throwIfNoEntry: false });
  if (!old) return;
  if (!tryTo(() => chownSync(file, old.uid, old.gid))) tryTo(() => chownSync(file, -1, old.gid));
  chmodSync(file, old.mode);
}

/** Gives a file new content in one step. */
export function replaceFile(stage: string, target: string, content: Content): void {
  writeReplacement(join(stage, "new"), target, content);
  renameSync(join(stage, "new"), target);
}

/** Replaces a file with what `content` returns, which may read the file: no other run writes it meanwhile. A link stays a link. */
export function updateFile(path: string, content: () => Content): void {
  withLock(path, (stage) => replaceFile(stage, destination(path), content()));
}

/** Whether a write to the path goes to a pipe, a device or an open descriptor, and so replaces nothing. */
export function isStream(path: string): boolean {
  const stats = onFile(path, () => statSync(path, { throwIfNoEntry: false }));
  return stats !== undefined && (DESCRIPTOR.test(path) || !(stats.isFile() || stats.isDirectory()));
}

/** Claims a file as an output, and returns the function that writes it. Throws at once if it could not be written. */
export function claimFile(path: string, flag: string, isEarlierOutput = false): (content: string) => void {
  const checkClaim = claimOutput(path, flag, isEarlierOutput);
  const folder = dirname(destination(path));
  onFile(path, () => accessSync(existsSync(path) ? path : folder, constants.W_OK));
  // A container may be given this one file to write, and not its folder.
  const isFixed = () =>
    existsSync(path) &&
    (statSync(path).dev !== statSync(folder).dev || !tryTo(() => accessSync(folder, constants.W_OK)));
  return (content) => {
    checkClaim();
    onFile(path, () => (isStream(path) || isFixed() ? writeFileSync(path, content) : updateFile(path, () => content)));
  };
}
