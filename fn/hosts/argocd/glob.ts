// File patterns as Argo CD expands them, with Go's doublestar. Node's libraries differ in the order of the matches,
// which decides what value wins, and they list a folder before a guard could refuse it.

import { join, normalize, sep } from "node:path";
import { Failure, orUndefined } from "../../core/result.ts";
import { entriesIn, type Guard, isFolder, realPath } from "../../io/files.ts";

/** An escaped character, a class, or any one character. */
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|./gsu;

export function isGlob(path: string): boolean {
  return /[*?[]/.test(path);
}

function literal(token: string): string {
  const codePoint = token.replace(/^\\(?=.)/s, "").codePointAt(0);
  return `\\u{${codePoint?.toString(16)}}`;
}

function characterClass(token: string): string {
  const members = token.slice(1, -1).replace(/^[!^]/, "");
  const source = members.replace(/\\.|./gsu, (member) => (member === "-" ? member : literal(member)));
  return `[${/^\[[!^]/.test(token) ? "^" : ""}${source}]`;
}

/** The test for one name of a path. Undefined if a bracket or brace is left open. */
function namePattern(segment: string): RegExp | undefined {
  let openBraces = 0;
  const source = segment.replace(TOKEN, (token) => {
    if (token === "*") return ".*";
    if (token === "?") return ".";
    if (token.startsWith("[")) return token === "[" ? "(" : characterClass(token);
    if (token === "{") openBraces++;
    if (openBraces === 0 || !"{,}".includes(token)) return literal(token);
    if (token === "}") openBraces--;
    return { "{": "(?:", "}": ")" }[token] ?? "|";
  });
  return orUndefined(() => new RegExp(`^${source}$`, "su"));
}

/** The paths that match: in name order, a folder's own before those of its subfolders. Each has passed the guard. */
export function expandGlob(pattern: string, guard: Guard): string[] {
  function matchesIn(folder: string, segment: string): string[] {
    const name = namePattern(segment);
    if (!name)
      throw new Failure("invalid-config", `the pattern ${pattern} is malformed; close each [ and { before the next /`);
    return entriesIn(folder, (entry) => name.test(entry)).map((entry) => join(folder, entry));
  }

  function canEnter(path: string): boolean {
    guard(path);
    return isFolder(path);
  }

  /** A folder that several links lead to counts once, so that a cycle of links ends. */
  function withSubfolders(folder: string, seen: Set<string>): string[] {
    if (seen.has(realPath(folder))) return [];
    seen.add(realPath(folder));
    const below = entriesIn(folder, (_, isFile) => !isFile).map((name) => join(folder, name));
    return [folder, ...below.filter(canEnter).flatMap((path) => withSubfolders(path, seen))];
  }

  let paths = ["."];
  for (const segment of normalize(pattern).split(sep)) {
    const folders = paths.filter(canEnter);
    const seen = new Set<string>();
    if (segment === "..") paths = folders.map((folder) => join(folder, segment));
    else if (segment === "**") paths = folders.flatMap((folder) => withSubfolders(folder, seen));
    else paths = folders.flatMap((folder) => matchesIn(folder, segment));
  }
  for (const path of paths) guard(path);
  // With alternatives, doublestar sorts all matches by their whole path.
  return pattern.includes("{") ? paths.sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b))) : paths;
}
