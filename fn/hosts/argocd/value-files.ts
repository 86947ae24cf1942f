// The files that the parameter `valueFiles` names, by the rules of an application's `helm:` block.

import { lstatSync } from "node:fs";
import { join, resolve } from "node:path";
import { Failure, orUndefined } from "../../core/result.ts";
import { type Guard, realPath } from "../../io/files.ts";
import type { Env } from "../../io/tools.ts";
import { withoutSecrets } from "../../redaction/credentials.ts";
import { expandGlob, isGlob } from "./glob.ts";
import { segmentsOf } from "./repository.ts";

/** Argo CD's build environment. Any other variable is empty, as it is there, so none of the sidecar's can be read. */
const BUILD_VARIABLE =
  /^ARGOCD_APP_(?:NAME|NAMESPACE|PROJECT_NAME|REVISION(?:_SHORT(?:_8)?)?|SOURCE_(?:PATH|REPO_URL|TARGET_REVISION))$/;
/** What Go's `os.Expand` takes for a variable. */
const VARIABLE = /\$(?:\{([^}]*)\}|([*#$@!?\d-]|\w+))/g;
/** The `ref` of another source, as in `$values/prod.yaml`. */
const OTHER_SOURCE = /^\$(?!ARGOCD_APP_)[\w-]+\//;

function refusal(entry: string, reason: string): Failure {
  return new Failure("invalid-config", `the value file ${withoutSecrets(entry)} ${reason}`);
}

function withVariables(entry: string, env: Env): string {
  return entry.replace(VARIABLE, (_, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? "";
    if (name === "$") return name;
    return BUILD_VARIABLE.test(name) ? (env[name] ?? "") : "";
  });
}

/** The entry as a path from the chart. With a slash it starts at the repository's root. */
function fromChart(entry: string, env: Env): string {
  const path = withVariables(entry, env);
  if (OTHER_SOURCE.test(entry) || /^[a-z][\w+.-]*:\/\//i.test(path))
    throw refusal(entry, "is in another source or at a URL, which a plugin cannot reach; move it into this repository");
  const toRoot = path.startsWith("/") ? segmentsOf(env.ARGOCD_APP_SOURCE_PATH).map(() => "..") : [];
  return join(...toRoot, `./${path}`);
}

/** Argo CD takes a link that is named for its target. */
function namedFile(path: string, guard: Guard): string {
  guard(path);
  const isLink = orUndefined(() => lstatSync(path).isSymbolicLink());
  return resolve(isLink ? realPath(path) : path);
}

/**
 * Absolute paths, in the order in which Helm must merge them. A file counts once: where it is first named, or else
 * where a pattern first matches it. Throws a Failure for one beyond the guard, and for a pattern that matches nothing.
 */
export function resolveValueFiles(entries: readonly string[], env: Env, guard: Guard): string[] {
  const paths = entries.map((entry) => fromChart(entry, env));
  const named = new Map(paths.filter((path) => !isGlob(path)).map((path) => [path, namedFile(path, guard)]));
  const namedFiles = new Set(named.values());
  const files = paths.flatMap((path) => {
    const file = named.get(path);
    if (file) return file;
    const matches = expandGlob(path, guard);
    if (matches.length === 0) throw refusal(path, "is a pattern that matches no file; correct it, or remove it");
    return matches.map((match) => resolve(match)).filter((match) => !namedFiles.has(match));
  });
  const odd = files.find((file) => /\p{Cc}/u.test(file));
  if (odd) throw refusal(odd, "has a control character in its name; rename it");
  return [...new Set(files)];
}
