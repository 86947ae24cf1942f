// Finds what looks like a password or a token outside a Secret: in a variable, a flag, an address or a file.

import { asText, child, getIn, type Json, type Path, stringsIn } from "../core/json.ts";

/** A name says so by its last word: `TOKEN_FILE` and `secretName` only point to a secret. */
const CREDENTIAL_NAME =
  /(?:password|passwd|passphrase|pwd|[-_.]pass|token|(?:api|access|private|license|encryption|signing|master)[-_.]?key|secret[-_.]key|(?:client|app|api|jwt|shared|session|cookie|signing|hmac|auth)[-_.]?secret)$/i;
/** Under a name that merely ends in `secret`, these are the name of a Secret. */
const RESOURCE_NAME = /^(?![\da-f]{16,}$|[a-z\d]{24,}$)[a-z\d][a-z\d./-]*$/;
/** A switch, a path, an address, a reference to a variable or a placeholder. */
const NO_CREDENTIAL = /^(?:true|false|yes|no|on|off|none|null|[01]?|\.?\/[\w./-]*|\w+:\/\/.*|[$<{[|>].*|--.*|%\(.*)$/is;
/** `NAME=VALUE`, `NAME: VALUE` or `--NAME VALUE`, in a flag, a query, a script or a file. */
const ASSIGNMENT = /(?<![\w.-])(?=([\w.-]+))\1(?:["']? *[=:] *|(?<=(?<![\w.-])--[\w.-]+) +)["']?(?=([^\s"'&;,]*))/g;
/** `USER:PASSWORD@` in a URL or in a data source name of Go's, and a long user name that is a token. */
const LOGINS = [/:\/\/[^\s:/@]*:([^\s/@]+)@/g, /(?<![\w.-])[\w.-]+:([^\s:/@]+)@(?:tcp|unix)\(/g, /:\/\/([\w-]{20,})@/g];
const BEARER = /\bBearer +([\w.~+/=-]{16,})/g;

export interface Credential {
  readonly path: Path;
  /** What a message calls it. */
  readonly label: string;
  readonly value: string;
}

function isCredential(name: string, value: string): boolean {
  const isNamed = CREDENTIAL_NAME.test(name) || (/secret$/i.test(name) && !RESOURCE_NAME.test(value));
  return isNamed && !NO_CREDENTIAL.test(value);
}

/** The name under which a string stands: its variable, the flag before it, or its key. */
function nameAt(root: Json, path: Path): string {
  const [holder, step] = [getIn(root, path.slice(0, -1)), path.at(-1) ?? ""];
  if (typeof step === "number") return /^-[\w.-]+$/.exec(asText(child(holder, step - 1)) ?? "")?.[0] ?? "";
  return (step === "value" && asText(child(holder, "name"))) || step;
}

export function findCredentials(root: Json): Credential[] {
  return [...stringsIn(root)].flatMap(([path, text]) => {
    const name = nameAt(root, path);
    const named = [[name, text.trim()], ...Array.from(text.matchAll(ASSIGNMENT), (match) => match.slice(1))];
    const matching = (pattern: RegExp, label: string) =>
      Array.from(text.matchAll(pattern), ([, value = ""]) => ({ path, label, value })).filter(
        ({ value }) => !NO_CREDENTIAL.test(value),
      );
    return [
      ...named.flatMap(([label = "", value = ""]) =>
        isCredential(label, value) ? { path, label: `the value of ${label}`, value } : [],
      ),
      ...LOGINS.flatMap((pattern) => matching(pattern, "the login in an address")),
      ...matching(BEARER, "a bearer token"),
    ];
  });
}
