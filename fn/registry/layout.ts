// A folder of images in the OCI layout, for carrying them into an air gap.
//
// Its index names each image by its source. An attachment is named by its repository with its tag or digest, and has its
// subject in an annotation. A blob counts as present only if its bytes have its digest.

import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { sortedBy } from "../core/json.ts";
import { printableJson } from "../core/printable.ts";
import { attempt, Failure } from "../core/result.ts";
import { isFolder, onFile } from "../io/files.ts";
import { claimOutput } from "../io/outputs.ts";
import { TemporaryFolder } from "../io/temporary-folder.ts";
import { decodeText } from "../io/text.ts";
import { replaceFile, Stage } from "../io/writer.ts";
import { parseReference, repositoryOfText } from "../k8s/image-reference.ts";
import { checkedManifest, fileHolds } from "./digests.ts";
import type { Attachment } from "./oci/attachments.ts";
import type { ImageStore } from "./oci/contents.ts";
import { type Descriptor, type ImageManifest, OCI_INDEX, parseContent } from "./oci/manifest.ts";

const NAME = "org.opencontainers.image.ref.name";
const SUBJECT = "dev.apply-overrides.subject";
/** An annotation of the index: the sources that `--since` has left out, separated by spaces. */
const LEFT_OUT = "dev.apply-overrides.left-out";
const MARKER = JSON.stringify({ imageLayoutVersion: "1.0.0" });

const REPAIR_FOLDER = "run copy --to on it again with the same manifests, which repairs it";

function indexText(manifests: readonly Descriptor[], leftOut: ReadonlySet<string> = new Set()): string {
  const annotations = leftOut.size > 0 ? { [LEFT_OUT]: [...leftOut].sort().join(" ") } : undefined;
  return printableJson({ schemaVersion: 2, mediaType: OCI_INDEX, manifests, annotations });
}

/** The command announces the folder as a whole, since `copy --to` reads what it also writes. */
function readOwn(file: string): Buffer {
  return onFile(file, () => readFileSync(file));
}

export function nameOfEntry({ annotations, digest }: Descriptor): string {
  return annotations?.[NAME] ?? digest;
}

/** A folder that has lost its marker is still known by its blobs. */
function isLayout(folder: string): boolean {
  return existsSync(join(folder, "oci-layout")) || isFolder(join(folder, "blobs", "sha256"));
}

/** Claims the parts of the layout that a flag names. Other files may lie beside them. */
export function claimLayout(folder: string, flag: string): void {
  for (const name of ["oci-layout", "index.json", "blobs"]) claimOutput(join(folder, name), flag, isLayout(folder));
}

/** The folder for `--from`. Throws a Failure unless it is a layout. */
export function layoutToRead(folder: string): Layout {
  const [layout, file] = [new Layout(folder), join(folder, "index.json")];
  if (layout.hasIndex) return layout;
  const state = existsSync(file) ? "no OCI index" : "missing";
  const advice = isLayout(folder)
    ? `carry the folder across again, or ${REPAIR_FOLDER}`
    : "name the folder that copy --to has made";
  throw new Failure("load-failed", `${file} is ${state}; ${advice}`);
}

/** The folder for `--to`. Throws a Failure unless it is a layout already, or is empty or absent. */
export function layoutToWrite(folder: string): Layout {
  const layout = new Layout(folder);
  if (isLayout(folder) || !existsSync(folder) || onFile(folder, () => readdirSync(folder)).length === 0) return layout;
  throw new Failure("load-failed", `${folder} holds other files; name an empty folder, or one that copy --to has made`);
}

export class Layout implements ImageStore {
  /** As the user named it. */
  readonly folder: string;
  /** A lost or damaged index counts as empty. */
  readonly hasIndex: boolean;
  entries: readonly Descriptor[];
  /** The sources that the folder need not hold. */
  readonly leftOut: Set<string>;
  /** Whether each blob is there with the right bytes, so that none is hashed twice. */
  protected readonly intact = new Map<string, Promise<boolean>>();

  constructor(folder: string) {
    if (existsSync(folder) && !isFolder(folder))
      throw new Failure("load-failed", `${folder} is a file; name a folder, and unpack an archive first`);
    const file = join(folder, "index.json");
    const bytes = existsSync(file) ? readOwn(file) : Buffer.alloc(0);
    const index = parseContent(Buffer.from(attempt([], () => decodeText(bytes, file)) ?? ""));
    this.folder = folder;
    this.hasIndex = Boolean(index?.manifests);
    this.entries = index?.manifests ?? [];
    this.leftOut = new Set(index?.annotations?.[LEFT_OUT]?.split(" "));
  }

  fileOf(digest: string): string {
    return join(this.folder, "blobs", ...digest.split(":"));
  }

  /** The digest of an image: its own if an entry has that, or for a tag that of the entry with its name. */
  find(source: string): string | undefined {
    const [name, digest] = source.split("@");
    return this.entries.find((entry) => (digest ? entry.digest === digest : nameOfEntry(entry) === name))?.digest;
  }

  holds({ digest }: Descriptor): Promise<boolean> {
    const isIntact = this.intact.get(digest) ?? fileHolds(this.fileOf(digest), digest);
    this.intact.set(digest, isIntact);
    return isIntact;
  }

  async manifest(digest: string): Promise<ImageManifest | undefined> {
    return existsSync(this.fileOf(digest)) ? checkedManifest(digest, readOwn(this.fileOf(digest))) : undefined;
  }

  /** Those of a manifest in the repository of `image`. */
  attachmentsOf(image: string, subject: string): Attachment[] {
    const isOwn = (entry: Descriptor) => repositoryOfText(nameOfEntry(entry)) === repositoryOfText(image);
    return this.entries
      .filter((entry) => entry.annotations?.[SUBJECT] === subject && isOwn(entry))
      .map((entry) => {
        const { [NAME]: name = "", [SUBJECT]: _, ...annotations } = entry.annotations ?? {};
        return { subject, tag: parseReference(name)?.tag, descriptor: { ...entry, annotations } };
      });
  }

  /** crane pushes only a layout of one entry. This is one that links to these blobs. */
  viewOf(descriptor: Descriptor): TemporaryFolder {
    const view = new TemporaryFolder();
    view.write("oci-layout", MARKER);
    view.write("index.json", indexText([descriptor]));
    symlinkSync(resolve(this.folder, "blobs"), join(view.path, "blobs"));
    return view;
  }

  lacks(source: string): Failure {
    const reason = this.leftOut.has(source)
      ? `--since has left it out of ${this.folder}, but the mirror lacks it too; run copy --to without --since`
      : `${this.folder} does not hold it; run copy --to with this config and these manifests`;
    return new Failure("image-missing", `${source}: ${reason}`);
  }

  damaged(image: string, parts: string): Failure {
    const reason = `in ${this.folder}, ${parts} is missing or damaged; ${REPAIR_FOLDER}`;
    return new Failure("image-missing", `${image}: ${reason}`);
  }
}

/** Makes the folder, and is its only writer until it is disposed. */
export class LayoutWriter extends Layout implements Disposable {
  readonly #stage: Stage;

  constructor(folder: string, leftOut: readonly string[]) {
    onFile(folder, () => mkdirSync(folder, { recursive: true }));
    onFile(folder, () => writeFileSync(join(folder, "oci-layout"), MARKER));
    // An earlier run can write the index until it loses its stage, so the index is read after that.
    const stage = new Stage(join(folder, "index.json"), folder);
    super(folder);
    this.#stage = stage;
    for (const source of leftOut) this.leftOut.add(source);
    this.#writeIndex();
  }

  [Symbol.dispose](): void {
    this.#stage[Symbol.dispose]();
  }

  /** Has `write` fill a file with the blob, unless the folder has that already. Images that share it take turns. */
  keep(blob: Descriptor, write: (file: string) => Promise<void>): Promise<boolean> {
    const [staged, file] = [join(this.#stage.path, blob.digest.replace(":", "-")), this.fileOf(blob.digest)];
    const isWritten = this.holds(blob).then(async (isThere) => {
      if (isThere) return false;
      await write(staged).catch((error) => Promise.reject(this.#stage.explained(error)));
      this.#stage.run(() => {
        mkdirSync(dirname(file), { recursive: true });
        renameSync(staged, file);
      });
      return true;
    });
    const isIntact = isWritten.then(() => true).catch(() => false);
    this.intact.set(blob.digest, isIntact);
    return isWritten;
  }

  /** Names an image and its attachments in one step, so that an interrupted run never leaves one without the others. */
  name(source: string, image: Descriptor, attachments: readonly Attachment[]): void {
    const repository = repositoryOfText(source);
    const entries: Descriptor[] = [
      { ...image, annotations: { [NAME]: source } },
      ...attachments.map(({ subject, tag, descriptor }) => {
        const name = tag ? `${repository}:${tag}` : `${repository}@${descriptor.digest}`;
        return { ...descriptor, annotations: { ...descriptor.annotations, [NAME]: name, [SUBJECT]: subject } };
      }),
    ];
    const names = new Set(entries.map(nameOfEntry));
    const all = [...this.entries.filter((entry) => !names.has(nameOfEntry(entry))), ...entries];
    this.entries = sortedBy(all, nameOfEntry);
    this.leftOut.delete(source);
    this.#writeIndex();
  }

  #writeIndex(): void {
    const text = indexText(this.entries, this.leftOut);
    this.#stage.run((stage) => replaceFile(stage, join(this.folder, "index.json"), text));
  }
}
