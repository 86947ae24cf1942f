// kustomize and Helm quote their input when they fail, and Argo CD shows the message to all who can see the application.
// No run has taken place then, so the values that may end in a Secret are read from the input files.

import { Dictionary, MIN_ENTRY_LENGTH } from "../core/dictionary.ts";
import { asMap, getIn, type Json, stringsIn } from "../core/json.ts";
import { openDocuments } from "../yaml/embedded.ts";
import { findCredentials, MASK } from "./credentials.ts";
import { isCredential, type SecretValue, spellingsOf, valuesIn, valuesOfSecretsIn } from "./secret-values.ts";

/** What Go prints of a whole map or object. It may span lines. */
const DUMP = /(?:map\[|\{\\*").*[\]}]/s;
/** What no search for a value need find: its bytes as numbers, and a part of it where Go quotes one. */
const PARTIAL_DUMP =
  /\[\d+(?: \d+){3,}\]|\{0x[\dxa-f, ]+\}|`[^`]{1,10}\.\.\.`|(?<=unknown anchor ')[^']+|(?<=range can't iterate over ).+/g;
/** Fields that say what a thing is or where it goes, and hold none of its data. */
const DESCRIBING_KEY = /^(?:apiVersion|kind|name|namespace|type|op|path)$/;
/** Fields that sound like a credential, and name a Secret or one of its keys. */
const POINTING_KEY = /^key$|^existing\w*Secret|(?:password|token|user(?:name)?)Key$/i;
/** What a describing field holds: a resource's name, a path, a variable or a kind. */
const IDENTIFIER = /^(?:[a-z\d.-]+|[\w.-]*\/[\w./~-]*|[A-Z][A-Z\d_]*|[A-Za-z]+)$/;
/** A word, a number, a path or a field. A line number stays with its file. */
const TOKEN = /\\[nrt]|[\p{L}\d_]+(?:(?:[-./]|:(?=\d))[\p{L}\d_]+)*/gu;
/** Words of Helm's and kustomize's own messages that are also everyday values. */
const TOOL_WORDS = `true false null nil not and for the map key int bool string list error debug default required template
  include value values file files directory path name type kind object resource resources patch target external plugins
  enabled disabled load local found failed invalid missing line yaml json chart version install release secret data
  add remove replace test over such`;
/** A shorter value stands in any message by chance. */
const MIN_LENGTH = 3;

/** Every value in a file, of which any may end in a Secret: a chart's values, a JSON Patch or a generator's input. */
export function valuesInFile(text: string): SecretValue[] {
  const isData = ({ key, text }: SecretValue) => !(DESCRIBING_KEY.test(key) && IDENTIFIER.test(text));
  return [...valuesIn(text, "")].filter(isData).concat(credentialsIn(text));
}

function credentialsIn(root: Json): SecretValue[] {
  return findCredentials(root).map(({ value }) => ({ text: value, key: "password", isPart: true }));
}

/** What may be secret in a file that kustomize reads. */
export function secretsInKustomizeFile(text: string, isKustomization = false): SecretValue[] {
  const documents = openDocuments(text)?.values;
  if (!documents?.every((document) => isKustomization || asMap(document).kind)) return valuesInFile(text);
  return documents.flatMap((document) => [
    ...valuesOfSecretsIn(document),
    ...credentialsIn(document),
    ...stringsIn(document).flatMap(([path, item]) => {
      if (path.includes("literals") && (path[0] === "secretGenerator" || asMap(document).kind === "SecretGenerator")) {
        const [, key = "", value = item] = /^([^=]*)=["']?(.*?)["']?$/s.exec(item) ?? [];
        return [...valuesIn(value, key)];
      }
      if (path.includes("valuesInline")) return [...valuesIn(item, String(path.at(-1)))];
      if (getIn(document, [...path.slice(0, -1), "target", "kind"]) === "Secret") return valuesInFile(item);
      const isInline = path.at(-1) === "patch" || (isKustomization && path.length === 2 && /:\s/.test(item));
      return isInline ? secretsInKustomizeFile(item) : [];
    }),
  ]);
}

/**
 * Hides each copy of the values in a text. One that looks like a word or a number is hidden only where it stands alone,
 * and not if it is a word of `publicText` or of the tools themselves, unless its key calls it a credential.
 */
export function hiderOf(values: readonly SecretValue[], publicText = ""): (text: string) => string {
  const publicWords = new Set(`${TOOL_WORDS} ${publicText}`.toLowerCase().match(/[a-z]+/g));
  const isNamedSecret = (value: SecretValue) =>
    isCredential(value) && !POINTING_KEY.test(value.key) && !/^(?:true|false|[01]?)$/.test(value.text);
  const secrets = values.filter(
    (value) => isNamedSecret(value) || (value.text.length >= MIN_LENGTH && !publicWords.has(value.text.toLowerCase())),
  );
  const credentials = secrets
    .filter(isNamedSecret)
    .flatMap(({ text }) => [text, text.toUpperCase(), text.toLowerCase()]);
  // A key such as `imagePullSecrets` and a template's `.Values.x` are what a message must name.
  const isName = (word: string) =>
    word.split("_").every((part) => publicWords.has(part.toLowerCase())) || /^[($]*\.(?:Values|Release)\./.test(word);
  const isUnusual = (word: string) => word.length >= 8 && /\d|.[A-Z]/.test(word) && !isName(word);
  const spellings = new Set([
    ...credentials,
    ...secrets.flatMap(({ text }) => [...spellingsOf(text), ...text.split(/[\s=:,;'"]+/).filter(isUnusual)]),
  ]);
  const anywhere = new Dictionary([...credentials, ...[...spellings].filter((text) => !/^[a-z]+$/.test(text))]);
  const shortOnes = [...spellings].filter(
    (text) => text.length >= MIN_LENGTH && text.length < MIN_ENTRY_LENGTH && /[^\w./-]/.test(text),
  );
  function hideToken(token: string): string {
    // As in USER:PIN, which is no file and line.
    const parts = spellings.has(token) ? [token] : (/^([\w-]+):(.*)/.exec(token)?.slice(1) ?? [token]);
    return parts.map((part) => (spellings.has(part) ? MASK : part)).join(":");
  }
  const hideShortOnes = (text: string) => shortOnes.reduce((shown, short) => shown.replaceAll(short, MASK), text);
  return (text) => hideShortOnes(anywhere.replaceIn(text, MASK)).replace(TOKEN, hideToken);
}

/** A tool's message less the values, and less any dump of a Secret or of a map that holds one of them. */
export function redact(message: string, values: readonly SecretValue[], publicText = ""): string {
  const hide = hiderOf(values, publicText);
  const withoutDumps = message.replace(DUMP, (dump) => (/\bSecret\b/.test(dump) || hide(dump) !== dump ? MASK : dump));
  return hide(withoutDumps.replace(PARTIAL_DUMP, MASK));
}

/** The keys in a chart's values, as text. A message names them, so a value that repeats one is no secret. */
export function keysIn(text: string): string {
  return String(text.match(/\b\w+(?="?:\s)/g) ?? "");
}
