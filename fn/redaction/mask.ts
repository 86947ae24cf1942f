// Keeps Secret data out of results and reports, wherever a copy of it stands: in a Secret, in a Secret inside another
// resource or inside its text, in a path into one, and in any other text that repeats one of the values.
// Passwords and tokens outside Secrets are hidden where they stand.

import { Dictionary } from "../core/dictionary.ts";
import { type Field, fieldAt, formatPath } from "../core/field.ts";
import type { Json, JsonMap } from "../core/json.ts";
import { asList, asMap, asText, child, equal, getIn, groupBy, isList, isMap, mapValues } from "../core/json.ts";
import { nameOf } from "../core/list-entries.ts";
import { memoize } from "../core/memoize.ts";
import { wordOf } from "../core/path.ts";
import { attempt, type Cause, type Result } from "../core/result.ts";
import { qualify } from "../k8s/image-reference.ts";
import { isCrd, isSecret } from "../k8s/kinds.ts";
import { containersIn } from "../k8s/workloads.ts";
import { Manifest } from "../kio/resource.ts";
import {
  type Credential,
  findCredentials,
  hideCredentials,
  hideInMessage,
  hideInText,
  MASK,
  MAY_HOLD_CREDENTIAL,
} from "./credentials.ts";
import {
  embedsSecret,
  isCredential,
  isSecretWithData,
  SECRET_DATA_KEYS,
  type SecretValue,
  spellingsOf,
  valuesOfSecret,
} from "./secret-values.ts";

const CHANGED = "(hidden, changed)";

/** A shorter value stands in manifests for other reasons too. */
const MIN_LENGTH = 8;
/** Below this length, a value of lower-case letters is taken for a word of the language, such as `configuration`. */
const MIN_WORD_LENGTH = 16;
/** The same limits for a value whose key calls it a credential. `postgres` and `password` stay below the second. */
const MIN_CREDENTIAL_LENGTH = 6;
const MIN_CREDENTIAL_WORD_LENGTH = 9;
/** What embedded settings share with any manifest: `IfNotPresent`, `apps/v1`, or one of Kubernetes' own labels. */
const KUBERNETES_TERM = /^(?:[A-Z][a-z]+)+$|^[a-z.]+\/v\d\w*$|\b(?:kubernetes|k8s)\.io\//;
/** The longest name of a resource. */
const MAX_NAME_LENGTH = 253;

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
/** A printed path into the data of a Secret: the top-level key, the key below it, and the steps into that value. */
const DATA_PATH = new RegExp(
  String.raw`\b(stringData|data)(\.[\w-]+|\[${QUOTED}\])((?:\.[\w-]+|\[(?:${QUOTED}|[^[\]"])*\])+)`,
  "g",
);
const BRACKETED_STEP = new RegExp(String.raw`\[(?:${QUOTED}|[^[\]"])*\]`, "g");
/** A step in brackets that holds no value: an index, `*`, or a key. */
const NAMELESS_STEP = new RegExp(String.raw`^\[(?:\d+|\*|${QUOTED})\]$`);

/** Whether a copy of the value elsewhere is likely to be that value, and no coincidence. */
function isDistinctive(value: SecretValue): boolean {
  const { text, isPart } = value;
  const isWord = /^[a-z]+$/.test(text);
  if (isCredential(value) && value.key !== "key")
    return text.length >= (isWord ? MIN_CREDENTIAL_WORD_LENGTH : MIN_CREDENTIAL_LENGTH);
  return text.length >= (isWord ? MIN_WORD_LENGTH : MIN_LENGTH) && !(isPart && KUBERNETES_TERM.test(text));
}

function distinctiveSpellings(values: readonly SecretValue[]): string[] {
  return [...new Set(values.filter(isDistinctive).map(({ text }) => text))].flatMap(spellingsOf);
}

/** What a run's output says openly: the names of its resources and containers, and its images and their parts. */
function publicWords(resources: readonly Manifest[], listedImages: readonly string[]) {
  const containers = resources.flatMap((resource) => attempt([], () => containersIn(resource)) ?? []);
  const images = containers.flatMap(({ workload, path }) => asText(workload.resource.get([...path, "image"])) ?? []);
  const imageParts = [...new Set([...images, ...listedImages])].flatMap((image) => {
    // The segments, the tag and the digest stand at the even indexes, and what separates them at the odd ones.
    const pieces = qualify(image).split(/([/:@])/, 32);
    const starts = [...pieces.keys()].filter((index) => index % 2 === 0);
    return starts.flatMap((start) => starts.map((end) => pieces.slice(start, end + 1).join("")));
  });
  const names = [...resources.flatMap(({ ref }) => Object.values(ref)), ...containers.map(({ name }) => name)];
  return { names: new Set(names), imageParts: new Set(imageParts) };
}

/** Hides the Secret data of a run in whatever is then shown. It reads nothing until it is first asked. */
export class Masker {
  readonly #values: () => readonly SecretValue[];
  readonly #dictionary = memoize(() => new Dictionary(distinctiveSpellings(this.#values())));
  readonly #credentials = memoize(() => new Set(distinctiveSpellings(this.#values().filter(isCredential))));
  readonly #texts = memoize(() => new Set(this.#values().map(({ text }) => text)));
  readonly #public: () => ReturnType<typeof publicWords>;

  /** `images` are those that the report lists. A Secret that only repeats a part of one does not make that secret. */
  constructor(resources: () => Manifest[], values: () => SecretValue[], images: readonly string[] = []) {
    this.#values = memoize(values);
    this.#public = memoize(() => publicWords(resources(), images));
  }

  result(result: Result): Result {
    const { message, field, cause, resourceRef } = result;
    const inSecret = resourceRef?.kind === "Secret";
    // A message about a Secret that quotes one of its values means that value, however short it is.
    const unquoted = inSecret
      ? message.replace(/(?<!\[)"([^"[\]]*)"/g, (quoted, text) =>
          this.#texts().has(text) && !this.#public().names.has(text) ? `"${MASK}"` : quoted,
        )
      : message;
    return {
      ...result,
      message: hideInMessage(this.field(unquoted, inSecret)),
      ...(field && { field: this.field(field, inSecret) }),
      ...(cause && { cause: this.cause(cause) }),
    };
  }

  /** The same object, unless a key of the config is Secret data. */
  cause(cause: Cause): Cause {
    const path = cause.path.map((step) => (typeof step === "string" ? this.text(step) : step));
    return equal(path, cause.path) ? cause : { ...cause, path };
  }

  /** The field with each key or name hidden that is Secret data. */
  steps(field: Field): Field {
    return field.map((step) => {
      if (typeof step === "number") return step;
      return typeof step === "string" ? this.text(step) : { name: this.text(step.name) };
    });
  }

  /** A printed path, or text that holds some. Inside a Secret's data, the name of a list entry is data too. */
  field(text: string, inSecret: boolean): string {
    const nameless = text.replace(DATA_PATH, (path, top: string, key: string, steps: string) =>
      inSecret || top === "stringData"
        ? top + key + steps.replace(BRACKETED_STEP, (step) => (NAMELESS_STEP.test(step) ? step : `[${MASK}]`))
        : path,
    );
    return this.text(nameless);
  }

  text(text: string): string {
    const shown = this.#dictionary().replaceIn(text, MASK, (copy, at) => {
      const { names, imageParts } = this.#public();
      const isWord = /^[a-z]+$/.test(copy);
      if (names.has(copy) || (imageParts.has(copy) && (isWord || !this.#credentials().has(copy)))) return false;
      const word = wordAround(text, at, at + copy.length);
      return !names.has(word) && !(isWord && /[a-z]/.test(text.charAt(at - 1) + text.charAt(at + copy.length)));
    });
    return hideInText(shown);
  }

  /** The value of a field. Its last name, be it a key or a variable's, may say that it is a credential. */
  valueAt(field: Field, value: Json): Json {
    const name = wordOf(field.findLast((step) => step !== "value"));
    return this.value(hideCredentials(value, findCredentials(value, name)));
  }

  /** The value with Secret data hidden. What differs from the same place in `earlier` says that it has changed. */
  value(value: Json, earlier?: Json): Json {
    if (isList(value)) return value.map((item, index) => this.value(item, earlierEntry(item, index, earlier)));
    if (isSecretWithData(value)) return this.#secret(value, earlier);
    if (isMap(value))
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [this.text(key), this.value(item, child(earlier, key))]),
      );
    if (typeof value === "number") return this.text(String(value)) === MASK ? hidden(value, earlier) : value;
    if (typeof value !== "string") return value;
    if (embedsSecret(value)) return hidden(value, earlier);
    const shown = this.text(value);
    // If only the data that a text repeats has changed, the mask says so.
    const hidesChange = shown !== value && typeof earlier === "string" && earlier !== value;
    return hidesChange && this.text(earlier) === shown ? shown.replaceAll(MASK, CHANGED) : shown;
  }

  /** The resource with Secret data hidden. One that held any loses its comments too, which may hold more. */
  manifest(manifest: Manifest, earlier?: Manifest): Manifest {
    const text = String(manifest);
    const mayHoldCopy = () => this.#dictionary().mayOccurIn(text) || (this.#values().length > 0 && text.includes("\\"));
    const mayHoldCredential = !isCrd(manifest) && !isSecret(manifest) && MAY_HOLD_CREDENTIAL.test(text);
    if (!mayHoldCredential && !text.includes("Secret") && !mayHoldCopy()) return manifest;
    const [value, before] = [manifest.get([]) ?? null, earlier?.get([])];
    const masked = mayHoldCredential
      ? this.value(withoutCredentials(value, before), before && hideCredentials(before))
      : this.value(value, before);
    return equal(masked, value) && !isSecret(manifest)
      ? manifest
      : Manifest.of(asMap(masked), manifest.document.origin);
  }

  #secret(secret: JsonMap, earlier: Json | undefined): Json {
    // In a Secret's own annotations, even a short value is taken for a copy.
    const own = memoize(() =>
      [...valuesOfSecret(secret), ...valuesOfSecret(asMap(earlier))].filter(
        ({ text, isPart }) => !isPart && text.length > 3,
      ),
    );
    const isCopy = (annotation: Json) =>
      /\b(?:stringD|d)ata\\*"?:/.test(String(annotation)) ||
      own().some(({ text }) => String(annotation).includes(text));
    return mapValues(secret, (item, key) => {
      const before = child(earlier, key);
      if (SECRET_DATA_KEYS.includes(key) && item !== null)
        return isMap(item) ? mapValues(item, (data, name) => hidden(data, child(before, name))) : hidden(item, before);
      const annotations = key === "metadata" ? child(item, "annotations") : undefined;
      if (!isMap(annotations)) return this.value(item, before);
      const masked = mapValues(annotations, (annotation, name) =>
        isCopy(annotation) ? hidden(annotation, getIn(before, ["annotations", name])) : annotation,
      );
      return this.value({ ...asMap(item), annotations: masked }, before);
    });
  }
}

/** A credential that `earlier` has with another value says that it has changed, wherever its list entry has moved. */
function withoutCredentials(value: Json, earlier: Json | undefined): Json {
  const placeIn = (root: Json | undefined, { path, label }: Credential) =>
    label + formatPath(fieldAt(path, (part) => getIn(root, part)).filter((step) => typeof step !== "number"));
  const known = groupBy(findCredentials(earlier), (credential) => placeIn(earlier, credential));
  return hideCredentials(value, undefined, (credential) =>
    known.get(placeIn(value, credential))?.every((old) => old.value !== credential.value) ? CHANGED : MASK,
  );
}

/** The part of the text from `start` to `end`, widened to the whole name that it may be a part of. */
function wordAround(text: string, start: number, end: number): string {
  let [from, to] = [start, end];
  while (start - from < MAX_NAME_LENGTH && /[\w-]/.test(text.charAt(from - 1))) from--;
  while (to - end < MAX_NAME_LENGTH && /[\w-]/.test(text.charAt(to))) to++;
  return text.slice(from, to);
}

/** What a list entry was: the earlier one of its name, or with no name the one in its place. */
function earlierEntry(entry: Json, index: number, earlier: Json | undefined): Json | undefined {
  const [name, inPlace] = [nameOf(entry), child(earlier, index)];
  return nameOf(inPlace) === name ? inPlace : asList(earlier).find((old) => nameOf(old) === name);
}

function hidden(value: Json, earlier: Json | undefined): string {
  return earlier === undefined || equal(earlier, value) ? MASK : CHANGED;
}
