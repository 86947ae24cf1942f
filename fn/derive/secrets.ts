// The secrets that a derived config would put into a repository: the data of Secrets, and passwords and tokens elsewhere.

import { type Result, resultAt } from "../core/result.ts";
import { isCrd, isSecret } from "../k8s/kinds.ts";
import type { Manifest } from "../kio/resource.ts";
import { printedField } from "../kio/resource.ts";
import type { Pairing } from "../pairing/pair-resources.ts";
import { type Credential, findCredentials } from "../redaction/credentials.ts";
import { decoded, isCredential, type SecretValue, secretDataIn } from "../redaction/secret-values.ts";

function credentialsIn(resource: Manifest, keys: readonly string[]): Credential[] {
  return findCredentials(Object.fromEntries(keys.map((key) => [key, resource.get([key]) ?? null])));
}

/** The Secret data of the fork's resource that upstream does not ship. */
export function ownSecretData(fork: Manifest, upstream: Manifest | undefined): SecretValue[] {
  const idOf = ({ key, text }: SecretValue) => `${key}=${text}`;
  const known = new Set(secretDataIn(upstream).map(idOf));
  return secretDataIn(fork).filter((value) => !known.has(idOf(value)));
}

/** A short word, such as `changeme`, only holds a password's place. */
function isPassword(value: SecretValue): boolean {
  return isCredential(value) && !/^(?:.{0,5}|[a-z]{0,8})$/s.test(decoded(value.text) ?? value.text);
}

/** `fileOf` names the file that holds a resource of the fork, unless the config does. No message quotes a value. */
export function secretResults(
  { pairs, added }: Pairing,
  fileOf: (fork: Manifest) => string | undefined,
  strict = true,
): Result[] {
  return [...pairs, ...added.map((fork) => [undefined, fork] as const)].flatMap<Result>(([upstream, fork]) => {
    const warning = { severity: "warning", code: "secret-in-config", resourceRef: fork.ref } as const;
    const [home, data] = [fileOf(fork) ?? "the config", ownSecretData(fork, upstream)];
    if (data.length > 0) {
      // The config goes to stdout, and so into logs. No flag lets a password go there.
      const isPrinted = fileOf(fork) === undefined && data.some(isPassword);
      const unlessSecret = strict ? "; if it is not secret, pass --no-strict" : "";
      const way = isPrinted ? "; to write it into a file of its own, pass --extra FILE and --no-strict" : unlessSecret;
      const message = `${home} would hold Secret data; take the Secret out of both sides and supply it another way${way}`;
      return resultAt(strict || isPrinted ? "error" : "warning", "secret-in-file", message, { resourceRef: fork.ref });
    }
    if (isSecret(fork) || isCrd(fork)) return [];
    const keys = fork.keys().filter((key) => key !== "status" && !upstream?.agreesOn(key, fork));
    const own = credentialsIn(fork, keys);
    const known = new Set(upstream && own.length > 0 ? credentialsIn(upstream, keys).map(({ value }) => value) : []);
    return own
      .filter(({ value }) => !known.has(value) && known.add(value))
      .map(({ path, label }) => ({
        ...warning,
        message: `${home} holds ${label}, which looks like a password or token; before you commit, move it into a Secret and refer to that`,
        field: printedField(fork, path),
      }));
  });
}
