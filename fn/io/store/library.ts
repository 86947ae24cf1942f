// The core's Library, over the release store and local files.
import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { shellWord } from "../../core/printable.ts";
import { Failure } from "../../core/result.ts";
import type { Library } from "../../engine/load/library.ts";
import { isRemote } from "../../engine/load/library.ts";
import { hostOrigin } from "../../kio/bookkeeping.ts";
import { joinManifests, type Manifests, orFailure } from "../../kio/manifests.ts";
import type { Config } from "../../spec/config.ts";
import { type Guard, readBytes } from "../files.ts";
import { listFiles, parseFile, readFiles } from "../manifest-files.ts";
import type { InputObserver } from "../tuning.ts";
import { sha256, verifyChecksum } from "./checksum.ts";
import type { Store } from "./index.ts";

export interface LibraryOptions {
  readonly store: Store;
  /** The flags that a `fetch` command must repeat to get the same things. */
  readonly fetchFlags: readonly string[];
  readonly guard?: Guard;
  readonly observe: InputObserver;
}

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

export function fileLibrary({ store, fetchFlags, guard, observe }: LibraryOptions): Library {
  function readLocal(path: string, checksum: string | undefined): Manifests {
    const files = listFiles(path, guard).map((file) => ({ file, bytes: readBytes(file.path) }));
    verifyChecksum(
      "load-failed",
      path,
      files.map(({ bytes }) => bytes),
      checksum,
    );
    for (const { bytes } of files) observe(bytes);
    const read = joinManifests(files.map(({ file, bytes }) => parseFile(file, bytes)));
    if (read.resources.length > 0 || read.results.some(({ severity }) => severity === "error")) return read;
    throw new Failure("load-failed", `${path} holds no manifest; check the path, or remove the entry`);
  }

  /** A copy with another checksum is stale, and counts as missing. */
  function readRemote(url: string, checksum: string | undefined): Manifests | undefined {
    const path = store.remoteFile(url);
    const bytes = existsSync(path) ? readBytes(path) : undefined;
    if (bytes) observe(bytes);
    return bytes && (!checksum || sha256([bytes]) === checksum)
      ? parseFile({ path, isFound: false }, bytes)
      : undefined;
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
