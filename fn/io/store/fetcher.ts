// Downloads releases, their parts and remote manifests into the store. Rendering never opens the network.

import { hasErrors } from "../../core/result.ts";
import { isRemote, type Missing } from "../../engine/load/library.ts";
import { addressOf } from "../../operators/index.ts";
import { withoutSecrets } from "../../redaction/credentials.ts";
import type { Client } from "../http/client.ts";
import { download, fetchFailure } from "../http/download.ts";
import { parseFile } from "../manifest-files.ts";
import { announce } from "../progress.ts";
import type { Env } from "../tools.ts";
import { updateFile } from "../writer.ts";
import { assetUrl, publishedTags } from "./github.ts";
import { type Store, verifyChecksum } from "./index.ts";

/** Puts something into the store. For a release, that is the newest one that is wanted, and it returns its version. */
export type Fetch = (missing: Missing) => Promise<string | undefined>;

/** A folder that the store has already is left alone; a remote manifest is downloaded again. */
export function fetcher(store: Store, env: Env, client: Client): Fetch {
  async function fetchRelease(missing: Exclude<Missing, { type: "url" }>): Promise<string> {
    const address = addressOf(missing);
    if (!address) throw new TypeError(`no operator publishes ${JSON.stringify(missing)}`);
    const { repository } = address;
    const version = address.exactVersion ?? address.versionAmong(await publishedTags(client, env, repository));
    const { tag, folder, files } = address.releaseOf(version);
    if (isStocked(folder)) return version;
    const contents = new Map<string, Uint8Array>();
    const lacking: string[] = [];
    for (const { asset, saveAs, isRequired } of files) {
      const url = assetUrl(env, repository, tag, asset);
      const bytes = await manifestsAt(url, isRequired);
      if (bytes) contents.set(saveAs, bytes);
      else if (isRequired) throw fetchFailure(url, "HTTP 404; check the version, and that a mirror holds every file");
      else lacking.push(asset);
    }
    store.putFolder(folder, contents);
    const gaps = lacking.length > 0 ? `, which has no ${lacking.join(", ")}` : "";
    announce(`fetched ${folder} from ${repository} ${version}${gaps}`);
    return version;
  }

  function isStocked(folder: string): boolean {
    if (store.has(folder)) announce(`${folder} is in the store already`);
    return store.has(folder);
  }

  async function fetchRemote(url: string, checksum: string | undefined): Promise<void> {
    const bytes = await manifestsAt(url, true);
    if (!bytes) throw fetchFailure(url, "HTTP 404; check the URL");
    verifyChecksum("fetch-failed", withoutSecrets(url), [bytes], checksum);
    updateFile(store.remoteFile(url), () => bytes);
    announce(`fetched ${withoutSecrets(url)}`);
  }

  /** The bytes at a URL, once they are known to be manifests; undefined for a 404. */
  async function manifestsAt(url: string, isRequired: boolean): Promise<Uint8Array | undefined> {
    const bytes = (await download(client, url))?.bytes;
    if (!bytes) return undefined;
    const { resources, results } = parseFile(url, bytes);
    if (!hasErrors(results) && (resources.length > 0 || !isRequired)) return bytes;
    const start = bytes.toString("latin1", 0, 256);
    const reason = /^\s*</.test(start)
      ? "the answer is an HTML page, not YAML; use the address of the raw file, and check for a proxy's login page"
      : start.startsWith("\x1f\x8b")
        ? "this is a gzip file; use the address of the plain YAML, or unpack it yourself and name the file"
        : `the answer is not Kubernetes manifests (${results[0]?.message ?? "it is empty"})`;
    throw fetchFailure(url, reason);
  }

  return async (missing) => {
    if (missing.type === "release") return fetchRelease(missing);
    if (missing.type === "store" && !isStocked(missing.folder)) await fetchRelease(missing);
    if (missing.type === "url" && isRemote(missing.url)) await fetchRemote(missing.url, missing.sha256);
    return undefined;
  };
}
