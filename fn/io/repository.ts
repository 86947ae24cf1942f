// Keeps an Argo CD application's reads inside its own repository. The sidecar serves other tenants too.
import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, join, normalize, relative, resolve, sep } from "node:path";
import { attempt, Failure } from "../core/result.ts";
import { type Guard, onFile, realPath } from "./files.ts";

/** Linux follows no more links than this for one path. */
const MAX_LINKS = 40;

/** The folders from the repository's root down to the application. */
export function segmentsOf(sourcePath: string | undefined): string[] {
  return normalize(`${sep}${sourcePath ?? ""}`)
    .split(sep)
    .filter((segment) => segment !== "");
}

/**
 * The top of what Argo CD has handed over: the working directory, less as much of the application's path as it ends
 * in. That is only a part of the path under `--plugin-use-manifest-generate-paths`.
 */
export function repositoryRoot(cwd: string, sourcePath: string | undefined): string {
  const segments = segmentsOf(sourcePath);
  const endings = segments.map((_, index) => sep + segments.slice(index).join(sep));
  const ending = endings.find((one) => cwd.endsWith(one) && cwd !== one);
  return ending ? cwd.slice(0, -ending.length) : cwd;
}

function contains(folder: string, path: string): boolean {
  return relative(folder, path).split(sep)[0] !== "..";
}

/**
 * Where a path ends if it is followed as the system follows it: one step at a time, so that `..` after a link leaves
 * the link's target. The path need not exist. Undefined as soon as a step is not one that `mayPass`.
 */
function follow(path: string, mayPass: (place: string) => boolean): string | undefined {
  let here = isAbsolute(path) ? sep : realPath(".");
  const steps = path.split(sep);
  let links = 0;
  for (let step = steps.shift(); step !== undefined; step = steps.shift()) {
    const next = join(here, step);
    if (!mayPass(next)) return undefined;
    const target = attempt([], () => onFile(next, () => readlinkSync(next)));
    if (target === undefined) here = next;
    else if (++links > MAX_LINKS) return undefined;
    else {
      here = isAbsolute(target) ? sep : dirname(next);
      steps.unshift(...target.split(sep));
    }
  }
  return here;
}

/** Refuses a path that ends outside the roots, or that passes there. The answer does not tell whether it exists. */
export function confineTo(roots: readonly string[]): Guard {
  const allowed = roots.flatMap((root) => [resolve(root), realPath(resolve(root))]);
  const isInside = (path: string | undefined) => path !== undefined && allowed.some((root) => contains(root, path));
  const mayPass = (place: string) => isInside(place) || allowed.some((root) => contains(place, root));
  return (path) => {
    // Go's tools collapse `..` as text before they open a path, and the system does not. Both readings must be safe.
    if ([path, normalize(path)].every((reading) => isInside(follow(reading, mayPass)))) return;
    throw new Failure(
      "load-failed",
      `${path} is outside the repository; move it in, or add its folder to APPLY_OVERRIDES_ROOTS on the sidecar`,
    );
  };
}

/** Guards every symbolic link below a folder that another program is about to read. */
export function guardLinks(folder: string, guard: Guard, seen = new Set<string>()): void {
  const real = realPath(folder);
  if (seen.has(real)) return;
  seen.add(real);
  for (const entry of onFile(folder, () => readdirSync(folder, { withFileTypes: true }))) {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) guard(path);
    if (!entry.isFile() && existsSync(`${path}${sep}.`)) guardLinks(path, guard, seen);
  }
}
