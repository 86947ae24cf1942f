// What looks like a password or a token outside a Secret: in a variable, a flag, a URL or a file.

import { asText, child, getIn, groupBy, isList, isMap, type Json, type Path, setIn } from "../core/json.ts";
import { withEdits } from "../core/text-edits.ts";

export const MASK = "(hidden)";

/** A name says so by its last word: `TOKEN_FILE` and `secretName` only point to a secret. */
const CREDENTIAL_NAME =
  /(?:password|passwd|passphrase|pwd|(?:^|[-_.])pass|[-_.]pw|token|erlang[-_.]?cookie|httpHeaderValue|(?:api|access|account|private|license|encryption|signing|master|routing)[-_.]?key|secret[-_.]key(?:[-_.]base)?|(?:client|app|api|jwt|shared|session|cookie|signing|hmac|auth)[-_.]?secret)(?:[-_.]?(?:\d+|hash|b64|base64))?$/i;
/** Under a name that merely ends in `secret`, these are the name of a Secret. */
const RESOURCE_NAME = /^(?![\da-f]{16,}$|[a-z\d]{24,}$)[a-z\d][a-z\d./-]*$/;
/** A switch, a path, a URL or the next flag. */
const SETTING = /^(?:true|false|yes|no|on|off|none|null|[01]?|\.?\/[\w./-]*|\w+:\/\/.*|--.*)$/is;
/** A reference to a variable, a template, the start of a YAML block, or what a message puts in a value's place. */
const PLACEHOLDER =
  /^(?:\$(?:[({].*|[A-Z_][A-Z\d_]*|[a-z_]+|\d)|\{[{"\s}].*|\{\w*\}?|\[\]?|<.*>|[|>][-+]?|%\(.*|\(hidden.*|PASSWORD|VALUE)$/s;

const VALUE = String.raw`(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'`;
/** Each captures a name, and then its value in one of several groups. Of two that start at one place, the first holds. */
const IN_FILES = [
  // A whole flag, and a line of YAML or of an environment file, where the value may hold any character.
  /^(-[\w.-]+)=(.+)$/dg,
  new RegExp(String.raw`^[ \t]*(?:export |- )?([\w.-]+)(?: ?= ?|: +)${VALUE}|([^\s;]+(?: +[^\s#;=]+)*)$)`, "dgm"),
  // A variable of a pod that is written out inside a text.
  new RegExp(String.raw`\bname"?: *["']?([\w.-]+)["']?,?\s+"?value"?: *${VALUE}|([^\s,}]+))`, "dg"),
  new RegExp(String.raw`(?<![\w.-])([\w.-]+)["']? *[=:] *(?=${VALUE}|([^\s"'&;,]{1,4096})))`, "dg"),
  new RegExp(String.raw`(?<![\w.-])(--[\w.-]+) +(?=${VALUE}|([^\s"'&;,]{1,4096})))`, "dg"),
];
/** In a sentence, what follows a colon or a flag is most often just the next word. */
const IN_MESSAGES = [new RegExp(String.raw`(?<![\w.-])([\w.-]+)=(?=${VALUE}|([^\s"'&;,\]]{1,4096})))`, "dg")];

/** What is a credential by its form, with its label. The first group is hidden, unless the last is a placeholder. */
const FORMS: readonly (readonly [RegExp, string])[] = [
  [/:\/\/([^\s:/@"[]*:([^\s/"]+|(?!\d+[/?#])[^\s@"]{1,256}))@(?!sha\d+:)/dg, "the login in an address"],
  [/:\/\/([\w-]{20,}):?@(?!sha\d+:)/dg, "the login in an address"],
  [/(?<![\w.-])[\w.-]+:([^\s:/@]+)@(?:tcp\(|unix\(|(?!sha\d+:)[\w.-]+(?::\d+)?\/)/dg, "the login in an address"],
  [/[?&](?:sig|key|code|[\w-]*(?:signature|credential))=([^\s"'&;,]+)/dgi, "the signature in an address"],
  [/\bBearer +([\w.~+/=-]{16,})/dg, "a bearer token"],
  [/\bBasic +((?=[a-z]*[A-Z\d][a-z]*[A-Z\d])[\w+/]{8,}=*)/dg, "a login in a header"],
  [/(?<![\w-])(eyJ[\w-]{8,}\.[\w.-]{8,}|(?:gh[pousr]_|github_pat_|glpat-|xox[abp]-)[\w-]{20,})/dg, "a token"],
  [
    /(?:hooks\.slack\.com\/services|\/api\/webhooks\/\d+|\.office\.com\/webhookb2)\/([\w@/-]{20,})/dg,
    "a webhook's address",
  ],
  [/-----BEGIN [A-Z ]*PRIVATE KEY-----\s*([^-]*[^\s-])/dg, "a private key"],
];

/** Text with none of these words or forms holds no credential. */
export const MAY_HOLD_CREDENTIAL =
  /pass|pw|token|key|secret|cookie|HeaderValue|bearer|basic|eyJ|\b(?:gh._|github_pat|glpat|xox)|slack|webhook[sb]|@|[?&][\w-]+=/i;

/** Where a credential stands in a text. */
interface Span {
  /** What a message calls it. */
  readonly label: string;
  readonly start: number;
  readonly end: number;
}

export interface Credential extends Span {
  readonly path: Path;
  readonly value: string;
}

function isCredential(name: string, value: string): boolean {
  const isNamed = CREDENTIAL_NAME.test(name.slice(-40)) || (/secret$/i.test(name) && !RESOURCE_NAME.test(value));
  return isNamed && !SETTING.test(value) && !PLACEHOLDER.test(value);
}

/** The credentials in a text that stands under `name`, in order, with none inside another. */
function spansIn(text: string, name: string, assignments: readonly RegExp[]): Span[] {
  if (isCredential(name, text.trim())) return [{ label: `the value of ${name}`, start: 0, end: text.length }];
  if (!MAY_HOLD_CREDENTIAL.test(text)) return [];
  const spans: Span[] = [];
  const add = (label: string, [start, end]: readonly [number, number] = [0, 0]) => spans.push({ label, start, end });
  for (const match of assignments.flatMap((pattern) => [...text.matchAll(pattern)])) {
    const group = match.findLastIndex((part) => part !== undefined);
    if (isCredential(match[1] ?? "", match[group] ?? "")) add(`the value of ${match[1]}`, match.indices?.[group]);
  }
  for (const [pattern, label] of FORMS)
    for (const match of text.matchAll(pattern))
      if (!PLACEHOLDER.test(match.at(-1) ?? "")) add(label, match.indices?.[1]);
  const outermost: Span[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start))
    if (span.start >= (outermost.at(-1)?.end ?? 0)) outermost.push(span);
  return outermost;
}

/** `name` is the one that `root` itself stands under. A scalar's name is its variable, the flag before it, or its key. */
export function findCredentials(root: Json | undefined, name = "", path: Path = []): Credential[] {
  if (isList(root))
    return root.flatMap((item, index) => {
      const flag = /^-[\w.-]+$/.exec(asText(root[index - 1]) ?? "")?.[0];
      return findCredentials(item, flag ?? "", [...path, index]);
    });
  if (isMap(root))
    return Object.entries(root).flatMap(([key, item]) =>
      findCredentials(item, (key === "value" && (asText(child(root, "name")) ?? name)) || key, [...path, key]),
    );
  const text = String(root ?? "");
  return spansIn(text, name, IN_FILES).map((span) => ({ ...span, path, value: text.slice(span.start, span.end) }));
}

/** The value with a mask in place of each of these credentials, which were found in it. */
export function hideCredentials(
  root: Json,
  credentials = findCredentials(root),
  maskOf: (credential: Credential) => string = () => MASK,
): Json {
  let shown = root;
  for (const [path, own] of groupBy(credentials, ({ path }) => path)) {
    const masks = own.map((credential) => ({ ...credential, text: maskOf(credential) }));
    shown = setIn(shown, path, withEdits(String(getIn(root, path)), masks)) ?? null;
  }
  return shown;
}

/** A sentence or a printed path, less the credentials in its flags and URLs. */
export function hideInText(text: string): string {
  const masks = spansIn(text, "", IN_MESSAGES).map((span) => ({ ...span, text: MASK }));
  return withEdits(text, masks);
}

/** As `hideInText`, and no URL keeps its user or its query, since any parameter may be what signs it. */
export function hideInMessage(message: string): string {
  return hideInText(message).replace(/\bhttps?:\/\/[^\s"]*(?:[^\s"',.:;)\]}]|(?<=\(hidden)\))/gi, (url) =>
    url.replace(/\/\/(?!USER:)[^/]*@/, `//${MASK}@`).replace(/\?.+/, "?…"),
  );
}

/** A URL that is fit for a message or a file: it has no login and no query. */
export function withoutSecrets(url: string): string {
  if (!/^https?:\/\//i.test(url)) return url;
  const withoutLogin = hideInMessage(url).replace(/\/\/[^/]*@/, "//");
  return withoutLogin.replace(/\?.*/, "?…");
}
