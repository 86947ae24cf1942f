// One Kubernetes object goes by three names, by what its holder may do with it.
//
// - A Resource is the read-only view, and the only one that a transform sees.
// - A Manifest is a Resource that never changes: the text that it was read from, plus edits. Editing one returns
//   another, so a failed run can hand back its input. It is what the library takes and returns.
// - A Draft (engine/draft.ts) is a Resource that follows one object through a run. It always shows the newest
//   Manifest, and records each change with its cause.

import { type Field, fieldAt, formatPath } from "../core/field.ts";
import {
  asMap,
  asText,
  equal,
  getIn,
  isMap,
  type Json,
  type JsonMap,
  mergeKeys,
  type Path,
  plain,
  setIn,
} from "../core/json.ts";
import type { Origin, ResourceRef } from "../core/result.ts";
import { Document, type Edits } from "../yaml/document.ts";
import { textMayMention, valueMayMention } from "../yaml/read/folded-node.ts";
import { toYaml } from "../yaml/write/emit.ts";

/** A read-only view of one manifest. Reading `ref` parses nothing; reading a path parses its top-level key. */
export interface Resource {
  /** A resource with only `generateName` has that as its name here. */
  readonly ref: ResourceRef;
  /** The names that it had before the present config renamed it. */
  readonly formerNames?: readonly string[];
  /** The top-level keys. */
  keys(): string[];
  get(path: Path): Json | undefined;
  /** False only if nothing under the top-level key can match: a text test, to skip a parse. */
  mayMention(key: string, pattern: RegExp | string): boolean;
  /** The scalar at `path` as it was typed: `1.10`, where its value is 1.1. */
  spelling(path: Path): string | undefined;
  /** The file and line that `path` was read from; with `offset`, the line of that character of the string there. */
  locate(path: Path, offset?: number): Origin;
}

const WHOLE: Path = [];
const NO_EDITS: Edits = new Map();

/** A resource as it was read, plus edits. It never changes: `with` returns another. */
export class Manifest implements Resource {
  readonly document: Document;
  /** Where it stands in its document: empty, unless it is an item of a list. */
  readonly base: Path;
  readonly edits: Edits;
  #ref: ResourceRef | undefined;

  constructor(document: Document, base = WHOLE, edits = NO_EDITS) {
    this.document = document;
    this.base = base;
    this.edits = edits;
  }

  static of(value: JsonMap, origin: Origin): Manifest {
    return new Manifest(new Document(toYaml(value), origin));
  }

  get ref(): ResourceRef {
    if (!this.#ref) {
      const namespace = this.#identity("metadata", "namespace");
      const implied = this.#impliedType();
      this.#ref = {
        apiVersion: implied?.apiVersion ?? this.#identity("apiVersion"),
        kind: implied?.kind ?? this.#identity("kind"),
        name: this.#identity("metadata", "name") || this.#identity("metadata", "generateName"),
        ...(namespace ? { namespace } : {}),
      };
    }
    return this.#ref;
  }

  keys(): string[] {
    const read =
      this.base.length === 0 ? [...(this.document.keys ?? [])] : Object.keys(asMap(this.document.get(this.base)));
    if (this.edits.size === 0) return read;
    return [...new Set([...read, ...this.edits.keys()])].filter(
      (key) => !this.edits.has(key) || this.edits.get(key) !== undefined,
    );
  }

  /** The value at `path`, as plain data that the caller may print, clone or keep. */
  get(path: Path): Json | undefined {
    return plain(this.peek(path));
  }

  /** As `get`, but a nested block may be a stand-in that is parsed when first read. Only the engine needs this. */
  peek(path: Path): Json | undefined {
    const [key] = path;
    if (key === undefined) {
      const read = this.document.get(this.base);
      return this.edits.size === 0 ? read : mergeKeys(asMap(read), this.edits);
    }
    if (this.edits.has(String(key))) return getIn(this.edits.get(String(key)), path.slice(1));
    return this.document.get(this.base.length === 0 ? path : [...this.base, ...path]);
  }

  mayMention(key: string, pattern: RegExp | string): boolean {
    if (this.edits.has(key)) return true;
    if (this.base.length === 0) return this.document.mayMention(key, pattern);
    return textMayMention(key, pattern) || valueMayMention(this.peek([key]) ?? null, pattern);
  }

  spelling(path: Path): string | undefined {
    const value = this.peek(path);
    if (typeof value !== "number" && typeof value !== "boolean") return asText(value);
    const whole = [...this.base, ...path];
    return this.document.get(whole) === value ? this.document.spelling(whole) : String(value);
  }

  locate(path: Path, offset?: number): Origin {
    const whole = [...this.base, ...(path.length === 0 ? ["kind"] : path)];
    if (offset === undefined) return this.document.locate(whole);
    const [now, read] = [asText(this.peek(path)), asText(this.document.get(whole))];
    return this.document.locate(whole, now && read ? offsetBeforeEdit(offset, now, read) : undefined);
  }

  /** A copy with `value` at `path`, which is not empty. `undefined` removes. */
  with(path: Path, value: Json | undefined): Manifest {
    const key = String(path[0]);
    const edited = setIn(this.peek([key]), path.slice(1), value);
    return new Manifest(this.document, this.base, new Map(this.edits).set(key, edited));
  }

  /** Whether both hold the same data. */
  equals(other: Manifest): boolean {
    return this === other || [...this.keys(), ...other.keys()].every((key) => this.agreesOn(key, other));
  }

  /** The top-level keys under which the two hold different data. */
  keysChangedIn(other: Manifest): string[] {
    return [...new Set([...this.keys(), ...other.keys()])].filter((key) => !this.agreesOn(key, other));
  }

  /** Whether both hold the same data under a top-level key. Blocks that are written alike are not parsed. */
  agreesOn(key: string, other: Manifest): boolean {
    return equal(this.peek([key]), other.peek([key]));
  }

  /** Its text as a document of its own. */
  toString(): string {
    if (this.base.length === 0) return this.document.print(this.edits);
    const implied = this.#impliedType();
    const excerpt = new Document(this.document.excerpt(this.base), this.document.origin);
    return excerpt.print(new Map([...this.edits, ...Object.entries(implied ?? {})]));
  }

  /** An item of a typed list, such as a ConfigMapList, that has neither apiVersion nor kind takes both from the list. */
  #impliedType(): { apiVersion: string; kind: string } | undefined {
    if (this.base.at(-2) !== "items" || this.#identity("kind") || this.#identity("apiVersion")) return undefined;
    const list = new Manifest(this.document, this.base.slice(0, -2)).ref;
    if (list.kind === "ResourceList" || !isMap(this.peek([]))) return undefined;
    return { apiVersion: list.apiVersion, kind: list.kind.replace(/List$/, "") };
  }

  #identity(key: string, field?: string): string {
    const outlined = this.base.length === 0 && !this.edits.has(key) ? this.document.outlined(field ?? key) : undefined;
    if (outlined !== undefined) return outlined ?? "";
    return this.spelling(field ? [key, field] : [key]) ?? "";
  }
}

/** The start of the same word in a string as it was read. Edits swap words, such as images, and seldom add any. */
function offsetBeforeEdit(offset: number, now: string, read: string): number {
  if (now === read) return offset;
  const words = now.slice(0, offset + 1).match(/\S+/g)?.length ?? 1;
  return [...read.matchAll(/\S+/g)][words - 1]?.index ?? read.length;
}

export function groupOf({ ref }: Resource): string {
  return ref.apiVersion.slice(0, Math.max(0, ref.apiVersion.indexOf("/")));
}

export function isKind(resource: Resource, group: string, kind: string): boolean {
  return resource.ref.kind === kind && groupOf(resource) === group;
}

/** Equal for two resources exactly if a cluster would hold them as one. */
export function identityOf(resource: Resource): string {
  const { kind, namespace = "", name } = resource.ref;
  return `${groupOf(resource)}/${kind}/${namespace}/${name}`;
}

/** The value under a key that few resources have. One whose text lacks the key's name is not parsed for it. */
export function getRare(resource: Resource, path: Path): Json | undefined {
  const name = path.findLast((step) => typeof step === "string") ?? "";
  return path.length === 1 || resource.mayMention(String(path[0]), name) ? resource.get(path) : undefined;
}

/** A label or annotation as it was typed. */
export function metadataText(resource: Resource, map: "labels" | "annotations", key: string): string | undefined {
  return resource.mayMention("metadata", key) ? resource.spelling(["metadata", map, key]) : undefined;
}

/** The place at `path`, with its list entries named. */
export function fieldIn(resource: Resource, path: Path): Field {
  return fieldAt(path, (part) => resource.get(part));
}

/** The same as `diff` and the messages print it. */
export function printedField(resource: Resource, path: Path): string {
  return formatPath(fieldIn(resource, path));
}
