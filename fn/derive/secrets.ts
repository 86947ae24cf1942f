// The secrets that a derived config would put into a repository: the data of Secrets, and passwords and tokens elsewhere.

import { fieldAt, formatField } from "../core/field.ts";
import { asMap } from "../core/json.ts";
import type { Result } from "../core/result.ts";
import { isCrd, isSecret } from "../k8s/kinds.ts";
import type { Manifest } from "../kio/resource.ts";
import type { Pairing } from "../pairing/pair-resources.ts";
import { type Credential, findCredentials } from "../redaction/credentials.ts";
import { SECRET_DATA_KEYS } from "../redaction/secret-values.ts";

function credentialsIn(resource: Manifest, keys: readonly string[]): Credential[] {
  return findCredentials(Object.fromEntries(keys.map((key) => [key, resource.get([key]) ?? null])));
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
