// Keeps an Argo CD application's reads inside its own repository. The sidecar serves other tenants too.
import { existsSync, readdirSync } from "node:fs";
import { join, normalize, relative, resolve, sep } from "node:path";
import { Failure } from "../core/result.ts";
import { type Guard, onFile, realPath } from "./files.ts";

/** The working directory less the application's path; the working directory itself if it does not end in that. */
export function repositoryRoot(cwd: string, sourcePath: string | undefined): string {
  const below = normalize(`${sep}${sourcePath ?? ""}`).replace(/[\\/]$/, "");
  return below !== "" && cwd.endsWith(below) ? cwd.slice(0, -below.length) || sep : cwd;
}

/** Refuses a path outside the roots, with symbolic links resolved. The answer does not tell whether it exists. */
export function confineTo(roots: readonly string[]): Guard {
  const allowed = roots.flatMap((root) => [resolve(root), realPath(resolve(root))]);
  const isInside = (path: string) => allowed.some((root) => relative(root, path).split(sep)[0] !== "..");
  return (path) => {
    if (isInside(resolve(path)) && isInside(resolve(realPath(path)))) return;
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
    if (entry.name !== ".git" && !entry.isFile() && existsSync(`${path}${sep}.`)) guardLinks(path, guard, seen);
  }
}
