// One repository of a registry, by the OCI distribution specification. Each method throws a Failure that names the side.

import { createReadStream, statSync } from "node:fs";
import { open } from "node:fs/promises";
import pLimit from "p-limit";
import { memoize } from "../../core/memoize.ts";
import { Failure } from "../../core/result.ts";
import { fileFailure } from "../../io/files.ts";
import { isLocal, mayFetchLayerFrom } from "../../io/http/addresses.ts";
import { nextPageOf, type Request, type Response } from "../../io/http/client.ts";
import { ServerError, TRIES } from "../../io/http/retry.ts";
import { isDigest } from "../../k8s/image-reference.ts";
import { checkedManifest, digestOf, fileHolds } from "../digests.ts";
import { type Attachment, cosignTags, referrersTag } from "../oci/attachments.ts";
import type { ImageStore, Meter } from "../oci/contents.ts";
import { type Descriptor, type ImageManifest, MANIFEST_TYPES, OCI_INDEX, parseContent } from "../oci/manifest.ts";
import type { Connection } from "./connection.ts";
import { RegistryFailure, readDocument, refusalIn, type Side } from "./errors.ts";

interface Call extends Omit<Request, "authorization"> {
  /** Relative to the repository's URL, or an address that the registry has given. */
  readonly url: string;
  /** What a failure is about, if that is not the whole repository. */
  readonly subject?: string;
  /** The answers that mean that there is no such thing. By default that is a 404 to a read. */
  isAbsence?(response: Response): boolean;
}

const ACCEPT = { accept: MANIFEST_TYPES.join(", ") };
const MAX_REFERRER_PAGES = 1000;
/** Docker's schema 1 names no sizes. This bounds such a layer if its answer names none either. */
const MAX_UNSIZED_BYTES = 2 ** 30;
/** Each registry with no referrers API says so in its own way. */
const NO_SUCH_API = [400, 404, 405, 406, 501];

export class Repository implements ImageStore {
  /** With its host. */
  readonly name: string;
  readonly path: string;
  readonly side: Side;
  readonly connection: Connection;
  /** What is known to be there. Absence is never kept, since a copy ends it. */
  readonly manifests = new Map<string, ImageManifest>();
  readonly blobs = new Set<string>();
  /** Runs the writes that have the same key one after another. */
  readonly inTurn = memoize((_key: string) => pLimit(1));

  constructor(connection: Connection, path: string, side: Side) {
    this.name = `${connection.host}/${path}`;
    this.path = path;
    this.side = side;
    this.connection = connection;
  }

  /** The full reference of a tag or digest. */
  at(reference: string): string {
    return `${this.name}${isDigest(reference) ? "@" : ":"}${reference}`;
  }

  /** The digest of a tag or digest that is there. A HEAD counts against no quota. */
  async resolve(reference: string): Promise<string | undefined> {
    const response = await this.#request({ ...this.#manifestCall(reference), method: "HEAD" }, headersOnly);
    const digest = response?.header("docker-content-digest") ?? "";
    if (!response || isDigest(digest)) return response && digest;
    // An older registry leaves the header out.
    return (await this.#fetchManifest(reference))?.descriptor.digest;
  }

  async manifest(digest: string): Promise<ImageManifest | undefined> {
    return this.manifests.get(digest) ?? this.#fetchManifest(digest);
  }

  /** A manifest that the registry has just said that it has. */
  async promised(digest: string): Promise<ImageManifest> {
    const manifest = await this.manifest(digest);
    if (manifest) return manifest;
    const words = "names this manifest, and then does not have it; run this again later";
    throw new RegistryFailure(this.at(digest), this.side, words);
  }

  #manifestCall(reference: string): Call {
    return { url: `manifests/${reference}`, headers: ACCEPT, subject: this.at(reference) };
  }

  #fetchManifest(reference: string): Promise<ImageManifest | undefined> {
    return this.#request(this.#manifestCall(reference), async (response) => {
      const bytes = await readDocument(response);
      const digest = isDigest(reference) ? reference : digestOf(bytes);
      const manifest = checkedManifest(digest, bytes, response.header("content-type"));
      const advice = "check that the host is a registry, and for a proxy's login page";
      if (!manifest) throw new ServerError(`answers with something else than this manifest; ${advice}`);
      this.manifests.set(digest, manifest);
      return manifest;
    });
  }

  async putManifest(reference: string, mediaType: string, bytes: Uint8Array): Promise<void> {
    const headers = { "content-type": mediaType };
    await this.#request({ ...this.#manifestCall(reference), method: "PUT", headers, body: () => bytes }, headersOnly);
  }

  async holds({ digest }: Descriptor): Promise<boolean> {
    if (this.blobs.has(digest) || (await this.sizeOf(digest)) !== undefined) this.blobs.add(digest);
    return this.blobs.has(digest);
  }

  /** Undefined if the blob is not there. */
  async sizeOf(digest: string): Promise<number | undefined> {
    const response = await this.#request({ method: "HEAD", url: `blobs/${digest}` }, headersOnly);
    return response && Number(response.header("content-length") ?? 0);
  }

  /** A foreign layer that the registry lacks is taken from its own addresses. */
  async download({ digest, size, urls }: Descriptor, file: string, meter: Meter): Promise<void> {
    const tooLarge = `sends more bytes than the layer ${digest} has; tell those who run it`;
    const onDisk = <Value>(step: Promise<Value>) => step.catch((error) => Promise.reject(fileFailure(file, error)));
    async function save({ chunks, header }: Response): Promise<true> {
      await using handle = await onDisk(open(file, "w"));
      for await (const chunk of chunks(size ?? Number(header("content-length") ?? MAX_UNSIZED_BYTES), tooLarge)) {
        await onDisk(handle.writeFile(chunk));
        meter(chunk.length);
      }
      if (await fileHolds(file, digest)) return true;
      throw new ServerError(`sends other bytes than those of the layer ${digest}`, TRIES);
    }
    const mayFetch = (url: string | URL) => mayFetchLayerFrom(String(url), this.connection.host);
    const foreign = (urls ?? []).filter(mayFetch).map((url) => ({ url, mayRedirectTo: mayFetch }));
    for (const call of [{ url: `blobs/${digest}` }, ...foreign]) if (await this.#request(call, save)) return;
    const advice = "tell those who publish the image";
    throw new Failure("image-missing", `${this.name}: ${this.side} lacks the layer ${digest}; ${advice}`);
  }

  /** crane takes a manifest that is there for complete, so it cannot restore a lost layer. */
  async upload({ digest }: Descriptor, file: string): Promise<void> {
    const started = await this.#request({ method: "POST", url: "blobs/uploads/" }, headersOnly);
    const location = started?.header("location") ?? "";
    const url = `${location}${location.includes("?") ? "&" : "?"}digest=${digest}`;
    const headers = { "content-type": "application/octet-stream", "content-length": String(statSync(file).size) };
    await this.#request({ method: "PUT", url, headers, body: () => createReadStream(file) }, headersOnly);
  }

  async attachmentsOf(subject: string): Promise<Attachment[]> {
    const tagged = cosignTags(subject).map(async (tag) => {
      const digest = await this.resolve(tag);
      return digest ? [{ subject, tag, descriptor: { digest } }] : [];
    });
    const referring = this.referrersOf(subject).then((all) => all.map((descriptor) => ({ subject, descriptor })));
    return (await Promise.all([...tagged, referring])).flat();
  }

  async referrersOf(subject: string): Promise<Descriptor[]> {
    return (await this.referrersByApi(subject)) ?? this.referrersByTag(subject);
  }

  /** Undefined if the registry has no such API, which only the first page can say. */
  async referrersByApi(subject: string): Promise<Descriptor[] | undefined> {
    if (this.connection.lacksReferrersApi) return undefined;
    const lacksApi = ({ status, header }: Response) => {
      // An answer in JSON may be about this one repository. A plain 404 says that there is no such route.
      if (status === 404 && header("content-type")?.startsWith("text/plain")) this.connection.lacksReferrersApi = true;
      return NO_SUCH_API.includes(status);
    };
    const referrers: Descriptor[] = [];
    const pages = new Set([`referrers/${subject}`]);
    async function readPage(response: Response): Promise<true> {
      const content = parseContent(await readDocument(response));
      if (content?.manifests === undefined && content?.mediaType !== OCI_INDEX)
        throw new ServerError("sends a list of referrers that is no OCI index");
      const next = nextPageOf(response);
      if (next && (pages.has(next) || pages.size === MAX_REFERRER_PAGES))
        throw new ServerError("sends a list of referrers that never ends");
      if (next) pages.add(next);
      referrers.push(...(content.manifests ?? []));
      return true;
    }
    for (const url of pages) {
      const isAbsence = pages.size === 1 ? lacksApi : () => false;
      if (!(await this.#request({ url, headers: { accept: OCI_INDEX }, isAbsence }, readPage))) return undefined;
    }
    return referrers;
  }

  async referrersByTag(subject: string): Promise<Descriptor[]> {
    const digest = await this.resolve(referrersTag(subject));
    return (digest && (await this.promised(digest)).content.manifests) || [];
  }

  /** A token from before the repository was made may give no right to it. */
  forgetTokens(): Promise<void> {
    return this.connection.run(this.name, this.side, async ({ granted }) => granted.clear());
  }

  /** The flags that crane needs to reach it. Throws a Failure if crane must not try. */
  craneFlags(): Promise<string[]> {
    return this.connection.run(this.name, this.side, async (logins) => {
      await logins.checkSafeForCrane(this.path);
      return logins.root.protocol === "http:" && !isLocal(this.connection.host) ? ["--insecure"] : [];
    });
  }

  /** What `read` makes of a good answer; undefined for an absence. An error while reading starts the call again. */
  #request<Value>(call: Call, read: (response: Response) => Promise<Value>): Promise<Value | undefined> {
    const { connection, path } = this;
    const isWrite = call.method === "POST" || call.method === "PUT";
    const { isAbsence = ({ status }: Response) => status === 404 && !isWrite } = call;
    async function send(url: URL, authorization: string | undefined): Promise<Response> {
      const response = await connection.client.send(url, { ...call, authorization });
      if (call.method !== "HEAD" || response.status < 300 || isAbsence(response)) return response;
      // Only the answer to a GET has the reason. Some stores also refuse a HEAD for an address that they signed for a GET.
      response.discard();
      return connection.client.send(url, { ...call, method: "GET", authorization });
    }
    return connection.run(call.subject ?? this.name, this.side, async (logins) => {
      const url = URL.parse(call.url, `${logins.root}${path}/`);
      if (!url) throw new ServerError("names an address that is no URL");
      const response = await logins.authorized(url, { path, isWrite }, send);
      if (response.header("ratelimit-remaining") !== undefined) connection.countsPulls = true;
      if (response.status < 300) return read(response);
      if (isAbsence(response)) return void response.discard();
      throw await refusalIn(response, isWrite);
    });
  }
}

async function headersOnly(response: Response): Promise<Response> {
  response.discard();
  return response;
}
