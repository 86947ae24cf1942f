// Supplies the manifests that a config loads, from the release store and local files.

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { shellWord } from "../../core/printable.ts";
import { Failure, hasErrors } from "../../core/result.ts";
import { isRemote, type Library } from "../../engine/load/library.ts";
import { hostOrigin } from "../../kio/bookkeeping.ts";
import { joinManifests, type Manifests, orFailure } from "../../kio/manifests.ts";
import type { Config } from "../../spec/config.ts";
import { type Guard, readBytes } from "../files.ts";
import { listFiles, parseFile, readFiles } from "../manifest-files.ts";
import type { InputObserver } from "../tuning.ts";
import { type Store, sha256, verifyChecksum } from "./index.ts";

/** The file that a config was read from; undefined if it came on stdin. */
function fileOf({ source }: Config): string | undefined {
  const { file } = source.document.origin;
  return file === "stdin" || file.startsWith("--") ? undefined : file;
}

/** The path that a local `URL` names. A relative one starts at the config's folder, else the working directory. */
export function localPath(url: string, config: Config): string {
  if (/^file:\/\/(?:localhost)?\//i.test(url) && !/%2f|%(?![\da-f]{2})/i.test(url)) return fileURLToPath(url);
  const path = url.replace(/^file:\/\//i, "");
  if (/^[a-z][a-z\d+.-]*:\/\//i.test(path))
    throw new Failure("invalid-config", "must be a path, or start with file://, http:// or https://");
  return isAbsolute(path) ? path : join(dirname(fileOf(config) ?? ""), path);
}

/** `fetchFlags` are those that a `fetch` command must repeat to get the same things. */
export function fileLibrary(
  store: Store,
  fetchFlags: readonly string[],
  observe: InputObserver,
  guard?: Guard,
): Library {
  function readLocal(path: string, checksum: string | undefined): Manifests {
    const files = listFiles(path, guard).map((file) => ({ ...file, bytes: readBytes(file.path) }));
    const contents = files.map(({ bytes }) => bytes);
    verifyChecksum("load-failed", path, contents, checksum);
    for (const bytes of contents) observe(bytes);
    const read = joinManifests(files.map((file) => parseFile(file.path, file.bytes, file.isFound)));
    if (read.resources.length > 0 || hasErrors(read.results)) return read;
    throw new Failure("load-failed", `${path} holds no manifest; check the path, or remove the entry`);
  }

  /** A copy with another checksum is stale, and counts as missing. */
  function readRemote(url: string, checksum: string | undefined): Manifests | undefined {
    const path = store.remoteFile(url);
    const bytes = existsSync(path) ? readBytes(path) : undefined;
    if (bytes) observe(bytes);
    return bytes && (!checksum || sha256([bytes]) === checksum) ? parseFile(path, bytes) : undefined;
  }

  return {
    list: (folder) => store.list(folder),
    read(source, config) {
      if (source.type === "store") return store.has(source.folder) ? readFiles(store.files(source.folder)) : undefined;
      if (isRemote(source.url)) return readRemote(source.url, source.sha256);
      return orFailure(() => readLocal(localPath(source.url, config), source.sha256));
    },
    fetchCommand(config) {
      const file = fileOf(config) ?? hostOrigin(config.source)?.file ?? "CONFIG.yaml";
      return ["apply-overrides", "fetch", "-c", file, ...fetchFlags].map(shellWord).join(" ");
    },
  };
}
