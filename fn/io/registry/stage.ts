// Where a run writes each file of a transfer folder before it gives the file its place. The run that has a stage is the
// folder's only writer.

import { existsSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { Failure } from "../../core/result.ts";
import { onFile } from "../files.ts";

const PREFIX = ".partial-";

export class Stage {
  readonly #folder: string;
  readonly #path: string;

  constructor(folder: string) {
    this.#folder = folder;
    this.#path = onFile(folder, () => mkdtempSync(join(folder, PREFIX)));
  }

  /** A run that was killed cannot be told from one that goes on. The second fails at its next write, and so loses no entry. */
  dropOthers(): void {
    this.run((path) => {
      const taken = join(path, "taken");
      for (const name of readdirSync(this.#folder)) {
        if (!name.startsWith(PREFIX) || name === basename(path)) continue;
        renameSync(join(this.#folder, name), taken);
        rmSync(taken, { recursive: true });
      }
    });
  }

  /** Gives `step` the stage's path. Throws a Failure that names the cause if it fails. */
  run<Value>(step: (path: string) => Value): Value {
    try {
      return onFile(this.#folder, () => step(this.#path));
    } catch (error) {
      throw this.explained(error);
    }
  }

  /** The error of a write, or its real cause if another run has taken this stage away. */
  explained(error: unknown): unknown {
    if (existsSync(this.#path)) return error;
    return new Failure(
      "load-failed",
      `another copy --to has begun to write to ${this.#folder}; run this again when that has ended`,
    );
  }

  remove(): void {
    rmSync(this.#path, { recursive: true, force: true });
  }
}
