// Downloads releases, their parts and remote manifests into the store. Nothing else opens the network.
import type { Missing } from "../engine/library.ts";
import { Failure, hasErrors } from "../kio/result.ts";
import { COMPONENTS, PARTS } from "../knative/components.ts";
import { compareVersions, isExact, newest } from "../knative/versions.ts";
import { isRemote, withoutSecrets } from "../load/url.ts";
import { listSome } from "../spec/suggest.ts";
import { verifyChecksum } from "./checksum.ts";
import type { Env } from "./env.ts";
import { assetUrl, publishedVersions } from "./github.ts";
import { download, fetchFailure } from "./http.ts";
import type { Client } from "./http-client.ts";
import { parseFile } from "./manifest-files.ts";
import type { Store } from "./store.ts";

export interface Progress {
  /** A line that the next one replaces. */
  transient(text: string): void;
  done(text: string): void;
}

const DEFAULT_TIMEOUT_SECONDS = 30;

/** Runs `use` with a Fetcher, and closes its connections afterwards. */
export async function withFetcher<Value>(
  store: Store,
  env: Env,
  progress: Progress,
  use: (fetcher: Fetcher) => Promise<Value>,
): Promise<Value> {
  const seconds = Number(env.APPLY_OVERRIDES_FETCH_TIMEOUT || DEFAULT_TIMEOUT_SECONDS);
  if (!(seconds > 0 && seconds <= 86_400))
    throw new Failure("fetch-failed", "APPLY_OVERRIDES_FETCH_TIMEOUT must be a number of seconds, up to a day");
  const proxy = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"].find(
    (name) => env[name] && !(URL.canParse(env[name] ?? "") && /^(?:https?|socks5?):/i.test(env[name] ?? "")),
  );
  if (proxy) throw new Failure("fetch-failed", `${proxy} must be a URL such as http://proxy.example:3128`);
  const client = (await import("./http-client.ts")).createClient(env, Math.ceil(seconds * 1000));
  try {
    return await use(new Fetcher(store, env, client, progress));
  } finally {
    progress.transient("");
    await client.close();
  }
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
    if (missing.type === "release") await this.release(missing.component, missing.version);
    else if (missing.type === "store") await this.#part(missing.folder);
    else if (isRemote(missing.url)) await this.#remote(missing.url, missing.sha256);
  }

  /** Gets the newest published release that `wanted` allows, and returns its version. */
  async release(name: string, wanted: string): Promise<string> {
    const component = COMPONENTS.find((one) => one.name === name);
    if (!component) throw new TypeError(`no component is named ${name}`);
    const version = await this.#resolve(component.repository, wanted);
    const files = component.files.map((file, index) => ({
      file,
      saveAs: `${index + 1}-${file}`,
      isRequired: file.endsWith("-core"),
    }));
    await this.#folder(`${name}/${version}`, component.repository, async () => version, files);
    return version;
  }

  async #part(folder: string): Promise<void> {
    const [, minor = ""] = folder.split("/");
    const part = PARTS.find((one) => one.folder.replace("*", minor) === folder);
    if (!part) throw new TypeError(`no part is kept in ${folder}`);
    const files = part.files.map((file, index) => ({ file, saveAs: file, isRequired: index === 0 }));
    await this.#folder(folder, part.repository, () => this.#resolve(part.repository, minor), files);
  }

  async #resolve(repository: string, wanted: string): Promise<string> {
    if (isExact(wanted)) return wanted;
    this.#progress.transient(`listing the releases of ${repository}`);
    const published = await publishedVersions(this.#client, this.#env, repository);
    const version = newest(published, wanted);
    if (version) return version;
    const known = listSome(published.sort(compareVersions).reverse()) || "none";
    throw new Failure("fetch-failed", `${repository} has published no release ${wanted}; its newest are ${known}`);
  }

  async #folder(
    folder: string,
    repository: string,
    resolve: () => Promise<string>,
    files: readonly { file: string; saveAs: string; isRequired: boolean }[],
  ): Promise<void> {
    if (this.#store.has(folder)) return this.#progress.done(`${folder} is in the store already`);
    const version = await resolve();
    const contents = new Map<string, Uint8Array>();
    const lacking: string[] = [];
    for (const { file, saveAs, isRequired } of files) {
      const url = assetUrl(this.#env, repository, version, `${file}.yaml`);
      const bytes = await this.#manifests(url, isRequired);
      if (bytes) contents.set(`${saveAs}.yaml`, bytes);
      else if (isRequired) throw fetchFailure(url, `HTTP 404; check that ${repository} has a release ${version}`);
      else lacking.push(`${file}.yaml`);
    }
    this.#store.putFolder(folder, contents);
    this.#progress.done(
      `fetched ${folder} from ${repository} ${version}${lacking.length > 0 ? `, which has no ${lacking.join(", ")}` : ""}`,
    );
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
    const isPage = /^\s*</.test(new TextDecoder().decode(bytes.subarray(0, 256)));
    const reason = isPage
      ? "the answer is an HTML page, not YAML; use the address of the raw file, and check for a proxy's login page"
      : `the answer is not Kubernetes manifests (${results[0]?.message ?? "it is empty"})`;
    throw fetchFailure(url, reason);
  }
}
