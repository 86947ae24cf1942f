// The secrets that a derived config would put into a repository: the data of Secrets, and passwords and tokens elsewhere.

import { fieldAt, formatField } from "../core/field.ts";
import type { Json, Path } from "../core/json.ts";
import { asMap, asText, child, getIn, stringsIn } from "../core/json.ts";
import type { Result } from "../core/result.ts";
import { isCrd, isSecret } from "../k8s/kinds.ts";
import { SECRET_DATA_KEYS } from "../k8s/secret-values.ts";
import type { Manifest } from "../kio/resource.ts";
import type { Pairing } from "../pairing/pair-resources.ts";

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

interface Credential {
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

function credentialsIn(resource: Manifest, keys: readonly string[]): Credential[] {
  const root = Object.fromEntries(keys.map((key) => [key, resource.get([key]) ?? null]));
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

/** Whether the fork's resource is a Secret with a value that upstream does not ship. */
export function hasOwnSecretData(fork: Manifest, upstream: Manifest | undefined): boolean {
  return (
    isSecret(fork) &&
    SECRET_DATA_KEYS.some((map) =>
      Object.entries(asMap(fork.get([map]))).some(([key, value]) => value && value !== upstream?.get([map, key])),
    )
  );
}

/** `homeOf` names the file that holds what the fork has made of a resource. No message quotes a value. */
export function secretWarnings({ pairs, added }: Pairing, homeOf: (fork: Manifest) => string): Result[] {
  return [...pairs, ...added.map((fork) => [undefined, fork] as const)].flatMap(([upstream, fork]): Result[] => {
    const warning = { severity: "warning", code: "secret-in-config", resourceRef: fork.ref } as const;
    if (hasOwnSecretData(fork, upstream)) {
      const message = `${homeOf(fork)} holds data of this Secret; take it out before you commit, and make the Secret some other way`;
      return [{ ...warning, message }];
    }
    if (isSecret(fork) || isCrd(fork)) return [];
    const keys = fork.keys().filter((key) => key !== "status" && !upstream?.agreesOn(key, fork));
    const own = credentialsIn(fork, keys);
    const shipped = new Set(upstream && own.length > 0 ? credentialsIn(upstream, keys).map(({ value }) => value) : []);
    return own
      .filter(({ value }) => !shipped.has(value) && shipped.add(value))
      .map(({ path, label }) => ({
        ...warning,
        message: `${homeOf(fork)} holds ${label}, which looks like a password or token; before you commit, move it into a Secret and refer to that`,
        field: formatField(fieldAt(path, (part) => fork.get(part))),
      }));
  });
}
