// What a command reads of a kpt package beside the paths that it is given.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { isFolder } from "../../io/files.ts";
import type { File } from "../../io/manifest-files.ts";
import { isRecord, RECORD_FILE } from "../../kio/kpt.ts";
import type { Manifest } from "../../kio/resource.ts";

/** The Kptfile and the record of each package that a path names or lies in, unless they are among `read`. */
export function packageFiles(paths: readonly string[], read: readonly Manifest[]): File[] {
  const records = read.filter(isRecord).map(({ document }) => document.origin.file);
  const folders = [...paths, ...records].flatMap((path) => (path === "-" ? [] : isFolder(path) ? path : dirname(path)));
  const known = new Set(read.map(({ document }) => join(document.origin.file)));
  return [...new Set(folders.flatMap((folder) => [join(folder, "Kptfile"), join(folder, RECORD_FILE)]))]
    .filter((file) => !known.has(file) && existsSync(file))
    .map((path) => ({ path, isFound: false }));
}
