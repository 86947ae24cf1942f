// A folder of images in the OCI layout, for carrying them into an air gap.

import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Json, JsonMap } from "../core/json.ts";
import { asMap, child, getIn, isList } from "../core/json.ts";
import { printableJson } from "../core/printable.ts";
import { Failure } from "../core/result.ts";
import { repositoryOfText } from "../k8s/image-reference.ts";
import { parseValue } from "../yaml/embedded.ts";
import type { Crane } from "./crane.ts";
import { onFile, readBytes, replaceFile } from "./files.ts";
import { claimOutput } from "./outputs.ts";
import { decodeText } from "./text.ts";

const NAME = "org.opencontainers.image.ref.name";
const MARKER = JSON.stringify({ imageLayoutVersion: "1.0.0" });
const STAGE = ".partial-";

function indexText(manifests: readonly Json[]): string {
  return printableJson({ schemaVersion: 2, mediaType: "application/vnd.oci.image.index.v1+json", manifests });
}

function descriptorsIn(folder: string): JsonMap[] {
  const file = join(folder, "index.json");
  const manifests = child(parseValue(decodeText(readBytes(file), file)), "manifests");
  if (isList(manifests)) return manifests.map(asMap);
  throw new Failure("load-failed", `${file} is no OCI index; copy the folder again, or make it anew with copy --to`);
}

/** Claims the parts of the layout that a flag names. Other files may lie beside them. */
export function claimLayout(folder: string, flag: string): void {
  const isLayout = existsSync(join(folder, "oci-layout"));
  for (const name of ["oci-layout", "index.json", "blobs"]) claimOutput(join(folder, name), flag, isLayout);
}

export class Layout {
  readonly #root: string;
  #descriptors: readonly JsonMap[];

  /** Throws a Failure unless the folder is a layout. */
  constructor(folder: string) {
    this.#root = resolve(folder);
    this.#descriptors = descriptorsIn(folder);
  }

  /** The layout in a folder that is one already, or is empty or absent. What an interrupted run has left there goes. */
  static create(folder: string): Layout {
    onFile(folder, () => {
      mkdirSync(folder, { recursive: true });
      const names = readdirSync(folder);
      if (names.length > 0 && !names.includes("oci-layout"))
        throw new Failure(
          "load-failed",
          `${folder} holds other files; name an empty folder, or one that copy --to has made`,
        );
      for (const name of names.filter((one) => one.startsWith(STAGE))) rmSync(join(folder, name), { recursive: true });
      writeFileSync(join(folder, "oci-layout"), MARKER);
      if (!names.includes("index.json")) replaceFile(join(folder, "index.json"), indexText([]));
    });
    return new Layout(folder);
  }

  /** The descriptor of an image, by its digest if the reference has one, else by its name. */
  find(source: string): JsonMap | undefined {
    const [name, digest] = source.split("@");
    return this.#descriptors.find((one) =>
      digest ? one.digest === digest : getIn(one, ["annotations", NAME]) === name,
    );
  }

  /**
   * Adds an image under its name. crane writes no layout safely from several calls at once, so each has one of its own.
   * The index names the image only once all its blobs are in place.
   */
  async add(source: string, digest: string, crane: Crane): Promise<boolean> {
    if (this.find(source)?.digest === digest) return false;
    const stage = onFile(this.#root, () => mkdtempSync(join(this.#root, STAGE)));
    try {
      await crane.pull(`${repositoryOfText(source)}@${digest}`, join(stage, "image"));
      onFile(this.#root, () => this.#takeIn(join(stage, "image"), source));
      return true;
    } finally {
      rmSync(stage, { recursive: true, force: true });
    }
  }

  #takeIn(layout: string, source: string): void {
    for (const algorithm of readdirSync(join(layout, "blobs"))) {
      const [from, to] = [join(layout, "blobs", algorithm), join(this.#root, "blobs", algorithm)];
      mkdirSync(to, { recursive: true });
      for (const blob of readdirSync(from)) renameSync(join(from, blob), join(to, blob));
    }
    const others = this.#descriptors.filter((one) => getIn(one, ["annotations", NAME]) !== source);
    this.#descriptors = [...others, { ...descriptorsIn(layout)[0], annotations: { [NAME]: source } }];
    replaceFile(join(this.#root, "index.json"), indexText(this.#descriptors));
  }

  /** crane pushes only a layout of one entry, so it gets one that links to these blobs. */
  async push({ mediaType = null, digest = null, size = null }: JsonMap, target: string, crane: Crane): Promise<void> {
    const view = onFile(tmpdir(), () => mkdtempSync(join(tmpdir(), "apply-overrides-")));
    try {
      if (!existsSync(join(this.#root, "blobs", String(digest).replace(":", "/"))))
        throw new Failure("image-missing", `${this.#root} lacks the blob ${digest}; copy the folder again`);
      writeFileSync(join(view, "oci-layout"), MARKER);
      writeFileSync(join(view, "index.json"), indexText([{ mediaType, digest, size }]));
      symlinkSync(join(this.#root, "blobs"), join(view, "blobs"));
      await crane.push(view, target);
    } finally {
      rmSync(view, { recursive: true });
    }
  }
}
