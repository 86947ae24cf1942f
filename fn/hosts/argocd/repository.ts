// Keeps an Argo CD application's reads inside its own repository. The sidecar serves other tenants too.
import { readlinkSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute, join, normalize, resolve, sep } from "node:path";
import { Failure } from "../../core/result.ts";
import { entriesIn, errorCode, fileFailure, type Guard, isFolder, onFile, pathText, realPath } from "../../io/files.ts";
import { contains, MAX_LINKS, willRead } from "../../io/outputs.ts";
import type { Env } from "../../io/tools.ts";

/** The most bytes in one name of a path. */
const MAX_NAME = 255;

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
  const ending = endings.find((suffix) => cwd.endsWith(suffix) && cwd !== suffix);
  return ending ? cwd.slice(0, -ending.length) : cwd;
}

/** As `realPath`, but it throws a Failure where that would give a path that is only nearly right. */
function exactRealPath(path: string): string {
  return onFile(path, () => pathText(realpathSync.native(path, "buffer"), path));
}

/**
 * What one step of a path is. Only the system's plain "no link" or "not there" counts: after any other error, such as
 * a path that is too long to ask about, the step may still be a link that a shorter spelling follows.
 */
function examine(folder: string, step: string): { target: string } | "no link" | "missing" {
  if (Buffer.byteLength(step) > MAX_NAME) return "missing";
  const path = join(folder, step);
  try {
    return { target: pathText(readlinkSync(path, "buffer"), path) };
  } catch (error) {
    const code = errorCode(error);
    if (code === "EINVAL") return "no link";
    if (code === "ENOENT" || code === "ENOTDIR") return "missing";
    throw fileFailure(path, error);
  }
}

/**
 * Where a path ends if it is followed as the system follows it: one step at a time, so that `..` after a link leaves
 * the link's target. The path need not exist. Undefined as soon as a step is not one that `mayPass`.
 */
function follow(path: string, mayPass: (place: string) => boolean): string | undefined {
  let here = isAbsolute(path) ? sep : exactRealPath(".");
  const steps = path.split(sep);
  let links = 0;
  let isMissing = false;
  for (let step = steps.shift(); step !== undefined; step = steps.shift()) {
    const next = join(here, step);
    if (!mayPass(next)) return undefined;
    // The system goes no further than a step that is missing, so the rest is only text.
    const found: ReturnType<typeof examine> = isMissing ? "missing" : examine(here, step);
    isMissing = found === "missing";
    if (typeof found === "string") here = next;
    else if (++links > MAX_LINKS) return undefined;
    else {
      if (isAbsolute(found.target)) here = sep;
      steps.unshift(...found.target.split(sep));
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
    const remedy = "move it in, or add its folder to APPLY_OVERRIDES_ROOTS on the sidecar";
    throw new Failure("load-failed", `${path} is outside the repository; ${remedy}`);
  };
}

/** What an application may read: its repository, and the folders that the sidecar adds. */
export function readGuard(cwd: string, env: Env): Guard {
  const extraRoots = (env.APPLY_OVERRIDES_ROOTS ?? "").split(delimiter).filter((root) => root !== "");
  return confineTo([repositoryRoot(cwd, env.ARGOCD_APP_SOURCE_PATH), ...extraRoots]);
}

/**
 * Guards every symbolic link below a folder that another program is about to read. It goes by real paths, so that what
 * it finds in a folder does not depend on the links by which it first came there.
 */
export function guardLinks(folder: string, guard: Guard): void {
  const folders = new Set([exactRealPath(folder)]);
  for (const real of folders) {
    willRead(real);
    for (const name of entriesIn(real, (_, isFile) => !isFile)) {
      const path = join(real, name);
      guard(path);
      if (isFolder(path)) folders.add(exactRealPath(path));
    }
  }
}
