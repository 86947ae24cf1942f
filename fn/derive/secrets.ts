// The secrets that a derived config would put into a repository: the data of Secrets, and passwords and tokens elsewhere.

import { fieldAt, formatField } from "../core/field.ts";
import type { Result } from "../core/result.ts";
import { isCrd, isSecret } from "../k8s/kinds.ts";
import type { Manifest } from "../kio/resource.ts";
import type { Pairing } from "../pairing/pair-resources.ts";
import { type Credential, findCredentials } from "../redaction/credentials.ts";
import { secretDataIn } from "../redaction/secret-files.ts";

function credentialsIn(resource: Manifest, keys: readonly string[]): Credential[] {
  return findCredentials(Object.fromEntries(keys.map((key) => [key, resource.get([key]) ?? null])));
}

/** Whether the fork's resource has Secret data that upstream does not ship. */
export function hasOwnSecretData(fork: Manifest, upstream: Manifest | undefined): boolean {
  const idsIn = (resource: Manifest | undefined) => secretDataIn(resource).map(({ key, text }) => `${key}=${text}`);
  const shipped = new Set(idsIn(upstream));
  return idsIn(fork).some((id) => !shipped.has(id));
}

/** `homeOf` names the file that holds what the fork has made of a resource. No message quotes a value. */
export function secretResults(
  { pairs, added }: Pairing,
  homeOf: (fork: Manifest) => string,
  strict: boolean,
): Result[] {
  return [...pairs, ...added.map((fork) => [undefined, fork] as const)].flatMap(([upstream, fork]): Result[] => {
    const warning = { severity: "warning", code: "secret-in-config", resourceRef: fork.ref } as const;
    if (hasOwnSecretData(fork, upstream)) {
      const message = `${homeOf(fork)} would hold Secret data; take the Secret out of both sides and supply it another way${strict ? "; if it is not secret, pass --no-strict" : ""}`;
      return [{ severity: strict ? "error" : "warning", code: "secret-in-file", message, resourceRef: fork.ref }];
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
