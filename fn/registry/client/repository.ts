// One repository of a registry, by the OCI distribution specification. Each method throws a Failure that names the side.

import { createReadStream, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { Failure } from "../../core/result.ts";
import { fileFailure } from "../../io/files.ts";
import { mayFetchLayerFrom } from "../../io/http/addresses.ts";
import type { Response } from "../../io/http/client.ts";
import { ifTooLarge, nextPageOf } from "../../io/http/index.ts";
import { RetryableError } from "../../io/http/retry.ts";
import { isDigest } from "../../k8s/image-reference.ts";
import { checkedManifest, digestOf, fileHolds } from "../digests.ts";
import { type Attachment, cosignTags, referrersTag } from "../oci/attachments.ts";
import type { ImageSource, Meter } from "../oci/contents.ts";
import type { Side } from "../oci/errors.ts";
import { type Descriptor, type ImageManifest, MANIFEST_TYPES, OCI_INDEX, parseContent } from "../oci/manifest.ts";
import { failure, readDocument } from "./answers.ts";
import type { Call, Connection } from "./connection.ts";

const ACCEPT = { accept: MANIFEST_TYPES.join(", ") };
const MAX_REFERRER_PAGES = 1000;
/** Docker's schema 1 names no sizes. This bounds such a layer if its answer names none either. */
const MAX_UNSIZED_BYTES = 2 ** 30;
/** Each registry with no referrers API says so in its own way. */
const NO_SUCH_API = [400, 404, 405, 406, 501];

export class Repository implements ImageSource {
  /** With its host. */
  readonly name: string;
  readonly path: string;
  readonly side: Side;
  readonly connection: Connection;
  /** What is known to be there. Absence is never kept, since a copy ends it. */
  readonly manifests = new Map<string, ImageManifest>();
  readonly blobs = new Set<string>();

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
    const more = { headers: ACCEPT, subject: this.at(reference) };
    const response = await this.#send("HEAD", `manifests/${reference}`, more);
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
    throw this.#failure(`${this.side} names the manifest ${digest}, and then does not have it; run this again later`);
  }

  #fetchManifest(reference: string): Promise<ImageManifest | undefined> {
    const call = this.#call("GET", `manifests/${reference}`, { headers: ACCEPT, subject: this.at(reference) });
    return this.connection.request(call, async (response) => {
      const bytes = await readDocument(response, call);
      const digest = isDigest(reference) ? reference : digestOf(bytes);
      const manifest = checkedManifest(digest, bytes, response.header("content-type"));
      if (!manifest)
        throw failure(
          call,
          `${this.side} answers with something else than this manifest; check that the host is a registry, and for a proxy's login page`,
        );
      this.manifests.set(digest, manifest);
      return manifest;
    });
  }

  async putManifest(reference: string, mediaType: string, bytes: Uint8Array): Promise<void> {
    const more = { headers: { "content-type": mediaType }, body: () => bytes, subject: this.at(reference) };
    await this.#send("PUT", `manifests/${reference}`, more);
  }

  async holds({ digest }: Descriptor): Promise<boolean> {
    if (this.blobs.has(digest) || (await this.sizeOf(digest)) !== undefined) this.blobs.add(digest);
    return this.blobs.has(digest);
  }

  /** Undefined if the blob is not there. */
  async sizeOf(digest: string): Promise<number | undefined> {
    const response = await this.#send("HEAD", `blobs/${digest}`);
    return response && Number(response.header("content-length") ?? 0);
  }

  /** A foreign layer that the registry lacks is taken from its own addresses. */
  async download({ digest, size, urls }: Descriptor, file: string, meter: Meter): Promise<void> {
    const save = async ({ chunks, header }: Response) => {
      const onDisk = <Value>(step: Promise<Value>) => step.catch((error) => Promise.reject(fileFailure(file, error)));
      const handle = await onDisk(open(file, "w"));
      try {
        for await (const chunk of chunks(size ?? Number(header("content-length") ?? MAX_UNSIZED_BYTES))) {
          await onDisk(handle.writeFile(chunk));
          meter(chunk.length);
        }
      } finally {
        await handle.close();
      }
      if (await fileHolds(file, digest)) return true;
      throw new RetryableError(`${this.side} sends other bytes than those of the layer ${digest}`);
    };
    const tooLarge = () =>
      this.#failure(`${this.side} sends more bytes than the layer ${digest} has; tell those who run it`);
    const mayFetch = (url: string | URL) => mayFetchLayerFrom(String(url), this.connection.host);
    const foreign = (urls ?? []).filter(mayFetch).map((url) => this.#call("GET", url, { mayRedirectTo: mayFetch }));
    for (const call of [this.#call("GET", `blobs/${digest}`), ...foreign])
      if (await this.connection.request(call, (response) => save(response).catch(ifTooLarge(tooLarge)))) return;
    throw new Failure(
      "image-missing",
      `${this.name}: ${this.side} lacks the layer ${digest}; tell those who publish the image`,
    );
  }

  /** crane takes a manifest that is there for complete, so it cannot restore a lost layer. */
  async upload({ digest }: Descriptor, file: string): Promise<void> {
    const started = await this.#send("POST", "blobs/uploads/");
    const location = started?.header("location") ?? "";
    const url = `${location}${location.includes("?") ? "&" : "?"}digest=${digest}`;
    const headers = { "content-type": "application/octet-stream", "content-length": String(statSync(file).size) };
    await this.#send("PUT", url, { headers, body: () => createReadStream(file) });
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
    const broken = (how: string) => this.#failure(`${this.side} sends a list of referrers that ${how}`);
    const referrers: Descriptor[] = [];
    const asked = new Set<string>();
    for (let url: string | undefined = `referrers/${subject}`; url; ) {
      if (asked.has(url) || asked.size === MAX_REFERRER_PAGES) throw broken("never ends");
      const isAbsence = asked.size === 0 ? lacksApi : () => false;
      asked.add(url);
      const call = this.#call("GET", url, { headers: { accept: OCI_INDEX }, isAbsence });
      const page = await this.connection.request(call, async (response) => {
        const content = parseContent(await readDocument(response, call));
        if (content?.manifests === undefined && content?.mediaType !== OCI_INDEX) throw broken("is no OCI index");
        return { listed: content.manifests ?? [], next: nextPageOf(response, (reason) => this.#failure(reason)) };
      });
      if (!page) return undefined;
      referrers.push(...page.listed);
      url = page.next?.href;
    }
    return referrers;
  }

  async referrersByTag(subject: string): Promise<Descriptor[]> {
    const digest = await this.resolve(referrersTag(subject));
    return (digest && (await this.promised(digest)).content.manifests) || [];
  }

  #failure(message: string): Failure {
    return failure({ subject: this.name }, message);
  }

  /** A request of whose answer only the headers count. */
  #send(method: Call["method"], url: string, more?: Partial<Call>): Promise<Response | undefined> {
    return this.connection.request(this.#call(method, url, more), async (response) => {
      response.discard();
      return response;
    });
  }

  #call(method: Call["method"], url: string, more: Partial<Call> = {}): Call {
    return { method, url, path: this.path, subject: this.name, side: this.side, ...more };
  }
}
