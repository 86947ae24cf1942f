// A folder of images in the OCI layout, for carrying them into an air gap.
//
// Its index names each image by its source. An attachment is named by its repository with its tag or digest, and has its
// subject in an annotation. A blob counts as present only if its bytes have its digest.

import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { printableJson } from "../core/printable.ts";
import { attempt, Failure } from "../core/result.ts";
import { isFolder, onFile } from "../io/files.ts";
import { Turns } from "../io/in-parallel.ts";
import { claimOutput } from "../io/outputs.ts";
import { decodeText } from "../io/text.ts";
import { replaceFile, Stage } from "../io/writer.ts";
import { parseReference, repositoryOfText } from "../k8s/image-reference.ts";
import { checkedManifest, fileHolds } from "./digests.ts";
import type { Attachment } from "./oci/attachments.ts";
import type { ImageSource, ImageStore } from "./oci/contents.ts";
import { type Descriptor, type ImageManifest, OCI_INDEX, parseContent } from "./oci/manifest.ts";

const NAME = "org.opencontainers.image.ref.name";
const SUBJECT = "dev.apply-overrides.subject";
/** An annotation of the index: the sources that `--since` has left out, separated by spaces. */
const LEFT_OUT = "dev.apply-overrides.left-out";
const MARKER = JSON.stringify({ imageLayoutVersion: "1.0.0" });

export const REPAIR_FOLDER = "run copy --to on it again with the same manifests, which repairs it";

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

export class Layout implements ImageStore {
  /** As the user named it. */
  readonly folder: string;
  entries: readonly Descriptor[] = [];
  #leftOut = new Set<string>();
  #openStage: Stage | undefined;
  readonly #intact = new Set<string>();
  readonly #turns = new Turns();

  private constructor(folder: string) {
    if (existsSync(folder) && !isFolder(folder))
      throw new Failure("load-failed", `${folder} is a file; name a folder, and unpack an archive first`);
    this.folder = folder;
  }

  /** Throws a Failure unless the folder is a layout. */
  static read(folder: string): Layout {
    const [layout, file] = [new Layout(folder), join(folder, "index.json")];
    if (layout.#readIndex()) return layout;
    const isThere = existsSync(file);
    if (!isThere && !isLayout(folder))
      throw new Failure("load-failed", `${file} is missing; name the folder that copy --to has made`);
    throw new Failure(
      "load-failed",
      `${file} is ${isThere ? "no OCI index" : "missing"}; carry the folder across again, or ${REPAIR_FOLDER}`,
    );
  }

  /** The layout in a folder that is one already, or is empty or absent. */
  static toWrite(folder: string): Layout {
    const layout = new Layout(folder);
    const names = existsSync(folder) ? onFile(folder, () => readdirSync(folder)) : [];
    if (names.length > 0 && !isLayout(folder))
      throw new Failure(
        "load-failed",
        `${folder} holds other files; name an empty folder, or one that copy --to has made`,
      );
    return layout;
  }

  #readIndex(): boolean {
    const file = join(this.folder, "index.json");
    const bytes = existsSync(file) ? readOwn(file) : Buffer.alloc(0);
    const index = parseContent(Buffer.from(attempt([], () => decodeText(bytes, file)) ?? ""));
    this.entries = index?.manifests ?? [];
    this.#leftOut = new Set(index?.annotations?.[LEFT_OUT]?.split(" "));
    return Boolean(index?.manifests);
  }

  /**
   * Makes the folder, and runs `write` as its only writer. A lost or damaged index counts as empty. `leftOut` are sources
   * that the folder need not hold.
   */
  async writing<Value>(leftOut: readonly string[], write: () => Promise<Value>): Promise<Value> {
    onFile(this.folder, () => {
      mkdirSync(this.folder, { recursive: true });
      writeFileSync(join(this.folder, "oci-layout"), MARKER);
    });
    this.#openStage = new Stage(join(this.folder, "index.json"), this.folder);
    try {
      this.#readIndex();
      for (const source of leftOut) this.#leftOut.add(source);
      this.#writeIndex();
      return await write();
    } finally {
      this.#stage.remove();
    }
  }

  get #stage(): Stage {
    if (this.#openStage) return this.#openStage;
    throw new Error("a layout is written only inside writing()");
  }

  isLeftOut(source: string): boolean {
    return this.#leftOut.has(source);
  }

  /** The digest of an image: its own if an entry has that, or for a tag that of the entry with its name. */
  find(source: string): string | undefined {
    const [name, digest] = source.split("@");
    return this.entries.find((entry) => (digest ? entry.digest === digest : nameOfEntry(entry) === name))?.digest;
  }

  holds({ digest }: Descriptor): Promise<boolean> {
    return this.#turns.take(digest, () => this.#isIntact(digest));
  }

  async manifest(digest: string): Promise<ImageManifest | undefined> {
    return existsSync(this.#fileOf(digest)) ? checkedManifest(digest, readOwn(this.#fileOf(digest))) : undefined;
  }

  /** Has `write` fill a file with the blob, unless the folder has that already. Images that share it take turns. */
  keep({ digest }: Descriptor, write: (file: string) => Promise<void>): Promise<boolean> {
    return this.#turns.take(digest, async () => {
      if (await this.#isIntact(digest)) return false;
      const stage = this.#stage.run((path) => mkdtempSync(join(path, "blob-")));
      try {
        await write(join(stage, "blob"));
        onFile(this.folder, () => {
          mkdirSync(dirname(this.#fileOf(digest)), { recursive: true });
          renameSync(join(stage, "blob"), this.#fileOf(digest));
        });
        this.#intact.add(digest);
        return true;
      } catch (error) {
        throw this.#stage.explained(error);
      } finally {
        rmSync(stage, { recursive: true, force: true });
      }
    });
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
    this.entries = all.sort((a, b) => (nameOfEntry(a) < nameOfEntry(b) ? -1 : 1));
    this.#leftOut.delete(source);
    this.#writeIndex();
  }

  /** The folder as the source of one repository's images. */
  sourceFor(image: string): ImageSource {
    const isOwn = (entry: Descriptor) => repositoryOfText(nameOfEntry(entry)) === repositoryOfText(image);
    return {
      manifest: (digest) => this.manifest(digest),
      holds: (blob) => this.holds(blob),
      attachmentsOf: async (subject) =>
        this.entries
          .filter((entry) => entry.annotations?.[SUBJECT] === subject && isOwn(entry))
          .map((entry) => {
            const { [NAME]: name = "", [SUBJECT]: _, ...annotations } = entry.annotations ?? {};
            return { subject, tag: parseReference(name)?.tag, descriptor: { ...entry, annotations } };
          }),
      download: async (blob, file, meter) => {
        if (!(await this.holds(blob)))
          throw new Failure(
            "image-missing",
            `${image}: ${this.folder} lacks the layer ${blob.digest}, or it is damaged; ${REPAIR_FOLDER}`,
          );
        onFile(file, () => copyFileSync(this.#fileOf(blob.digest), file));
        meter(blob.size ?? 0);
      },
    };
  }

  /** crane pushes only a layout of one entry, so `use` gets one that links to these blobs. */
  withView(descriptor: Descriptor, use: (view: string) => Promise<void>): Promise<void> {
    return withScratch((view) => {
      writeFileSync(join(view, "oci-layout"), MARKER);
      writeFileSync(join(view, "index.json"), indexText([descriptor]));
      symlinkSync(resolve(this.folder, "blobs"), join(view, "blobs"));
      return use(view);
    });
  }

  async #isIntact(digest: string): Promise<boolean> {
    if (!this.#intact.has(digest) && (await fileHolds(this.#fileOf(digest), digest))) this.#intact.add(digest);
    return this.#intact.has(digest);
  }

  #fileOf(digest: string): string {
    return join(this.folder, "blobs", ...digest.split(":"));
  }

  #writeIndex(): void {
    const text = indexText(this.entries, this.#leftOut);
    this.#stage.run((stage) => replaceFile(stage, join(this.folder, "index.json"), text));
  }
}

/** Gives `use` a temporary folder. */
export async function withScratch(use: (folder: string) => Promise<void>): Promise<void> {
  const folder = onFile(tmpdir(), () => mkdtempSync(join(tmpdir(), "apply-overrides-")));
  try {
    await use(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
