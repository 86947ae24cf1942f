// Downloads releases, their parts and remote manifests into the store. Rendering never opens the network.

import { Failure, hasErrors } from "../../core/result.ts";
import { listSome } from "../../core/suggest.ts";
import type { Missing } from "../../engine/load/library.ts";
import { isRemote } from "../../engine/load/library.ts";
import { OPERATORS } from "../../operators/index.ts";
import type { ReleaseAddress } from "../../operators/operator.ts";
import { withoutSecrets } from "../../redaction/credentials.ts";
import type { Client } from "../http/client.ts";
import { download, fetchFailure } from "../http/download.ts";
import { showingWaits, withClient } from "../http/index.ts";
import { parseFile } from "../manifest-files.ts";
import type { Env } from "../tools.ts";
import { verifyChecksum } from "./checksum.ts";
import { assetUrl, publishedTags } from "./github.ts";
import type { Store } from "./index.ts";

export interface Progress {
  /** A line that the next one replaces. */
  transient(text: string): void;
  done(text: string): void;
}

/** Runs `use` with a Fetcher, and closes its connections afterwards. */
export function withFetcher<Value>(
  store: Store,
  env: Env,
  progress: Progress,
  use: (fetcher: Fetcher) => Promise<Value>,
): Promise<Value> {
  const run = () => withClient(env, (client) => use(new Fetcher(store, env, client, progress)));
  return showingWaits(progress.done, run).finally(() => progress.transient(""));
}

export class Fetcher {
  readonly #store: Store;
  readonly #env: Env;
  readonly #client: Client;
  readonly #progress: Progress;

  constructor(store: Store, env: Env, client: Client, progress: Progress) {
    this.#store = store;
    this.#env = env;
    this.#client = client;
    this.#progress = progress;
  }

  /** A folder that the store has already is left alone; a remote manifest is downloaded again. */
  async fetch(missing: Missing): Promise<void> {
    if (missing.type === "release") await this.release(missing);
    else if (missing.type === "url") {
      if (isRemote(missing.url)) await this.#remote(missing.url, missing.sha256);
    } else if (this.#store.has(missing.folder)) this.#progress.done(`${missing.folder} is in the store already`);
    else await this.release(missing);
  }

  /** Gets the newest published release that is wanted, and returns its version. */
  async release(missing: Missing): Promise<string> {
    const [address] = OPERATORS.flatMap((operator) => operator.addressOf(missing) ?? []);
    if (!address) throw new TypeError(`no operator publishes ${JSON.stringify(missing)}`);
    const version = await this.#resolve(address);
    const folder = address.folderOf(version);
    if (this.#store.has(folder)) this.#progress.done(`${folder} is in the store already`);
    else await this.#folder(address, version);
    return version;
  }

  async #resolve({ repository, wanted, isExact, versionsIn, accepts }: ReleaseAddress): Promise<string> {
    if (isExact) return wanted;
    this.#progress.transient(`listing the releases of ${repository}`);
    const published = versionsIn(await publishedTags(this.#client, this.#env, repository));
    const version = published.find(accepts);
    if (version) return version;
    const known = listSome(published) || "none";
    throw new Failure("fetch-failed", `${repository} has published no release ${wanted}; its newest are ${known}`);
  }

  async #folder({ repository, tagOf, folderOf, filesOf }: ReleaseAddress, version: string): Promise<void> {
    const contents = new Map<string, Uint8Array>();
    const lacking: string[] = [];
    for (const { asset, saveAs, isRequired } of filesOf(version)) {
      const url = assetUrl(this.#env, repository, tagOf(version), asset);
      const bytes = await this.#manifests(url, isRequired);
      if (bytes) contents.set(saveAs, bytes);
      else if (isRequired)
        throw fetchFailure(
          url,
          `HTTP 404; check that ${repository} has a release ${version}, and that a mirror of it holds every file`,
        );
      else lacking.push(asset);
    }
    this.#store.putFolder(folderOf(version), contents);
    const gaps = lacking.length > 0 ? `, which has no ${lacking.join(", ")}` : "";
    this.#progress.done(`fetched ${folderOf(version)} from ${repository} ${version}${gaps}`);
  }

  async #remote(url: string, checksum: string | undefined): Promise<void> {
    const bytes = await this.#manifests(url, true);
    if (!bytes) throw fetchFailure(url, "HTTP 404; check the URL");
    verifyChecksum("fetch-failed", withoutSecrets(url), [bytes], checksum);
    this.#store.putRemote(url, bytes);
    this.#progress.done(`fetched ${withoutSecrets(url)}`);
  }

  /** The bytes at a URL, once they are known to be manifests; undefined for a 404. */
  async #manifests(url: string, isRequired: boolean): Promise<Uint8Array | undefined> {
    const name = withoutSecrets(url).split("/").at(-1);
    const onProgress = (received: number, total: number | undefined) =>
      this.#progress.transient(`${name}: ${received >> 10}${total ? ` of ${total >> 10}` : ""} KiB`);
    const bytes = (await download(this.#client, url, { onProgress }))?.bytes;
    if (!bytes) return undefined;
    const { resources, results } = parseFile({ path: url, isFound: false }, bytes);
    if (!hasErrors(results) && (resources.length > 0 || !isRequired)) return bytes;
    const start = Buffer.from(bytes.subarray(0, 256)).toString("latin1");
    const reason = /^\s*</.test(start)
      ? "the answer is an HTML page, not YAML; use the address of the raw file, and check for a proxy's login page"
      : start.startsWith("\x1f\x8b")
        ? "this is a gzip file; use the address of the plain YAML, or unpack it yourself and name the file"
        : `the answer is not Kubernetes manifests (${results[0]?.message ?? "it is empty"})`;
    throw fetchFailure(url, reason);
  }
}
