// Where `copy` takes an image from: its own repository, or a folder.

import type { Attachment } from "./oci/attachments.ts";
import type { ImageStore } from "./oci/contents.ts";
import type { Descriptor } from "./oci/manifest.ts";

/** Is told of bytes as they move. */
export type Meter = (bytes: number) => void;

export interface ImageSource extends ImageStore {
  /** Those that are directly about this manifest. */
  attachmentsOf(subject: string): Promise<Attachment[]>;
  /** Writes a blob into a file. Throws a Failure unless that then has the blob's digest. */
  download(blob: Descriptor, file: string, meter: Meter): Promise<void>;
}
