// kustomize and Helm quote their input when they fail, and Argo CD shows the message to all who can see the application.
// No run has taken place then, so redaction/mask.ts knows no Secrets, and whatever may end in one is hidden instead.

import { Dictionary } from "../core/dictionary.ts";
import type { Json } from "../core/json.ts";
import { asMap, isList, isMap } from "../core/json.ts";
import { readEmbedded } from "../yaml/embedded.ts";
import { MASK } from "./credentials.ts";
import { spellingsOf } from "./secret-values.ts";

/** What Go prints of a whole value: a list, a map, or the start of a scalar in backticks. It may span lines. */
const DUMP = /(?:map)?[[{].*[\]}]|`.*`/gs;
/** Fields that say what a thing is or where it goes, and hold none of its data. */
const DESCRIBING_KEY = /^(?:apiVersion|kind|name|namespace|type|op|path|files|envs?|behavior)$/;
/** A shorter word would hide parts of the message's own words. */
const MIN_LENGTH = 3;

/** Every scalar of a value, and of the YAML or JSON inside its strings. */
function scalarsIn(value: Json): string[] {
  if (isList(value)) return value.flatMap(scalarsIn);
  if (!isMap(value)) return [String(value)];
  return Object.entries(value).flatMap(([key, item]) => {
    if (key === "patch" && typeof item === "string") return scalarsOfText(item);
    return DESCRIBING_KEY.test(key) && !isMap(item) ? [] : scalarsIn(item);
  });
}

/** The values in YAML text. Other text, such as an environment file or a key, is all value. */
export function scalarsOfText(text: string): string[] {
  const documents = readEmbedded(text).map(({ value }) => value);
  return documents.length > 0 ? documents.flatMap(scalarsIn) : [text];
}

/** What may be Secret data in a file that kustomize reads. */
export function secretsInKustomizeFile(text: string): string[] {
  const documents = readEmbedded(text).map(({ value }) => asMap(value));
  // A patch or a generator's file does not say whether it ends in a Secret.
  if (!documents.some(({ kind, resources, secretGenerator }) => kind ?? resources ?? secretGenerator)) return [text];
  return documents.flatMap((document) => {
    if (/^Secret|List$/.test(String(document.kind))) return scalarsIn(document);
    return Object.values(document).flatMap((field) =>
      field === document.secretGenerator || /Secret/.test(JSON.stringify(field)) ? scalarsIn(field) : [],
    );
  });
}

/** The message less what it dumps, and less each word of the secrets, in any of its spellings. */
export function redact(message: string, secrets: readonly string[]): string {
  const wordsOf = (text: string) => text.split(/[\s=:,;'"\\<>()]+/);
  const hidden = new Set(secrets.flatMap(spellingsOf).flatMap(wordsOf));
  const isSecret = (word: string) =>
    word.length >= MIN_LENGTH && (hidden.has(word) || hidden.has(word.replace(/[.!?]+$/, "")));
  const long = [...hidden].filter((word) => word.length >= 8 && /[^a-z/.]/i.test(word));
  const text = message.replace(DUMP, MASK).replace(/[^\s=:,;'"\\<>()]+/g, (word) => (isSecret(word) ? MASK : word));
  return new Dictionary(long).replaceIn(text, MASK);
}
