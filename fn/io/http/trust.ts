// The certificates that every request trusts, ours and crane's.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls from "node:tls";
import { orUndefined } from "../../core/result.ts";
import type { Env } from "../tools.ts";

/** Where the common Linux systems, and then macOS, keep their trusted certificates. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const SYSTEM_FOLDERS = ["/etc/ssl/certs", "/etc/pki/tls/certs"];
const CERTIFICATE = /-----BEGIN [A-Z ]*CERTIFICATE-----[^-]+-----END [A-Z ]+-----/g;

/** Like Go, we pass over what we cannot read, such as a private key beside the certificates. */
function certificatesIn(file = ""): string[] {
  return orUndefined(() => statSync(file).isFile() && readFileSync(file, "latin1").match(CERTIFICATE)) || [];
}

function systemCertificates(): string[] {
  // From Node 22.15, this also reads the keychain of macOS and the store of Windows.
  const runtime: typeof tls & { getCACertificates?(source: "system"): string[] } = tls;
  return [
    ...tls.rootCertificates,
    ...certificatesIn(SYSTEM_BUNDLES.find(existsSync)),
    ...(runtime.getCACertificates?.("system") ?? []),
  ];
}

/**
 * Each trusted certificate once, as PEM: those of NODE_EXTRA_CA_CERTS, SSL_CERT_FILE and SSL_CERT_DIR, and unless the last
 * two are both set, Node's and the system's.
 */
export function trustedCertificates(env: Env): string[] {
  const { SSL_CERT_FILE: file, SSL_CERT_DIR: folders, NODE_EXTRA_CA_CERTS } = env;
  const inFolders = (folders ? folders.split(delimiter) : SYSTEM_FOLDERS).flatMap((folder) =>
    (orUndefined(() => readdirSync(folder)) ?? []).map((name) => join(folder, name)),
  );
  const own = [file, NODE_EXTRA_CA_CERTS, ...inFolders].flatMap(certificatesIn);
  const all = [...(file && folders ? [] : systemCertificates()), ...own];
  return [...new Map(all.map((text) => [text.replace(/\s/g, ""), text.trim()])).values()];
}
