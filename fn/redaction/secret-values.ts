// What counts as the data of a Secret, and the spellings under which a copy of it may turn up.

import { asMap, asText, isList, isMap, type Json, type JsonMap } from "../core/json.ts";
import { unicodeEscape } from "../core/printable.ts";
import { decodeSecretValue, isCrd } from "../k8s/kinds.ts";
import type { Manifest } from "../kio/resource.ts";
import { openEmbedded } from "../yaml/embedded.ts";

export const SECRET_DATA_KEYS = ["data", "stringData"];

/** A value of a Secret, or a part of one. */
export interface SecretValue {
  readonly text: string;
  /** The key that it stands under, in the Secret or in its embedded text. */
  readonly key: string;
  /** Whether it is only a part, such as a line or a scalar of embedded YAML. */
  readonly isPart: boolean;
}

const CREDENTIAL_KEY = /(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|auth|credentials?)$/i;
/** `KEY=value` or `key: value`, as in an environment file, a connection string or a query. */
const ASSIGNMENT = /(?<![\w.-])([\w.-]+)["']? *[=:] *(?:"([^"\n]*)"|'([^'\n]*)'|(?!\/\/)([^\s;&]+))/g;
const URL_PASSWORD = /:\/\/[^\s:/@]*:([^\s/@]+)@/g;
/** A blank, what SOPS has encrypted, and a variable that Flux or envsubst fills in later. */
const NO_DATA = /^\s*(?:ENC\[AES256_GCM,.*\]|\$\{\w+\})?\s*$/;
/** How often text may hold further text that is opened. */
const MAX_NESTING = 4;

export function isCredential({ key }: SecretValue): boolean {
  return CREDENTIAL_KEY.test(key.slice(-16));
}

/** Whether a value is a Secret that has data, as it may also stand inside another resource. */
export function isSecretWithData(value: Json | undefined): value is JsonMap {
  return isMap(value) && value.kind === "Secret" && SECRET_DATA_KEYS.some((key) => key in value);
}

/** Whether a text holds a Secret with its data, as YAML or JSON. It need not be well-formed. */
export function embedsSecret(text: string): boolean {
  return /\bkind\\*"?: *\\*["']?Secret\b/.test(text) && /\b(?:stringD|d)ata\\*"?:/.test(text);
}

/** The values of every Secret at or below a value, those in its strings too. */
export function* valuesOfSecretsIn(value: Json | undefined, nesting = 0): Generator<SecretValue> {
  if (isSecretWithData(value)) yield* valuesOfSecret(value);
  else if (isList(value) || isMap(value))
    for (const item of Object.values(value)) yield* valuesOfSecretsIn(item, nesting);
  else if (typeof value === "string" && nesting < MAX_NESTING && embedsSecret(value))
    yield* valuesOfSecretsIn(openEmbedded(value), nesting + 1);
}

/** The values under `data` and `stringData`, as they are written and as a pod reads them, and their parts. */
export function* valuesOfSecret({ data, stringData }: JsonMap): Generator<SecretValue> {
  yield* valuesIn(stringData, "");
  if (!isMap(data)) yield* valuesIn(data, "");
  for (const [key, value] of Object.entries(asMap(data))) {
    yield* valuesIn(value, key);
    if (typeof value === "string") yield* valuesIn(decoded(value), key);
  }
}

/** Each scalar of some Secret data, and the parts of each. */
export function* valuesIn(value: Json | undefined, key: string, nesting = 0): Generator<SecretValue> {
  if (isList(value)) for (const item of value) yield* valuesIn(item, key, nesting);
  else if (isMap(value))
    for (const [name, item] of Object.entries(value))
      yield* valuesIn(item, (name === "value" && asText(value.name)) || name, nesting);
  else if (value !== null && value !== undefined) {
    const text = String(value);
    for (const form of new Set([text, text.trim()])) yield { text: form, key, isPart: nesting > 0 };
    if (nesting < MAX_NESTING) yield* partsOf(text, key, nesting + 1);
  }
}

function* partsOf(text: string, key: string, nesting: number): Generator<SecretValue> {
  const embedded = /:\s|^\s*[-[{]/.test(text) ? openEmbedded(text) : undefined;
  if (embedded) return yield* valuesIn(embedded, key, nesting);
  const part = (piece: string | undefined, name: string) => ({ text: piece?.trim() ?? "", key: name, isPart: true });
  const lines = text.trim().split("\n");
  if (lines.length > 1) yield* lines.map((line) => part(line, key));
  for (const [, name = "", ...forms] of text.matchAll(ASSIGNMENT)) {
    const assigned = part(forms.find(Boolean), name);
    // In a single line, such as a URL, what follows a colon is seldom a value of its own.
    if (lines.length > 1 || isCredential(assigned)) yield assigned;
  }
  for (const [, password] of text.matchAll(URL_PASSWORD)) yield part(password, "password");
  // A registry login is `USER:PASSWORD` in base64.
  if (key === "auth") yield part(/:(.*)/s.exec(decoded(text) ?? "")?.[1], "password");
}

/** The data that a file would disclose: that of a Secret, or of those that stand inside another resource. */
export function secretDataIn(resource: Manifest | undefined): SecretValue[] {
  if (!resource || isCrd(resource) || !String(resource).includes("Secret")) return [];
  return [...valuesOfSecretsIn(resource.peek([]))].filter(({ text, isPart }) => !isPart && !NO_DATA.test(text));
}

/** Whether a value is, or holds, one of these values of a Secret, or a whole Secret with data. */
export function holdsSecretData(value: Json | undefined, data: readonly SecretValue[]): boolean {
  if (isList(value) || isMap(value)) return Object.values(value).some((item) => holdsSecretData(item, data));
  const isData = (text: string) => data.some((secret) => secret.text === text);
  return isData(String(value)) || [...valuesOfSecretsIn(value)].some(({ text }) => isData(text));
}

/** Undefined unless it is base64 of UTF-8 text. */
export function decoded(base64: string): string | undefined {
  const text = new TextDecoder().decode(Buffer.from(decodeSecretValue(base64), "latin1"));
  return text === "" || text.includes("\ufffd") ? undefined : text;
}

/** The text as it is, in base64, and as JSON, YAML and URLs escape it. Some of these may be the same. */
export function spellingsOf(text: string): string[] {
  // Helm reads every number as a float, and Go prints a long one with an exponent.
  const exponential = /^\d{7,21}$/.test(text) && Number(text).toExponential();
  if (exponential) return [text, btoa(text), exponential.replace(/\+(\d)$/, "+0$1")];
  // Most values, such as the lines of a certificate, have nothing that JSON or YAML would escape.
  if (/^[\w+/=.-]*$/.test(text)) return [text, btoa(text), encodeURIComponent(text)];
  const inJson = (plain: string) => JSON.stringify(plain).slice(1, -1);
  // Half a surrogate pair has no bytes, and could not be encoded.
  const inUrl = encodeURIComponent(text.replace(/\p{Surrogate}/gu, "\ufffd"));
  const escaped = inJson(text);
  return [
    text,
    Buffer.from(text).toString("base64"),
    escaped,
    inJson(escaped),
    // Go escapes what HTML would read, and Python all that is not ASCII.
    escaped.replace(/[<>&]/g, unicodeEscape),
    escaped.replace(/[^ -~]/g, unicodeEscape),
    text.replaceAll("'", "''"),
    inUrl,
  ];
}
